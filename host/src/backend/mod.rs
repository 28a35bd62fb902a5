//! What runs the kernels: the NVIDIA driver, the emulator, or something of your own.

#[cfg(all(feature = "cuda", not(target_os = "cuda")))]
mod cuda;

#[cfg(all(feature = "cuda", not(target_os = "cuda")))]
pub use cuda::Cuda;
#[cfg(not(target_os = "cuda"))]
pub use warpfold_kernels::arch::{Machine, Place, Thread, Word};

use crate::{Fingerprint, Result, Shape};
use alloc::string::String;
use warpfold_kernels::tuning::Arch;

/// What algorithms need to know of a device.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its name, for people.
    pub name: String,
    /// The build of the kernels that it runs, and so their tuning.
    pub arch: Arch,
    /// Its streaming multiprocessors.
    pub multiprocessors: u32,
    /// The most shared memory that a block may have.
    pub shared_bytes: usize,
}

/// A kernel, ready to start.
#[non_exhaustive]
pub struct Launch<'a> {
    /// The kernel's type.
    pub name: &'static str,
    /// With the name, it identifies the kernel's code.
    pub fingerprint: Fingerprint,
    /// The grid. Its shared memory includes what collectives use.
    pub shape: Shape,
    /// The kernel's value, which is its entry's one parameter.
    pub argument: &'a [core::mem::MaybeUninit<u8>],
    /// Runs one thread on the host.
    #[cfg(feature = "emulator")]
    pub run: &'a dyn Fn(crate::block::Block<'_>),
}

#[cfg(not(target_os = "cuda"))]
impl Launch<'_> {
    /// The best build of this kernel that `arch` can run.
    pub fn image(&self, arch: Arch) -> Result<crate::registry::Image> {
        let key = warpfold_kernels::kernel::key(self.name, self.fingerprint);
        crate::registry::find(key, arch)
            .or_else(|| crate::registry::find(key, Arch::Sm75))
            .ok_or(crate::Error::KernelNotCompiled { kernel: self.name, arch: arch.name() })
    }
}

/// A device and one queue of work on it. Everything takes effect in the order of the calls.
///
/// # Safety
/// Each method does what it says, in that order, also when several threads call them.
pub unsafe trait Backend: Send + Sync + 'static {
    /// The device.
    fn device(&self) -> &Device;

    /// Allocates device memory, aligned to 256 bytes. `bytes` is a multiple of 16, and not zero.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    /// Frees device memory once the work queued so far is done.
    ///
    /// # Safety
    /// It came from `allocate(bytes)`, and no later work uses it.
    unsafe fn free(&self, start: *mut u8, bytes: usize);

    /// Allocates zeroed host memory that kernels can write at the same address, aligned to 256 bytes.
    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8>;

    /// Frees mapped memory once the work queued so far is done.
    ///
    /// # Safety
    /// It came from `allocate_mapped(bytes)`, and nothing later uses it.
    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize);

    /// Zeroes device memory.
    ///
    /// # Safety
    /// The bytes are allocated.
    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()>;

    /// Copies to device memory, and returns once it is done with `host`.
    ///
    /// # Safety
    /// Both ranges are allocated.
    unsafe fn upload(&self, host: *const u8, device: *mut u8, bytes: usize) -> Result<()>;

    /// Copies from device memory, and waits for that.
    ///
    /// # Safety
    /// Both ranges are allocated, and nothing else is using `host`.
    unsafe fn download(&self, device: *const u8, host: *mut u8, bytes: usize) -> Result<()>;

    /// Queues a kernel.
    ///
    /// # Safety
    /// Its buffers came from this backend, and its shape suits the kernel and the device.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// Whether all queued work is done.
    fn is_idle(&self) -> Result<bool>;

    /// Waits until it is.
    fn wait(&self) -> Result<()>;
}
