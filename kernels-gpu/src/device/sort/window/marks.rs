//! Tells each key of a window which segment it is in.

use super::RUN;
use crate::{
    block::{Block, Slots},
    device::segments::Cuts,
    ops::Max,
};
use core::{ops::Range, sync::atomic::Ordering::Relaxed};

/// For each of this thread's keys, the start of its segment in the window, above 16 bits of its length less one.
///
/// # Safety
/// All threads call it together. `slots` has a run for each, and so covers `keys`. All `candidates` but the last exist.
#[inline(always)]
pub(super) unsafe fn mark_segments(
    block: Block<'_>,
    cuts: &Cuts<'_>,
    candidates: Range<usize>,
    keys: Range<usize>,
    slots: Slots<u32>,
) -> [u32; RUN] {
    // Empty segments can outnumber keys by any factor, and then each key looks for its own.
    let (own, searches) = (block.thread() * RUN as u32, candidates.len() > keys.len());
    // SAFETY: the caller's promise, and segments are clipped to the window.
    unsafe {
        slots.set_run(own, 4, [0; RUN]);
        block.barrier();
        block.share(
            candidates.len().min(keys.len()) as u32,
            #[inline(always)]
            |number| {
                let cut = match searches {
                    true => cuts.first_after(keys.start + number as usize, candidates.start..candidates.end - 1),
                    false => candidates.start + number as usize,
                };
                let segment = cuts.before(block, cut, keys.end);
                let [first, end] = [segment.start, segment.end].map(|item| item.saturating_sub(keys.start) as u32);
                if first < end {
                    slots.atomic(first).fetch_max(first << 16 | (end - first - 1), Relaxed);
                }
            },
        );
        block.barrier();

        // Later segments have greater marks, so a running maximum hands each on to the keys after its first.
        let mut marks = slots.get_run::<RUN>(own, 4);
        for step in 1..RUN {
            marks[step] = marks[step].max(marks[step - 1]);
        }
        let before = block.scan_numbers(marks[RUN - 1], 0, Max).0;
        for step in 0..RUN {
            marks[step] = marks[step].max(before);
        }
        marks
    }
}

/// The starts of a thread's marks, in one word: the first key's, above a bit for each later key that starts a segment.
#[derive(Clone, Copy)]
pub(super) struct Heads(u32);

impl Heads {
    #[inline(always)]
    pub fn of(marks: &[u32; RUN]) -> Self {
        let mut bits = marks[0] >> 16 << (RUN - 1);
        for step in 1..RUN {
            bits |= u32::from(marks[step] != marks[step - 1]) << (step - 1);
        }
        Self(bits)
    }

    /// How far into its segment a key lies, which is `step` after the thread's `first`.
    #[inline(always)]
    pub fn rank(self, first: u32, step: u32) -> u32 {
        match (self.0 & ((1 << step) - 1)).checked_ilog2() {
            Some(bit) => step - bit - 1,
            None => first + step - (self.0 >> (RUN - 1)),
        }
    }
}
