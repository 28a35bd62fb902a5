//! One warp's way along its stretch of the [`Path`]. It needs no block barrier until the end.
//!
//! A step takes a tile of items. The cuts among them mark where segments start, and a scan that restarts at each mark
//! leaves every segment's total in its last item. A long segment needs none of that, and is simply reduced.

use super::{
    Cuts, Path,
    carry::{Carry, Join, Present, across_tiles},
    flags::Flags,
    path::Point,
};
use crate::{
    Argument,
    arch::{self, LANES},
    block::{Block, Tile},
    device::{Chain, Tiling, look_back::Turn},
    ops::BinaryOp,
    source::Source,
};
use core::{array, ops::Range};

/// Rows of cuts whose loads are under way together.
const CUT_ROWS: usize = 8;
const CUT_BATCH: u32 = CUT_ROWS as u32 * LANES;

/// A step ends after this many cuts, so that their offsets are still in the cache when their totals are written.
const STEP_CUTS: u32 = 2048;

/// How a launch is shared among its warps.
#[derive(Argument, Clone, Copy)]
pub struct Stretches {
    /// Has a tile for each block, and [`Walk::control_words`]. A thread's run has at most 64 items, and a warp's
    /// stretch is at most [`Path::MAX_STRETCH`].
    pub tiling: Tiling,
    /// The shortest stretch that is worth a warp, at least 1.
    pub shortest: u32,
}

/// A warp's place on the path. Its items and cuts count from the start of the stretch.
pub struct Walk<'k, S: Source> {
    block: Block<'k>,
    source: &'k S,
    cuts: Cuts<'k>,
    pub(super) tile: Tile<'k, S>,
    flags: Flags<'k>,
    pub(super) start: Point,
    /// Those that are still ahead.
    pub(super) items_left: Range<u32>,
    pub(super) cuts_left: Range<u32>,
    /// Whether this lane has seen a sign of bad offsets.
    has_doubts: bool,
    /// How many cuts the last step passed, which the next is likely to as well.
    recent_cuts: u32,
}

/// The items and cuts that one step has passed.
pub(super) struct Step {
    pub items: Range<u32>,
    pub cuts: Range<u32>,
    /// A bit for each item of this thread's run, set where a segment starts.
    pub heads: u64,
    /// Whether a segment ends with the last item.
    pub closes: bool,
}

impl<'k, S: Source> Walk<'k, S> {
    /// The shared memory that a launch must ask for.
    #[inline(always)]
    pub const fn shared_bytes(threads: u32, rows: u32) -> usize {
        Flags::shared_bytes(threads) as usize + Tile::<S>::shared_bytes(threads, rows)
    }

    /// The control words that `blocks` blocks need.
    pub const fn control_words(blocks: u32) -> usize {
        Chain::<Carry<Option<S::Item>>>::control_words(blocks)
    }

    /// # Safety
    /// The launch has its shared memory. The path is through items of the source, and the turn is this block's.
    #[inline(always)]
    pub(super) unsafe fn start(block: Block<'k>, source: &'k S, path: &Path<'k>, turn: Turn, plan: Stretches) -> Self {
        let (warp, (start, end)) = (block.warp(), path.stretch(block.warp(), turn.start));
        // The shuffles change nothing, but show ptxas that the lanes agree.
        let [items, cuts] = warp.shuffle([end.item.saturating_sub(start.item) as u32, (end.cut - start.cut) as u32], 0);
        // SAFETY: they do.
        let start = unsafe { Point { item: arch::uniform(start.item), cut: arch::uniform(start.cut) } };
        // SAFETY: the caller's promise.
        let (flags, tile) = unsafe {
            (Flags::new(block), Tile::new(block, source, Flags::shared_bytes(block.threads()), plan.tiling.rows))
        };
        let has_doubts = end.item < start.item || (cuts > 0 && path.cuts.may_be_negative(end.item));
        let (items_left, cuts_left) = (0..items, 0..cuts);
        Self {
            block,
            source,
            cuts: path.cuts,
            tile,
            flags,
            start,
            items_left,
            cuts_left,
            has_doubts,
            recent_cuts: STEP_CUTS,
        }
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.items_left.is_empty() && self.cuts_left.is_empty()
    }

