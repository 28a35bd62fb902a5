//! Sorts a window of short segments. Each has a thread, which compares each of its keys with each.

use crate::{
    arch::{self, LANES},
    block::{Block, Slots},
    device::segments::Cuts,
};
use core::ops::Range;
use num_traits::PrimInt;

/// The longest segment that is short. Its places fit in four bits each, so one addition can move two keys.
const LONGEST: usize = 16;

/// Keys that a warp takes or skips together, and cuts whose loads are under way together.
const BATCH: usize = 4;

/// Segments that cover a window, and are all short.
#[derive(Clone, Copy)]
pub(super) struct ShortSegments<'k> {
    block: Block<'k>,
    /// Where each starts in the window, and then where the last ends.
    starts: Slots<u32>,
    count: u32,
}

impl<'k> ShortSegments<'k> {
    /// Those that the `candidates` end, if they are in order, short, and fewer than `room`. Then barriers have passed.
    ///
    /// # Safety
    /// All threads call it together. `starts` has that room, and all `candidates` but the last exist.
    #[inline(always)]
    pub unsafe fn find(
        block: Block<'k>,
        cuts: &Cuts<'_>,
        candidates: Range<usize>,
        keys: Range<usize>,
        (starts, room): (Slots<u32>, u32),
    ) -> Option<Self> {
        if !(keys.len().div_ceil(LONGEST).max(2)..room as usize).contains(&candidates.len()) {
            return None;
        }
        let (count, len) = (candidates.len() as u32, keys.len());
        // SAFETY: the caller's promise.
        unsafe {
            if block.thread() == 0 {
                starts.set(0, 0);
                starts.set(count, len as u32);
            }
            let mut first = block.thread();
            while first < count - 1 {
                arch::keep_loop_rolled();
                let numbers: [u32; BATCH] = core::array::from_fn(|turn| first + turn as u32 * block.threads());
                let items = cuts.get_all(numbers.map(|number| candidates.start + number.min(count - 2) as usize));
                arch::end_load_batch();
                for turn in 0..BATCH {
                    if numbers[turn] < count - 1 {
                        starts.set(numbers[turn] + 1, items[turn].saturating_sub(keys.start).min(len) as u32);
                    }
                }
                first += BATCH as u32 * block.threads();
            }
            block.barrier();
            let (segments, mut is_long) = (Self { block, starts, count }, false);
            block.share(count, |number| is_long |= segments.get(number).1 > LONGEST as u32);
            (!block.any(is_long)).then_some(segments)
        }
    }

    /// Calls `put` with each key's place in the window, its segment's start, and how far into that it was.
    ///
    /// # Safety
    /// All threads call it together.
    #[inline(always)]
    pub unsafe fn sort<B: PrimInt>(self, score: impl Fn(u32) -> B, put: impl Fn(u32, u32, u32)) {
        let warp = self.block.warp();
        let mut first = warp.index() * LANES;
        while first < self.count {
            arch::keep_loop_rolled();
            let number = first + warp.lane();
            // SAFETY: the segment exists.
            let (start, len) = if number < self.count { unsafe { self.get(number) } } else { (0, 0) };
            let is_needed = |batch: usize| warp.ballot(len > (batch * BATCH) as u32) != 0;

            // Each key starts where it is, and trades a place with every earlier one that is greater.
            let (mut scores, mut places) = ([B::max_value(); LONGEST], [0x7654_3210u32, 0xfedc_ba98]);
            for batch in 0..LONGEST / BATCH {
                if is_needed(batch) {
                    for later in batch * BATCH..(batch + 1) * BATCH {
                        if (later as u32) < len {
                            scores[later] = score(start + later as u32);
                        }
                    }
                    for step in 0..BATCH {
                        let later = batch * BATCH + step;
                        for earlier in 0..LONGEST {
                            if earlier < later && scores[later] < scores[earlier] {
                                places[earlier / 8] = places[earlier / 8].wrapping_add(1 << (earlier % 8 * 4));
                                places[later / 8] = places[later / 8].wrapping_sub(1 << (later % 8 * 4));
                            }
                        }
                    }
                }
            }
            for batch in 0..LONGEST / BATCH {
                if is_needed(batch) {
                    for rank in batch * BATCH..(batch + 1) * BATCH {
                        if (rank as u32) < len {
                            put(start + (places[rank / 8] >> (rank % 8 * 4)) % 16, start, rank as u32);
                        }
                    }
                }
            }
            first += self.block.threads();
        }
    }

    /// A segment's start and length, which is huge if its cuts are out of order.
    #[inline(always)]
    unsafe fn get(self, number: u32) -> (u32, u32) {
        // SAFETY: the caller names a segment.
        let [start, end] = [number, number + 1].map(|number| unsafe { self.starts.get(number) });
        (start, end.wrapping_sub(start))
    }
}
