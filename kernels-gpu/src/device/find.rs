use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument,
    arch::LANES,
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
    /// Rows in a span, at first and at most. Short rounds waste little on an early match, and long ones are faster.
    pub first_rows: u32,
    pub most_rows: u32,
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
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.first_rows, reading_len::<S>()) };
        let (warp, mut chunk, mut round) = (block.warp(), None, 0u64);

        // A block that finds a match signals in which round. Later rounds cannot hold an earlier one.
        while spans.has_next() {
            spans.take_next().for_each_batch(
                #[inline(always)]
                |rows| {
                    let mut matching_rows = 0u32;
                    for (number, row) in rows.iter().enumerate() {
                        matching_rows |= u32::from(row.present && row.any(|matches| matches)) << number;
                    }
                    if chunk.is_none() && warp.ballot(matching_rows != 0) != 0 {
                        let row_len = LANES as usize * rows[0].len;
                        let start = rows[0].start + matching_rows.trailing_zeros() as usize * row_len;
                        chunk = warp.reduce_partial((matching_rows != 0).then_some(start), Min);
                    }
                },
            );
            if !spans.has_next() {
                break;
            }
            if block.any(chunk.is_some()) {
                if let (true, Ok(round)) = (signals, u32::try_from(round)) {
                    // SAFETY: the signal has one entry, of one word.
                    unsafe { gather.signal().publish(0, round) };
                }
                break;
            }
            // SAFETY: as above.
            let found_in = if signals { unsafe { gather.signal().peek(0) } } else { None };
            if block.broadcast_first(found_in.is_some_and(|found_in| u64::from(found_in) <= round)) {
                break;
            }
            spans.grow(self.most_rows);
            round += 1;
        }

        // The loop only notes the chunk, which keeps it short. Now the warp looks for the item.
        let index = chunk.map(|start| start + warp.lane() as usize);
        let found = index.filter(|&index| self.source.get(block, index) == Some(true));

        // SAFETY: one thread delivers.
        gather.finish(found, Min, |first| unsafe { self.position.set(first) });
    }
}
