use super::{AsSlice, AsSliceMut, Memory, Scalar};
use crate::{
    AtomicNumber, Gpu, Item, Length, Result, Slice, SliceMut,
    backend::Command,
    closure::{Atomics, Lend, Table},
};
use core::{fmt, marker::PhantomData, ops::RangeBounds};
use warpfold_kernels::{Access, Extent, device::Tally};

/// Items in device memory, like `Box<[T]>`.
///
/// It may be used on any stream of its device, and dropped or sent to another thread while work on it is queued.
///
/// Its length may be on the device, as that of a selection is. Algorithms take it from there without waiting.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::from_slice(&gpu, &[1, 2, 3])?;
/// items.write(0, 7)?;
/// assert_eq!(items.read(2)?, 3);
/// assert_eq!(items.slice(..2).to_vec()?, [7, 2]);
///
/// // Three kernels, and one wait.
/// let total = items.select(&gpu, within(3..))?.inclusive_scan(&gpu, Sum)?.sum(&gpu)?;
/// assert_eq!(total.get()?, 7 + 10);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias = "device_vector")]
pub struct DeviceVec<T> {
    pub(super) memory: Memory,
    /// The length or, if there is a count, the most that it can be. Items past the count are unwritten.
    most: usize,
    count: Option<Scalar<usize>>,
    items: PhantomData<T>,
}

impl<T: Item> DeviceVec<T> {
    /// Uploads `items`. In a graph, each replay starts from them again.
    pub fn from_slice(gpu: &Gpu, items: &[T]) -> Result<Self> {
        // SAFETY: the upload writes every item.
        let mut vec = unsafe { Self::unwritten(gpu, items.len())? };
        vec.upload(items)?;
        if gpu.is_recording() {
            // SAFETY: the copy writes every item.
            let original = core::mem::replace(&mut vec, unsafe { Self::unwritten(gpu, items.len())? });
            vec.copy_from(gpu, &original)?;
        }
        Ok(vec)
    }

    /// `len` items whose bytes are all zero. In a graph, each replay zeroes them again.
    pub fn zeroed(gpu: &Gpu, len: usize) -> Result<Self> {
        // SAFETY: the command writes every item.
        unsafe {
            let vec = Self::unwritten(gpu, len)?;
            let zero = Command::Set { start: vec.memory.start(), bytes: vec.memory.allocation.bytes, value: 0 };
            gpu.queue_command(zero, &[(&vec.memory, Access::Write)])?;
            Ok(vec)
        }
    }

    /// # Safety
    /// Each item is written, or cut off, before anything reads it.
    pub(crate) unsafe fn unwritten(gpu: &Gpu, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::in_memory(gpu.allocate(len as u128 * size_of::<T>() as u128)?, len) })
    }

    /// # Safety
    /// The memory holds `len` items, and nothing else has it.
    pub(super) unsafe fn in_memory(memory: Memory, len: usize) -> Self {
        Self { memory, most: len, count: None, items: PhantomData }
    }

    /// The output of an algorithm, which has `most` items, or at most that many if its extent says so.
    ///
    /// # Safety
    /// `write` fails, or queues work that reads no item, and writes as many as it tells the tally.
    pub(crate) unsafe fn written_by(
        gpu: &Gpu,
        (most, extent): (usize, Extent),
        write: impl FnOnce(SliceMut<'_, T>, Tally<'_>) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: the items past the count are never shown.
        let mut vec = unsafe { Self::unwritten(gpu, most)? };
        if extent == Extent::Exact {
            write(vec.as_slice_mut(), Tally::CHECK)?;
        } else {
            vec.count = Some(Scalar::required(gpu, |count| write(vec.as_slice_mut(), Tally::new(count)))?);
        }
        Ok(vec)
    }

    /// The same for two buffers of one length.
    ///
    /// # Safety
    /// As for `written_by`, in both.
    pub(crate) unsafe fn pair_written_by<U: Item>(
        gpu: &Gpu,
        bound: (usize, Extent),
        write: impl FnOnce(SliceMut<'_, T>, SliceMut<'_, U>, Tally<'_>) -> Result<()>,
    ) -> Result<(Self, DeviceVec<U>)> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut first = Self::unwritten(gpu, bound.0)?;
            let second = DeviceVec::written_by(gpu, bound, |second, tally| write(first.as_slice_mut(), second, tally))?;
            first.count = second.count.as_ref().map(Scalar::share);
            Ok((first, second))
        }
    }

    /// How many items it has. If that is on the device, it waits.
    ///
    /// # Panics
    /// If it would have to wait for work that is being captured.
    pub fn len(&self) -> usize {
        self.count
            .as_ref()
            .and_then(Scalar::mirrored)
            .map_or_else(|| self.as_slice().len(), |count| count.min(self.most))
    }

    /// Whether it has none. It may wait, as `len` does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items it has, without waiting.
    pub fn length(&self) -> Length<'_> {
        self.count.as_ref().map_or(self.most.into(), |count| Length::from(count).within(0, self.most))
    }

    /// Waits for a length that is on the device, and keeps it on the host from then on. Returns it.
    pub fn settle(&mut self) -> Result<usize> {
        if let Some(count) = &self.count {
            self.truncate(count.get()?);
        }
        self.count = None;
        Ok(self.most)
    }

    /// Keeps at most the first `len` items. It frees no memory.
    pub fn truncate(&mut self, len: usize) {
        self.most = self.most.min(len);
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
        unsafe { SliceMut::from_raw_parts(part.address(0), part.length(), part.owner()) }
    }

    /// A view of the first `len` items, as for [`Slice::take`].
    #[track_caller]
    pub fn take<'a>(&'a self, len: impl Into<Length<'a>>) -> Slice<'a, T> {
        self.as_slice().take(len)
    }

    pub(crate) fn into_memory(self) -> Memory {
        self.memory
    }
}

impl<T: Item> AsSlice for DeviceVec<T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: the items are this buffer's, which is borrowed.
        unsafe { Slice::from_raw_parts(self.memory.start(), self.length(), self.memory.owner()) }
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

impl<'a, T: Item> Lend for &'a DeviceVec<T> {
    type View = Table<'a, T>;

    fn lend(self) -> Table<'a, T> {
        self.as_slice().lend()
    }
}

impl<'a, T: Item + AtomicNumber> Lend for &'a mut DeviceVec<T> {
    type View = Atomics<'a, T>;

    fn lend(self) -> Atomics<'a, T> {
        self.as_slice_mut().lend()
    }
}

impl<T> fmt::Debug for DeviceVec<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = if self.count.is_some() { "most" } else { "len" };
        formatter.debug_struct("DeviceVec").field(field, &self.most).finish_non_exhaustive()
    }
}
