use super::spans::Spans;
use crate::{
    Argument,
    block::Block,
    chunk::Chunk,
    kernel::Kernel,
    sink::Sink,
    source::{Source, moving_len},
    tuning::max_threads,
};

/// Writes a source's items to a sink. With a computed source that is fill, sequence or tabulate.
#[derive(Argument)]
pub struct Copy<S, K> {
    source: S,
    sink: K,
    rows: u32,
}

impl<S: Source, K: Sink> Copy<S, K> {
    /// Copies in spans of `rows` rows.
    ///
    /// # Safety
    /// The sink has room for the source.
    pub unsafe fn new(source: S, sink: K, rows: u32) -> Self {
        Self { source, sink, rows }
    }
}

// SAFETY: it has no collectives, and each item is written by one thread.
unsafe impl<S: Source, K: Sink<Item = S::Item>> Kernel for Copy<S, K> {
    const MAX_THREADS: u32 = max_threads::<S::Item>();

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // Single items lead up to a 32-byte boundary of the sink, so that all other stores are aligned vectors.
        let chunk_len = moving_len::<S, S::Item>();
        let head = self.sink.items_until_aligned(0, 2 * Chunk::<S::Item>::LEN);
        let index = block.global_thread();
        if index < head
            && let Some(item) = self.source.get(block, index)
        {
            self.sink.set(block, index, item);
        }

        // SAFETY: the chunk length suits both ends, the sink has room, and chunks start at multiples of it from `head`.
        unsafe {
            let mut spans = Spans::new(block, &self.source, head, self.rows, chunk_len);
            while spans.has_next() {
                spans.take_next().for_each_chunk(
                    #[inline(always)]
                    |row| self.sink.write(row.start, row.to_chunk(), row.len),
                );
            }
        }
    }
}
