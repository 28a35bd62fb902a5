//! Keys, as far as a kernel needs them: where their runs start, and a copy of each run's first.

use super::Untyped;
use crate::{
    Argument, Extent, Item,
    arch::{Address, Global, LANES, SharedAddress, VECTOR_BYTES},
    block::Tile,
    chunk,
    ops::{Compare, StartsRun},
    source::{Neighbours, Slice, Source, Stage, stage_bytes},
    warp::{Marked, Marks, Warp},
};

/// Keys that a warp can stage in shared memory. The whole warp calls each method alike, but for `copy`.
///
/// # Safety
/// Given indices below `len`, the methods touch only buffers that `visit` reports, the stage, and the place to copy to.
#[allow(clippy::len_without_is_empty)]
pub unsafe trait Keys: Argument + Copy {
    /// How many there are, as for a [`Source`].
    fn len(&self) -> usize;

    /// What that is worth on the host.
    fn extent(&self) -> Extent;

    /// The shared memory that `capacity` staged keys take, in whole vectors.
    fn staged_bytes(&self, capacity: u32) -> usize;

    /// The shared memory for a tile of `S`, and after it each warp's list of marks and its keys.
    fn shared_bytes<S: Source>(&self, threads: u32, rows: u32) -> usize {
        Tile::<S>::shared_bytes(threads, rows)
            + (threads / LANES) as usize * (Marks::LIST_BYTES + self.staged_bytes(Tile::<S>::capacity(LANES, rows)))
    }

    /// Starts moving up to `len` keys from `start` on into the cache.
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32);

    /// Starts copying the first `len` keys of a stage, and the one before them.
    ///
    /// # Safety
    /// Runs in a kernel. The keys exist, are at least one, and fit in the stage, which has its `staged_bytes`.
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, len: u32);

    /// Marks those of the first `len` keys that start a run.
    ///
    /// # Safety
    /// They have been staged.
    unsafe fn heads<'k>(&self, warp: Warp<'k>, stage: Stage, len: u32) -> Marks<'k>;

    /// Writes some marked keys of the stage, each at its rank from `to` on, if that is below `room`.
    ///
    /// # Safety
    /// They have been staged, and those are places for keys that no other thread uses.
    unsafe fn copy(&self, stage: Stage, batch: &[Marked], to: Global, room: u32);
}

/// Any source as keys, under any equality.
#[derive(Argument, Clone, Copy)]
pub struct KeysBy<S, E> {
    source: S,
    equal: E,
}

impl<S: Source, E: Copy> KeysBy<S, E> {
    /// `equal` compares each key with the next.
    pub fn new(source: S, equal: E) -> Self {
        Self { source, equal }
    }

    #[inline(always)]
    fn run_starts(&self) -> Neighbours<S, StartsRun<E>> {
        Neighbours::new(self.source, StartsRun(self.equal))
    }
}

