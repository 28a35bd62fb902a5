use super::spans::Spans;
use crate::{
    Argument, Item,
    block::Block,
    chunk::Chunk,
    kernel::Kernel,
    sink::{Sink, SliceMut, write_each},
    source::{Rev, Take, Zip},
    tuning::max_threads,
};

/// Reverses items where they lie: each thread swaps chunks of the front half with their mirror images.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Reverse<'a, T> {
    pub items: SliceMut<'a, T>,
    /// Rows in a span.
    pub rows: u32,
}

// SAFETY: it has no collectives, and the thread that reads an item is the one that overwrites it.
unsafe impl<T: Item> Kernel for Reverse<'_, T> {
    const MAX_THREADS: u32 = max_threads::<[T; 2]>() / 2;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (items, len) = (self.items.as_slice(), Sink::len(&self.items));
        let pairs = Take::new(Zip::new(items, Rev::new(items)), (len / 2).into());
        // SAFETY: the chunk length is the items' own, and both chunks of a pair exist.
        unsafe {
            let mut spans = Spans::new(block, &pairs, 0, self.rows, Chunk::<T>::LEN);
            while spans.has_next() {
                spans.take_next().for_each_chunk(
                    #[inline(always)]
                    |row| {
                        let (front, back) = (row.start, len - row.start - row.len);
                        write_each(
                            &self.items,
                            front,
                            row.len,
                            #[inline(always)]
                            |index| row.item(index).1,
                        );
                        write_each(
                            &self.items,
                            back,
                            row.len,
                            #[inline(always)]
                            |index| row.item(row.len - 1 - index).0,
                        );
                    },
                );
            }
        }
    }
}
