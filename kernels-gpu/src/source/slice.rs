use super::{Footprint, Source, Stage, stage_bytes};
use crate::{
    Access, Argument, Buffer, Extent, Faults, Fingerprint, Item, Length, MAX_ITEM_BYTES, Owner,
    arch::{self, Address, Global, SharedAddress, VECTOR_BYTES},
    block::Block,
    buffer::View,
    chunk::Chunk,
    warp::Warp,
};
use core::{
    any::TypeId,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

/// A borrowed view of items in device memory, like `&[T]`. Its length may be [on the device](Length).
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    start: Global,
    len: Length<'a>,
    owner: Owner<'a>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T: Item> Slice<'a, T> {
    /// A view of `len` items at `start`.
    ///
    /// # Safety
    /// They are valid, aligned, and lie in `owner`'s allocation, and for `'a` no mutable view of them is in use.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(start: Global, len: Length<'a>, owner: Owner<'a>) -> Self {
        const { assert!(matches!(size_of::<T>(), 1..=MAX_ITEM_BYTES), "an item must have 1 to 512 bytes") };
        const { assert!(align_of::<T>() <= 256, "an item's alignment must be at most 256 bytes") };
        Self { start, len, owner, items: PhantomData }
    }

    /// How many items it has. If that is on the device, the host waits for it.
    ///
    /// # Panics
    /// If it would have to wait for work that is being captured.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    /// Whether it has none. It may wait, as `len` does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items it has, without waiting.
    #[inline(always)]
    pub fn length(&self) -> Length<'a> {
        self.len
    }

    /// The first `len` items, or all if it has fewer. `len` may be a count on the device.
    ///
    /// # Panics
    /// If both that and its own length are on the device. [`IntoSource::take`](super::Take) can do that.
    #[track_caller]
    pub fn take(self, len: impl Into<Length<'a>>) -> Self {
        let len = len.into();
        assert!(
            !(len.is_on_device() && self.len.is_on_device()),
            "a view has room for one count on the device, not two"
        );
        let (counted, other) = if len.is_on_device() { (len, self.len) } else { (self.len, len) };
        Self { len: counted.within(0, other.most()), ..self }
    }

    /// The address of its first item, for other libraries.
    pub fn as_ptr(&self) -> *const T {
        self.start.0.cast()
    }

    /// A view of part of it. If its length is on the device, the part has those items of the range that turn out to
    /// exist.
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
        let most = self.len.most();
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => most,
        };
        assert!(start <= end && end <= most, "the range {start}..{end} is not within a view of {most} items");
        Self { start: self.address(start), len: self.len.within(start, end), ..*self }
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

    #[inline]
    pub(crate) fn visit_as(&self, access: Access, visitor: &mut dyn FnMut(Buffer<'_>)) {
        let view = View { item: TypeId::of::<T>(), item_bytes: size_of::<T>(), start: self.start, len: self.len };
        visitor(Buffer { owner: self.owner, access, view: Some(view) });
        self.len.visit(visitor);
    }
}

// SAFETY: it reports its items and its length.
unsafe impl<T: Item> Argument for Slice<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.visit_as(Access::Read, visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.len.arrive(block, faults) }
    }
}

// SAFETY: items below `len` lie in the buffer.
unsafe impl<T: Item> Source for Slice<'_, T> {
    type Item = T;
    type Fetched = Chunk<T>;
    const FOOTPRINT: Footprint = Footprint::of::<T>();

    #[inline(always)]
    fn len(&self) -> usize {
        self.len.most()
    }

    fn extent(&self) -> Extent {
        Extent::of(self.len)
    }

    #[inline(always)]
    fn address_of(&self, index: usize) -> Option<Global> {
        Some(self.address(index))
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        let (from, to) = (self.address(start), self.staged_address(stage, start));
        let [bytes, readable] =
            [len, self.len_from(start, len + VECTOR_BYTES as u32)].map(|len| len * size_of::<T>() as u32);
        // SAFETY: those bytes are the slice's, and the stage has its margins.
        unsafe { stage_bytes(warp, from, to, bytes, readable) };
        (from.misalignment(VECTOR_BYTES) == 0).then_some(to)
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
                None => Chunk::load_among(self.address(start), offsets, len, self.len_from(start, u32::MAX)),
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
