//! What every stream on one device shares: its primary context, a memory pool, and loaded kernels.

use super::driver::{self, PoolProperties, Status, call};
use crate::{Error, Result, backend::Device, pool::MemoryResource, registry::Image, sync::Lock, tuning::Arch};
use core::{
    ffi::CStr,
    ptr,
    sync::atomic::{AtomicU64, Ordering::Acquire},
};
use cust::{
    device::DeviceAttribute,
    error::CudaError,
    sys::{CUcontext, CUdevice, CUfunction, CUmemoryPool, CUmodule, CUstream},
};
use std::{
    collections::HashMap,
    ffi::CString,
    format,
    string::{String, ToString},
    sync::{Arc, LazyLock, Weak},
    vec,
};

/// By ordinal.
static OPEN: LazyLock<Lock<HashMap<u32, Weak<Context>>>> = LazyLock::new(Lock::default);

pub struct Context {
    pub ordinal: u32,
    /// With the newest build that it can run.
    pub device: Device,
    pub pool: CUmemoryPool,
    /// What [`Gpu::new`](crate::Gpu::new) gives each of its streams.
    pub default_memory: Lock<Option<Weak<dyn MemoryResource>>>,
    handle: CUdevice,
    pub context: CUcontext,
    /// Sets up new modules, so that a first launch waits for nobody's work.
    setup_stream: CUstream,
    /// Mapped memory, where a kernel that panics leaves its key.
    panicked: *mut u8,
    modules: Lock<HashMap<(u64, Arch), Module>>,
}

struct Module {
    handle: CUmodule,
    function: CUfunction,
    kernel: &'static str,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Context {
    /// The context of a device, which lasts while any stream uses it.
    pub fn shared(ordinal: u32) -> Result<Arc<Self>> {
        let mut open = OPEN.lock();
        if let Some(context) = open.get(&ordinal).and_then(Weak::upgrade) {
            return Ok(context);
        }
        let context = Arc::new(Self::open(ordinal)?);
        open.insert(ordinal, Arc::downgrade(&context));
        Ok(context)
    }

    /// The open context of a device.
    pub fn with_identity(identity: usize) -> Option<Arc<Self>> {
        OPEN.lock().values().filter_map(Weak::upgrade).find(|context| context.device.identity == identity)
    }

    fn open(ordinal: u32) -> Result<Self> {
        let (found, device) = find_device(ordinal)?;
        let (handle, mut context) = (found.as_raw(), ptr::null_mut());
        // SAFETY: each call gets valid handles and places. Once `this` exists, dropping it undoes whatever was done.
        unsafe {
            call!(cuDevicePrimaryCtxRetain(&mut context, handle))?;
            let (pool, panicked, modules) = (ptr::null_mut(), ptr::null_mut(), Lock::default());
            let mut this = Self {
                ordinal,
                device,
                pool,
                default_memory: Lock::default(),
                handle,
                context,
                setup_stream: ptr::null_mut(),
                panicked,
                modules,
            };
            this.device.identity = context.addr();
            this.bind()?;
            call!(cuStreamCreate(&mut this.setup_stream, driver::STREAM_NON_BLOCKING))?;
            call!(cuMemPoolCreate(&mut this.pool, &PoolProperties::on(handle)))?;
            // By default a pool returns its memory at every wait, which makes the next allocation take milliseconds.
            call!(cuMemPoolSetAttribute(this.pool, driver::POOL_RELEASE_THRESHOLD, &u64::MAX))?;
            this.panicked = this.allocate_mapped(size_of::<u64>())?;
            Ok(this)
        }
    }

