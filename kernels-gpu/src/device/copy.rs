use super::{Tally, spans::Spans};
use crate::{
    Argument,
    block::Block,
    chunk::Chunk,
    kernel::Kernel,
    sink::Sink,
    source::{Source, Take, moving_len},
    tuning::Bounds,
};

/// Many threads with few loads each do better here than the reverse.
const BATCH_ROWS: usize = 2;

/// Writes a source's items to a sink, as far as that has room. With a computed source it is fill, sequence or tabulate.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Copy<'a, S, K> {
    pub source: S,
    pub sink: K,
    /// Rows in a span.
    pub rows: u32,
    /// Whether there is anything to tell the tally.
    pub tallies: bool,
    pub tally: Tally<'a>,
}

// SAFETY: it has no collectives, and each item is written by one thread.
unsafe impl<S: Source, K: Sink<Item = S::Item>> Kernel for Copy<'_, S, K> {
    const MAX_THREADS: u32 = Bounds::copy::<S>().max_threads;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let source = Take::new(self.source, self.sink.len().into());

        // Single items lead up to a 32-byte boundary of the sink, so that all other stores are aligned vectors.
        let chunk_len = moving_len::<S, S::Item>();
        let head = self.sink.items_until_aligned(0, 2 * Chunk::<S::Item>::LEN);
        let index = block.global_thread();
        if index < head
            && let Some(item) = source.get(block, index)
        {
            self.sink.set(block, index, item);
        }

        // SAFETY: the chunk length suits both ends, the sink has room, and chunks start at multiples of it from `head`.
        unsafe {
            let mut spans = Spans::new(block, &source, head, self.rows, chunk_len);
            while spans.has_next() {
                spans.take_next().for_each_chunk_of::<BATCH_ROWS>(
                    #[inline(always)]
                    |row| self.sink.write(row.start, row.to_chunk(), row.len),
                );
            }
        }

        if self.tallies && index == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(self.source.len(), self.sink.len()) };
        }
    }
}
