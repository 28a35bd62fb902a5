use super::{Cuts, Deal, Job, Path, Stretches, Teams, Walk, carry::Runs, deal::Hand, teams::Share};
use crate::{
    Argument, Item,
    block::{Block, Tile},
    device::Chain,
    kernel::Kernel,
    ops::BinaryOp,
    sink::Sink,
    source::Source,
    tuning::Bounds,
};

/// Scans each segment in a team of lanes.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct ScanInTeams<'a, S: Source, K, Op> {
    pub job: Job<'a, S, K, Op>,
    pub teams: Teams,
}

// SAFETY: a warp's lanes go through their shares together. Those overlap only among bad offsets, where an item gets a
// mixture of the totals written to it, and is still an item.
unsafe impl<S: Source<Item: Item>, K: Sink<Item = S::Item>, Op: BinaryOp<S::Item> + Argument> Kernel
    for ScanInTeams<'_, S, K, Op>
{
    const MAX_THREADS: u32 = 256;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: this is the one call.
        let (Job { source, sink, op, .. }, (cuts, initial)) = (&self.job, unsafe { self.job.open_scan(block) });
        Share::for_each_of(
            block,
            source,
            &cuts,
            self.teams,
            true,
            #[inline(always)]
            |share| {
                let mut running = op.combine_present(initial, share.before(*op));
                share.for_each(
                    #[inline(always)]
                    |index, item| {
                        let through = op.append(running, item);
                        sink.set(
                            block,
                            index,
                            running.replace(through).filter(|_| initial.is_some()).unwrap_or(through),
                        );
                    },
                );
            },
        );
    }
}

/// Scans segments of any shape.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct SegmentedScan<'a, S: Source, K, Op> {
    pub job: Job<'a, S, K, Op>,
    /// What to try before a walk.
    pub deal: Deal,
    pub stretches: Stretches,
}

// SAFETY: a warp's lanes walk together, and all reach the block's collectives. Hands and stretches overlap only as
// teams' shares do.
unsafe impl<S: Source<Item: Item>, K: Sink<Item = S::Item>, Op: BinaryOp<S::Item> + Argument> Kernel
    for SegmentedScan<'_, S, K, Op>
{
    const MAX_THREADS: u32 = Bounds::segments::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::segments::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: this is the one call.
        let (cuts, initial) = unsafe { self.job.open_scan(block) };
        match Hand::dealt(block, &self.job.source, cuts, self.deal) {
            Some(hand) => self.play(block, hand, initial),
            None => self.walk(block, cuts, initial),
        }
    }
}

impl<S: Source<Item: Item>, K: Sink<Item = S::Item>, Op: BinaryOp<S::Item>> SegmentedScan<'_, S, K, Op> {
    #[inline(always)]
    fn play(&self, block: Block<'_>, hand: Hand<'_, S>, initial: Option<S::Item>) {
        // SAFETY: the host has sized the shared memory.
        let mut tile = unsafe { Tile::new(block, &self.job.source, 0, self.deal.rows) };
        hand.for_each(
            #[inline(always)]
            |cut, mut items| {
                let (op, mut open) = (self.job.op, None);
                while !items.is_empty() {
                    let (start, len) = hand.part(items.clone(), block.warp().index(), tile.part_capacity());
                    tile.load_part(hand.cuts.place(cut, start), len);
                    let runs = block.scan_partial(tile.reduce_run(op), op);
                    tile.scan_run(0, op.combine_present(open, runs.exclusive), initial, op);
                    tile.store(&self.job.sink, start);
                    (open, items.start) = (op.combine_present(open, runs.total), items.start + tile.full_len());
                }
            },
        );
    }

    #[inline(always)]
    fn walk(&self, block: Block<'_>, cuts: Cuts<'_>, initial: Option<S::Item>) {
        let (source, op, plan, len) =
            (&self.job.source, self.job.op, self.stretches, cuts.items(self.job.source.len()));
        let path = Path::new(block, cuts, 0..len, plan.shortest);
        // SAFETY: the host has sized the control memory, and has a block for each tile.
        let mut chain = unsafe { Chain::start(block, plan.tiling, &path) };
        let Some(turn) = chain.next(&path) else { return };
        // SAFETY: the host has sized the shared memory.
        let mut walk = unsafe { Walk::start(block, source, &path, turn, plan) };

        // Later stretches need only the items after this one's last cut, so those are totalled first.
        let tail = if walk.start.item + (walk.items_left.end as usize) < len { walk.reduce_tail(op) } else { None };
        let starts_at_cut = walk.rest_of_segment().is_empty();
        let mut open = walk.carry_in(&mut chain, turn, walk.cuts_left.end > 0, tail, op).filter(|_| !starts_at_cut);

        while !walk.is_done() {
            let step = walk.step();
            // SAFETY: a tile's items are in its lowest lanes.
            let runs = unsafe { Runs::new(block.warp(), step.heads, walk.tile.reduce_run_tail(step.heads, op), op) };
            walk.tile.scan_run(step.heads, runs.before(open, op), initial, op);
            walk.tile.store(&self.job.sink, walk.start.item + step.items.start as usize);
            open = runs.after(open, op).filter(|_| !step.closes);
        }
        walk.finish();
    }
}
