//! Kernels that merge sorted sequences: two inputs, two sets, or ever longer runs to sort them.
//!
//! Each cuts its output into equal tiles, searches the inputs for where those start, and merges a tile in a
//! [`Sorter`](crate::block::Sorter).

mod inputs;
mod passes;
mod sets;
mod sort;
mod stretch;

pub use inputs::Teams;
pub use passes::Passes;
pub use sets::{CombineSets, set_control_words};
pub use sort::MergeSort;
pub use stretch::Layout;

use super::Tally;
use crate::{
    Argument,
    block::{Block, Pair},
    kernel::Kernel,
    ops::Compare,
    sink::{Sink, SliceMut},
    source::{Slice, Source},
    tuning::Bounds,
};
use inputs::{Inputs, Search};
use stretch::Stretch;

/// Writes how many left items a merge has taken where each tile starts. Each has a team, whose grain is a tile.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct FindCuts<'a, A, B, C> {
    pub left: A,
    pub right: B,
    pub less: C,
    pub teams: Teams,
    pub cuts: SliceMut<'a, usize>,
}

// SAFETY: a warp's lanes search together, and each cut has one team.
unsafe impl<A: Source, B: Source<Item = A::Item>, C: Compare<A::Item> + Argument> Kernel for FindCuts<'_, A, B, C> {
    const MAX_THREADS: u32 = 256;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (teams, inputs) = (self.teams, Inputs::whole(&self.left, &self.right));
        let tile = block.global_thread() >> teams.lanes_log2;
        // SAFETY: the diagonal is within the merge.
        let cut =
            unsafe { Search { block, teams, inputs }.split(inputs.len().min(tile * teams.grain as usize), self.less) };
        if teams.place(block).1 {
            self.cuts.set(block, tile, cut);
        }
    }
}

/// Merges two sorted sources. Each block takes a stretch.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Merge<'a, A, B, K, C> {
    pub left: A,
    pub right: B,
    pub sink: K,
    pub less: C,
    pub tally: Tally<'a>,
    pub layout: Layout,
    /// What [`FindCuts`] has written for each tile and the end. Without it, each block searches for its own.
    pub cuts: Option<Slice<'a, usize>>,
}

// SAFETY: a block's threads go through its tiles together, and tiles write disjoint ranges.
unsafe impl<A: Source<Item = K::Item>, B: Source<Item = K::Item>, K: Sink, C: Compare<K::Item> + Argument> Kernel
    for Merge<'_, A, B, K, C>
{
    const MAX_THREADS: u32 = Bounds::merge::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::merge::<K::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { left, right, sink, less, layout, .. } = self;
        let len = left.len() + right.len();
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(len, sink.len()) };
        }
        // This shows ptxas that the lanes have met again.
        block.barrier();
        // SAFETY: the host has sized the shared memory by the layout, and the inputs are the whole sources.
        unsafe {
            let mut sorter = layout.sorter(block);
            let stretch = Stretch::new(block, *layout, block.index(), len, |_| Inputs::whole(left, right));
            match self.cuts {
                Some(cuts) => stretch.look_up(cuts),
                None => stretch.search(*less),
            }
            stretch.merge(
                &mut sorter,
                *less,
                #[inline(always)]
                |sorter, start| sorter.store(sink, start),
            );
        }
    }
}
