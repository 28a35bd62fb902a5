//! A block for each segment, which is the quickest way to reduce long ones or a few.
//!
//! A *giant* would keep one block busy for too long, and is left to the launch's first blocks, the *sweepers*. Each of
//! those searches an equal stretch of the items for giants, and the others do not wait for that.

use super::{
    Cuts, Finish, Job,
    carry::{Carry, Join, Present},
};
use crate::{
    Argument, Item,
    arch::{self, LANES},
    block::{Block, Tile},
    device::{Chain, Tiling, look_back::Tiled},
    kernel::Kernel,
    ops::BinaryOp,
    sink::Sink,
    source::Source,
    tuning::Bounds,
};
use core::{array, ops::Range};

/// Stretches are multiples of this, which keeps their loads aligned.
const GRAIN: usize = 1024;

/// A glance at the cuts reads this many for each thread.
const GLANCED: usize = 4;

/// Folds each segment in a block, whose threads are a power of two. After the sweepers there is one for each
/// segment, and at least one.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct ReduceInBlocks<'a, S: Source, K, Op> {
    pub job: Job<'a, S, K, Op>,
    /// Has a tile for each sweeper: a power of two, or none if no segment can be a giant. A stretch is below
    /// 2<sup>31</sup>. Only an operator that is not commutative needs the rows' shared memory.
    pub sweepers: Tiling,
    /// The longest segment that is no giant, unless a stretch is longer.
    pub longest: u32,
}

/// How the items are shared among the sweepers.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    cuts: Cuts<'a>,
    len: usize,
    stretch: usize,
    /// At least a stretch, so that any giant in one covers its first item or its last.
    longest: usize,
}

impl Sweep<'_> {
    /// The giant that has an item: the cut that ends it, and its items. A warp calls it.
    #[inline(always)]
    fn giant_at(&self, block: Block<'_>, item: usize) -> Option<(usize, Range<usize>)> {
        // SAFETY: the cuts exist.
        let cut = block.warp().partition_point(0..self.cuts.len(), |cut| unsafe { self.cuts.get(cut) } <= item);
        let items = self.cuts.before(block, cut, self.len);
        ((1..self.cuts.len()).contains(&cut) && items.len() > self.longest).then_some((cut, items))
    }

    /// Whether a glance at evenly spaced cuts shows that there is no giant. All blocks get the same answer.
    #[inline(always)]
    fn has_no_giant(&self, block: Block<'_>) -> bool {
        let Some(last) = self.cuts.len().checked_sub(1) else { return true };
        let step = (last.saturating_sub(1) >> (GLANCED as u32 * block.threads()).trailing_zeros()) + 1;
        let cuts = array::from_fn(|turn| last.min((GLANCED * block.thread() as usize + turn) * step));
        // SAFETY: the cuts exist.
        let items: [usize; GLANCED + 1] = unsafe { self.cuts.get_all(cuts) };
        !block.any((0..GLANCED).any(|turn| items[turn + 1].wrapping_sub(items[turn]) > self.longest))
    }
}

impl Tiled for Sweep<'_> {
    #[inline(always)]
    fn source_len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        self.stretch
    }

    #[inline(always)]
    fn prefetch(&self, _start: usize) {}
}

// SAFETY: a block's threads agree on its segment, and so reach its collectives together. Each cut has one writer.
unsafe impl<S, K, Op> Kernel for ReduceInBlocks<'_, S, K, Op>
where
    S: Source<Item: Item>,
    K: Sink<Item: Finish<S::Item>>,
    Op: BinaryOp<S::Item> + Argument,
{
    const MAX_THREADS: u32 = Bounds::blocks::<S>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::blocks::<S>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: it writes only for cuts that exist.
        let (cuts, write) = unsafe { self.job.open_reduction(block) };
        let (len, sweepers) = (cuts.items(self.job.source.len()), self.sweepers.tiles);
        let stretch = (len.saturating_sub(1) >> sweepers.trailing_zeros() | (GRAIN - 1)) + 1;
        let sweep = Sweep { cuts, len, stretch, longest: stretch.max(self.longest as usize) };
        // A lone cut ends no segment, but must be checked too.
        match block.index().checked_sub(sweepers).map(|segment| segment as usize + usize::from(cuts.len() > 1)) {
            None => self.reduce_giants(block, sweep, write),
            // SAFETY: the cut exists.
            Some(cut) if cut < cuts.len() => unsafe { self.reduce_segment(block, sweep, cut, write) },
            Some(_) => {}
        }
    }
}

