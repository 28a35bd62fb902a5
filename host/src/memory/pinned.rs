use super::{AsSlice, AsSliceMut, DeviceVec, Hold, Memory, Origin};
use crate::{Access, Error, Gpu, Item, Result, Slice, SliceMut, backend::Global};
use core::{
    ops::{Deref, DerefMut},
    slice,
};
use warpfold_kernels::arch::VECTOR_BYTES;

/// Items in page-locked host memory, which the device copies without the host's help.
///
/// [`copy_from`](AsSliceMut::copy_from) queues a copy either way, and algorithms can use the items in place, over the
/// bus. Making and dropping one is slow, so keep it.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let (mut staged, mut items) = (PinnedVec::zeroed(&gpu, 3)?, DeviceVec::zeroed(&gpu, 3)?);
/// staged.items_mut()?.copy_from_slice(&[1, 2, 3]);
/// items.copy_from(&gpu, &staged)?;
/// items.inclusive_scan_in_place(&gpu, Sum)?;
/// staged.copy_from(&gpu, &items)?;
/// assert_eq!(*staged.items()?, [1, 3, 6]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("cudaMallocHost", "LockedBuffer"))]
#[derive(Debug)]
pub struct PinnedVec<T>(DeviceVec<T>);

/// The items of a [`PinnedVec`], for the host to read. Meanwhile a graph that would write them is refused.
pub struct PinnedItems<'a, T>(&'a [T], #[expect(dead_code)] Hold);

/// The items of a [`PinnedVec`], for the host to change. Meanwhile a graph that uses them is refused.
pub struct PinnedItemsMut<'a, T>(&'a mut [T], #[expect(dead_code)] Hold);

impl<T: Item> PinnedVec<T> {
    /// `len` items whose bytes are all zero.
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        let bytes = (len as u128 * size_of::<T>() as u128).max(1).next_multiple_of(VECTOR_BYTES as u128);
        let bytes = isize::try_from(bytes).map_err(|_| Error::OutOfMemory { bytes })? as usize;
        let start = Global(gpu.stream().backend().allocate_mapped(bytes)?);
        // SAFETY: the memory is new, and zeroes are items.
        Ok(Self(unsafe { DeviceVec::in_memory(Memory::new(start, bytes, Origin::Mapped, gpu.stream()), len) }))
    }

    /// A copy of `items`.
    pub fn from_slice(gpu: &Gpu, items: &[T]) -> Result<Self> {
        let pinned = Self::zeroed(gpu, items.len())?;
        // SAFETY: it has room, and no work uses it yet.
        unsafe { pinned.start().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
        Ok(pinned)
    }

    /// How many items it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Waits for the work that writes the items, and returns an error on its stream that has not been returned yet.
    pub fn items(&self) -> Result<PinnedItems<'_, T>> {
        let hold = self.hold(Access::Read)?;
        // SAFETY: no work writes them while the hold lasts.
        Ok(PinnedItems(unsafe { slice::from_raw_parts(self.start(), self.len()) }, hold))
    }

    /// Waits for all work that uses the items.
    pub fn items_mut(&mut self) -> Result<PinnedItemsMut<'_, T>> {
        let hold = self.hold(Access::Write)?;
        // SAFETY: no work uses them while the hold lasts.
        Ok(PinnedItemsMut(unsafe { slice::from_raw_parts_mut(self.start(), self.len()) }, hold))
    }

    fn hold(&self, access: Access) -> Result<Hold> {
        let (hold, writer) = Hold::for_host(&self.0.memory.allocation, access)?;
        writer.take_fault().map(|()| hold)
    }

    fn start(&self) -> *mut T {
        self.0.memory.start().0.cast()
    }
}

impl<T: Item> AsSlice for PinnedVec<T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        self.0.as_slice()
    }
}

impl<T: Item> AsSliceMut for PinnedVec<T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.0.as_slice_mut()
    }
}

impl<'a, T: Item> From<&'a PinnedVec<T>> for Slice<'a, T> {
    fn from(pinned: &'a PinnedVec<T>) -> Self {
        pinned.as_slice()
    }
}

impl<'a, T: Item> From<&'a mut PinnedVec<T>> for SliceMut<'a, T> {
    fn from(pinned: &'a mut PinnedVec<T>) -> Self {
        pinned.as_slice_mut()
    }
}

impl<T> Deref for PinnedItems<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> Deref for PinnedItemsMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T> DerefMut for PinnedItemsMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0
    }
}
