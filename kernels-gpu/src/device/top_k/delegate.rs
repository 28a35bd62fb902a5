use super::{Contest, Score};
use crate::{
    Argument,
    arch::LANES,
    block::Block,
    device::Tally,
    kernel::Kernel,
    ops::RadixKey,
    sink::{Sink, SliceMut},
    source::{Source, reading_len},
    warp::Reader,
};

/// Writes the best score of each whole group of each row.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Delegate<'a, S, B> {
    pub contest: Contest<S>,
    /// A group is the chunks of 1 to 32 lanes.
    pub group_log2: u32,
    /// Rows of chunks in a warp's span.
    pub rows: u32,
    pub delegates: SliceMut<'a, B>,
    pub tally: Tally<'a>,
}

// SAFETY: a warp's lanes shuffle together, and each group has one writer.
unsafe impl<S: Source<Item: RadixKey>, B: Score> Kernel for Delegate<'_, S, B> {
    const MAX_THREADS: u32 = 256;
    const MIN_BLOCKS: u32 = if size_of::<B>() <= 8 { 4 } else { 1 };

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (warp, layout, chunk_len) = (block.warp(), self.contest.live_layout(), reading_len::<S>());
        let (groups, span_len) = (layout.columns >> self.group_log2, (self.rows * LANES) as usize * chunk_len);
        let (grouped, lanes_log2) = (groups << self.group_log2, self.group_log2 - chunk_len.ilog2());
        let spans = grouped.div_ceil(span_len.max(1));
        let first = (block.index() * block.warps() + warp.index()) as usize;

        for span in (first..layout.rows * spans).step_by((block.blocks() * block.warps()).max(1) as usize) {
            let row = span / spans.max(1);
            let column = (span - row * spans) * span_len;
            let (start, len) = (row * layout.pitch + column, span_len.min(grouped - column) as u32);
            let first_group = row * groups + (column >> self.group_log2);
            // SAFETY: the chunk length is the source's own.
            unsafe { Reader::new(warp, &self.contest.source, None, start, len, chunk_len) }.for_each_batch(
                #[inline(always)]
                |batch| {
                    for chunk in batch {
                        let mut best = B::zero();
                        if chunk.present {
                            best = self.contest.judge.score(chunk.item(0));
                            for index in 1..chunk.len {
                                best = best.min(self.contest.judge.score(chunk.item(index)));
                            }
                        }
                        for step in 0..LANES.ilog2() {
                            if step < lanes_log2 {
                                best = best.min(warp.shuffle(best, warp.lane() ^ (1 << step)));
                            }
                        }
                        if chunk.present && warp.lane() & ((1 << lanes_log2) - 1) == 0 {
                            self.delegates.set(block, first_group + (chunk.offset >> self.group_log2) as usize, best);
                        }
                    }
                },
            );
        }
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(layout.rows * groups, Sink::len(&self.delegates)) };
        }
    }
}
