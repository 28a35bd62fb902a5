use super::{Finish, Job, Path, Stretches, Teams, Walk, carry::Runs, teams::Share};
use crate::{
    Argument, Item, block::Block, device::Chain, kernel::Kernel, ops::BinaryOp, sink::Sink, source::Source,
    tuning::Bounds,
};

/// A segment is reduced on its own if it fills a tile. Indexed items are slow in tiles, and need only this many.
const LONG_WHEN_INDEXED: u32 = 256;

/// Folds each segment in a team of lanes. It is a kernel of its own since it needs so few registers.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct ReduceInTeams<'a, S: Source, K, Op> {
    pub job: Job<'a, S, K, Op>,
    pub teams: Teams,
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
        let (Job { source, op, .. }, (cuts, write)) = (&self.job, unsafe { self.job.open_reduction(block) });
        Share::for_each_of(
            block,
            source,
            &cuts,
            self.teams,
            false,
            #[inline(always)]
            |share| {
                let total = share.reduce(*op);
                if share.is_first() && share.cut < cuts.len() {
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
    pub job: Job<'a, S, K, Op>,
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
        // SAFETY: a cut that is passed exists.
        let (cuts, write) = unsafe { self.job.open_reduction(block) };
        let (source, op, plan, warp) = (&self.job.source, self.job.op, self.stretches, block.warp());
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
