//! What the blocks and kernels of one sort tell each other. It is too large to keep as control memory.

use crate::{
    Argument,
    arch::{Atomic, Scope},
    block::{Block, RADIX},
    device::Control,
    sink::SliceMut,
};
use core::{ops::Range, sync::atomic::Ordering::Relaxed};

/// Offsets in words. After these come the spans, the buckets' starts, the spans' counts, each tile's span, and the
/// board.
const VARYING: usize = 0;
const UNSORTED_BITS: usize = 1;
const HEAD_WORDS: usize = 16;
const SPAN_WORDS: usize = 3;

/// Two more words are in control memory, which needs no launch to clear it. The first has the number of spans in its
/// high half, and of their tiles in the low one.
const LISTED: bool = false;
const HAS_BAD_CUTS: bool = true;

/// One sort's notes.
#[derive(Argument)]
pub struct Ledger<'a> {
    words: SliceMut<'a, u64>,
    pub(super) control: Control,
    digits: u32,
    spans: u32,
    pub(super) tile_len: u32,
    /// Where each part starts.
    counts: usize,
    owners: usize,
    board: usize,
}

/// Keys that a sweep sorts by themselves.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub number: u32,
    pub first_tile: u32,
    pub start: usize,
    pub end: usize,
}

impl<'a> Ledger<'a> {
    /// A pass can have this many tiles, which keeps all the tasks of a sweep below 2<sup>31</sup>.
    pub const MOST_TILES: usize = 1 << 26;

    /// The words for up to so many spans and tiles.
    pub const fn words(digits: u32, spans: u32, tiles: u32) -> usize {
        if spans == 0 { 0 } else { Self::parts(digits, spans, tiles)[2] + tiles as usize * RADIX as usize }
    }

    /// # Safety
    /// It has those words, keys have up to 16 digits, and only the kernels of one sort use it. A sweep takes whatever
    /// is listed. With no spans it needs no words, and no control memory.
    pub unsafe fn new(
        words: SliceMut<'a, u64>,
        control: Control,
        digits: u32,
        spans: u32,
        tiles: u32,
        tile_len: u32,
    ) -> Self {
        let [counts, owners, board] = Self::parts(digits, spans, tiles);
        Self { words, control, digits, spans, tile_len, counts, owners, board }
    }

    /// Has a bit for each digit that differs within some span.
    #[inline(always)]
    pub(super) fn varying<'k>(&self, block: Block<'k>) -> Atomic<'k, u64> {
        self.word(block, VARYING)
    }

    /// How many low bits the first sweep has left for others to sort by.
    #[inline(always)]
    pub(super) fn unsorted_bits<'k>(&self, block: Block<'k>) -> Atomic<'k, u64> {
        self.word(block, UNSORTED_BITS)
    }

    /// Forgets all spans.
    #[inline(always)]
    pub(super) fn clear_list(&self, block: Block<'_>) {
        self.control.note(block, LISTED).store(0, Relaxed);
        self.control.note(block, HAS_BAD_CUTS).store(0, Relaxed);
    }

    /// Lists a span. Only bad offsets make more than there is room for.
    #[inline(always)]
    pub(super) fn list(&self, block: Block<'_>, keys: Range<usize>) {
        let tiles = keys.len().div_ceil(self.tile_len.max(1) as usize) as u64;
        let before = self.control.note(block, LISTED).fetch_add(1 << 32 | tiles, Relaxed);
        if before >> 32 < u64::from(self.spans) {
            let first = HEAD_WORDS + SPAN_WORDS * (before >> 32) as usize;
            for (word, value) in [before, keys.start as u64, keys.end as u64].into_iter().enumerate() {
                self.word(block, first + word).store(value, Relaxed);
            }
        }
    }

    /// Says that the spans may overlap or leave gaps.
    #[inline(always)]
    pub(super) fn doubt_list(&self, block: Block<'_>) {
        if self.spans > 0 {
            self.control.note(block, HAS_BAD_CUTS).store(1, Relaxed);
        }
    }

    /// How many spans and tiles are listed, unless that is in doubt.
    #[inline(always)]
    pub(super) fn listed(&self, block: Block<'_>) -> Option<(u32, u32)> {
        let [listed, doubts] =
            block.warp().shuffle([LISTED, HAS_BAD_CUTS].map(|note| self.control.note(block, note).load(Relaxed)), 0);
        (doubts == 0).then_some(((listed >> 32) as u32, listed as u32))
    }

    /// A span that is listed.
    #[inline(always)]
    pub(super) fn span(&self, block: Block<'_>, number: u32) -> Span {
        let first = HEAD_WORDS + SPAN_WORDS * number as usize;
        let [before, start, end] = [0, 1, 2].map(|word| self.word(block, first + word).load(Relaxed));
        block.warp().shuffle(Span { number, first_tile: before as u32, start: start as usize, end: end as usize }, 0)
    }

    /// The number of a tile's span.
    #[inline(always)]
    pub(super) fn owner<'k>(&self, block: Block<'k>, tile: u32) -> Atomic<'k, u64> {
        self.word(block, self.owners + tile as usize)
    }

    /// How many of a span's keys have a value in a digit.
    #[inline(always)]
    pub(super) fn count<'k>(&self, block: Block<'k>, span: u32, digit: u32, value: u32) -> Atomic<'k, u64> {
        let row = span as usize * self.digits as usize + digit as usize;
        self.word(block, self.counts + row * RADIX as usize + value as usize)
    }

    /// Where the keys with a value of the last digit that was sorted by start, in the order of the sort.
    #[inline(always)]
    pub(super) fn bucket_start<'k>(&self, block: Block<'k>, bucket: u32) -> Atomic<'k, u64> {
        self.word(block, self.counts - RADIX as usize + bucket as usize)
    }

    /// This thread's entry for a tile.
    #[inline(always)]
    pub(super) fn entry<'k>(&self, block: Block<'k>, tile: u32) -> Atomic<'k, u64> {
        self.word(block, self.board + tile as usize * RADIX as usize + block.thread() as usize)
    }

    /// Each starts a cache line.
    const fn parts(digits: u32, spans: u32, tiles: u32) -> [usize; 3] {
        let counts = (HEAD_WORDS + SPAN_WORDS * spans as usize).next_multiple_of(HEAD_WORDS) + RADIX as usize;
        let owners = counts + spans as usize * (digits * RADIX) as usize;
        [counts, owners, owners + (tiles as usize).next_multiple_of(HEAD_WORDS)]
    }

    #[inline(always)]
    fn word<'k>(&self, _block: Block<'k>, index: usize) -> Atomic<'k, u64> {
        // SAFETY: the promise of `new`, since the kernels name only spans, digits and tiles that exist.
        unsafe { Atomic::new(self.words.as_slice().address(index).0.cast(), Scope::Device) }
    }
}
