//! Lets the first block that starts do something which all blocks of the launch then wait for.

use super::control::{Control, Launch};
use crate::{arch, block::Block};

/// All threads call each method together.
pub(super) struct Latch<'k> {
    block: Block<'k>,
    /// Where blocks meet, if any has to wait for another.
    launch: Option<Launch>,
}

impl<'k> Latch<'k> {
    /// Runs `prepare`, if there is one, in one block. It is a barrier in all.
    ///
    /// # Safety
    /// Every block starts one alike, and passes it.
    #[inline(always)]
    pub unsafe fn start(block: Block<'k>, control: Control, prepare: Option<impl FnOnce()>) -> Self {
        let launch = (prepare.is_some() && block.blocks() > 1).then_some(control.join(block));
        let is_first = match launch {
            Some(launch) => block.broadcast_first(block.thread() == 0 && launch.draw_ticket(block.blocks() - 1) == 0),
            None => true,
        };
        if is_first {
            if let Some(prepare) = prepare {
                prepare();
            }
            block.barrier();
            if let Some(launch) = launch.filter(|_| block.thread() == 0) {
                // SAFETY: the counter is in the region.
                unsafe { arch::release_count(launch.finished(), 1) };
            }
        }
        Self { block, launch }
    }

    /// Waits until this block sees what was prepared. It is a barrier too.
    #[inline(always)]
    pub fn pass(self) {
        let block = self.block;
        if let Some(count) = self.launch.filter(|_| block.thread() == 0).map(Launch::finished) {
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
