//! Copies between the host and any buffer or view.

use crate::{Error, Gpu, Item, Result, Slice, SliceMut};
use alloc::vec::Vec;
use core::{mem::MaybeUninit, slice};

/// Items in device memory: a [`DeviceVec`](crate::DeviceVec) or a view of one.
///
/// Reading them waits for the work queued so far, and returns an error in it that has not been returned yet.
pub trait AsSlice {
    /// Their type.
    type Item: Item;

    /// A shared view of all of them.
    fn as_slice(&self) -> Slice<'_, Self::Item>;

    /// Downloads them.
    fn to_vec(&self) -> Result<Vec<Self::Item>> {
        let view = self.as_slice();
        let mut items = Vec::with_capacity(view.len());
        // SAFETY: there is room for them, and the download writes them all.
        unsafe {
            download(view, items.as_mut_ptr())?;
            items.set_len(view.len());
        }
        Ok(items)
    }

    /// Downloads them into a slice of the same length.
    fn download(&self, items: &mut [Self::Item]) -> Result<()> {
        check_same_len(self.as_slice().len(), items.len())?;
        // SAFETY: there is room for them.
        unsafe { download(self.as_slice(), items.as_mut_ptr()) }
    }

    /// Downloads one of them.
    fn read(&self, index: usize) -> Result<Self::Item> {
        check_index(index, self.as_slice().len())?;
        let mut item = MaybeUninit::uninit();
        // SAFETY: there is room for one, and the download writes it.
        unsafe { download(self.as_slice().slice(index..=index), item.as_mut_ptr()).map(|()| item.assume_init()) }
    }
}

/// Items in device memory that may be changed. An upload waits for the work queued so far.
pub trait AsSliceMut: AsSlice {
    /// An exclusive view of all of them.
    fn as_slice_mut(&mut self) -> SliceMut<'_, Self::Item>;

    /// Replaces them with a slice of the same length.
    fn upload(&mut self, items: &[Self::Item]) -> Result<()> {
        let view = self.as_slice_mut();
        let view = view.as_slice();
        check_same_len(view.len(), items.len())?;
        // SAFETY: both hold that many bytes, and the view is exclusive.
        unsafe { gpu_of(view)?.backend().upload(items.as_ptr().cast(), view.address(0).0, size_of_val(items)) }
    }

    /// Replaces one of them.
    fn write(&mut self, index: usize, item: Self::Item) -> Result<()> {
        let mut view = self.as_slice_mut();
        check_index(index, view.len())?;
        view.slice_mut(index..=index).upload(slice::from_ref(&item))
    }
}

impl<T: Item> AsSlice for Slice<'_, T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        *self
    }
}

impl<T: Item> AsSlice for SliceMut<'_, T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        SliceMut::as_slice(self)
    }
}

impl<T: Item> AsSliceMut for SliceMut<'_, T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.into()
    }
}

/// # Safety
/// `host` has room for the view's items.
unsafe fn download<T: Item>(view: Slice<'_, T>, host: *mut T) -> Result<()> {
    let gpu = gpu_of(view)?;
    // SAFETY: the caller's promise.
    unsafe { gpu.backend().download(view.address(0).0, host.cast(), view.len() * size_of::<T>())? };
    gpu.take_fault()
}

fn gpu_of<T: Item>(view: Slice<'_, T>) -> Result<&Gpu> {
    Gpu::of(view.owner()).ok_or(Error::ForeignBuffer)
}

fn check_same_len(left: usize, right: usize) -> Result<()> {
    if left == right { Ok(()) } else { Err(Error::LengthMismatch { left, right }) }
}

fn check_index(index: usize, len: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Error::IndexOutOfRange { index, len }) }
}
