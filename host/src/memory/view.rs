//! Copies between the host and any buffer or view.

use super::Memory;
use crate::{Access, Dispatch, Error, Gpu, Item, Result, Slice, SliceMut, backend::Command};
use alloc::{sync::Arc, vec::Vec};
use core::{mem::MaybeUninit, slice};

/// Items that the device can read: a [`DeviceVec`](crate::DeviceVec), a [`PinnedVec`](crate::PinnedVec), or a view of
/// one.
///
/// Reading them waits for the stream that wrote them last, and returns an error on it that has not been returned yet.
pub trait AsSlice {
    /// Their type.
    type Item: Item;

    /// A shared view of all of them.
    fn as_slice(&self) -> Slice<'_, Self::Item>;

    /// Downloads them.
    fn to_vec(&self) -> Result<Vec<Self::Item>> {
        let view = settled(self.as_slice())?;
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
        let view = settled(self.as_slice())?;
        check_same_len(view.len(), items.len())?;
        // SAFETY: there is room for them.
        unsafe { download(view, items.as_mut_ptr()) }
    }

    /// Downloads one of them.
    fn read(&self, index: usize) -> Result<Self::Item> {
        let (view, mut item) = (settled(self.as_slice())?, MaybeUninit::uninit());
        check_index(index, view.len())?;
        // SAFETY: there is room for one, and the download writes it.
        unsafe { download(view.slice(index..=index), item.as_mut_ptr()).map(|()| item.assume_init()) }
    }

    /// The same items, such that algorithms on them go through `dispatch`, unless their `Gpu` has one of its own.
    #[doc(alias = "retag")]
    fn rebind(&self, dispatch: Arc<dyn Dispatch>) -> Rebound<'_, Self::Item> {
        let view = self.as_slice();
        Rebound { memory: Memory { dispatch: Some(dispatch), ..Memory::of(view.owner()).clone() }, view }
    }
}

/// Items that the device can change.
pub trait AsSliceMut: AsSlice {
    /// An exclusive view of all of them.
    fn as_slice_mut(&mut self) -> SliceMut<'_, Self::Item>;

    /// Replaces them with a slice of the same length. It waits for the stream that used them last.
    fn upload(&mut self, items: &[Self::Item]) -> Result<()> {
        let view = self.as_slice_mut();
        let view = settled(view.as_slice())?;
        check_same_len(view.len(), items.len())?;
        // SAFETY: both hold that many bytes, and the view is exclusive.
        unsafe { Memory::of(view.owner()).upload(items.as_ptr().cast(), view.address(0), size_of_val(items)) }
    }

    /// Replaces one of them.
    fn write(&mut self, index: usize, item: Self::Item) -> Result<()> {
        let mut view = self.as_slice_mut();
        check_index(index, settled(view.as_slice())?.len())?;
        view.slice_mut(index..=index).upload(slice::from_ref(&item))
    }

    /// Queues a copy from as many other items. Either end may be a [`PinnedVec`](crate::PinnedVec), and the copy then
    /// overlaps with other streams' kernels. It waits only to learn a length that is on the device.
    #[doc(alias = "cudaMemcpyAsync")]
    fn copy_from<'a>(&mut self, gpu: &Gpu, source: impl Into<Slice<'a, Self::Item>>) -> Result<()> {
        let view = self.as_slice_mut();
        let (from, to) = (settled(source.into())?, settled(view.as_slice())?);
        check_same_len(to.len(), from.len())?;
        let copy =
            Command::Copy { from: from.address(0), to: to.address(0), bytes: to.len() * size_of::<Self::Item>() };
        // SAFETY: both hold that many bytes, and an exclusive view overlaps no other.
        unsafe {
            gpu.queue_command(
                copy,
                &[(Memory::of(from.owner()), Access::Read), (Memory::of(to.owner()), Access::Write)],
            )
        }
    }
}

/// What [`AsSlice::rebind`] returns. Call algorithms on its [`as_slice`](AsSlice::as_slice).
pub struct Rebound<'a, T> {
    memory: Memory,
    view: Slice<'a, T>,
}

impl<T: Item> AsSlice for Rebound<'_, T> {
    type Item = T;

    fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: they are the view's items, in the same allocation.
        unsafe { Slice::from_raw_parts(self.view.address(0), self.view.length(), self.memory.owner()) }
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

/// The same items, with their length on the host.
fn settled<T: Item>(view: Slice<'_, T>) -> Result<Slice<'_, T>> {
    // SAFETY: a length passes its count's address, and the items below it are written.
    unsafe {
        let len = view.length().settle(|owner, address| {
            let (count, stream) = Memory::of(owner).read(address)?;
            stream.take_fault().map(|()| count)
        })?;
        Ok(Slice::from_raw_parts(view.address(0), len.into(), view.owner()))
    }
}

/// # Safety
/// The view is settled, and `host` has room for its items.
unsafe fn download<T: Item>(view: Slice<'_, T>, host: *mut T) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { Memory::of(view.owner()).download(view.address(0), host.cast(), view.len() * size_of::<T>()) }?
        .take_fault()
}

fn check_same_len(left: usize, right: usize) -> Result<()> {
    if left == right { Ok(()) } else { Err(Error::LengthMismatch { left, right }) }
}

fn check_index(index: usize, len: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Error::IndexOutOfRange { index, len }) }
}
