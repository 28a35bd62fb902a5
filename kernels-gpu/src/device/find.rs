use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument,
    block::Block,
    kernel::Kernel,
    ops::Min,
    source::{Source, reading_len},
    tuning::max_threads,
};

/// Finds the index of the first `true`, and reads little beyond it.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Find<'a, S> {
    pub source: S,
    pub position: Outcome<'a, usize>,
    /// Rows in a span.
    pub rows: u32,
    /// Has [`Gather::control_words`].
    pub control: Control,
}

// SAFETY: a block's threads leave the loop together, and only one thread writes the result.
unsafe impl<S: Source<Item = bool>> Kernel for Find<'_, S> {
    const MAX_THREADS: u32 = max_threads::<S::Fetched>();

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };
        let signals = block.thread() == 0 && block.blocks() > 1;
        let mut spans = Spans::new(block, 0, self.rows, reading_len::<S>());
        let mut first = usize::MAX;

        // A block that finds a match signals in which round. Later rounds cannot hold an earlier one.
        for round in 0u64.. {
            // SAFETY: the chunk length is the source's own.
            let more = unsafe {
                spans.read_round(
                    &self.source,
                    #[inline(always)]
                    |row| {
                        if row.present {
                            let matches =
                                (0..row.len).fold(0u32, |bits, index| bits | u32::from(row.item(index)) << index);
                            if matches != 0 {
                                first = first.min(row.start + matches.trailing_zeros() as usize);
                            }
                        }
                    },
                )
            };
            if !more {
                break;
            }
            // SAFETY: the signal has one entry, of one word.
            let beaten = signals && unsafe { gather.signal().peek(0) }.is_some_and(|found| u64::from(found) <= round);
            if block.any(first != usize::MAX || beaten) {
                if let (true, false, Ok(round)) = (signals, beaten, u32::try_from(round)) {
                    // SAFETY: as above.
                    unsafe { gather.signal().publish(0, round) };
                }
                break;
            }
        }

        // SAFETY: one thread delivers.
        gather.finish((first != usize::MAX).then_some(first), Min, |first| unsafe { self.position.set(first) });
    }
}
