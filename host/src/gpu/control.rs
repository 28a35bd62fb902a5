//! The queue's control memory, which is kept from launch to launch.

use super::{Gpu, Shape};
use crate::{Kernel, Result, memory::Allocation};
use warpfold_kernels::device::Control;

/// Enough for a gigabyte of input, so that most programs allocate once.
const FIRST_WORDS: usize = 1 << 17;

pub(super) struct Region {
    memory: Allocation,
    words: usize,
    launches_left: u32,
}

impl Gpu {
    /// Queues a kernel that needs `words` of control memory.
    pub(crate) fn launch_with_control<K: Kernel>(
        &self,
        shape: Shape,
        words: usize,
        kernel: impl FnOnce(Control) -> K,
    ) -> Result<()> {
        let mut slot = self.queue.control.lock();
        let mut region = self.region(slot.take(), words)?;
        region.launches_left -= 1;
        // SAFETY: the region is large enough, has launches left, and serves one queue.
        self.launch(shape, kernel(unsafe { Control::new(region.memory.start()) }))?;
        // After an error it is dropped, since the emulator may have stopped the kernel halfway.
        *slot = Some(region);
        Ok(())
    }

    #[inline(never)]
    fn region(&self, kept: Option<Region>, words: usize) -> Result<Region> {
        if let Some(region) = kept.filter(|region| region.words >= words && region.launches_left > 0) {
            return Ok(region);
        }
        let words = words.checked_next_power_of_two().unwrap_or(words).max(FIRST_WORDS);
        let memory = Allocation::zeroed::<u8>(self.backend(), Control::bytes(words))?;
        // SAFETY: the region is larger than its header.
        unsafe { self.backend().upload(Control::HEADER.as_ptr(), memory.start().0, Control::HEADER.len())? };
        Ok(Region { memory, words, launches_left: Control::MAX_LAUNCHES })
    }
}