impl<S: Source<Item: Item>, K, Op: BinaryOp<S::Item>> ReduceInBlocks<'_, S, K, Op> {
    /// # Safety
    /// The cut exists.
    #[inline(always)]
    unsafe fn reduce_segment(
        &self,
        block: Block<'_>,
        sweep: Sweep<'_>,
        cut: usize,
        write: impl Fn(usize, Option<S::Item>),
    ) {
        // SAFETY: the caller's promise.
        let items = unsafe { sweep.cuts.checked_before(block, cut, sweep.len) };
        let (total, is_own) = if items.len() <= sweep.longest {
            (self.reduce(block, sweep.cuts, cut, items), true)
        } else {
            // Bad offsets can hide a giant from the sweeper that has its end. It still needs some result.
            let start = (items.end - 1) / sweep.stretch * sweep.stretch;
            (None, sweep.has_no_giant(block) || sweep.giant_at(block, start).is_none_or(|(found, _)| found != cut))
        };
        if is_own && block.thread() == 0 {
            write(cut, total);
        }
    }

    /// Writes the result of the giant that ends in this sweeper's stretch, and passes on one that goes beyond it.
    #[inline(always)]
    fn reduce_giants(&self, block: Block<'_>, sweep: Sweep<'_>, write: impl Fn(usize, Option<S::Item>)) {
        if sweep.has_no_giant(block) {
            return;
        }
        // SAFETY: the host has sized the control memory, and has a block for each tile.
        let mut chain = unsafe { Chain::<Carry<Option<S::Item>>>::start(block, self.sweepers, &sweep) };
        let Some(turn) = chain.next(&sweep) else { return };
        let (op, start, end) = (self.job.op, turn.start, sweep.len.min(turn.start + sweep.stretch));

        // Each side pushes the last one's finding along, so that only one is held in registers meanwhile.
        let (mut ending, mut going_on) = (None, None);
        for side in 0..arch::opaque(2) {
            arch::keep_loop_rolled();
            (ending, going_on) = (going_on, None);
            let giant = sweep.giant_at(block, if side == 0 { start } else { end.saturating_sub(1) });
            let Some((cut, items)) = giant.filter(|(_, items)| (items.end <= end) == (side == 0)) else { continue };
            let total = self.reduce(block, sweep.cuts, cut, items.start.max(start)..items.end.min(end));
            going_on = Some((cut, items.start >= start, total));
        }
        let (is_head, open) = going_on.map_or((true, None), |(_, is_head, total)| (is_head, total));
        let earlier = chain.prefix(turn, Some(Carry { heads: is_head.into(), open }), Join(Present(op)));
        if let Some((cut, _, total)) = ending.filter(|_| block.thread() == 0) {
            write(cut, op.combine_present(earlier.and_then(|carry| carry.open), total));
        }
    }

    /// Combines some items of the segment that `cut` ends. Each warp takes a part.
    #[inline(always)]
    fn reduce(&self, block: Block<'_>, cuts: Cuts<'_>, cut: usize, items: Range<usize>) -> Option<S::Item> {
        let (op, warp, len) = (self.job.op, block.warp(), items.len() as u32);
        let each = (len.saturating_sub(1) >> block.warps().trailing_zeros() | (LANES - 1)) + 1;
        let start = len.min(warp.index() * each);
        // SAFETY: the host has sized the shared memory, if the operator needs any.
        let mut tile = unsafe { Tile::new(block, &self.job.source, 0, self.sweepers.rows) };
        let part =
            tile.reduce_range::<true, _>(cuts.place(cut, items.start + start as usize), each.min(len - start), op);
        warp.reduce_partial(block.across_warps(part), op)
    }
}
