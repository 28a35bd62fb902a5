//! Collectives of the 32 threads of a warp.
//!
//! All lanes call each one together. Items combine in lane order, and every lane gets the result. The `_partial` forms
//! take an `Option`, so any set of lanes may have no item; an operator only ever sees items that are there.

mod marks;
mod packed;
mod read;
mod reduce;
mod scan;
mod segmented;
mod select;
mod sort;

#[doc(hidden)]
pub use marks::{Marked, Marks};
pub(crate) use packed::Packed;
pub(crate) use read::{Reader, Row};
pub use scan::Scanned;
pub use select::Ranked;

use crate::{
    arch::{self, LANES, Thread, Word},
    chunk::Chunk,
};

/// One thread's handle on its warp, from [`Block::warp`](crate::block::Block::warp).
#[derive(Clone, Copy)]
pub struct Warp<'k>(pub(crate) Thread<'k>);

impl Warp<'_> {
    /// This thread's index in the warp, from 0 to 31.
    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.0.index() % LANES
    }

    /// This warp's index in its block.
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0.warp()
    }

    /// Waits for all lanes, after which each sees what the others wrote before.
    #[doc(alias = "__syncwarp")]
    #[inline(always)]
    #[track_caller]
    pub fn barrier(self) {
        self.0.warp_barrier();
    }

    /// Each lane's vote, as the bit of that number.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        self.0.ballot(vote)
    }

    /// The item that `lane` passed, modulo 32. Each lane may ask for a different one.
    #[inline(always)]
    pub fn shuffle<T: Copy>(self, item: T, lane: u32) -> T {
        // SAFETY: every lane passed an item.
        unsafe { self.shuffle_chunk(Chunk::of(item), lane).get(0) }
    }

    /// The item that `lane` passed, if it passed one.
    #[inline(always)]
    pub fn shuffle_partial<T: Copy>(self, item: Option<T>, lane: u32) -> Option<T> {
        let present = self.ballot(item.is_some()) >> (lane % LANES) & 1 == 1;
        let chunk = self.shuffle_chunk(Chunk::of_optional(item), lane);
        // SAFETY: that lane passed an item.
        present.then(|| unsafe { chunk.get(0) })
    }

    /// Waits a little, in a loop that polls memory. It lets the writer run, on the emulator too.
    #[inline(always)]
    pub fn pause(self) {
        self.0.pause(100);
    }

    #[inline(always)]
    fn shuffle_chunk<T: Copy>(self, chunk: Chunk<T>, lane: u32) -> Chunk<T> {
        map_words(
            chunk,
            #[inline(always)]
            |word| self.0.shuffle(word, lane),
        )
    }

    #[inline(always)]
    fn shuffle_chunk_up<T: Copy>(self, chunk: Chunk<T>, distance: u32) -> Chunk<T> {
        map_words(
            chunk,
            #[inline(always)]
            |word| self.0.shuffle_up(word, distance),
        )
    }

    /// The bits of the lanes before this one.
    #[inline(always)]
    fn earlier_lanes(self) -> u32 {
        (1 << self.lane()) - 1
    }
}

#[inline(always)]
fn map_words<T: Copy>(mut chunk: Chunk<T>, exchange: impl Fn(Word) -> Word) -> Chunk<T> {
    for index in Chunk::<T>::words() {
        chunk.set_word(index, exchange(chunk.word(index)));
    }
    chunk
}

/// Calls `step` with 1, 2, 4, 8 and 16. A `rolled` loop is a little slower to run, and quicker for the driver to
/// compile.
#[inline(always)]
fn for_each_distance(rolled: bool, mut step: impl FnMut(u32)) {
    for doublings in 0..if rolled { arch::opaque(STEPS) } else { STEPS } {
        if rolled {
            arch::keep_loop_rolled();
        }
        step(1 << doublings);
    }
}

/// Steps in a tree over the lanes.
const STEPS: u32 = LANES.ilog2();
