//! A few lanes for each segment, which is the quickest way through an input so small that no segment can be long.
//!
//! Each lane folds consecutive items straight from memory. No search comes before that, and no block waits for another.

use super::{Cuts, carry::Present};
use crate::{
    arch::{self, LANES},
    block::Block,
    ops::BinaryOp,
    source::{Source, reading_len},
};
use core::ops::Range;

/// One lane's share of the items before a cut, or of those after the last.
pub(super) struct Share<'k, S> {
    block: Block<'k>,
    source: &'k S,
    /// This lane's number in its team.
    rank: u32,
    pub cut: usize,
    /// Its items, and where the first lies in the source.
    pub items: Range<usize>,
    place: usize,
}

impl<'k, S: Source> Share<'k, S> {
    /// Shows `visit` each share of this lane, for teams of `lanes`. A warp's lanes go through theirs together.
    #[inline(always)]
    pub fn for_each_of(
        block: Block<'k>,
        source: &'k S,
        cuts: &Cuts<'_>,
        lanes: u32,
        takes_all: bool,
        visit: impl Fn(Self),
    ) {
        let mut first = block.index() as usize * block.threads() as usize;
        while first < (cuts.len() + 1) * lanes as usize {
            arch::keep_loop_rolled();
            visit(Self::new(
                block,
                source,
                cuts,
                (first + block.thread() as usize) >> lanes.trailing_zeros(),
                lanes,
                takes_all,
            ));
            first += block.blocks() as usize * block.threads() as usize;
        }
    }

    /// `lanes` is a power of two. Items outside the first and the last cut get one only if `takes_all`.
    #[inline(always)]
    fn new(block: Block<'k>, source: &'k S, cuts: &Cuts<'_>, cut: usize, lanes: u32, takes_all: bool) -> Self {
        let shift = lanes.trailing_zeros();
        let (rank, len) = (block.thread() & (lanes - 1), cuts.items(source.len()));
        let (mut start, mut end) = (0, 0);
        if cut < cuts.len() {
            // SAFETY: both cuts exist.
            (start, end) = unsafe { (cuts.get(cut.saturating_sub(1)), cuts.get(cut)) };
            if start > end || end > len || cuts.may_be_negative(end) {
                cuts.check(block, len, cut..cut + 1, 1);
            }
            start = if cut == 0 && takes_all { 0 } else { start };
        } else if cut == cuts.len() && takes_all {
            // SAFETY: the cut exists.
            (start, end) = (if cut > 0 { unsafe { cuts.get(cut - 1) } } else { 0 }, len);
        }
        let (start, end) = (start.min(end).min(len), end.min(len));
        if lanes == LANES {
            source.prefetch(block.warp(), cuts.place(cut, start), (end - start) as u32);
        }
        let each = ((end - start + lanes as usize - 1) >> shift).next_multiple_of(reading_len::<S>());
        let first = end.min(start + rank as usize * each);
        Self { block, source, rank, cut, items: first..end.min(first + each), place: cuts.place(cut, first) }
    }

    /// Combines the team's items up to and including this lane's.
    #[inline(always)]
    pub fn scan(&self, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        let mut total = None;
        let (len, chunk_len) = (self.items.len() as u32, reading_len::<S>() as u32);
        let whole =
            if const { reading_len::<S>() > 1 && size_of::<S::Fetched>() <= 16 } { len - len % chunk_len } else { 0 };
        self.in_batches::<4>(0..whole, reading_len::<S>(), &mut |_, item| total = Some(op.append(total, item)));
        self.for_each_from(
            whole,
            #[inline(always)]
            |_, item| total = Some(op.append(total, item)),
        );
        self.block.warp().segmented_scan(total, self.rank == 0, Present(op))
    }

    /// Combines the team's items before this lane's.
    #[inline(always)]
    pub fn before(&self, op: impl BinaryOp<S::Item>) -> Option<S::Item> {
        let warp = self.block.warp();
        warp.shuffle(self.scan(op), warp.lane() + LANES - 1).filter(|_| self.rank > 0)
    }

    #[inline(always)]
    pub fn is_last(&self, lanes: u32) -> bool {
        self.rank == lanes - 1
    }

    /// Shows `visit` this lane's items in order, each with its index.
    #[inline(always)]
    pub fn for_each(&self, visit: impl FnMut(usize, S::Item)) {
        self.for_each_from(0, visit);
    }

    #[inline(always)]
    fn for_each_from(&self, first: u32, mut visit: impl FnMut(usize, S::Item)) {
        if const { size_of::<S::Fetched>() <= 16 } {
            self.in_batches::<4>(first..self.items.len() as u32, 1, &mut visit)
        } else {
            self.in_batches::<1>(first..self.items.len() as u32, 1, &mut visit)
        }
    }

    /// Goes through whole chunks of `len` items, with the loads of `N` under way together.
    #[inline(always)]
    fn in_batches<const N: usize>(
        &self,
        Range { mut start, end }: Range<u32>,
        len: usize,
        visit: &mut impl FnMut(usize, S::Item),
    ) {
        while start < end {
            arch::keep_loop_rolled();
            let offsets: [u32; N] = core::array::from_fn(|step| start + (step * len) as u32);
            // SAFETY: the items exist.
            unsafe {
                let fetched =
                    self.source.fetch(None, self.place, offsets.map(|offset| offset.min(end - len as u32)), len);
                for step in 0..N {
                    let offset = offsets[step] as usize;
                    if offsets[step] < end {
                        for index in 0..len {
                            visit(
                                self.items.start + offset + index,
                                self.source.item(&fetched[step], self.place + offset, index),
                            );
                        }
                    }
                }
            }
            start += (N * len) as u32;
        }
    }
}
