use super::{
    Keys, Untyped,
    carry::{Carry, Join, LongCarry, Runs, across_tiles},
};
use crate::{
    Argument, Fault, Item,
    arch::Address,
    block::{Block, Tile},
    chunk::Chunk,
    device::{Chain, Initial, Tally, Tiling, look_back::Tiled},
    kernel::Kernel,
    ops::BinaryOp,
    sink::Sink,
    source::{Source, Stage, Take},
    tuning::Bounds,
    warp::{Marked, Marks, Warp},
};

/// Scans the items of each run of equal keys. It writes either those running totals, or each run's first key and total.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct ByKey<'a, Y, S: Source, K, Op> {
    pub keys: Y,
    /// An item for each key. One that is `usize::MAX` long stands for an endless one.
    pub source: S,
    pub sink: K,
    /// Room for keys, if it is to reduce.
    pub first_keys: Untyped<'a>,
    pub op: Op,
    /// Only for a scan, which it makes exclusive.
    pub initial: Initial<'a, S::Item>,
    pub tally: Tally<'a>,
    /// A thread's run has at most 64 items. The launch has [`Keys::shared_bytes`], and the control words of a
    /// chain of [`Carry`]s.
    pub tiling: Tiling,
}

// SAFETY: a block's threads share each tile and reach its collectives together; tiles write disjoint ranges.
unsafe impl<Y: Keys, S: Source<Item: Item>, K: Sink<Item = S::Item>, Op: BinaryOp<S::Item> + Argument> Kernel
    for ByKey<'_, Y, S, K, Op>
{
    const MAX_THREADS: u32 = Bounds::by_key::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::by_key::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (Self { keys, sink, first_keys, .. }, op, warp) = (self, self.op, block.warp());
        let (source, initial) = (Take::new(self.source, keys.len().into()), self.initial.get(block));
        // SAFETY: the host has sized the shared and the control memory by the tiling.
        let mut tile = unsafe { Tile::new(block, &source, 0, self.tiling.rows) };
        // SAFETY: likewise.
        let mut chain = unsafe { Chain::<_, LongCarry<_>>::start(block, self.tiling, &(warp, keys, &tile)) };
        let (capacity, reduces) = (tile.part_capacity(), first_keys.exists());
        let list = block
            .shared_address(Tile::<S>::shared_bytes(block.threads(), self.tiling.rows) as u32)
            .plus(warp.index() as usize * (Marks::LIST_BYTES + keys.staged_bytes(capacity)));

        while let Some(turn) = chain.next(&(warp, keys, &tile)) {
            // Find where runs start, while the items arrive with the keys.
            let start = turn.start + tile.part_start() as usize;
            let stage = Stage { address: list.plus(Marks::LIST_BYTES), start, capacity };
            let len = source.len_from(start, capacity);
            // SAFETY: the keys exist, the stage is this warp's, and loading the tile waits for it too.
            let marks = unsafe {
                if len > 0 {
                    keys.stage(warp, stage, len);
                }
                tile.load(turn.start);
                keys.heads(warp, stage, len)
            };

            // Count the runs before each warp's items, and total the one that is open before each thread's.
            let (heads, counts) = (marks.of_run(tile.run_len()), marks.count());
            let tail = if reduces { tile.scan_run(heads, None, None, op) } else { tile.reduce_run_tail(heads, op) };
            // SAFETY: a tile's items are in its lowest threads.
            let (runs, (before_warp, through_tile)) = unsafe {
                let runs = Runs::new(warp, heads, tail, op);
                let carry = runs.after(None, op).map(|open| Carry { heads: counts.total, open });
                (runs, across_tiles(block, &mut chain, turn, carry, Join(op)))
            };
            let open = runs.before(before_warp.map(LongCarry::open), op);

            if reduces {
                // Each head gives its own run's key, and the total of the run before it.
                let runs_before = before_warp.map_or(0, |carry| carry.heads);
                let room = first_keys.len.most().saturating_sub(runs_before).min(capacity as usize) as u32;
                if let (Some(total), 0, 1) = (open, warp.lane(), heads & 1) {
                    sink.set(block, runs_before - 1, total);
                }
                tile.complete_run(heads, open, op);
                // SAFETY: the list is this warp's, the key and the item are staged, and only this thread has this run.
                unsafe {
                    marks.for_each(
                        len,
                        counts,
                        list,
                        if size_of::<S::Item>() <= 8 { 4 } else { 1 },
                        #[inline(always)]
                        |batch| {
                            keys.copy(stage, batch, first_keys.address(runs_before), room);
                            for &Marked { exists, rank, offset } in batch {
                                let index = runs_before + rank as usize;
                                if exists & (offset > 0) & (index <= sink.len()) {
                                    sink.write(index - 1, Chunk::of(tile.get(offset - 1)), 1);
                                }
                            }
                        },
                    );
                }
            } else {
                tile.scan_run(heads, open, initial, op);
                tile.store(sink, turn.start);
            }

            if turn.is_last && block.thread() == 0 {
                self.finish(block, through_tile);
            }
            warp.barrier();
        }
    }
}

impl<Y: Keys, S: Source, K: Sink<Item = S::Item>, Op> ByKey<'_, Y, S, K, Op> {
    #[inline(always)]
    fn finish(&self, block: Block<'_>, all: Option<LongCarry<S::Item>>) {
        let (left, right) = (self.source.len(), self.keys.len());
        let (mut needed, mut room) = (left.min(right), self.sink.len());
        if self.first_keys.exists() {
            (needed, room) = (all.map_or(0, |all| all.heads), room.min(self.first_keys.len.most()));
            if let Some(all) = all {
                self.sink.set(block, needed - 1, all.open());
            }
        }
        // SAFETY: only thread 0 of the last tile comes here.
        unsafe {
            if left != right && left != usize::MAX {
                self.tally.faults.report(Fault::LengthMismatch { left, right });
            }
            self.tally.set(needed, room);
        }
    }
}

/// A tile, with its keys.
impl<Y: Keys, S: Source> Tiled for (Warp<'_>, &Y, &Tile<'_, S>) {
    #[inline(always)]
    fn source_len(&self) -> usize {
        self.2.source_len()
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        self.2.full_len()
    }

    #[inline(always)]
    fn prefetch(&self, start: usize) {
        let (warp, keys, tile) = *self;
        keys.prefetch(warp, start.saturating_add(tile.part_start() as usize), tile.part_capacity());
        tile.prefetch(start);
    }
}
