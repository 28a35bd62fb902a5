use super::{Cuts, Finish, Path, Stretches, Walk, carry::Runs, deal::Hand, teams::Share};
use crate::{
    Argument, Item,
    arch::LANES,
    block::{Block, Slots, Tile},
    device::{Chain, Initial, Tally},
    kernel::Kernel,
    ops::BinaryOp,
    sink::Sink,
    source::{Source, reading_len},
    tuning::Bounds,
};

/// A segment is reduced on its own if it fills a tile. Indexed items are slow in tiles, and need only this many.
const LONG_WHEN_INDEXED: u32 = 256;

/// Rows of a dealt segment that give a warp as many loads as it can have under way.
const FULL_ROWS: u32 = 8;

/// The job of combining each segment's items, and writing the result that is made from the total.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Folds<'a, S: Source, K, Op> {
    pub source: S,
    pub cuts: Cuts<'a>,
    pub sink: K,
    pub op: Op,
    pub initial: Initial<'a, S::Item>,
    pub tally: Tally<'a>,
}

impl<'a, S: Source<Item: Item>, K: Sink<Item: Finish<S::Item>>, Op: BinaryOp<S::Item>> Folds<'a, S, K, Op> {
    /// Gives the tally. Returns the cuts, and a way to write the result of the segment that one of them ends.
    ///
    /// # Safety
    /// Each thread calls it once, and the cuts that it writes for exist.
    #[inline(always)]
    unsafe fn open(&self, block: Block<'_>) -> (Cuts<'a>, impl Fn(usize, Option<S::Item>)) {
        let (cuts, initial) = (self.cuts.fitting(block, self.source.len()), self.initial.get(block));
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(cuts.segments().most(), self.sink.len()) };
        }
        block.warp().barrier();
        (cuts, move |cut: usize, total| {
            // SAFETY: the cut exists, and has one before it or is the first.
            let start = if K::Item::IS_INDEXED { unsafe { cuts.get(cut.saturating_sub(1)) } } else { 0 };
            let start = cuts.place(cut, start);
            // Cut 0 ends no segment, and its index wraps to one that no sink has.
            self.sink.set(block, cut.wrapping_sub(1), Finish::finish(initial, total, self.op, start));
        })
    }
}

/// Folds each segment in a team of lanes. It is a kernel of its own since it needs so few registers.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct ReduceInTeams<'a, S: Source, K, Op> {
    pub folds: Folds<'a, S, K, Op>,
    /// A power of two, up to a warp.
    pub lanes: u32,
}

// SAFETY: a warp's lanes go through their shares together, and each cut has one team.
unsafe impl<S, K, Op> Kernel for ReduceInTeams<'_, S, K, Op>
where
    S: Source<Item: Item>,
    K: Sink<Item: Finish<S::Item>>,
    Op: BinaryOp<S::Item> + Argument,
{
    const MAX_THREADS: u32 = Bounds::teams::<S>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::teams::<S>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: it writes only for cuts that exist.
        let (Folds { source, op, .. }, (cuts, write)) = (&self.folds, unsafe { self.folds.open(block) });
        Share::for_each_of(
            block,
            source,
            &cuts,
            self.lanes,
            false,
            #[inline(always)]
            |share| {
                let total = share.reduce(*op);
                if share.is_last() && share.cut < cuts.len() {
                    write(share.cut, total);
                }
            },
        );
    }
}

/// Folds segments of any shape.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct SegmentedReduce<'a, S: Source, K, Op> {
    pub folds: Folds<'a, S, K, Op>,
    pub stretches: Stretches,
}

// SAFETY: a warp's lanes walk together, and all reach the block's collectives. Each cut is passed by one warp.
unsafe impl<S, K, Op> Kernel for SegmentedReduce<'_, S, K, Op>
where
    S: Source<Item: Item>,
    K: Sink<Item: Finish<S::Item>>,
    Op: BinaryOp<S::Item> + Argument,
{
    const MAX_THREADS: u32 = Bounds::segments::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::segments::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: a cut that is dealt or passed exists.
        let (cuts, write) = unsafe { self.folds.open(block) };
        match Hand::dealt(block, &self.folds.source, cuts, 1..cuts.len(), self.stretches.deal) {
            Some(hand) => self.play(block, hand, write),
            None => self.walk(block, cuts, write),
        }
    }
}