    /// Makes driver calls with the context current on this thread.
    pub fn bound<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.bind().and_then(|()| calls()).map_err(|error| self.explain(error))
    }

    fn bind(&self) -> Result<()> {
        let mut current = ptr::null_mut();
        // SAFETY: the place is valid, and the context is retained.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current == self.context { Ok(()) } else { call!(cuCtxSetCurrent(self.context)) }
        }
    }

    /// The device's memory that nobody has reserved. The context is bound.
    pub fn free_bytes(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the places are valid.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }.map(|()| free)
    }

    /// Zeroed host memory that kernels can write. The context is bound.
    pub fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        let mut start = ptr::null_mut();
        // SAFETY: on success `start` has that many bytes.
        unsafe {
            match driver::cuMemHostAlloc(&mut start, bytes, driver::HOST_ALLOC_PORTABLE_AND_MAPPED) {
                Status::OUT_OF_MEMORY => return Err(Error::OutOfMemory { bytes: bytes as u128 }),
                status => status.check("cuMemHostAlloc")?,
            }
            start.write_bytes(0, bytes);
        }
        Ok(start)
    }

    /// A panic ends its launch with a trap, after which every call fails. This names the real cause.
    fn explain(&self, error: Error) -> Error {
        // SAFETY: the memory is mapped, aligned, and written only atomically.
        let key = unsafe { AtomicU64::from_ptr(self.panicked.cast()) }.load(Acquire);
        match self.modules.lock().iter().find(|((loaded, _), _)| *loaded == key) {
            Some((_, module)) => Error::Panicked {
                kernel: module.kernel.to_string(),
                message: "run it on the emulator to see why".to_string(),
                context_lost: true,
            },
            None => error,
        }
    }

    /// A kernel's function, loaded on first use. The context is bound.
    pub fn function(&self, image: Image, arch: Arch) -> Result<CUfunction> {
        if let Some(module) = self.modules.lock().get(&(image.key, arch)) {
            return Ok(module.function);
        }
        // Compiling takes long, so other threads go on meanwhile, and one of them may load the same kernel first.
        let ptx = image.ptx();
        let (handle, can_panic) = (compile(image.kernel, &ptx)?, ptx.contains("warpfold_panic"));
        // SAFETY: the module was just loaded, and nothing has run from it.
        let function =
            unsafe { self.prepare(handle, image, can_panic).inspect_err(|_| _ = driver::cuModuleUnload(handle))? };
        let mut modules = self.modules.lock();
        let module = modules.entry((image.key, arch)).or_insert(Module { handle, function, kernel: image.kernel });
        if module.handle != handle {
            // SAFETY: nothing has run from this copy.
            unsafe { call!(cuModuleUnload(handle))? };
        }
        Ok(module.function)
    }

    unsafe fn prepare(&self, module: CUmodule, image: Image, can_panic: bool) -> Result<CUfunction> {
        let entry = CString::new(image.entry).expect("an entry's name has no NUL");
        let (mut function, mut record) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: each call gets valid handles and places. The builder gives the panic record two `u64`s.
        unsafe {
            call!(cuModuleGetFunction(&mut function, module, entry.as_ptr()))?;
            call!(cuFuncSetAttribute(
                function,
                driver::FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
                self.device.shared_bytes as i32
            ))?;
            if can_panic {
                call!(cuModuleGetGlobal_v2(&mut record, ptr::null_mut(), module, c"warpfold_panic".as_ptr()))?;
                let contents = [self.panicked.addr() as u64, image.key];
                call!(cuMemcpyAsync(record, contents.as_ptr().cast(), size_of_val(&contents), self.setup_stream))?;
                call!(cuStreamSynchronize(self.setup_stream))?;
            }
        }
        Ok(function)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every stream has finished. A failure means that the context is lost, and its resources with it.
        unsafe {
            if self.bind().is_ok() {
                self.modules.lock().values().for_each(|module| _ = driver::cuModuleUnload(module.handle));
                if !self.panicked.is_null() {
                    _ = driver::cuMemFreeHost(self.panicked);
                }
                if !self.setup_stream.is_null() {
                    _ = driver::cuStreamDestroy_v2(self.setup_stream);
                }
                if !self.pool.is_null() {
                    _ = driver::cuMemPoolDestroy(self.pool);
                }
            }
            _ = driver::cuDevicePrimaryCtxRelease_v2(self.handle);
        }
    }
}

/// Has the driver compile a module. A context is bound.
pub fn compile(kernel: &str, ptx: &str) -> Result<CUmodule> {
    let text = CString::new(ptx).map_err(|_| Error::InvalidArgument("PTX cannot hold a NUL byte".to_string()))?;
    let (mut module, mut log) = (ptr::null_mut(), vec![0u8; 4096]);
    let options = [driver::JIT_ERROR_LOG, driver::JIT_ERROR_LOG_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    // SAFETY: the text ends in a NUL, and the log has the room that the options claim.
    let status =
        unsafe { driver::cuModuleLoadDataEx(&mut module, text.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr()) };
    if !status.is_about_image() {
        return status.check("cuModuleLoadDataEx").map(|()| module);
    }
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned();
    Err(Error::PtxRefused { kernel: kernel.to_string(), status: status.describe(), log })
}

fn find_device(ordinal: u32) -> Result<(cust::device::Device, Device)> {
    let no_gpu = |reason: String| Err(Error::NoGpu { reason });
    // SAFETY: it takes no pointer.
    let status = unsafe { driver::cuInit(0) };
    if status != Status::SUCCESS {
        return no_gpu(format!(
            "the CUDA driver did not start ({}). Check that `nvidia-smi` lists a GPU and that CUDA_VISIBLE_DEVICES does \
             not hide it, or run on the CPU with warpfold-emulator",
            status.describe()
        ));
    }
    let count = cust::device::Device::num_devices().map_err(query_failed)?;
    if ordinal >= count {
        return no_gpu(format!("there is no device {ordinal}; choose one below {count}"));
    }
    let found = cust::device::Device::get_device(ordinal).map_err(query_failed)?;
    let attribute = |attribute| found.get_attribute(attribute).map_err(query_failed);
    let name = found.name().map_err(query_failed)?;
    let arch = match (
        attribute(DeviceAttribute::ComputeCapabilityMajor)?,
        attribute(DeviceAttribute::ComputeCapabilityMinor)?,
    ) {
        (9.., _) => Arch::Sm90,
        (8, _) | (7, 5..) => Arch::Sm75,
        (major, minor) => {
            return no_gpu(format!("{name} has compute capability {major}.{minor}; use one with 7.5 or more"));
        }
    };
    let mut shared_bytes = 0;
    // SAFETY: the place is valid.
    unsafe { call!(cuDeviceGetAttribute(&mut shared_bytes, driver::DEVICE_MAX_SHARED_BYTES_OPT_IN, found.as_raw()))? };
    let multiprocessors = attribute(DeviceAttribute::MultiprocessorCount)? as u32;
    let (shared_bytes, memory_bytes) = (shared_bytes as usize, found.total_memory().map_err(query_failed)?);
    Ok((found, Device { name, identity: 0, arch, multiprocessors, shared_bytes, memory_bytes }))
}

fn query_failed(error: CudaError) -> Error {
    Error::Driver { call: "a device query", status: error.to_string() }
}
