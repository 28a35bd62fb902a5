//! A few lanes for each segment, which is the quickest way where none can be long: in short rows, or a small input.
//!
//! Each lane folds its items straight from memory. No search comes before that, and no block waits for another.

use super::{Cuts, carry::Present, finish::or_zero};
use crate::{
    Item,
    arch::{self, LANES},
    block::Block,
    ops::BinaryOp,
    source::{Source, reading_len},
};
use core::ops::Range;

/// How a launch's threads form teams.
#[derive(Item, Clone, Copy)]
pub struct Teams {
    /// In all teams. Blocks take several rounds if they have fewer.
    pub threads: usize,
    /// Each has 2<sup>this</sup> lanes, up to a warp.
    pub lanes_log2: u32,
    /// Whether each is a warp that asks the cache for its whole segment first.
    pub prefetch: bool,
}

impl Teams {
    /// The items before the first offset have a team too, and so do those after the last.
    pub fn new(cuts: &Cuts<'_>, lanes_log2: u32) -> Self {
        let teams = cuts.segments().most() + if cuts.columns().is_some() { 0 } else { 2 };
        Self { threads: teams.max(1) << lanes_log2, lanes_log2, prefetch: false }
    }
}

/// One lane's share of the items before a cut, or of those after the last.
pub(super) struct Share<'k, S> {
    block: Block<'k>,
    source: &'k S,
    /// The team's size, and this lane's number in it.
    lanes: u32,
    rank: u32,
    pub cut: usize,
    /// The segment's first item, where that lies in the source, and its length.
    start: usize,
    place: usize,
    len: u32,
}

impl<'k, S: Source<Item: Item>> Share<'k, S> {
    /// Shows `visit` each share of this lane. A warp's lanes go through theirs together.
    ///
    /// Items outside the first and the last cut get a team only if `takes_all`.
    #[inline(always)]
    pub fn for_each_of(
        block: Block<'k>,
        source: &'k S,
        cuts: &Cuts<'_>,
        teams: Teams,
        takes_all: bool,
        visit: impl Fn(Self),
    ) {
        let (lanes, mut first) = (1 << teams.lanes_log2, block.index() as usize * block.threads() as usize);
        loop {
            arch::keep_loop_rolled();
            // Team 0 gets segment 0, so that a warp's rows and results are aligned. Cut 0 comes after all others.
            let team = (first + block.thread() as usize) >> teams.lanes_log2;
            let (cut, start, place, len);
            if let Some(columns) = cuts.columns() {
                // Rows need no checks, and have no items outside them.
                cut = team + 1;
                (start, place) = (team * columns, team * (columns + cuts.padding));
                len = if cut < cuts.len() { columns as u32 } else { 0 };
            } else {
                cut = if team == cuts.len() { 0 } else { team + 1 };
                let items = items_before(block, cuts, cut, source.len(), takes_all);
                (start, place, len) = (items.start, items.start, (items.end - items.start) as u32);
            }
            if teams.prefetch {
                source.prefetch(block.warp(), place, len);
            }
            visit(Self { block, source, lanes, rank: block.thread() & (lanes - 1), cut, start, place, len });
            first += block.global_threads();
            if first >= teams.threads {
                break;
            }
        }
    }

    /// In the team's first lane, combines all its items.
    #[inline(always)]
    pub fn reduce<Op: BinaryOp<S::Item>>(&self, op: Op) -> Option<S::Item> {
        // In any order the lanes can take chunks in turns, so that their loads coalesce.
        let own = if Op::COMMUTATIVE { self.fold(0..self.len, self.rank, self.lanes, op) } else { self.fold_run(op) };
        if self.lanes == 1 {
            return own;
        }
        // Either way the lanes with items come first, so a short segment needs only the lowest levels of the tree.
        let warp = self.block.warp();
        let ahead = (warp.ballot(own.is_some()) >> warp.lane()).trailing_ones().min(self.lanes - self.rank);
        let (mut total, mut distance) = (or_zero(own), 1);
        while warp.ballot(distance < ahead) != 0 {
            arch::keep_loop_rolled();
            let later = warp.shuffle(total, warp.lane() + distance);
            if distance < ahead {
                total = op.combine(total, later);
            }
            distance *= 2;
        }
        own.and(Some(total))
    }

