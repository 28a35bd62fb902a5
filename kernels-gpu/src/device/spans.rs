//! Deals a source out to the warps of a launch in turns, so that together they sweep memory from front to back.

use crate::{
    arch::LANES,
    block::Block,
    source::Source,
    warp::{Reader, Warp},
};

/// One warp's share: a span of items in each round. All threads of the launch have equally many rounds.
pub(super) struct Spans<'k, S> {
    warp: Warp<'k>,
    source: &'k S,
    chunk_len: usize,
    len: u32,
    /// Where the next round begins, and this warp's span within it.
    round: usize,
    offset: usize,
    round_len: usize,
}

impl<'k, S: Source> Spans<'k, S> {
    /// Spans of `rows` rows, from `start` on.
    ///
    /// # Safety
    /// The chunk length suits the source.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, source: &'k S, start: usize, rows: u32, chunk_len: usize) -> Self {
        let len = rows * LANES * chunk_len as u32;
        let block_len = (block.warps() * len) as usize;
        let offset = block.index() as usize * block_len + (block.warp().index() * len) as usize;
        Self {
            warp: block.warp(),
            source,
            chunk_len,
            len,
            round: start,
            offset,
            round_len: block.blocks() as usize * block_len,
        }
    }

    #[inline(always)]
    pub fn has_next(&self) -> bool {
        self.round < self.source.len()
    }

    /// The next round's span. It is no `Iterator`, since a reference inside an `Option` sends the source to local
    /// memory.
    #[inline(always)]
    pub fn take_next(&mut self) -> Reader<'k, S> {
        let start = self.round + self.offset;
        self.round += self.round_len;
        // SAFETY: `new`'s promise.
        unsafe { Reader::new(self.warp, self.source, None, start, self.len, self.chunk_len) }
    }
}
