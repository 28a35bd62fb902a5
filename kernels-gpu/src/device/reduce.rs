use super::{Control, Gather, Initial, Outcome, spans::Spans};
use crate::{
    Argument, Item,
    block::{Block, Tile},
    kernel::Kernel,
    ops::BinaryOp,
    source::{Source, reading_len},
    tuning::Bounds,
};

/// Combines all items of a source.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Reduce<'a, S: Source, Op> {
    pub source: S,
    pub op: Op,
    pub initial: Initial<'a, S::Item>,
    pub total: Outcome<'a, S::Item>,
    /// Rows in a span or, for an operator that is not commutative, in a [`Tile`], which needs its shared memory.
    pub rows: u32,
    /// Has [`Gather::control_words`].
    pub control: Control,
}

// SAFETY: all threads take the same path through the collectives, and only one writes the total.
unsafe impl<S: Source<Item: Item>, Op: BinaryOp<S::Item> + Argument> Kernel for Reduce<'_, S, Op> {
    const MAX_THREADS: u32 = Bounds::reduce::<S::Item, Op>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::reduce::<S::Item, Op>().min_blocks;
    const GIVES_RESULT_LAST: bool = true;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };
        let share =
            if const { Op::COMMUTATIVE } { self.reduce_in_any_order(block) } else { self.reduce_in_order(block) };
        // SAFETY: one thread delivers.
        gather.finish(share, self.op, |total| unsafe {
            self.total.set(self.op.combine_present(self.initial.get(block), total));
        });
    }
}

impl<S: Source<Item: Item>, Op: BinaryOp<S::Item>> Reduce<'_, S, Op> {
    /// Each thread combines whatever it loads.
    #[inline(always)]
    fn reduce_in_any_order(&self, block: Block<'_>) -> Option<S::Item> {
        let mut total = None;
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        while spans.has_next() {
            total = spans.take_next().reduce_lane::<4>(total, self.op);
        }
        total
    }

    /// Each block combines a stretch of consecutive tiles. Thread 0 returns its total.
    #[inline(always)]
    fn reduce_in_order(&self, block: Block<'_>) -> Option<S::Item> {
        // SAFETY: the host has asked for the tile's shared memory.
        let mut tile = unsafe { Tile::new(block, &self.source, 0, self.rows) };
        let step = tile.full_len();
        let stretch = self.source.len().div_ceil((step * block.blocks() as usize).max(1)) * step;
        let mut start = block.index() as usize * stretch;
        let end = self.source.len().min(start + stretch);
        let mut total = None;
        while start < end {
            tile.load(start);
            start += step;
            if start < end {
                // All blocks' whole tiles would be more than the cache keeps until they are read.
                self.source.prefetch(block.warp(), start + tile.part_start() as usize, tile.part_capacity() / 2);
            }
            total = self.op.combine_present(total, block.reduce_partial(tile.reduce_run(self.op), self.op));
        }
        total.filter(|_| block.thread() == 0)
    }
}
