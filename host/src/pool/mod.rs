//! Where buffers get their memory.
//!
//! A [`Gpu`](crate::Gpu) starts with a [`CachingPool`]. [`with_memory`](crate::Gpu::with_memory) gives it another.

mod buddy;
mod buddy_tree;
mod caching;
mod driver;

pub use buddy::BuddyPool;
pub use caching::CachingPool;
pub use driver::DriverPool;

use crate::{Error, Result, Stream};

/// What every block is aligned to.
pub const ALIGNMENT: usize = 256;

/// A source of device memory, in stream order.
///
/// A block that is freed on a stream may still be in use by the work queued there. The same stream can have it again at
/// once. Another must first [wait](Stream::queue_wait) for a [mark](Stream::mark) made at the free.
///
/// # Safety
/// `allocate` returns memory of the stream's device, aligned to [`ALIGNMENT`], which nothing else uses from that point
/// of the stream until it is freed.
pub unsafe trait MemoryResource: Send + Sync + 'static {
    /// A block for the work that `stream` queues next. `bytes` is a multiple of 16, not zero, and within the device.
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8>;

    /// Takes a block back.
    ///
    /// # Safety
    /// It came from `allocate(bytes, _)`, and all its uses come before this point of `stream`.
    unsafe fn free(&self, start: *mut u8, bytes: usize, stream: &Stream);

    /// Gives unused memory back to the system, as far as it can, until no more than `keep_bytes` are reserved. It may
    /// wait.
    fn trim(&self, keep_bytes: usize) -> Result<()>;

    /// What it holds.
    fn statistics(&self) -> Statistics;
}

/// What a memory resource holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// In blocks that have not been freed, rounding included.
    pub used_bytes: usize,
    /// The most that `used_bytes` has been.
    pub peak_used_bytes: usize,
    /// In use, or kept for reuse.
    pub reserved_bytes: usize,
    /// Blocks handed out so far.
    pub allocations: u64,
    /// How often it has had to ask the driver.
    pub driver_allocations: u64,
}

impl Statistics {
    fn count_allocation(&mut self, bytes: usize) {
        self.allocations += 1;
        self.used_bytes += bytes;
        self.peak_used_bytes = self.peak_used_bytes.max(self.used_bytes);
    }

    /// Refuses a block that would take the memory in use past `cap`.
    fn check_cap(&self, bytes: usize, cap: usize) -> Result<()> {
        let used = self.used_bytes;
        if bytes <= cap.saturating_sub(used) { Ok(()) } else { Err(Error::PoolFull { bytes, used, cap }) }
    }
}
