//! Untyped memory that frees itself.

use crate::{Error, Result, backend::Backend};
use alloc::sync::Arc;
use warpfold_kernels::arch::{Global, VECTOR_BYTES};

/// Device memory, in whole vectors, since a load of a few narrow items may touch the rest of their word.
pub(crate) struct Allocation {
    backend: Arc<dyn Backend>,
    start: Global,
    bytes: usize,
}

impl Allocation {
    /// Room for `len` items, which hold anything.
    pub fn new<T>(backend: &Arc<dyn Backend>, len: usize) -> Result<Self> {
        Self::with_bytes(backend, len as u128 * size_of::<T>() as u128)
    }

    pub fn zeroed<T>(backend: &Arc<dyn Backend>, len: usize) -> Result<Self> {
        let memory = Self::new::<T>(backend, len)?;
        // SAFETY: the bytes were just allocated.
        unsafe { backend.zero(memory.start.0, memory.bytes)? };
        Ok(memory)
    }

    #[inline(never)]
    fn with_bytes(backend: &Arc<dyn Backend>, bytes: u128) -> Result<Self> {
        let rounded = bytes.max(1).next_multiple_of(VECTOR_BYTES as u128);
        let bytes = isize::try_from(rounded).map_err(|_| Error::OutOfMemory { bytes })? as usize;
        Ok(Self { start: Global(backend.allocate(bytes)?), backend: backend.clone(), bytes })
    }

    pub fn start(&self) -> Global {
        self.start
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from this backend, and views of it cannot outlive it.
        unsafe { self.backend.free(self.start.0, self.bytes) }
    }
}

/// Zeroed host memory that kernels can write.
pub(crate) struct Mapped {
    backend: Arc<dyn Backend>,
    start: Global,
    bytes: usize,
}

impl Mapped {
    pub fn new(backend: &Arc<dyn Backend>, bytes: usize) -> Result<Self> {
        Ok(Self { start: Global(backend.allocate_mapped(bytes)?), backend: backend.clone(), bytes })
    }

    pub fn start(&self) -> Global {
        self.start
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: it came from this backend, and is dropped with the queue that used it.
        unsafe { self.backend.free_mapped(self.start.0, self.bytes) }
    }
}
