//! Searches two sorted sequences in device memory.

use crate::{
    Item,
    arch::{self, LANES},
    block::{Block, Pair},
    source::Source,
};

/// How a block's threads share searches. More lanes for each take fewer rounds, but read more.
#[derive(Item, Clone, Copy)]
pub struct Teams {
    /// A team has 2<sup>this</sup> lanes, from 2 to 32.
    pub lanes_log2: u32,
    /// Probes lie multiples of this apart until the range is shorter. If it is a tile, the searches for all tiles probe
    /// the same few items until then, which stay in the cache.
    pub grain: u32,
}

impl Teams {
    /// Which team this thread is in, and whether it leads it.
    #[inline(always)]
    pub(super) fn place(self, block: Block<'_>) -> (u32, bool) {
        (block.thread() >> self.lanes_log2, block.thread() & ((1 << self.lanes_log2) - 1) == 0)
    }
}

/// A range of each of two sources, whose merge starts in the output where the left range does in its source.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a, A, B> {
    pub left: &'a A,
    pub right: &'a B,
    pub starts: [usize; 2],
    pub lens: [usize; 2],
}

impl<'a, A: Source, B: Source> Inputs<'a, A, B> {
    #[inline(always)]
    pub fn whole(left: &'a A, right: &'a B) -> Self {
        Self { left, right, starts: [0; 2], lens: [left.len(), right.len()] }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.lens[0] + self.lens[1]
    }
}

/// A search by one team. All lanes of a warp search together, and those of a team for the same thing.
pub(super) struct Search<'a, A, B> {
    pub block: Block<'a>,
    pub teams: Teams,
    pub inputs: Inputs<'a, A, B>,
}

impl<A: Source, B: Source<Item = A::Item>> Pair<A::Item> for Search<'_, A, B> {
    type Index = usize;

    #[inline(always)]
    fn lens(&self) -> [usize; 2] {
        self.inputs.lens
    }

    #[inline(always)]
    unsafe fn left(&self, index: usize) -> A::Item {
        // SAFETY: the caller's promise.
        unsafe { self.inputs.left.load(self.inputs.starts[0] + index) }
    }

    #[inline(always)]
    unsafe fn right(&self, index: usize) -> A::Item {
        // SAFETY: the caller's promise.
        unsafe { self.inputs.right.load(self.inputs.starts[1] + index) }
    }

    /// Each round cuts the range into a step for each lane, and keeps one.
    #[inline(always)]
    fn partition_point(&self, mut start: usize, mut end: usize, passes: impl Fn(usize) -> bool) -> usize {
        let (warp, Teams { lanes_log2, grain }) = (self.block.warp(), self.teams);
        let last_member = (1 << lanes_log2) - 1;
        let (member, first_lane) = (warp.lane() & last_member, warp.lane() & (LANES - 1 - last_member));
        let mut step = (end - start + 1).min(grain as usize);
        while step <= end - start {
            step <<= lanes_log2;
        }
        while warp.ballot(start < end) != 0 {
            arch::keep_loop_rolled();
            step = (step + last_member as usize) >> lanes_log2;
            let probe = start + (member as usize + 1) * step - 1;
            // The last member votes no, which ends the count within the team.
            let passed = warp.ballot(member < last_member && probe < end && passes(probe));
            start += (passed >> first_lane).trailing_ones() as usize * step;
            end = end.min(start + step - 1);
        }
        start
    }
}
