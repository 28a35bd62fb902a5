//! Runs all passes of a merge sort in one launch.
//!
//! A *task* is one stretch of one pass. Blocks draw tasks by ticket, pass after pass, and each waits only for those of
//! the pass before that wrote its inputs. They were drawn earlier, so they are running.

use super::Layout;
use crate::{
    arch::LANES,
    block::Block,
    device::{
        Control,
        control::{Board, Launch, Signals},
    },
};
use core::ops::Range;

/// What a task publishes for its first and last cut if its cuts are not sound.
const UNSOUND: [usize; 2] = [usize::MAX; 2];

/// One block's place among the tasks.
pub struct Passes<'k> {
    block: Block<'k>,
    launch: Launch,
    tiles_log2: u32,
    stretches: u32,
    last_pass: u32,
    /// Each task's first and last cut, and whether it has written its output.
    ends: Board<[usize; 2]>,
    done: Signals,
}

/// Pass 0 sorts tiles, and each later one merges pairs of runs into runs of 2<sup>pass</sup> tiles.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub pass: u32,
    pub stretch: u32,
    /// How many passes follow.
    pub passes_left: u32,
}

impl<'k> Passes<'k> {
    /// How many tasks it takes to sort so many tiles.
    pub const fn tasks(tiles: usize, tiles_log2: u32) -> usize {
        tiles.div_ceil(1 << tiles_log2).saturating_mul(tiles.next_power_of_two().ilog2() as usize + 1)
    }

    /// The control words that they need.
    pub const fn control_words(tasks: usize) -> usize {
        Board::<[usize; 2]>::words(tasks).saturating_add(tasks)
    }

    /// # Safety
    /// Every block starts one, and calls `next` until that returns `None`. It calls `publish_ends` and `first_tear` in
    /// each task after pass 0. There are 1 to 2<sup>31</sup> tasks, and `control` has their words.
    #[inline(always)]
    pub(super) unsafe fn start(block: Block<'k>, control: Control, layout: Layout, tiles: u32) -> Self {
        let (launch, tiles_log2) = (control.join(block), layout.tiles_log2);
        let (stretches, last_pass) = (((tiles - 1) >> tiles_log2) + 1, u32::BITS - (tiles - 1).leading_zeros());
        // SAFETY: the caller's promise.
        unsafe {
            let ends = launch.board((stretches * (last_pass + 1)) as usize);
            Self { block, launch, tiles_log2, stretches, last_pass, ends, done: ends.signals() }
        }
    }

    /// Ends one task, if there was one, and waits until this block's next can start.
    #[inline(always)]
    pub(super) fn next(&self, ended: Option<Task>) -> Option<Task> {
        let (block, tasks) = (self.block.afresh(), self.stretches * (self.last_pass + 1));
        if tasks == 1 {
            return (ended.is_none() && block.index() == 0).then_some(Task { pass: 0, stretch: 0, passes_left: 0 });
        }
        let mut ticket = 0;
        block.barrier();
        if block.thread() == 0 {
            // Each block draws one ticket too many.
            ticket = self.launch.draw_ticket(tasks + block.blocks() - 1);
            if let Some(task) = ended.filter(|task| task.passes_left > 0) {
                // SAFETY: the task exists, and the barrier has put all its writes before this.
                unsafe { self.done.raise(self.index(task.pass, task.stretch)) };
            }
        }
        // The last task has seen every other publish with this launch's tag, so no block needs that now.
        if ended.is_some_and(|task| task.passes_left == 0 && task.stretch == self.stretches - 1)
            && block.warp().index() == 0
        {
            self.launch.finish(block.warp());
        }
        // The shuffle changes nothing, but shows ptxas that the lanes agree.
        let ticket = block.warp().shuffle(block.broadcast_first(ticket), 0);
        if ticket >= tasks {
            return None;
        }

        let pass = ticket / self.stretches.max(1);
        let task = Task { pass, stretch: ticket - pass * self.stretches, passes_left: self.last_pass - pass };
        if pass > 0 {
            // These also read what this task is about to overwrite.
            let (warp, Range { start, end }) = (block.warp(), self.fellows(task));
            let mut writer = start + block.thread();
            // In each wait the lanes stay together, which lets ptxas keep what they agree on in uniform registers.
            while warp.ballot(writer < end) != 0 {
                // SAFETY: the task exists.
                while warp.ballot(writer < end && !unsafe { self.done.is_raised(self.index(pass - 1, writer)) }) != 0 {
                    warp.pause();
                }
                writer += block.threads();
            }
            block.barrier();
        }
        Some(task)
    }

    /// One thread calls it.
    #[inline(always)]
    pub(super) fn publish_ends(&self, task: Task, ends: Option<[usize; 2]>) {
        // SAFETY: the task is this block's.
        unsafe { self.ends.publish(self.index(task.pass, task.stretch), ends.unwrap_or(UNSOUND)) };
    }

    /// Under an inconsistent comparator, a stretch may not start where the one before it ends. If that has happened in
    /// this task or earlier in its merge, it returns how many stretches and left items of the merge came before.
    #[inline(always)]
    pub(super) fn first_tear(&self, task: Task) -> Option<(u32, usize)> {
        let (block, first) = (self.block.afresh(), self.fellows(task).start);
        let warp = block.warp();
        // Lane 0 looks again at the last stretch of the warp before, and starts from an imagined one that ends at 0.
        let place = |thread: u32| thread - thread / LANES;
        let mut seen = 0;
        while first + seen <= task.stretch {
            let number = seen + place(block.thread());
            let exists = number > 0 && first + number - 1 <= task.stretch;
            // This task and those before it in its pass are running, and publish before they wait.
            let [start, end] = loop {
                let ends = if exists {
                    // SAFETY: the task exists.
                    unsafe { self.ends.peek(self.index(task.pass, first + number - 1)) }
                } else {
                    Some([0; 2])
                };
                if warp.ballot(ends.is_none()) == 0 {
                    break ends.unwrap_or(UNSOUND);
                }
                warp.pause();
            };
            let end_before = warp.shuffle(end, warp.lane() + LANES - 1);
            if let Some(thread) = block.position(exists && warp.lane() > 0 && start != end_before) {
                return Some((seen + place(thread) - 1, block.broadcast(end_before, thread % block.threads().max(1))));
            }
            seen += place(block.threads());
        }
        None
    }

    /// The stretches that work on the same merges as a task.
    #[inline(always)]
    fn fellows(&self, task: Task) -> Range<u32> {
        let span = 1 << task.pass.saturating_sub(self.tiles_log2);
        let first = task.stretch & !(span - 1);
        first..self.stretches.min(first + span)
    }

    #[inline(always)]
    fn index(&self, pass: u32, stretch: u32) -> usize {
        (pass * self.stretches + stretch) as usize
    }
}
