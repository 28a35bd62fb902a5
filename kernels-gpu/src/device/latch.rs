//! Lets the first block that starts do something which all blocks of the launch then wait for.

use super::control::{Control, Launch};
use crate::{arch, block::Block};

/// All threads call each method together.
pub(super) struct Latch<'k> {
    block: Block<'k>,
    launch: Launch,
}

impl<'k> Latch<'k> {
    /// Runs `prepare` in one block. It is a barrier in all.
    ///
    /// # Safety
    /// Every block starts one, and passes it.
    #[inline(always)]
    pub unsafe fn start(block: Block<'k>, control: Control, prepare: impl FnOnce()) -> Self {
        let launch = control.join(block);
        let is_alone = block.blocks() == 1;
        if is_alone || block.broadcast_first(block.thread() == 0 && launch.draw_ticket(block.blocks() - 1) == 0) {
            prepare();
            block.barrier();
            if !is_alone && block.thread() == 0 {
                // SAFETY: the counter is in the region.
                unsafe { arch::release_count(launch.finished(), 1) };
            }
        }
        Self { block, launch }
    }

    /// Waits until this block sees what was prepared. It is a barrier too.
    #[inline(always)]
    pub fn pass(self) {
        let (block, count) = (self.block, self.launch.finished());
        if block.blocks() > 1 && block.thread() == 0 {
            // SAFETY: the counter is in the region. The last block to pass takes it back to 0.
            unsafe {
                while arch::acquire_count(count) == 0 {
                    block.warp().pause();
                }
                arch::draw_ticket(count, block.blocks());
            }
        }
        block.barrier();
    }
}
