//! Takes memory from a `Gpu`'s pool.

use super::Gpu;
use crate::{
    Access, Error, Result,
    backend::{Command, Global},
    memory::{Memory, Origin, Uses},
};
use warpfold_kernels::arch::VECTOR_BYTES;

impl Gpu {
    /// Memory that holds anything.
    #[inline(never)]
    pub(crate) fn allocate(&self, bytes: u128) -> Result<Memory> {
        let (bytes, stream) = (self.checked_bytes(bytes)?, &self.stream);
        let start = Global(self.memory.allocate(bytes, stream)?);
        // SAFETY: it has just come from there.
        let memory = unsafe { Memory::new(start, bytes, Origin::Pool(self.memory.clone()), stream) };
        if self.is_recording() {
            // What would write it only runs once the graph does, and it can be read before that.
            let zero = Command::Set { start, bytes, value: 0 };
            // SAFETY: those are its bytes.
            Uses::of(&memory, Access::Write).submit(stream, &mut || unsafe { stream.run(&zero) })?;
        }
        Ok(memory)
    }

    /// The size to allocate: whole vectors, and never none.
    pub(crate) fn checked_bytes(&self, bytes: u128) -> Result<usize> {
        let rounded = bytes.max(1).next_multiple_of(VECTOR_BYTES as u128);
        let limit = self.device().memory_bytes.min(isize::MAX as usize / 2);
        if rounded <= limit as u128 { Ok(rounded as usize) } else { Err(Error::OutOfMemory { bytes }) }
    }

    /// Takes memory past the pool, whose cache may be what is in the way.
    pub(crate) fn retry_after_trim<T>(&self, mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(Error::OutOfMemory { .. }) => self.memory.trim(0).and_then(|()| allocate()),
            result => result,
        }
    }
}