// SAFETY: it reads only what its source does.
unsafe impl<S: Source, E: Compare<S::Item> + Argument> Keys for KeysBy<S, E> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.source.len()
    }

    fn extent(&self) -> Extent {
        self.source.extent()
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> usize {
        Neighbours::<S, StartsRun<E>>::FOOTPRINT.bytes(capacity as usize)
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.source.prefetch(warp, start, len);
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, len: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.run_starts().stage(warp, stage, stage.start, len) };
    }

    #[inline(always)]
    unsafe fn heads<'k>(&self, warp: Warp<'k>, stage: Stage, len: u32) -> Marks<'k> {
        let starts = self.run_starts();
        Marks::from_fn(
            warp,
            len,
            // SAFETY: the caller's promise.
            #[inline(always)]
            |offset| unsafe {
                offset < len && {
                    let [fetched] = starts.fetch(Some(stage), stage.start, [offset], 1);
                    starts.item(&fetched, stage.start + offset as usize, 0).is_some()
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn copy(&self, stage: Stage, batch: &[Marked], to: Global, room: u32) {
        for &Marked { exists, rank, offset } in batch {
            if exists & (rank < room) {
                // SAFETY: the caller's promise.
                unsafe {
                    let [(_, fetched)] = self.run_starts().fetch(Some(stage), stage.start, [offset], 1);
                    let key = self.source.item(&fetched, stage.start + offset as usize, 0);
                    chunk::write(to.plus(rank as usize * size_of::<S::Item>()), key);
                }
            }
        }
    }
}

/// A built-in number of up to 8 bytes, or `bool`.
///
/// # Safety
/// Its size is its alignment, and 1, 2, 4 or 8. Unless it is `f32` or `f64`, `==` compares its bits.
pub unsafe trait PrimitiveKey: Item + PartialEq {
    #[doc(hidden)]
    const IS_FLOAT: bool;
}

macro_rules! primitive_keys {
    ($is_float:literal: $($key:ty)*) => {$(
        // SAFETY: that is what these are.
        unsafe impl PrimitiveKey for $key {
            const IS_FLOAT: bool = $is_float;
        }
    )*};
}
primitive_keys!(false: u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool char);
primitive_keys!(true: f32 f64);

/// A slice of any [`PrimitiveKey`] under `==`. Their type is an argument, so that one kernel serves them all.
#[derive(Argument, Clone, Copy)]
pub struct PrimitiveKeys<'a> {
    keys: Untyped<'a>,
    are_floats: bool,
}

/// Room before the staged keys for the vector with the key before them, and after them for their skew.
const MARGIN: usize = 2 * VECTOR_BYTES;

impl<'a> PrimitiveKeys<'a> {
    /// Those of a view.
    pub fn new<T: PrimitiveKey>(keys: Slice<'a, T>) -> Self {
        Self { keys: Untyped::reading(keys), are_floats: T::IS_FLOAT }
    }

    /// Staged keys keep their place within a vector.
    #[inline(always)]
    fn first_staged(&self, stage: Stage) -> SharedAddress {
        stage.address.plus(MARGIN + self.keys.address(stage.start).misalignment(VECTOR_BYTES))
    }
}

// SAFETY: keys below `len` lie in the buffer, and their size says how to read them.
unsafe impl Keys for PrimitiveKeys<'_> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.keys.len.most()
    }

    fn extent(&self) -> Extent {
        Extent::of(self.keys.len)
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> usize {
        ((capacity + Marks::BATCH - LANES) * self.keys.item_bytes) as usize + 2 * MARGIN
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.keys.prefetch(warp, start, self.len().saturating_sub(start).min(len as usize) as u32);
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, len: u32) {
        let before = stage.start.min(1);
        let readable = (self.len() - stage.start).min(len as usize + VECTOR_BYTES) as u32;
        let [lead, bytes, readable] = [0, len, readable].map(|keys| (before as u32 + keys) * self.keys.item_bytes);
        let (from, to) = (self.keys.address(stage.start - before), self.first_staged(stage).minus(lead as usize));
        // SAFETY: those bytes are keys, and the margins take what comes with them.
        unsafe { stage_bytes(warp, from, to, bytes, readable) };
    }

    #[inline(always)]
    unsafe fn heads<'k>(&self, warp: Warp<'k>, stage: Stage, len: u32) -> Marks<'k> {
        /// # Safety
        /// The batches that hold `len` `T`s, and one `T` before them, lie in shared memory. Any bits are a `T`.
        #[inline(always)]
        unsafe fn changes<T: PrimitiveKey>(warp: Warp<'_>, first: SharedAddress, len: u32) -> Marks<'_> {
            Marks::from_fn(
                warp,
                len,
                #[inline(always)]
                |offset| {
                    let key = first.plus(offset as usize * size_of::<T>());
                    // SAFETY: the caller's promise.
                    unsafe { chunk::read::<T>(key.minus(size_of::<T>())) != chunk::read(key) }
                },
            )
        }
        let first = self.first_staged(stage);
        // SAFETY: a stage holds whole batches, and has its margins.
        let marks = unsafe {
            match (self.keys.item_bytes, self.are_floats) {
                (4, false) => changes::<u32>(warp, first, len),
                (8, false) => changes::<u64>(warp, first, len),
                (4, true) => changes::<f32>(warp, first, len),
                (8, true) => changes::<f64>(warp, first, len),
                (2, _) => changes::<u16>(warp, first, len),
                _ => changes::<u8>(warp, first, len),
            }
        };
        marks.or_first(stage.start == 0 && len > 0)
    }

    #[inline(always)]
    unsafe fn copy(&self, stage: Stage, batch: &[Marked], to: Global, room: u32) {
        let from = self.first_staged(stage);
        let copy = |bytes: usize| {
            for &Marked { exists, rank, offset } in batch {
                if exists & (rank < room) {
                    // SAFETY: the caller's promise.
                    unsafe {
                        to.plus(rank as usize * bytes).store(bytes, from.plus(offset as usize * bytes).load(bytes))
                    };
                }
            }
        };
        match self.keys.item_bytes {
            4 => copy(4),
            8 => copy(8),
            2 => copy(2),
            _ => copy(1),
        }
    }
}
