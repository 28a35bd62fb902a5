use super::{
    Layout,
    inputs::{Inputs, Search},
    stretch::Cuts,
};
use crate::{
    Argument,
    block::{Block, Pair, SetOperation},
    device::{Chain, Tally, Tiling, look_back::Tiled},
    kernel::Kernel,
    ops::{Compare, Sum},
    sink::Sink,
    source::Source,
    tuning::Bounds,
};

/// Writes the union, intersection or difference of two sorted sources, and counts it. Its tiles are those of a merge.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct CombineSets<'a, A, B, K, C> {
    pub left: A,
    pub right: B,
    pub sink: K,
    pub less: C,
    pub operation: SetOperation,
    pub tally: Tally<'a>,
    /// Has one tile in a stretch.
    pub layout: Layout,
    pub tiling: Tiling,
}

/// The items of both inputs, and how many are in a tile.
struct Merged(usize, usize);

impl Tiled for Merged {
    #[inline(always)]
    fn source_len(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        self.1
    }

    #[inline(always)]
    fn prefetch(&self, _start: usize) {}
}

// SAFETY: a block's threads share each tile and reach its collectives together; tiles write disjoint ranges.
unsafe impl<A: Source<Item = K::Item>, B: Source<Item = K::Item>, K: Sink, C: Compare<K::Item> + Argument> Kernel
    for CombineSets<'_, A, B, K, C>
{
    const MAX_THREADS: u32 = Bounds::merge::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::merge::<K::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { left, right, sink, less, layout, .. } = self;
        let (inputs, tile_len) = (Inputs::whole(left, right), layout.tile_len(block) as usize);
        let merged = Merged(inputs.len(), tile_len);
        // SAFETY: the host has sized the shared and the control memory by the layout and the tiling.
        let (mut sorter, mut chain) =
            unsafe { (layout.sorter(block), Chain::<u32, u64>::start(block, self.tiling, &merged)) };

        while let Some(turn) = chain.next(&merged) {
            // SAFETY: the diagonals are within the merge, so each cut is within its input. Two teams write their own.
            let runs = unsafe {
                let ((team, leads), cuts) = (layout.teams.place(block), Cuts(block));
                let diagonal = if team < 2 { inputs.len().min(turn.start + team as usize * tile_len) } else { 0 };
                let found = Search { block, teams: layout.teams, inputs }.split_between_matches(diagonal, *less);
                if leads && team < 2 {
                    cuts.set(2 * team, found[0]);
                    cuts.set(2 * team + 1, found[1]);
                }
                block.barrier();

                // Unsorted inputs may give cuts that are out of order, or too far apart.
                let left_len = cuts.get(2).saturating_sub(cuts.get(0)).min(tile_len + 1);
                let right_len = cuts.get(3).saturating_sub(cuts.get(1)).min(tile_len + 1 - left_len);
                sorter.request_runs((left, cuts.get(0), left_len as u32), (right, cuts.get(1), right_len as u32))
            };
            sorter.receive();
            sorter.combine(runs, self.operation, *less);
            let kept_before = chain.prefix(turn, Some(sorter.len()), Sum).unwrap_or(0) as usize;
            sorter.store(sink, kept_before);

            if turn.is_last && block.thread() == 0 {
                // SAFETY: only this thread comes here.
                unsafe { self.tally.set(kept_before + sorter.len() as usize, sink.len()) };
            }
        }
    }
}
