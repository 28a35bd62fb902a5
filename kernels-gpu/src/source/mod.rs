//! Lazy sequences of items, which algorithms read.

mod generated;
mod map;
mod slice;
mod unique;
mod zip;

pub use generated::{Repeat, Sequence, counting, repeat, sequence};
pub use map::Map;
pub use slice::Slice;
pub use unique::RunStarts;
pub use zip::Zip;

use crate::{
    Argument,
    block::Block,
    chunk::{Chunk, chunk_len},
    warp::Warp,
};

/// Items that a kernel can read at any index.
///
/// Reading has two steps, so that many loads can be under way before any closure waits for one: `fetch` brings chunks
/// into registers, and `item` computes items from them.
///
/// # Safety
/// Given indices below `len`, the methods touch only buffers that `visit` reports.
pub unsafe trait Source: Argument + Copy {
    /// What it yields.
    type Item: Copy;

    #[doc(hidden)]
    type Fetched: Copy;

    /// The most items that `fetch` takes at once: a chunk of the widest type in memory. `None` if it loads nothing.
    #[doc(hidden)]
    const CHUNK_LEN: Option<usize>;

    /// How many items it has.
    fn len(&self) -> usize;

    /// Whether it has none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The lengths of two parts that should be equally long and are not.
    #[doc(hidden)]
    fn mismatch(&self) -> Option<(usize, usize)> {
        None
    }

    /// Loads `len` items from each of `offsets` past `start`.
    ///
    /// # Safety
    /// Runs in a kernel. The items exist, `len` is a power of two within `CHUNK_LEN`, and the offsets are multiples of it.
    #[doc(hidden)]
    unsafe fn fetch<const N: usize>(&self, start: usize, offsets: [u32; N], len: usize) -> [Self::Fetched; N];

    /// The item at `start + index`.
    ///
    /// # Safety
    /// `fetched` came from `start`, and holds more than `index` items.
    #[doc(hidden)]
    unsafe fn item(&self, fetched: &Self::Fetched, start: usize, index: usize) -> Self::Item;

    /// Starts moving up to `len` items from `start` on into the cache, for reading soon. The whole warp calls it alike.
    #[inline(always)]
    fn prefetch(&self, _warp: Warp<'_>, _start: usize, _len: u32) {}

    /// In a kernel, the item at `index`, or `None` past the end.
    #[inline(always)]
    fn get(&self, _block: Block<'_>, index: usize) -> Option<Self::Item> {
        // SAFETY: the item exists, and a `Block` exists only in a kernel.
        (index < self.len()).then(|| unsafe { self.item(&self.fetch(index, [0], 1)[0], index, 0) })
    }
}

/// The chunk length for an algorithm that only reads `S`.
pub const fn reading_len<S: Source>() -> usize {
    match S::CHUNK_LEN {
        Some(len) => len,
        None => chunk_len(4),
    }
}

/// The chunk length for an algorithm that reads `S` and writes `T`s.
pub const fn moving_len<S: Source, T: Copy>() -> usize {
    match S::CHUNK_LEN {
        Some(len) if len < Chunk::<T>::LEN => len,
        _ => Chunk::<T>::LEN,
    }
}