    /// Combines the team's items before this lane's.
    #[inline(always)]
    pub fn before(&self, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        if self.lanes == 1 {
            return None;
        }
        let warp = self.block.warp();
        let through = warp.segmented_scan(self.fold_run(op), self.is_first(), Present(op));
        warp.shuffle(through, warp.lane() + LANES - 1).filter(|_| !self.is_first())
    }

    #[inline(always)]
    pub fn is_first(&self) -> bool {
        self.rank == 0
    }

    /// Shows `visit` this lane's run in order, each item with its index.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, S::Item)) {
        self.singly(self.run(), 1, &mut visit);
    }

    /// This lane's consecutive items of the segment, if all get equally many chunks.
    #[inline(always)]
    fn run(&self) -> Range<u32> {
        let each =
            ((self.len + self.lanes - 1) >> self.lanes.trailing_zeros()).next_multiple_of(reading_len::<S>() as u32);
        self.len.min(self.rank * each)..self.len.min((self.rank + 1) * each)
    }

    #[inline(always)]
    fn fold_run(&self, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        self.fold(self.run(), 0, 1, op)
    }

    /// Combines every `step`th chunk of some items, from chunk `first` on, and likewise the items that are left over.
    #[inline(always)]
    fn fold(&self, items: Range<u32>, first: u32, step: u32, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        let (mut total, mut whole, chunk_len) = (None, items.start, reading_len::<S>() as u32);
        let append = &mut |_, item| total = Some(op.append(total, item));
        if const { reading_len::<S>() > 1 && size_of::<S::Fetched>() <= 16 } {
            whole = items.end - (items.end - items.start) % chunk_len;
            self.in_batches::<4>(items.start + first * chunk_len..whole, step, reading_len::<S>(), append);
        }
        self.singly(whole + first..items.end, step, append);
        total
    }

    #[inline(always)]
    fn singly(&self, items: Range<u32>, step: u32, visit: &mut impl FnMut(usize, S::Item)) {
        if const { size_of::<S::Fetched>() <= 16 } {
            self.in_batches::<4>(items, step, 1, visit)
        } else {
            self.in_batches::<1>(items, step, 1, visit)
        }
    }

    /// Goes through every `step`th chunk of `len` items, with the loads of `N` under way together.
    #[inline(always)]
    fn in_batches<const N: usize>(
        &self,
        Range { mut start, end }: Range<u32>,
        step: u32,
        len: usize,
        visit: &mut impl FnMut(usize, S::Item),
    ) {
        while start < end {
            arch::keep_loop_rolled();
            let offsets: [u32; N] = core::array::from_fn(|turn| start + (turn * len) as u32 * step);
            // SAFETY: the items exist.
            unsafe {
                let fetched =
                    self.source.fetch(None, self.place, offsets.map(|offset| offset.min(end - len as u32)), len);
                for turn in 0..N {
                    let offset = offsets[turn] as usize;
                    if offsets[turn] < end {
                        for index in 0..len {
                            visit(
                                self.start + offset + index,
                                self.source.item(&fetched[turn], self.place + offset, index),
                            );
                        }
                    }
                }
            }
            start += (N * len) as u32 * step;
        }
    }
}

/// The items of `0..len` before any cut. Those outside all segments count only if `takes_all`.
#[inline(always)]
fn items_before(block: Block<'_>, cuts: &Cuts<'_>, cut: usize, len: usize, takes_all: bool) -> Range<usize> {
    if cut < cuts.len() {
        // SAFETY: the cut exists.
        let items = unsafe { cuts.checked_before(block, cut, len) };
        if cut == 0 && takes_all { 0..items.end } else { items }
    } else if cut == cuts.len() && takes_all {
        cuts.before(block, cut, len)
    } else {
        0..0
    }
}
