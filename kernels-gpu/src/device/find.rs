use super::{Control, Gather, Outcome};
use crate::{
    Argument,
    arch::LANES,
    block::Block,
    kernel::Kernel,
    ops::Min,
    source::{Source, reading_len},
    tuning::Bounds,
    warp::{Reader, Warp},
};
use core::sync::atomic::Ordering::Relaxed;

/// What a search is asked. It is an argument, so that one kernel serves all three questions.
#[derive(Argument)]
pub struct Answer<'a> {
    /// For a `bool`, unless it is a position.
    outcome: Outcome<'a, usize>,
    is_position: bool,
    if_found: bool,
}

impl<'a> Answer<'a> {
    /// The index of the first `true`.
    pub fn position(outcome: Outcome<'a, usize>) -> Self {
        Self { outcome, is_position: true, if_found: true }
    }

    /// `if_found` if there is a `true`, and otherwise the opposite.
    pub fn verdict(outcome: Outcome<'a, bool>, if_found: bool) -> Self {
        Self { outcome: outcome.cast(), is_position: false, if_found }
    }

    #[inline(always)]
    unsafe fn give(&self, first: Option<usize>) {
        // SAFETY: the caller's promise, which is that of `Outcome::set`, and the outcome gets its own type.
        unsafe {
            if self.is_position {
                self.outcome.set(first)
            } else {
                self.outcome.cast().set(Some(first.is_some() == self.if_found))
            }
        }
    }
}

/// Finds the index of the first `true`, and reads little beyond it.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Find<'a, S> {
    pub source: S,
    pub answer: Answer<'a>,
    /// Rows that each warp reads in a block's turn.
    pub rows: u32,
    /// Has [`Gather::control_words`].
    pub control: Control,
}

// SAFETY: a block's threads leave the loop together, and only one thread writes the result.
unsafe impl<S: Source<Item = bool>> Kernel for Find<'_, S> {
    const MAX_THREADS: u32 = Bounds::find::<S>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::find::<S>().min_blocks;
    const GIVES_RESULT_LAST: bool = true;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };
        let (warp, warp_len) = (block.warp(), self.rows * LANES * reading_len::<S>() as u32);
        let (turn_len, offset) = ((block.warps() * warp_len) as usize, (warp.index() * warp_len) as usize);
        let mut start = block.index() as usize * turn_len;

        // Unless one turn each covers the source, blocks take turns from a cursor. They then read it from the front
        // however few of them run, and a match need only move the cursor to the end.
        let takes_turns = block.blocks() > 1 && block.blocks() as usize * turn_len < self.source.len();
        if takes_turns {
            self.source.prefetch(warp, start + offset, warp_len);
        }
        let mut chunk = None;
        loop {
            if takes_turns {
                let found = block.any(chunk.is_some());
                if block.thread() == 0 {
                    start = match found {
                        true => gather.cursor().fetch_max(self.source.len(), Relaxed),
                        false => gather.cursor().fetch_add(turn_len, Relaxed),
                    };
                }
                // Waiting for the old value also ensures that the update is done before the cursor is reset.
                start = block.broadcast_first(start);
                if found {
                    break;
                }
            }
            if start >= self.source.len() {
                break;
            }
            // SAFETY: the chunk length is the source's own.
            chunk = first_match(warp, unsafe {
                Reader::new(warp, &self.source, None, start + offset, warp_len, reading_len::<S>())
            });
            start += block.blocks() as usize * turn_len;
            if !takes_turns && (start >= self.source.len() || block.any(chunk.is_some())) {
                break;
            }
        }

        // The loop only notes the chunk, which keeps it short. Now the warp looks for the item.
        let index = chunk.map(|start| start + warp.lane() as usize);
        let found = index.filter(|&index| self.source.get(block, index) == Some(true));

        // SAFETY: one thread delivers.
        gather.finish(found, Min, |first| unsafe { self.answer.give(first) });
    }
}

/// Where the first chunk with a `true` starts.
#[inline(always)]
fn first_match<S: Source<Item = bool>>(warp: Warp<'_>, reader: Reader<'_, S>) -> Option<usize> {
    let mut chunk = None;
    reader.for_each_batch(
        #[inline(always)]
        |rows| {
            // As bits of a number, each item would take an instruction more.
            let mut matches = [false; 4];
            for (number, row) in rows.iter().enumerate() {
                matches[number] = row.present && row.any(|matches| matches);
            }
            if chunk.is_none() && warp.ballot(matches[0] | matches[1] | matches[2] | matches[3]) != 0 {
                let mut first = None;
                for number in (0..rows.len()).rev() {
                    let lanes = warp.ballot(matches[number]);
                    first = if lanes == 0 { first } else { Some(number as u32 * LANES + lanes.trailing_zeros()) };
                }
                let start = warp.shuffle(rows[0].start, 0);
                chunk = first.map(|first| start + first as usize * rows[0].len);
            }
        },
    );
    chunk
}
