use super::{Allocation, AsSlice, AsSliceMut};
use crate::{Gpu, Item, Result, Slice, SliceMut};
use core::{fmt, marker::PhantomData, ops::RangeBounds};

/// Items in device memory, like `Box<[T]>`.
///
/// It may be dropped, or sent to another thread, while work on it is queued. Its memory is reused only after that work.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::from_slice(&gpu, &[1, 2, 3])?;
/// items.write(0, 7)?;
/// assert_eq!(items.read(2)?, 3);
/// assert_eq!(items.slice(..2).to_vec()?, [7, 2]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias = "device_vector")]
pub struct DeviceVec<T> {
    memory: Allocation,
    len: usize,
    gpu: Gpu,
    items: PhantomData<T>,
}

impl<T: Item> DeviceVec<T> {
    /// Uploads `items`.
    pub fn from_slice(gpu: &Gpu, items: &[T]) -> Result<Self> {
        // SAFETY: the upload writes every item.
        let mut vec = unsafe { Self::unwritten(gpu, items.len())? };
        vec.upload(items)?;
        Ok(vec)
    }

    /// `len` items whose bytes are all zero.
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { memory: Allocation::zeroed::<T>(gpu.backend(), len)?, len, gpu: gpu.clone(), items: PhantomData })
    }

    /// # Safety
    /// Each item is written, or cut off, before anything reads it.
    pub(crate) unsafe fn unwritten(gpu: &Gpu, len: usize) -> Result<Self> {
        Ok(Self { memory: Allocation::new::<T>(gpu.backend(), len)?, len, gpu: gpu.clone(), items: PhantomData })
    }

    /// How many items it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Keeps at most the first `len` items. It frees no memory.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// A shared view of part of it.
    ///
    /// # Panics
    /// If the range is reversed or runs past the end.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.as_slice().slice(range)
    }

    /// An exclusive view of part of it.
    ///
    /// # Panics
    /// If the range is reversed or runs past the end.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        let part = self.slice(range);
        // SAFETY: the items are this buffer's, which is borrowed exclusively.
        unsafe { SliceMut::from_raw_parts(part.address(0), part.len(), part.owner()) }
    }
}

impl<T: Item> AsSlice for DeviceVec<T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: the items are this buffer's, which is borrowed.
        unsafe { Slice::from_raw_parts(self.memory.start(), self.len, &self.gpu) }
    }
}

impl<T: Item> AsSliceMut for DeviceVec<T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.slice_mut(..)
    }
}

impl<'a, T: Item> From<&'a DeviceVec<T>> for Slice<'a, T> {
    fn from(vec: &'a DeviceVec<T>) -> Self {
        vec.as_slice()
    }
}

impl<'a, T: Item> From<&'a mut DeviceVec<T>> for SliceMut<'a, T> {
    fn from(vec: &'a mut DeviceVec<T>) -> Self {
        vec.as_slice_mut()
    }
}

impl<T> fmt::Debug for DeviceVec<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DeviceVec").field("len", &self.len).finish_non_exhaustive()
    }
}
