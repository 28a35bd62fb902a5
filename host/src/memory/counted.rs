use super::{AsSlice, DeviceVec, Scalar};
use crate::{Gpu, Item, Result, SliceMut};
use alloc::vec::Vec;

/// Items in device memory whose number the device has yet to report, such as those that a selection keeps.
#[derive(Debug)]
pub struct Counted<T> {
    /// Only the first `count` are written.
    items: DeviceVec<T>,
    count: Scalar<usize>,
}

impl<T: Item> Counted<T> {
    /// # Safety
    /// `write` queues work that writes as many items as it counts, or fails, and reads none.
    pub(crate) unsafe fn new(
        gpu: &Gpu,
        capacity: usize,
        write: impl FnOnce(SliceMut<'_, T>) -> Result<Scalar<usize>>,
    ) -> Result<Self> {
        // SAFETY: the items past the count are never shown.
        let mut items = unsafe { DeviceVec::unwritten(gpu, capacity)? };
        Ok(Self { count: write((&mut items).into())?, items })
    }

    /// How many items there are.
    pub fn count(&self) -> &Scalar<usize> {
        &self.count
    }

    /// Waits for the count, and keeps the items on the device.
    pub fn into_device_vec(mut self) -> Result<DeviceVec<T>> {
        self.items.truncate(self.count.get()?);
        Ok(self.items)
    }

    /// Downloads the items.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.items.slice(..self.count.get()?).to_vec()
    }
}
