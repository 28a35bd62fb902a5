use super::{Footprint, Source, Stage};
use crate::{
    Access, Argument, Buffer, Fingerprint, Item, MAX_ITEM_BYTES, Owner,
    arch::{self, Address, Global, SharedAddress, VECTOR_BYTES},
    chunk::Chunk,
    warp::Warp,
};
use core::{
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

/// A borrowed view of items in device memory, like `&[T]`.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    start: Global,
    len: usize,
    owner: Owner<'a>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T: Item> Slice<'a, T> {
    /// A view of `len` items at `start`.
    ///
    /// # Safety
    /// They are valid, aligned, and lie in `owner`'s allocation, and for `'a` no mutable view of them is in use.
    #[doc(hidden)]
    pub unsafe fn from_raw_parts(start: Global, len: usize, owner: Owner<'a>) -> Self {
        const { assert!(matches!(size_of::<T>(), 1..=MAX_ITEM_BYTES), "an item must have 1 to 512 bytes") };
        const { assert!(align_of::<T>() <= 256, "an item's alignment must be at most 256 bytes") };
        Self { start, len, owner, items: PhantomData }
    }

    /// How many items it has.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A view of part of it.
    ///
    /// # Panics
    /// If the range is reversed or runs past the end, as indexing a `&[T]` does.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        assert!(start <= end && end <= self.len, "the range {start}..{end} is not within a view of {} items", self.len);
        Self { start: self.address(start), len: end - start, ..*self }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn address(&self, index: usize) -> Global {
        self.start.plus(index * size_of::<T>())
    }

    #[inline(always)]
    fn staged_address(&self, stage: Stage, index: usize) -> SharedAddress {
        stage.address_of::<T>(index, self.address(stage.start).misalignment(VECTOR_BYTES))
    }

    #[doc(hidden)]
    pub fn owner(&self) -> Owner<'a> {
        self.owner
    }
}

// SAFETY: it reports its one buffer.
unsafe impl<T: Item> Argument for Slice<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        visitor(Buffer { owner: self.owner, access: Access::Read });
    }
}

// SAFETY: items below `len` lie in the buffer.
unsafe impl<T: Item> Source for Slice<'_, T> {
    type Item = T;
    type Fetched = Chunk<T>;
    const FOOTPRINT: Footprint = Footprint::of::<T>();

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        let (from, to) = (self.address(start), self.staged_address(stage, start));
        let early = from.misalignment(VECTOR_BYTES);
        let vectors = (early as u32 + len * size_of::<T>() as u32).div_ceil(VECTOR_BYTES as u32);
        // SAFETY: allocations are whole vectors, and the stage's margins take what comes with the items.
        unsafe { arch::start_staging(warp.lane(), from.minus(early), to.minus(early), vectors) };
        (early == 0).then_some(to)
    }

    #[inline(always)]
    unsafe fn fetch<const N: usize>(
        &self,
        stage: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [Chunk<T>; N] {
        // SAFETY: the caller's promise.
        unsafe {
            match stage {
                Some(stage) => Chunk::load(self.staged_address(stage, start), offsets, len),
                None => Chunk::load(self.address(start), offsets, len),
            }
        }
    }

    #[inline(always)]
    unsafe fn item(&self, chunk: &Chunk<T>, _start: usize, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { chunk.get(index) }
    }

    #[inline(always)]
    unsafe fn chunk(&self, chunk: &Chunk<T>, _start: usize, _len: usize) -> Chunk<T> {
        *chunk
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        let len = self.len_from(start, len);
        if len > 0 {
            // SAFETY: those items exist, and a product that wraps only shortens the range.
            unsafe { arch::prefetch(warp.lane(), self.address(start), len.wrapping_mul(size_of::<T>() as u32)) };
        }
    }
}
