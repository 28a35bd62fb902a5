//! Deals a source out to the warps of a launch in turns, so that together they sweep memory from front to back.

use crate::{
    arch::LANES,
    block::Block,
    source::Source,
    warp::{Row, Warp},
};

/// One warp's share: a span of items in each round.
pub(super) struct Spans<'k> {
    warp: Warp<'k>,
    chunk_len: usize,
    len: u32,
    /// Where this round begins, and this warp's span within it.
    round: usize,
    offset: usize,
    round_len: usize,
}

impl<'k> Spans<'k> {
    /// Spans of `rows` rows, from `start` on.
    #[inline(always)]
    pub fn new(block: Block<'k>, start: usize, rows: u32, chunk_len: usize) -> Self {
        let len = rows * LANES * chunk_len as u32;
        let before = |block_index: u32, warp: u32| {
            (block_index as usize * block.warps() as usize + warp as usize) * len as usize
        };
        let (offset, round_len) = (before(block.index(), block.warp().index()), before(block.blocks(), 0));
        Self { warp: block.warp(), chunk_len, len, round: start, offset, round_len }
    }

    /// Reads this round's span, as [`Warp::read`] does. Returns whether there is another round, alike for all threads.
    ///
    /// # Safety
    /// The chunk length suits the source.
    #[inline(always)]
    pub unsafe fn read_round<S: Source>(&mut self, source: &S, visit: impl FnMut(Row<'_, S>)) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.warp.read(source, self.round + self.offset, self.len, self.chunk_len, visit) };
        self.round += self.round_len;
        self.round < source.len()
    }

    /// Reads every round's span.
    ///
    /// # Safety
    /// As for `read_round`.
    #[inline(always)]
    pub unsafe fn read_all<S: Source>(mut self, source: &S, mut visit: impl FnMut(Row<'_, S>)) {
        // SAFETY: the caller's promise.
        while unsafe {
            self.read_round(
                source,
                #[inline(always)]
                |row| visit(row),
            )
        } {}
    }
}
