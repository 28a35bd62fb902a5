//! The merge path: items and cuts in one line, in the order that a walk over them meets them.
//!
//! Equal stretches of it take about equally long, however many cuts fall among their items.

use super::Cuts;
use crate::{arch::LANES, block::Block, device::look_back::Tiled, warp::Warp};
use core::ops::Range;

/// How much of the path a cut takes, where an item takes 1. It has an offset to read and a total to write.
const CUT_LEN: usize = 2;

/// A point on the path: the first item and the first cut after it.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub item: usize,
    pub cut: usize,
}

/// The path through some items, with a stretch of it for each warp.
pub struct Path<'a> {
    pub(super) cuts: Cuts<'a>,
    items: Range<usize>,
    stretch: usize,
    warps: u32,
}

impl<'a> Path<'a> {
    /// The longest stretch. Within one, 32 bits are enough.
    pub const MAX_STRETCH: usize = 1 << 31;

    /// The length of a path.
    #[inline(always)]
    pub const fn len(items: usize, cuts: usize) -> usize {
        items + CUT_LEN * cuts
    }

    /// Shares the path among the launch's warps, in stretches of at least `shortest`.
    #[inline(always)]
    pub(super) fn new(block: Block<'_>, cuts: Cuts<'a>, items: Range<usize>, shortest: u32) -> Self {
        let (len, warps) = (Self::len(items.len(), cuts.len()), (block.blocks() * block.warps()).max(1) as usize);
        let stretch = if len <= warps * shortest as usize { shortest as usize } else { len.div_ceil(warps) };
        Self { cuts, items, stretch, warps: block.warps() }
    }

    /// Where this warp's stretch starts and ends, if its block's share begins at `start`. Among bad offsets it
    /// may end at an earlier item.
    ///
    /// Each lane probes one cut for each end in a round. Where the probes lie does not depend on what is sought, so
    /// even among bad offsets a later point never has an earlier cut, and each cut is in exactly one stretch.
    #[inline(always)]
    pub(super) fn stretch(&self, warp: Warp<'_>, start: usize) -> (Point, Point) {
        let start = start + warp.index() as usize * self.stretch;
        let distances = [start, start + self.stretch];
        if start == 0 && self.stretch >= self.source_len() {
            return (Point { item: self.items.start, cut: 0 }, Point { item: self.items.end, cut: self.cuts.len() });
        }
        let mut points = [Point { item: self.items.end, cut: 0 }; 2];
        let mut shift = (usize::BITS - self.cuts.len().leading_zeros()).next_multiple_of(LANES.ilog2());
        while shift > 0 {
            shift -= LANES.ilog2();
            let counts = points.map(|point| point.cut + ((warp.lane() as usize + 1) << shift));
            // SAFETY: there are cuts, and those probed are among them.
            let items = unsafe { self.cuts.get_all(counts.map(|count| count.min(self.cuts.len()) - 1)) };
            for end in 0..2 {
                let item = items[end].min(self.items.end).max(self.items.start);
                let exists = counts[end] <= self.cuts.len();
                let passed = warp.ballot(exists && Self::len(item - self.items.start, counts[end]) <= distances[end]);
                points[end].cut += (passed.trailing_ones() as usize) << shift;
                // The point lies no further than the first cut that it has not passed.
                points[end].item = warp.shuffle(if exists { item } else { self.items.end }, passed.trailing_ones());
            }
        }
        for end in 0..2 {
            points[end].item = points[end].item.min(self.items.start + distances[end] - Self::len(0, points[end].cut));
        }
        (points[0], points[1])
    }
}

impl Tiled for Path<'_> {
    #[inline(always)]
    fn source_len(&self) -> usize {
        Self::len(self.items.len(), self.cuts.len())
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        self.warps as usize * self.stretch
    }

    #[inline(always)]
    fn prefetch(&self, _start: usize) {}
}
