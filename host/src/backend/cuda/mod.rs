//! The NVIDIA backend.

mod beacon;
mod context;
mod driver;
mod event;
mod foreign;
mod graph;

use super::{Backend, Command, Device, Event, Executable, Launch};
use crate::{Error, Faults, Fingerprint, Gpu, Result, sync::Lock, tuning::Arch};
use beacon::Beacon;
use context::Context;
use core::{any::Any, ffi::c_void, ptr};
use cust::sys::{CUfunction, CUstream};
use driver::{LaunchConfig, Status, call};
use event::CudaEvent;
use graph::CudaGraph;
use std::{
    boxed::Box,
    collections::BTreeMap,
    format,
    sync::{Arc, Weak},
};

/// A loaded kernel, and the build that it is from.
type Function = (CUfunction, Arch);

/// A stream in a device's primary context. Each call makes that context current on its thread.
pub struct Cuda {
    device: Device,
    stream: CUstream,
    beacon: Beacon,
    /// Whatever keeps the stream alive, if it is another library's.
    foreign_owner: Option<Box<dyn Any + Send + Sync>>,
    /// By the address and length of a kernel's name, so that a launch need not hash the name.
    functions: Lock<BTreeMap<(usize, usize, Fingerprint), Function>>,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Cuda {}
// SAFETY: as for `Send`.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// Opens a stream on the device with this ordinal, with the newest build of the kernels that it can run.
    pub fn new(ordinal: u32) -> Result<Self> {
        Self::in_context(Context::shared(ordinal)?)
    }

    pub(crate) fn open(ordinal: u32) -> Result<Gpu> {
        let cuda = Self::new(ordinal)?;
        let (context, gpu) = (cuda.context.clone(), Gpu::with_backend(Arc::new(cuda))?);
        let mut shared = context.default_memory.lock();
        let memory = shared.as_ref().and_then(Weak::upgrade).unwrap_or_else(|| gpu.memory().clone());
        *shared = Some(Arc::downgrade(&memory));
        Ok(gpu.with_memory(memory))
    }

    fn in_context(context: Arc<Context>) -> Result<Self> {
        let (beacon, mut stream) = (Beacon::new(&context)?, ptr::null_mut());
        // SAFETY: the place is valid.
        context.bound(|| unsafe { call!(cuStreamCreate(&mut stream, driver::STREAM_NON_BLOCKING)) })?;
        Ok(Self {
            device: context.device.clone(),
            stream,
            beacon,
            foreign_owner: None,
            functions: Lock::default(),
            context,
        })
    }

    /// A wait that the driver knows of, and so one after which it can reuse or release what was freed.
    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is valid.
        self.context.bound(|| unsafe { call!(cuStreamSynchronize(self.stream)) })
    }

    /// Runs the kernels built for `arch`, which may be older than the device.
    pub fn with_arch(mut self, arch: Arch) -> Result<Self> {
        if arch > self.context.device.arch {
            return Err(Error::NoGpu { reason: format!("{} cannot run {} kernels", self.device.name, arch.name()) });
        }
        self.device.arch = arch;
        self.functions = Lock::default();
        Ok(self)
    }

    /// The `CUstream`, for other libraries. Their work may write host memory, so waits take half a microsecond longer
    /// from then on.
    pub fn stream(&self) -> *mut c_void {
        self.beacon.fence_always();
        self.stream.cast()
    }

    /// Records a `CUevent` of yours in the stream, such as one for timing.
    ///
    /// # Safety
    /// It is a live event of the device's primary context.
    pub unsafe fn record(&self, event: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise, and the stream is valid.
        self.context.bound(|| unsafe { call!(cuEventRecord(event.cast(), self.stream)) })
    }

    /// Has the driver compile a PTX module, and reports what it says. Nothing is run.
    pub fn check_ptx(&self, name: &str, ptx: &str) -> Result<()> {
        // SAFETY: nothing uses the module.
        self.context.bound(|| unsafe { call!(cuModuleUnload(context::compile(name, ptx)?)) })
    }

    fn function(&self, launch: &Launch) -> Result<Function> {
        let identity = (launch.name.as_ptr().addr(), launch.name.len(), launch.fingerprint);
        if let Some(&function) = self.functions.lock().get(&identity) {
            return Ok(function);
        }
        let image = launch.image(self.device.arch)?;
        let function = (self.context.function(image, self.device.arch)?, image.arch);
        self.functions.lock().insert(identity, function);
        Ok(function)
    }
}

/// The addresses of an entry's parameters.
fn parameters(launch: &Launch, faults: &Faults) -> [*const c_void; 3] {
    [launch.argument.as_ptr().cast(), ptr::from_ref(faults).cast(), (&raw const launch.preload).cast()]
}

