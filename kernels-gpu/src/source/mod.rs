//! Lazy sequences of items, which algorithms read.

#[macro_use]
mod forward;
mod generated;
mod map;
mod neighbours;
mod random;
mod reorder;
mod slice;
mod staging;
mod summand;
mod take;
mod zip;

pub use generated::{Repeat, Sequence, counting, repeat, sequence};
pub use map::{Enumerate, Map};
pub use neighbours::Neighbours;
pub(crate) use random::{Choices, Draws};
pub use random::{Drawable, Uniform};
pub use reorder::{Gathered, Rev, StepBy};
pub use slice::Slice;
pub(crate) use staging::stage_bytes;
#[doc(hidden)]
pub use staging::{Footprint, Stage};
pub use summand::Summand;
pub use take::Take;
pub use zip::Zip;

use crate::{
    Argument, Extent,
    arch::{Global, SharedAddress},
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

    #[doc(hidden)]
    const FOOTPRINT: Footprint;

    /// How many items it has. Where that is [on the device](crate::Length), the host gets the most that it can be.
    fn len(&self) -> usize;

    /// Whether it has none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many of `len` items from `start` on exist.
    #[doc(hidden)]
    #[inline(always)]
    fn len_from(&self, start: usize, len: u32) -> u32 {
        self.len().saturating_sub(start).min(len as usize) as u32
    }

    /// What `len` is worth on the host.
    #[doc(hidden)]
    fn extent(&self) -> Extent {
        Extent::Exact
    }

    /// Where the item at `index` would lie, if its items lie side by side in device memory.
    #[doc(hidden)]
    #[inline(always)]
    fn address_of(&self, _index: usize) -> Option<Global> {
        None
    }

    /// Starts copying the memory behind `len` items from `start` on to a stage. The whole warp calls it alike.
    ///
    /// Returns where they will lie, if that is as this source's very items, and aligned for chunks.
    ///
    /// # Safety
    /// The items exist and are at least one. They lie within the stage, but for the first, which may come just before
    /// it.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn stage(&self, _warp: Warp<'_>, _stage: Stage, _start: usize, _len: u32) -> Option<SharedAddress> {
        None
    }

    /// Loads `len` items from each of `offsets` past `start`: from the stage if there is one, and else from device
    /// memory.
    ///
    /// # Safety
    /// Runs in a kernel. The items exist, `len` is a power of two within the footprint's chunk, and the offsets are
    /// multiples of it.
    #[doc(hidden)]
    unsafe fn fetch<const N: usize>(
        &self,
        stage: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [Self::Fetched; N];

    /// The item at `start + index`.
    ///
    /// # Safety
    /// `fetched` came from `start`, and holds more than `index` items.
    #[doc(hidden)]
    unsafe fn item(&self, fetched: &Self::Fetched, start: usize, index: usize) -> Self::Item;

    /// The first `len` of those items, which fit in a chunk.
    ///
    /// # Safety
    /// As for `item`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn chunk(&self, fetched: &Self::Fetched, start: usize, len: usize) -> Chunk<Self::Item> {
        // SAFETY: the caller's promise.
        Chunk::from_fn(
            len,
            #[inline(always)]
            |index| unsafe { self.item(fetched, start, index) },
        )
    }

    /// Starts moving up to `len` items from `start` on into the cache, for reading soon. The whole warp calls it alike.
    #[inline(always)]
    fn prefetch(&self, _warp: Warp<'_>, _start: usize, _len: u32) {}

    /// In a kernel, the item at `index`, or `None` past the end.
    #[inline(always)]
    fn get(&self, _block: Block<'_>, index: usize) -> Option<Self::Item> {
        // SAFETY: the item exists, and a `Block` exists only in a kernel.
        (index < self.len()).then(|| unsafe { self.load(index) })
    }

    /// The item at `index`.
    ///
    /// # Safety
    /// Runs in a kernel, and the item exists.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn load(&self, index: usize) -> Self::Item {
        // SAFETY: the caller's promise.
        unsafe { self.item(&self.fetch(None, index, [0], 1)[0], index, 0) }
    }
}

/// The chunk length for an algorithm that only reads `S`.
pub const fn reading_len<S: Source>() -> usize {
    match S::FOOTPRINT.chunk_len {
        Some(len) => len,
        None => chunk_len(4),
    }
}

/// The chunk length for an algorithm that reads `S` and writes `T`s.
pub const fn moving_len<S: Source, T: Copy>() -> usize {
    match S::FOOTPRINT.chunk_len {
        Some(len) if len < Chunk::<T>::LEN => len,
        _ => Chunk::<T>::LEN,
    }
}
