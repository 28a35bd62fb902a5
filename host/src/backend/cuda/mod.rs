//! The NVIDIA backend.

mod context;
mod driver;

use super::{Backend, Device, Launch};
use crate::{Error, Fingerprint, Result, sync::Lock, tuning::Arch};
use context::Context;
use core::{ffi::c_void, ptr};
use cust::sys::{CUfunction, CUstream};
use driver::{Status, call};
use std::{collections::BTreeMap, format, sync::Arc};

/// A stream of its own in a device's primary context. Each call makes that context current on its thread.
pub struct Cuda {
    context: Arc<Context>,
    device: Device,
    stream: CUstream,
    /// By the address and length of a kernel's name, so that a launch need not hash the name.
    functions: Lock<BTreeMap<(usize, usize, Fingerprint), CUfunction>>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for Cuda {}
// SAFETY: as for `Send`.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// Opens the device with this ordinal, with the newest build of the kernels that it can run.
    pub fn new(ordinal: u32) -> Result<Self> {
        let context = Context::shared(ordinal)?;
        let mut stream = ptr::null_mut();
        context.bind()?;
        // SAFETY: the place is valid.
        unsafe {
            call!(cuStreamCreate(&mut stream, driver::STREAM_NON_BLOCKING)).map_err(|error| context.explain(error))?
        };
        Ok(Self { device: context.device.clone(), context, stream, functions: Lock::default() })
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

    /// The `CUstream`, for recording events around warpfold's work.
    pub fn stream(&self) -> *mut c_void {
        self.stream.cast()
    }

    /// Has the driver compile a PTX module, and reports what it says. Nothing is run.
    pub fn check_ptx(&self, name: &str, ptx: &str) -> Result<()> {
        // SAFETY: nothing uses the module.
        self.bound(|| unsafe { call!(cuModuleUnload(context::compile(name, ptx)?)) })
    }

    fn bound<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context.bind().and_then(|()| calls()).map_err(|error| self.context.explain(error))
    }

    fn function(&self, launch: &Launch<'_>) -> Result<CUfunction> {
        let identity = (launch.name.as_ptr().addr(), launch.name.len(), launch.fingerprint);
        if let Some(&function) = self.functions.lock().get(&identity) {
            return Ok(function);
        }
        let function = self.context.function(launch.image(self.device.arch)?, self.device.arch, self.stream)?;
        self.functions.lock().insert(identity, function);
        Ok(function)
    }
}

// SAFETY: one stream orders everything. Each block below passes on its caller's promise, and valid handles.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let out_of_memory = Error::OutOfMemory { bytes: bytes as u128 };
        if bytes > self.context.memory_bytes {
            return Err(out_of_memory);
        }
        let (pool, mut start) = (self.context.pool, ptr::null_mut());
        self.bound(|| unsafe {
            let mut status = driver::cuMemAllocFromPoolAsync(&mut start, bytes, pool, self.stream);
            if status == Status::OUT_OF_MEMORY {
                // Queued frees, and what the pool has cached, may be enough.
                call!(cuStreamSynchronize(self.stream))?;
                call!(cuMemPoolTrimTo(pool, 0))?;
                status = driver::cuMemAllocFromPoolAsync(&mut start, bytes, pool, self.stream);
            }
            if status == Status::OUT_OF_MEMORY { Err(out_of_memory) } else { status.check("cuMemAllocFromPoolAsync") }
        })?;
        Ok(start)
    }

    unsafe fn free(&self, start: *mut u8, _bytes: usize) {
        // It fails only in a lost context, whose memory is gone anyway.
        _ = self.bound(|| unsafe { call!(cuMemFreeAsync(start, self.stream)) });
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.bound(|| self.context.allocate_mapped(bytes))
    }

    unsafe fn free_mapped(&self, start: *mut u8, _bytes: usize) {
        _ = self.wait().and_then(|()| unsafe { call!(cuMemFreeHost(start)) });
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        self.bound(|| unsafe { call!(cuMemsetD8Async(start, 0, bytes, self.stream)) })
    }

    unsafe fn upload(&self, host: *const u8, device: *mut u8, bytes: usize) -> Result<()> {
        // The driver may read page-locked memory after the call has returned, and safe code can pass some.
        self.bound(|| unsafe { call!(cuMemcpyHtoDAsync_v2(device, host, bytes, self.stream)) })?;
        self.wait()
    }

    unsafe fn download(&self, device: *const u8, host: *mut u8, bytes: usize) -> Result<()> {
        self.bound(|| unsafe { call!(cuMemcpyDtoHAsync_v2(host, device, bytes, self.stream)) })?;
        self.wait()
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let (shape, parameters) = (launch.shape, [launch.argument.as_ptr().cast()]);
        self.bound(|| unsafe {
            let (function, shared_bytes) = (self.function(launch)?, shape.shared_bytes as u32);
            let (parameters, extra) = (parameters.as_ptr(), ptr::null());
            call!(cuLaunchKernel(
                function,
                shape.blocks,
                1,
                1,
                shape.threads,
                1,
                1,
                shared_bytes,
                self.stream,
                parameters,
                extra
            ))
        })
    }

    fn is_idle(&self) -> Result<bool> {
        self.bound(|| match unsafe { driver::cuStreamQuery(self.stream) } {
            Status::NOT_READY => Ok(false),
            status => status.check("cuStreamQuery").map(|()| true),
        })
    }

    fn wait(&self) -> Result<()> {
        self.bound(|| unsafe { call!(cuStreamSynchronize(self.stream)) })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // The context may unload its kernels next.
        _ = self.wait();
        // SAFETY: the stream is this backend's own.
        _ = unsafe { driver::cuStreamDestroy_v2(self.stream) };
    }
}
