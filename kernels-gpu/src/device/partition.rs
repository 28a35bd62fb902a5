use super::{Chain, Tally, Tiling};
use crate::{
    Argument,
    block::{Block, Tile},
    kernel::Kernel,
    ops::Sum,
    sink::Sink,
    source::Source,
    tuning::Bounds,
};

/// Writes the items that come with `true` to one sink and the others to another, both in order, and counts each.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Partition<'a, S, K, R> {
    pub source: S,
    pub kept: (K, Tally<'a>),
    pub rejected: (R, Tally<'a>),
    /// Its shared memory is [`Tile::partition_bytes`].
    pub tiling: Tiling,
}

// SAFETY: a block's threads share each tile and reach its collectives together; tiles write disjoint ranges.
unsafe impl<S: Source<Item = (K::Item, bool)>, K: Sink, R: Sink<Item = K::Item>> Kernel for Partition<'_, S, K, R> {
    const MAX_THREADS: u32 = Bounds::chain::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::chain::<[K::Item; 2]>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { source, kept: (kept_sink, kept_tally), rejected: (rejected_sink, rejected_tally), tiling } = self;
        // SAFETY: the host has sized the shared and the control memory by the tiling.
        let new_tile = || unsafe { Tile::new(block.afresh(), source, 0, tiling.rows) };
        // SAFETY: likewise.
        let mut chain = unsafe { Chain::<u32, u64>::start(block, *tiling, &new_tile()) };

        while let Some(turn) = chain.next(&new_tile()) {
            let mut tile = new_tile();
            // SAFETY: likewise.
            let (kept, rejects) = unsafe { tile.load_partitioned(turn.start) };
            let kept_before = chain.prefix(turn, Some(kept), Sum).unwrap_or(0) as usize;
            tile.store(kept_sink, kept_before);
            rejects.store(rejected_sink, turn.start - kept_before);

            if turn.is_last && block.thread() == 0 {
                let kept = kept_before + kept as usize;
                // SAFETY: only this thread comes here.
                unsafe {
                    // The host may stop waiting once it has the kept count, so any fault comes before that.
                    rejected_tally.set(source.len() - kept, rejected_sink.len());
                    kept_tally.set(kept, kept_sink.len());
                }
            }
        }
    }
}
