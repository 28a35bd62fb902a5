//! Runs several phases in one launch, where each needs all of those before it.
//!
//! Blocks draw the tasks of all phases by one ticket. So a block only ever waits for tasks that running blocks hold,
//! which a barrier across the grid could not promise.

use super::control::{Control, Launch};
use crate::{arch, block::Block, chunk};
use core::sync::atomic::Ordering::Relaxed;

/// One block's place among the tasks. All threads call each method together.
pub(super) struct Phases<'k> {
    block: Block<'k>,
    launch: Launch,
    /// The ticket of the current phase's first task.
    start: u32,
    /// One that was drawn in an earlier phase.
    ticket: Option<u32>,
    /// Tasks that this block has taken, and not announced.
    taken: u32,
}

impl<'k> Phases<'k> {
    /// # Safety
    /// Every block joins, goes through the same phases, waits after it last announces, and leaves. A task waits before
    /// its block announces it, unless it is of the first phase. Tasks and blocks are fewer than 2<sup>32</sup>.
    #[inline(always)]
    pub unsafe fn join(block: Block<'k>, control: Control) -> Self {
        Self { block, launch: control.join(block), start: 0, ticket: None, taken: 0 }
    }

    /// This block's next task in a phase of `tasks`. After `None`, the next phase is the current one.
    #[inline(always)]
    pub fn next(&mut self, tasks: u32) -> Option<u32> {
        let drawn = self.ticket.take().unwrap_or_else(
            #[inline(always)]
            || self.draw(),
        );
        // The shuffle changes nothing, but shows ptxas that the lanes agree.
        let ticket = self.block.warp().shuffle(drawn, 0);
        if ticket - self.start < tasks {
            self.taken += 1;
            return Some(ticket - self.start);
        }
        (self.start, self.ticket) = (self.start + tasks, Some(ticket));
        None
    }

    /// Between phases, lets other blocks see what this one's tasks have written.
    #[inline(always)]
    pub fn announce(&mut self) {
        if self.block.thread() == 0 && self.taken > 0 {
            // SAFETY: the counter is in the region. Drawing a ticket has put all threads' writes before this.
            unsafe { arch::release_count(self.launch.finished(), self.taken) };
        }
        self.taken = 0;
    }

    /// Waits until all tasks of earlier phases are announced.
    #[inline(always)]
    pub fn wait(&self) {
        let warp = self.block.warp();
        // SAFETY: the counter is in the region.
        while warp.index() == 0 && warp.ballot(unsafe { arch::acquire_count(self.launch.finished()) } < self.start) != 0
        {
            warp.pause();
        }
        self.block.barrier();
    }

    /// The last block to leave readies the counters for the next launch. One of its threads gets `true`.
    #[inline(always)]
    pub fn leave(self) -> bool {
        let last = self.block.blocks() - 1;
        let is_last = self.block.thread() == 0 && self.launch.draw_ticket(last) == last;
        if is_last {
            self.launch.cursor().store(0, Relaxed);
            // SAFETY: the counter is in the region, and every block is done with it.
            unsafe { chunk::write(self.launch.finished(), 0u32) };
        }
        is_last
    }

    #[inline(always)]
    fn draw(&self) -> u32 {
        let ticket = if self.block.thread() == 0 { self.launch.cursor().fetch_add(1, Relaxed) as u32 } else { 0 };
        self.block.broadcast_first(ticket)
    }
}
