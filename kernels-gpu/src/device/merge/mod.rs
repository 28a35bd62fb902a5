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
use crate::{Argument, block::Block, kernel::Kernel, ops::Compare, sink::Sink, source::Source, tuning::Bounds};
use inputs::Inputs;
use stretch::Stretch;

/// Merges two sorted sources. Each block takes a stretch, and the last ones take shorter ones, so that all end
/// at about the same time.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Merge<'a, A, B, K, C> {
    pub left: A,
    pub right: B,
    pub sink: K,
    pub less: C,
    pub tally: Tally<'a>,
    pub layout: Layout,
    /// How many stretches are as the layout says. The others have 2<sup>`short_log2`</sup> tiles, which is no more.
    pub long: u32,
    pub short_log2: u32,
}

// SAFETY: a block's threads go through its tiles together, and tiles write disjoint ranges.
unsafe impl<A: Source<Item = K::Item>, B: Source<Item = K::Item>, K: Sink, C: Compare<K::Item> + Argument> Kernel
    for Merge<'_, A, B, K, C>
{
    const MAX_THREADS: u32 = Bounds::merge::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::merge::<K::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { left, right, sink, less, .. } = self;
        let (mut layout, mut index) = (self.layout, block.index());
        if index >= self.long {
            index += (self.long << (layout.tiles_log2 - self.short_log2)) - self.long;
            layout.tiles_log2 = self.short_log2;
        }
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
            let stretch = Stretch::new(block, layout, index, len, |_| Inputs::whole(left, right));
            stretch.search(*less);
            stretch.merge(
                &mut sorter,
                *less,
                #[inline(always)]
                |sorter, start| sorter.store(sink, start),
            );
        }
    }
}
