//! Combines one value from each block, without a second launch.

use super::control::{Board, Control, Launch};
use crate::{arch::Atomic, block::Block, ops::BinaryOp};

/// The blocks' meeting at the end of a reduction.
///
/// Each block draws a ticket as it starts. The one that draws the last knows that all others are running, so it may
/// wait for their values. It combines them by block index, which makes the result repeatable.
pub struct Gather<'k, T> {
    block: Block<'k>,
    launch: Launch,
    /// Thread 0's ticket. Nothing waits for it until the end.
    ticket: u32,
    values: Board<Option<T>>,
}

impl<'k, T: Copy> Gather<'k, T> {
    /// The control words that `blocks` blocks need.
    pub const fn control_words(blocks: u32) -> usize {
        Board::<Option<T>>::words(blocks as usize)
    }

    /// # Safety
    /// Every block starts one, and finishes it. `control` has `control_words`.
    #[inline(always)]
    pub(super) unsafe fn start(block: Block<'k>, control: Control) -> Self {
        let launch = control.join(block);
        let ticket = if block.thread() == 0 && block.blocks() > 1 { launch.draw_ticket(block.blocks() - 1) } else { 0 };
        // SAFETY: the caller's promise.
        Self { block, launch, ticket, values: unsafe { launch.board(block.blocks() as usize) } }
    }

    /// A counter from 0 for the blocks to share before they finish. A lone block must leave it alone.
    #[inline(always)]
    pub(super) fn cursor(&self) -> Atomic<'_, usize> {
        self.launch.cursor()
    }

    /// Combines every thread's value in order. One thread of the launch passes the total to `deliver`.
    #[inline(always)]
    pub(super) fn finish(self, mut value: Option<T>, op: impl BinaryOp<T>, deliver: impl FnOnce(Option<T>)) {
        let (block, blocks) = (self.block, self.block.blocks());
        let (mut total, mut gathered) = (None, None);
        // The first round combines this block's threads, and any later ones the blocks. One loop keeps the code small.
        loop {
            total = op.combine_present(total, block.reduce_partial(value, op));
            if gathered.is_none() && blocks > 1 {
                let own = total.take();
                if block.thread() == 0 {
                    // SAFETY: each block publishes its own entry.
                    unsafe { self.values.publish(block.index() as usize, own) };
                }
                if block.broadcast_first(self.ticket) != blocks - 1 {
                    return;
                }
            }
            let first = gathered.unwrap_or(0);
            if first >= blocks || blocks == 1 {
                break;
            }
            let from = first + block.thread();
            // SAFETY: each block has an entry.
            value = if from < blocks { unsafe { self.values.wait_for(block.warp(), from as usize) } } else { None };
            gathered = Some(first + block.threads());
        }
        if block.thread() == 0 {
            deliver(total);
        }
        if block.warp().index() == 0 && blocks > 1 {
            self.launch.finish(block.warp());
        }
    }
}