// SAFETY: one stream orders everything. Each block below passes on its caller's promise, and valid handles.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::in_context(self.context.clone())?.with_arch(self.device.arch)?))
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let out_of_memory = Error::OutOfMemory { bytes: bytes as u128 };
        let (pool, mut start) = (self.context.pool, ptr::null_mut());
        self.context.bound(|| unsafe {
            // The driver would find that out by taking all the memory that there is, under other threads and processes.
            if bytes > self.device.memory_bytes / 4 && bytes > self.reserved_bytes() + self.context.free_bytes()? {
                return Err(out_of_memory);
            }
            let mut status = driver::cuMemAllocFromPoolAsync(&mut start, bytes, pool, self.stream);
            if status == Status::OUT_OF_MEMORY {
                // Queued frees, and what the pool has cached, may be enough.
                self.synchronize()?;
                call!(cuMemPoolTrimTo(pool, 0))?;
                status = driver::cuMemAllocFromPoolAsync(&mut start, bytes, pool, self.stream);
            }
            if status == Status::OUT_OF_MEMORY { Err(out_of_memory) } else { status.check("cuMemAllocFromPoolAsync") }
        })?;
        Ok(start)
    }

    unsafe fn free(&self, start: *mut u8, _bytes: usize) {
        // It fails only in a lost context, whose memory is gone anyway.
        _ = self.context.bound(|| unsafe { call!(cuMemFreeAsync(start, self.stream)) });
    }

    fn reserved_bytes(&self) -> usize {
        let mut bytes = 0;
        // It fails only in a lost context, which has none.
        _ = self.context.bound(|| unsafe {
            call!(cuMemPoolGetAttribute(self.context.pool, driver::POOL_RESERVED_BYTES, &mut bytes))
        });
        bytes as usize
    }

    fn trim(&self, keep_bytes: usize) -> Result<()> {
        self.synchronize()?;
        self.context.bound(|| unsafe { call!(cuMemPoolTrimTo(self.context.pool, keep_bytes)) })
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.context.bound(|| self.context.allocate_mapped(bytes))
    }

    unsafe fn free_mapped(&self, start: *mut u8, _bytes: usize) {
        _ = self.context.bound(|| unsafe { call!(cuMemFreeHost(start)) });
    }

    unsafe fn run(&self, command: &Command, faults: Faults) -> Result<()> {
        self.context.bound(|| unsafe {
            match *command {
                Command::Set { bytes: 0, .. } | Command::Copy { bytes: 0, .. } => Ok(()),
                Command::Set { start, bytes, value } => call!(cuMemsetD8Async(start.0, value, bytes, self.stream)),
                Command::Copy { from, to, bytes } => {
                    call!(cuMemcpyAsync(to.0, from.0, bytes, self.stream)).map(|()| self.beacon.fence_next())
                }
                Command::Launch(ref launch) => {
                    let (function, arch) = self.function(launch)?;
                    // Only these builds wait for the kernel before them.
                    let config = LaunchConfig::new(launch.shape, self.stream, arch >= Arch::Sm90);
                    let parameters = parameters(launch, &faults);
                    call!(cuLaunchKernelEx(&config, function, parameters.as_ptr(), ptr::null()))
                }
            }
        })
    }

    fn instantiate(&self, commands: &[Command], faults: Faults) -> Result<Box<dyn Executable>> {
        if commands.iter().any(|command| matches!(command, Command::Copy { .. })) {
            self.beacon.fence_always();
        }
        Ok(Box::new(self.context.bound(|| CudaGraph::new(self, commands, faults))?))
    }

    fn record_event(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(unsafe { CudaEvent::record(&self.context, self.stream)? }))
    }

    fn queue_wait(&self, event: &dyn Event) -> Result<()> {
        let event = (event as &dyn Any).downcast_ref::<CudaEvent>().ok_or(Error::OtherDevice)?;
        self.context.bound(|| unsafe { call!(cuStreamWaitEvent(self.stream, event.handle, 0)) })?;
        self.beacon.fence_next();
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        self.context.bound(|| unsafe { driver::cuStreamQuery(self.stream) }.is_ready("cuStreamQuery"))
    }

    fn wait(&self) -> Result<()> {
        self.context.bound(|| unsafe { self.beacon.wait(self.stream) })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // The context may unload its kernels next.
        _ = self.synchronize();
        if self.foreign_owner.is_none() {
            // SAFETY: the stream is this backend's own.
            _ = unsafe { driver::cuStreamDestroy_v2(self.stream) };
        }
    }
}
