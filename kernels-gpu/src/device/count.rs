use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument,
    block::Block,
    kernel::Kernel,
    ops::Sum,
    source::{Source, reading_len},
    tuning::max_threads,
};

/// Counts the `true`s of a source. A sum of `usize`s would take two more instructions for each.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Count<'a, S> {
    pub source: S,
    pub count: Outcome<'a, usize>,
    /// Rows in a span.
    pub rows: u32,
    /// Has [`Gather::control_words`].
    pub control: Control,
}

// SAFETY: all threads take the same path through the collectives, and only one writes the count.
unsafe impl<S: Source<Item = bool>> Kernel for Count<'_, S> {
    const MAX_THREADS: u32 = max_threads::<S::Fetched>();
    const GIVES_RESULT_LAST: bool = true;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };
        // Four rows of 16-bit floats, once widened, would not fit in registers.
        let count = if const { reading_len::<S>() == 8 } { self.count::<3>(block) } else { self.count::<4>(block) };
        // SAFETY: one thread delivers.
        gather.finish(Some(count), Sum, |count| unsafe { self.count.set(count) });
    }
}

impl<S: Source<Item = bool>> Count<'_, S> {
    /// Counts this thread's share, with the loads of `ROWS` under way together.
    #[inline(always)]
    fn count<const ROWS: usize>(&self, block: Block<'_>) -> usize {
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        let mut count = 0;
        while spans.has_next() {
            let mut in_span = 0;
            spans.take_next().for_each_chunk_of::<ROWS>(
                #[inline(always)]
                |row| {
                    for index in 0..row.len {
                        in_span += u32::from(row.item(index));
                    }
                },
            );
            count += in_span as usize;
        }
        count
    }
}