impl<S: Source<Item: Item>, K: Sink<Item: Finish<S::Item>>, Op: BinaryOp<S::Item>> SegmentedReduce<'_, S, K, Op> {
    /// Shows `write` each cut of this block's hand in one thread, with the total of the segment that it ends.
    ///
    /// Each warp totals its part of each segment. They meet only after 32 segments, so their loads overlap.
    #[inline(always)]
    fn play(&self, block: Block<'_>, hand: Hand<'_, S>, write: impl Fn(usize, Option<S::Item>)) {
        let (op, warp, rows) = (self.folds.op, block.warp(), self.stretches.deal.rows);
        let parts = Slots::<Option<S::Item>>::at(block, Tile::<S>::shared_bytes(block.threads(), rows) as u32);
        // SAFETY: the host has sized the shared memory.
        let mut tile = unsafe { Tile::new(block, &self.folds.source, 0, rows) };
        let (warps, mut number) = (block.warps().max(1), warp.index());
        let shortest = if hand.ends.len() > 1 { FULL_ROWS * LANES * reading_len::<S>() as u32 } else { 0 };
        hand.for_each(
            #[inline(always)]
            |cut, items| {
                let each = (items.len() as u32).div_ceil(warps).next_multiple_of(LANES).max(shortest);
                let ((start, len), slot) = (hand.part(items, number, each), (cut - hand.ends.start) as u32 % LANES);
                let part =
                    if len > 0 { tile.reduce_range::<true, _>(hand.cuts.place(cut, start), len, op) } else { None };
                if warp.lane() == 0 {
                    // SAFETY: each part has 32 slots, and one warp.
                    unsafe { parts.set(number * LANES + slot, part) };
                }
                // The halves of the block take turns at the first parts, which may be all that there are.
                number = if number + warps / 2 < warps { number + warps / 2 } else { number + warps / 2 - warps };
                if slot == LANES - 1 || cut == hand.ends.end - 1 {
                    block.barrier();
                    if block.thread() <= slot {
                        // SAFETY: each warp has just set that slot.
                        let parts = (0..block.warps()).map(|warp| unsafe { parts.get(warp * LANES + block.thread()) });
                        write(
                            cut - (slot - block.thread()) as usize,
                            parts.fold(None, |total, part| op.combine_present(total, part)),
                        );
                    }
                    block.barrier();
                }
            },
        );
    }

    /// Shows `write` each cut of this warp's stretch in one lane, with the total of the segment that it ends.
    #[inline(always)]
    fn walk(&self, block: Block<'_>, cuts: Cuts<'_>, write: impl Fn(usize, Option<S::Item>)) {
        let (source, op, plan, warp) = (&self.folds.source, self.folds.op, self.stretches, block.warp());
        let path = Path::new(block, cuts, cuts.covered(source.len()), plan.shortest);
        // SAFETY: the host has sized the control memory, and has a block for each tile.
        let mut chain = unsafe { Chain::start(block, plan.tiling, &path) };
        let Some(turn) = chain.next(&path) else { return };
        // SAFETY: the host has sized the shared memory.
        let mut walk = unsafe { Walk::start(block, source, &path, turn, plan) };

        let long = if K::Item::IS_INDEXED { LONG_WHEN_INDEXED } else { walk.tile.part_capacity() };

        // The first segment may start in an earlier stretch, so its total is kept for later.
        let (first_cut, mut first_total, mut open) = (walk.start.cut, None, None);
        while !walk.is_done() {
            let (rest, cut) = (walk.rest_of_segment(), walk.cuts_left.start);
            if rest.end - rest.start >= long {
                let total = op.combine_present(open.take(), walk.reduce_to(rest.end, op));
                match walk.cuts_left.next() {
                    None => open = total,
                    Some(0) => first_total = total,
                    Some(_) if warp.lane() == 0 => write(first_cut + cut as usize, total),
                    Some(_) => {}
                }
            } else {
                let step = walk.step();
                // SAFETY: a tile's items are in its lowest lanes.
                let runs = unsafe { Runs::new(warp, step.heads, walk.tile.scan_run(step.heads, None, None, op), op) };
                walk.tile.complete_run(step.heads, runs.before(open, op), op);
                open = runs.after(open, op).filter(|_| !step.closes);
                if cut == 0 {
                    first_total = walk.last_of(&step, rest);
                }
                walk.for_each_segment(
                    &step,
                    #[inline(always)]
                    |cut, items| {
                        if cut > 0 {
                            write(first_cut + cut as usize, walk.last_of(&step, items));
                        }
                    },
                );
            }
            warp.barrier();
        }

        walk.finish();
        let has_cuts = walk.cuts_left.start > 0;
        let carried = walk.carry_in(&mut chain, turn, has_cuts, open, op);
        if has_cuts && warp.lane() == 0 {
            write(first_cut, op.combine_present(carried, first_total));
        }
    }
}
