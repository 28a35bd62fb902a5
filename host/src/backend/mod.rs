//! What runs the kernels: the NVIDIA driver, the emulator, or something of your own.

mod command;
#[cfg(all(feature = "cuda", not(target_os = "cuda")))]
mod cuda;

pub use command::{Command, Launch};
#[cfg(all(feature = "cuda", not(target_os = "cuda")))]
pub use cuda::Cuda;
pub use warpfold_kernels::arch::Global;
#[cfg(not(target_os = "cuda"))]
pub use warpfold_kernels::arch::{Machine, Place, Thread, Word};

use crate::{Faults, Result};
use alloc::{boxed::Box, string::String, sync::Arc};
use core::any::Any;
use warpfold_kernels::tuning::Arch;

/// What algorithms need to know of a device.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its name, for people.
    pub name: String,
    /// Equal for backends that share their memory, and for no others that exist.
    pub identity: usize,
    /// The build of the kernels that it runs, and so their tuning.
    pub arch: Arch,
    /// Its streaming multiprocessors.
    pub multiprocessors: u32,
    /// The most shared memory that a block may have.
    pub shared_bytes: usize,
    /// All its memory.
    pub memory_bytes: usize,
}

/// A device and one stream of work on it. Everything takes effect in the order of the calls.
///
/// # Safety
/// Each method does what it says, in that order, also when several threads call them.
pub unsafe trait Backend: Send + Sync + 'static {
    /// The device.
    fn device(&self) -> &Device;

    /// Another stream on the same device.
    fn new_stream(&self) -> Result<Arc<dyn Backend>>;

    /// Allocates device memory for later work, aligned to 256 bytes. `bytes` is a multiple of 16, and not zero.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    /// Frees device memory once the work queued so far is done.
    ///
    /// # Safety
    /// It came from `allocate(bytes)` on this device, and all its uses come before this point of the stream.
    unsafe fn free(&self, start: *mut u8, bytes: usize);

    /// The device memory that `allocate` has taken from the system, whether in use or kept for reuse.
    fn reserved_bytes(&self) -> usize;

    /// Gives unused memory back to the system, until no more than `keep_bytes` are reserved.
    fn trim(&self, keep_bytes: usize) -> Result<()>;

    /// Allocates zeroed, page-locked host memory that kernels can use at the same address, aligned to 256 bytes.
    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8>;

    /// Frees mapped memory.
    ///
    /// # Safety
    /// It came from `allocate_mapped(bytes)`, and all its uses are done.
    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize);

    /// Queues a command. A kernel gets `faults` as its second parameter.
    ///
    /// # Safety
    /// Its memory and the mailbox stay valid until it is done, and nothing races with it. A launch's shape suits the
    /// kernel and the device.
    unsafe fn run(&self, command: &Command, faults: Faults) -> Result<()>;

    /// Prepares commands to be queued together, many times.
    fn instantiate(&self, commands: &[Command], faults: Faults) -> Result<Box<dyn Executable>>;

    /// Marks the work queued so far.
    fn record_event(&self) -> Result<Arc<dyn Event>>;

    /// Makes later work wait for an event of any stream on this device.
    fn queue_wait(&self, event: &dyn Event) -> Result<()>;

    /// Whether all queued work is done.
    fn is_idle(&self) -> Result<bool>;

    /// Waits until it is.
    fn wait(&self) -> Result<()>;
}

/// A point in a backend's stream.
pub trait Event: Any + Send + Sync {
    /// Whether the work before it is done.
    fn is_reached(&self) -> Result<bool>;

    /// Waits until it is.
    fn wait(&self) -> Result<()>;
}

/// Commands that a backend has prepared.
pub trait Executable: Send {
    /// Queues them on that backend's stream.
    ///
    /// # Safety
    /// As for [`Backend::run`], for each. The backend still exists.
    unsafe fn run(&self) -> Result<()>;
}
