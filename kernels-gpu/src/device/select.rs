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

/// Writes the items of a source that are `Some`, in order, and counts them. The source says which: by a predicate, by
/// flags, or by comparing neighbours.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Select<'a, S, K> {
    pub source: S,
    pub sink: K,
    pub tally: Tally<'a>,
    pub tiling: Tiling,
}

// SAFETY: a block's threads share each tile and reach its collectives together; tiles write disjoint ranges.
unsafe impl<S: Source<Item = Option<K::Item>>, K: Sink> Kernel for Select<'_, S, K> {
    const MAX_THREADS: u32 = Bounds::chain::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::chain::<K::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { source, sink, .. } = self;
        // SAFETY: the host has sized the shared and the control memory by the tiling.
        let mut tile = unsafe { Tile::new(block, source, 0, self.tiling.rows) };
        // SAFETY: likewise.
        let mut chain = unsafe { Chain::<u32, u64>::start(block, self.tiling, &tile) };

        while let Some(turn) = chain.next(&tile) {
            let kept = tile.load_selected(turn.start);
            let kept_before = chain.prefix(turn, Some(kept), Sum).unwrap_or(0) as usize;
            tile.store(sink, kept_before);

            if turn.is_last && block.thread() == 0 {
                // SAFETY: only this thread comes here.
                unsafe { self.tally.set(kept_before + kept as usize, sink.len()) };
            }
        }
    }
}
