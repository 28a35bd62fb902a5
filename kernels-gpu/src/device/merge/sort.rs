use super::{Layout, Passes, inputs::Inputs, passes::Task, stretch::Stretch};
use crate::{
    Argument, Item, arch,
    block::{Block, Sorter},
    device::{Control, Tally},
    kernel::Kernel,
    ops::Compare,
    sink::{Sink, SliceMut},
    source::Source,
    tuning::Bounds,
};

/// Sorts a source stably: each tile in shared memory, and then by merging pairs of runs until one is left.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct MergeSort<'a, S: Source, K, C> {
    pub source: S,
    pub sink: K,
    /// The passes write these in turn, so that the last would write the first; it writes the sink instead. Both are as
    /// long as the source, unless no pass writes them. The first may be the very items of the sink, and of the source.
    pub buffers: (SliceMut<'a, S::Item>, SliceMut<'a, S::Item>),
    pub less: C,
    pub tally: Tally<'a>,
    pub layout: Layout,
    /// Has [`Passes::control_words`].
    pub control: Control,
}

// SAFETY: a block's threads go through its tasks together. A task writes only its own stretch, and only once the tasks
// that used it in the pass before are done.
unsafe impl<S: Source<Item: Item>, K: Sink<Item = S::Item>, C: Compare<S::Item> + Argument> Kernel
    for MergeSort<'_, S, K, C>
{
    const MAX_THREADS: u32 = Bounds::merge::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::merge::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (len, tile_len) = (self.source.len(), self.layout.tile_len(block) as usize);
        let tiles = self.layout.tiles(block, len);
        // SAFETY: the host has sized the shared and the control memory by the layout.
        let (mut sorter, passes) =
            unsafe { (self.layout.sorter(block), Passes::start(block, self.control, self.layout, tiles)) };
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(len, self.sink.len()) };
        }
        // This shows ptxas that the lanes have met again.
        block.barrier();

        let mut ended = None;
        while let Some(task) = passes.next(ended) {
            let block = block.afresh();
            sorter.afresh(block);
            if task.pass == 0 {
                let first = task.stretch << self.layout.tiles_log2;
                for tile in first..tiles.min(first + (1 << self.layout.tiles_log2)) {
                    arch::keep_loop_rolled();
                    sorter.load(&self.source, tile as usize * tile_len);
                    sorter.sort(self.less);
                    self.store(task, &sorter, tile as usize * tile_len);
                }
            } else {
                self.merge_runs(block, &passes, task, &mut sorter);
            }
            ended = Some(task);
        }
    }
}

impl<'a, S: Source<Item: Item>, K: Sink<Item = S::Item>, C: Compare<S::Item>> MergeSort<'a, S, K, C> {
    #[inline(always)]
    fn merge_runs<'k>(&self, block: Block<'k>, passes: &Passes<'k>, task: Task, sorter: &mut Sorter<'k, S::Item>) {
        let (len, tile_len) = (self.source.len(), self.layout.tile_len(block) as usize);
        let (buffer, width) = (self.buffer(task.passes_left + 1), tile_len << (task.pass - 1));
        let runs = &buffer.as_slice();
        let inputs_of = |tile: u32| {
            let start = (tile >> task.pass << task.pass) as usize * tile_len;
            let lens = [start, start + width].map(|start| len.saturating_sub(start).min(width));
            Inputs { left: runs, right: runs, starts: [start, start + width], lens }
        };
        // SAFETY: the pass before has written those runs, and waiting for it ended with a barrier.
        let stretch = unsafe { Stretch::new(block, self.layout, task.stretch, len, inputs_of) };
        stretch.search(self.less);
        if block.warp().index() == 0 {
            let ends = stretch.ends();
            if block.thread() == 0 {
                passes.publish_ends(task, ends);
            }
        }

        // Cuts that do not line up would lose items. That is rare, so it is checked last, and mended by merging again.
        for is_mended in 0..arch::opaque(2) {
            arch::keep_loop_rolled();
            stretch.merge(
                sorter,
                self.less,
                #[inline(always)]
                |sorter, start| self.store(task, sorter, start),
            );
            // LLVM would otherwise make a second copy of the merge.
            let tear = if arch::opaque(is_mended) == 0 { passes.first_tear(task) } else { None };
            let Some((stretches, left_taken)) = tear else { break };
            stretch.straighten((stretches << self.layout.tiles_log2) as usize * tile_len - left_taken);
        }
    }

    #[inline(always)]
    fn store(&self, task: Task, sorter: &Sorter<'_, S::Item>, start: usize) {
        if task.passes_left == 0 {
            sorter.store(&self.sink, start);
        } else {
            sorter.store(&self.buffer(task.passes_left), start);
        }
    }

    /// What a pass writes, if so many follow it.
    #[inline(always)]
    fn buffer(&self, passes_left: u32) -> SliceMut<'_, S::Item> {
        let (even, odd) = (self.buffers.0.as_slice(), self.buffers.1.as_slice());
        let start = if passes_left.is_multiple_of(2) { even.address(0) } else { odd.address(0) };
        // SAFETY: a buffer that a pass writes is as long as the source, and kernels do not look at owners.
        unsafe { SliceMut::from_raw_parts(start, self.source.len().into(), even.owner()) }
    }
}