    /// The items of the stretch from here to the next cut.
    #[inline(always)]
    pub(super) fn rest_of_segment(&mut self) -> Range<u32> {
        let mut rest = self.items_left.clone();
        if !self.cuts_left.is_empty() {
            // SAFETY: that cut exists.
            let [cut] = unsafe { self.cuts.distances(self.start.item, self.next().cut, [0]) };
            self.has_doubts |= cut < rest.start || cut > rest.end;
            rest.end = self.block.warp().shuffle(cut, 0).min(rest.end).max(rest.start);
        }
        rest
    }

    /// Loads the next tile, and passes its items and the cuts among them or at their end.
    #[inline(always)]
    pub(super) fn step(&mut self) -> Step {
        let (warp, from) = (self.block.warp(), self.next());
        let (first_item, first_cut) = (self.items_left.start, self.cuts_left.start);
        let mut end = first_item + self.next_len(self.items_left.end, self.tile.part_capacity());
        // The last step passes every cut, wherever bad offsets put it.
        let reach = if end == self.items_left.end { u32::MAX } else { end };

        // Only this step's memory is prefetched. With thousands of warps, any more leaves the cache before it is used.
        if self.cuts.padding == 0 {
            self.source.prefetch(warp, from.item, end - first_item);
        }
        if self.recent_cuts > CUT_BATCH {
            self.cuts.prefetch(warp, from.cut, self.recent_cuts.min(self.cuts_left.len() as u32));
        }
        let (mut previous, mut closes) = (first_item, false);
        warp.barrier();
        while !self.cuts_left.is_empty() {
            let (segments, mut passed) = (self.read_segments(&self.cuts_left, &mut previous), 0);
            for row in 0..CUT_ROWS {
                let Range { start, end: cut } = segments[row];
                self.has_doubts |= cut < start;
                if start < cut && cut.wrapping_sub(first_item) < end - first_item {
                    // SAFETY: the item is in the tile. Of the cuts before it, only the first ends a segment with items.
                    unsafe { self.flags.set(cut - first_item) };
                }
                closes |= cut == end;
                passed += warp.rank(cut <= reach).total;
            }
            passed = passed.min(self.cuts_left.len() as u32);
            self.cuts_left.start += passed;
            self.has_doubts |= previous > self.items_left.end;
            if passed < CUT_BATCH {
                break;
            } else if self.cuts_left.start - first_cut >= STEP_CUTS && !self.cuts_left.is_empty() {
                (end, closes) = (previous.min(end).max(first_item), true);
                break;
            }
        }

        if self.cuts.padding == 0 {
            self.tile.load_part(from.item, end - first_item);
        } else {
            // SAFETY: the items fit, and the rows lie in the source.
            unsafe { self.tile.gather_part(end - first_item, self.cuts.places(warp, from.cut, from.item)) };
        }
        (self.items_left.start, self.recent_cuts) = (end, self.cuts_left.start - first_cut);
        let (heads, closes) = (self.flags.take().of_run(self.tile.run_len()), warp.ballot(closes) != 0);
        Step { items: first_item..end, cuts: first_cut..self.cuts_left.start, heads, closes }
    }

    /// Shows `visit` each cut that a step has passed, in one lane, with the step's items of the segment that it ends.
    #[inline(always)]
    pub(super) fn for_each_segment(&self, step: &Step, visit: impl Fn(u32, Range<u32>)) {
        let (mut cuts, mut previous) = (step.cuts.clone(), step.items.start);
        while !cuts.is_empty() {
            let segments = self.read_segments(&cuts, &mut previous);
            for row in 0..CUT_ROWS {
                let cut = cuts.start + row as u32 * LANES + self.block.warp().lane();
                if cut < cuts.end {
                    visit(cut, segments[row].clone());
                }
            }
            cuts.start += CUT_BATCH;
        }
    }

    /// What the tile has in place of the last of some items, if that is among the step's.
    #[inline(always)]
    pub(super) fn last_of(&self, step: &Step, items: Range<u32>) -> Option<S::Item> {
        let offset = items.end.wrapping_sub(step.items.start + 1);
        // SAFETY: the tile holds the step's items.
        (!items.is_empty() & (offset < step.items.end - step.items.start)).then(|| unsafe { self.tile.get(offset) })
    }

