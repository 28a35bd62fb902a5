use super::{MemoryResource, Statistics};
use crate::{Gpu, Result, Stream, sync::Lock};

/// The driver's stream-ordered pool. It rounds least and splits large blocks, but each use is a call into the driver.
///
/// All of these on one device share that pool, and so their reserved bytes. The other pools draw on it too.
pub struct DriverPool {
    home: Stream,
    cap: usize,
    statistics: Lock<Statistics>,
}

impl DriverPool {
    /// A pool on `gpu`'s device.
    pub fn new(gpu: &Gpu) -> Self {
        Self { home: gpu.stream().clone(), cap: usize::MAX, statistics: Lock::default() }
    }

    /// Has at most `bytes` in use.
    pub fn with_cap(mut self, bytes: usize) -> Self {
        self.cap = bytes;
        self
    }
}

// SAFETY: the backend's allocations are in stream order.
unsafe impl MemoryResource for DriverPool {
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8> {
        self.home.check_same_device(stream)?;
        let mut statistics = self.statistics.lock();
        statistics.check_cap(bytes, self.cap)?;
        let start = stream.backend().allocate(bytes)?;
        statistics.count_allocation(bytes);
        statistics.driver_allocations += 1;
        Ok(start)
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize, stream: &Stream) {
        // SAFETY: the caller's promise.
        unsafe { stream.backend().free(start, bytes) };
        self.statistics.lock().used_bytes -= bytes;
    }

    fn trim(&self, keep_bytes: usize) -> Result<()> {
        self.home.backend().trim(keep_bytes)
    }

    fn statistics(&self) -> Statistics {
        Statistics { reserved_bytes: self.home.backend().reserved_bytes(), ..*self.statistics.lock() }
    }
}
