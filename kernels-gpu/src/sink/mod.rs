//! Where algorithms write.

mod adaptors;

#[doc(hidden)]
pub use adaptors::Skip;
pub(crate) use adaptors::write_each;
pub use adaptors::{Discard, MapSink, discard};

use crate::{
    Access, Argument, Buffer, Extent, Faults, Fingerprint, Item, Length, Owner,
    arch::{Address, Atomic, AtomicNumber, Global, Scope},
    block::Block,
    chunk::Chunk,
    source::Slice,
};
use core::{marker::PhantomData, ops::RangeBounds};

/// Takes items from a kernel, at any index.
///
/// # Safety
/// Given indices below `len`, the methods touch only buffers that `visit` reports as written.
pub unsafe trait Sink: Argument {
    /// What it takes.
    type Item: Copy;

    /// How many items it has room for. Where that is [on the device](Length), the host gets the most that it can be.
    fn len(&self) -> usize;

    /// Whether it has no room.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What `len` is worth on the host. It only guides planning.
    #[doc(hidden)]
    fn extent(&self) -> Extent {
        Extent::Exact
    }

    /// How many items from `index` on come before the next multiple of `len` items in memory, a power of two.
    #[doc(hidden)]
    fn items_until_aligned(&self, index: usize, len: usize) -> usize;

    /// Writes the first `len` items of `chunk` from `start` on.
    ///
    /// # Safety
    /// Runs in a kernel. The chunk holds those items, there is room for them, and `items_until_aligned(start, len)` is
    /// 0.
    #[doc(hidden)]
    unsafe fn write(&self, start: usize, chunk: Chunk<Self::Item>, len: usize);

    /// As `write`, but `start` may be anywhere.
    ///
    /// # Safety
    /// As for `write`, less the alignment.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn write_unaligned(&self, start: usize, chunk: Chunk<Self::Item>, len: usize) {
        for index in 0..len {
            // SAFETY: the caller's promise, and a single item is always aligned.
            unsafe { self.write(start + index, Chunk::of(chunk.get(index)), 1) };
        }
    }

    /// In a kernel, writes `item` at `index`. Past the end it writes nothing.
    #[inline(always)]
    fn set(&self, _block: Block<'_>, index: usize, item: Self::Item) {
        if index < self.len() {
            // SAFETY: there is room, a single item is always aligned, and a `Block` exists only in a kernel.
            unsafe { self.write(index, Chunk::of(item), 1) }
        }
    }
}

/// An exclusive view of items in device memory, like `&mut [T]`.
pub struct SliceMut<'a, T>(Slice<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T: Item> SliceMut<'a, T> {
    /// A view of `len` items at `start`.
    ///
    /// # Safety
    /// They are aligned and lie in `owner`'s allocation, and for `'a` no other view of them is in use. Those that are
    /// not valid yet are not read.
    #[doc(hidden)]
    pub unsafe fn from_raw_parts(start: Global, len: Length<'a>, owner: Owner<'a>) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Slice::from_raw_parts(start, len, owner) }, PhantomData)
    }

    /// How many items it has. It may wait, as [`Slice::len`] does.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many items it has, without waiting.
    pub fn length(&self) -> Length<'a> {
        self.0.length()
    }

    /// The first `len` items, as for [`Slice::take`].
    #[track_caller]
    pub fn take(self, len: impl Into<Length<'a>>) -> Self {
        Self(self.0.take(len), PhantomData)
    }

    /// The address of its first item, for other libraries.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_ptr().cast_mut()
    }

    /// A shared view of the same items.
    #[inline(always)]
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    /// A shared view of the same items, which outlives this borrow.
    ///
    /// # Safety
    /// Whatever uses both keeps its reads and writes apart.
    #[doc(hidden)]
    pub unsafe fn alias(&self) -> Slice<'a, T> {
        self.0
    }

    /// An exclusive view of part of it.
    ///
    /// # Panics
    /// If the range is reversed or runs past the end.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut(self.0.slice(range), PhantomData)
    }

    /// The items before `index`, and the rest.
    ///
    /// # Panics
    /// If `index` is past the end.
    #[track_caller]
    pub fn split_at(self, index: usize) -> (Self, Self) {
        (Self(self.0.slice(..index), PhantomData), Self(self.0.slice(index..), PhantomData))
    }

    /// In a kernel, the item at `index` as an atomic, or `None` past the end.
    #[inline(always)]
    pub fn atomic<'k>(&self, _block: Block<'k>, index: usize, scope: Scope) -> Option<Atomic<'k, T>>
    where
        T: AtomicNumber,
    {
        // SAFETY: the item exists, and the kernel's contract rules out races.
        (index < Sink::len(self)).then(|| unsafe { Atomic::new(self.0.address(index).0.cast(), scope) })
    }
}

impl<'a, T: Item> From<&'a mut SliceMut<'_, T>> for SliceMut<'a, T> {
    fn from(view: &'a mut SliceMut<'_, T>) -> Self {
        view.slice_mut(..)
    }
}

// SAFETY: it reports its items and its length.
unsafe impl<T: Item> Argument for SliceMut<'_, T> {
    const FINGERPRINT: Fingerprint = Slice::<T>::FINGERPRINT;

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.0.visit_as(Access::Write, visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.0.arrive(block, faults) }
    }
}

// SAFETY: items below `len` lie in the buffer.
unsafe impl<T: Item> Sink for SliceMut<'_, T> {
    type Item = T;

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.length().most()
    }

    fn extent(&self) -> Extent {
        Extent::of(self.length())
    }

    #[inline(always)]
    fn items_until_aligned(&self, index: usize, len: usize) -> usize {
        if !size_of::<T>().is_power_of_two() {
            return 0;
        }
        let past = self.0.address(index).misalignment(len * size_of::<T>()) / size_of::<T>();
        past.wrapping_neg() & (len - 1)
    }

    #[inline(always)]
    unsafe fn write(&self, start: usize, chunk: Chunk<T>, len: usize) {
        // SAFETY: the caller's promise. Skipping items aligns the chunk only if an item's address is a multiple of its
        // size.
        unsafe {
            if align_of::<T>() == size_of::<T>() {
                chunk.store_aligned(self.0.address(start), len);
            } else {
                chunk.store(self.0.address(start), len);
            }
        }
    }

    #[inline(always)]
    unsafe fn write_unaligned(&self, start: usize, chunk: Chunk<T>, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { chunk.store(self.0.address(start), len) }
    }
}
