use super::{Chain, Initial, Outcome, Tally, Tiling};
use crate::{
    Argument, Fingerprint, Item,
    block::{Block, Tile},
    kernel::Kernel,
    ops::BinaryOp,
    sink::Sink,
    source::Source,
    tuning::Bounds,
};

/// Which running totals a scan writes. It is an argument, so that one kernel serves all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ScanKind {
    /// The total through each item.
    Inclusive,
    /// The total before each item. It needs an initial value.
    Exclusive,
    /// Those, and then the total of all.
    Offsets,
}

// SAFETY: it holds no pointer.
unsafe impl Argument for ScanKind {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();
}

/// Writes the running totals of a source. The sink may be the very items that the source reads.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Scan<'a, S: Source, K, Op> {
    pub source: S,
    pub sink: K,
    pub op: Op,
    pub kind: ScanKind,
    pub initial: Initial<'a, S::Item>,
    pub total: Outcome<'a, S::Item>,
    pub tally: Tally<'a>,
    pub tiling: Tiling,
}

// SAFETY: a block's threads share each tile and reach its collectives together; only that block touches its items.
unsafe impl<S: Source<Item: Item>, K: Sink<Item = S::Item>, Op: BinaryOp<S::Item> + Argument> Kernel
    for Scan<'_, S, K, Op>
{
    const MAX_THREADS: u32 = Bounds::chain::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::chain::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { source, sink, op, .. } = self;
        // SAFETY: the host has sized the shared and the control memory by the tiling.
        let mut tile = unsafe { Tile::new(block, source, 0, self.tiling.rows) };
        // SAFETY: likewise.
        let mut chain = unsafe { Chain::<S::Item>::start(block, self.tiling, &tile) };
        let initial = self.initial.get(block);

        while let Some(turn) = chain.next(&tile) {
            // Total each thread's run, then the tile, then all tiles before it.
            tile.load(turn.start);
            let runs = block.scan_partial(tile.reduce_run(*op), *op);
            let before_tile = op.combine_present(initial, chain.prefix(turn, runs.total, *op));

            // Scan each run from what precedes it.
            let mut running = op.combine_present(before_tile, runs.exclusive);
            tile.update_run(
                #[inline(always)]
                |item| {
                    let through = op.append(running, item);
                    running.replace(through).filter(|_| self.kind != ScanKind::Inclusive).unwrap_or(through)
                },
            );
            tile.store(sink, turn.start);

            if turn.is_last && block.thread() == 0 {
                self.finish(block, op.combine_present(before_tile, runs.total));
            }
        }
    }
}

impl<S: Source, K: Sink<Item = S::Item>, Op> Scan<'_, S, K, Op> {
    #[inline(always)]
    fn finish(&self, block: Block<'_>, total: Option<S::Item>) {
        if let (ScanKind::Offsets, Some(total)) = (self.kind, total) {
            self.sink.set(block, self.source.len(), total);
        }
        // SAFETY: only thread 0 of the last tile comes here.
        unsafe {
            self.tally.set(self.source.len() + usize::from(self.kind == ScanKind::Offsets), self.sink.len());
            self.total.set(total);
        }
    }
}