    /// Passes and combines the items up to `end`, among which there is no cut.
    #[inline(always)]
    pub(super) fn reduce_to<Op: BinaryOp<S::Item>>(&mut self, end: u32, op: Op) -> Option<S::Item> {
        let (start, len) =
            (self.cuts.place(self.next().cut, self.next().item), end.saturating_sub(self.items_left.start));
        self.items_left.start += len;
        self.tile.reduce_range::<false, _>(start, len, op)
    }

    /// Before the walk, combines the items after the stretch's last cut.
    #[inline(always)]
    pub(super) fn reduce_tail(&mut self, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        if let Some(last) = self.cuts_left.end.checked_sub(1) {
            // SAFETY: that cut exists.
            [self.items_left.start] = unsafe { self.cuts.distances(self.start.item, self.start.cut, [last]) };
            self.cuts_left.start = self.cuts_left.end;
        }
        let tail = self.reduce_to(self.items_left.end, op);
        (self.items_left.start, self.cuts_left.start) = (0, 0);
        tail
    }

    /// Publishes what this stretch leaves open, and returns what earlier ones leave open for it. The block calls it.
    #[inline(always)]
    pub(super) fn carry_in<Op: BinaryOp<S::Item>>(
        &self,
        chain: &mut Chain<'k, Carry<Option<S::Item>>>,
        turn: Turn,
        has_cuts: bool,
        open: Option<S::Item>,
        op: Op,
    ) -> Option<S::Item> {
        let carry = Some(Carry { heads: has_cuts.into(), open });
        // SAFETY: every warp has one.
        unsafe { across_tiles(self.block, chain, turn, carry, Join(Present(op))) }.0?.open
    }

    /// Reports a bad offset.
    ///
    /// If every stretch runs forwards and has its cuts in order among its items, all offsets are good. Otherwise a
    /// stretch with doubts has the bad cut, or ends just before it.
    #[inline(always)]
    pub(super) fn finish(&self) {
        let warp = self.block.warp();
        let doubted = if warp.ballot(self.has_doubts) != 0 { self.cuts_left.end as usize + 1 } else { 0 };
        self.cuts.check(
            self.block,
            self.source.len(),
            self.start.cut + warp.lane() as usize..self.start.cut + doubted,
            LANES as usize,
        );
    }

    /// The next item and cut, among all.
    #[inline(always)]
    fn next(&self) -> Point {
        Point {
            item: self.start.item + self.items_left.start as usize,
            cut: self.start.cut + self.cuts_left.start as usize,
        }
    }

    /// How many items to take next. Unless they reach `end`, those after them start on a whole row.
    #[inline(always)]
    fn next_len(&self, end: u32, most: u32) -> u32 {
        let left = end - self.items_left.start;
        if left <= most { left } else { most - self.next().item as u32 % LANES }
    }

    /// This lane's share of a batch of the segments that `cuts` end, the first of which is taken to start at
    /// `previous`.
    ///
    /// Past the last cut, of which there is one, they are empty. It leaves `previous` at the end of the batch.
    #[inline(always)]
    fn read_segments(&self, cuts: &Range<u32>, previous: &mut u32) -> [Range<u32>; CUT_ROWS] {
        let warp = self.block.warp();
        let steps: [_; CUT_ROWS] =
            array::from_fn(|row| (cuts.start + row as u32 * LANES + warp.lane()).min(cuts.end - 1));
        // SAFETY: the cuts exist.
        let ends = unsafe { self.cuts.distances(self.start.item, self.start.cut, steps) };
        let mut segments = [const { 0..0 }; CUT_ROWS];
        for row in 0..CUT_ROWS {
            // Lane 0 gets the last lane's end, which is where its own segment of the next row starts.
            let before = warp.shuffle(ends[row], warp.lane().wrapping_sub(1));
            let carried = core::mem::replace(previous, before);
            segments[row] = if warp.lane() == 0 { carried } else { before }..ends[row];
        }
        *previous = warp.shuffle(*previous, 0);
        segments
    }
}
