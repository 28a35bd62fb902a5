use crate::{Gpu, Initial, Item, Result, Slice, gpu::Slot};
use alloc::sync::Arc;
use core::{fmt, mem::ManuallyDrop};
use warpfold_kernels::device::{Outcome, Report};

/// A small result, which may not have been computed yet.
///
/// It stays on the device, where a later fold or scan can take `&scalar` as its initial value. Only [`get`](Self::get)
/// waits.
pub struct Scalar<T> {
    slot: ManuallyDrop<Arc<Slot>>,
    /// Knows the type that the kernel wrote, of which `T` may be an `Option`.
    poll: unsafe fn(&Slot) -> Option<Result<T>>,
    gpu: Gpu,
}

impl<T> Scalar<T> {
    /// Waits for the result, and not for work queued after it.
    ///
    /// It fails if the work that computes it did, or with an error in earlier work that has not been returned yet.
    pub fn get(&self) -> Result<T> {
        // SAFETY: `poll` was chosen for this slot's kernel.
        let result = self.gpu.wait_for(|| unsafe { (self.poll)(&self.slot) })?;
        self.gpu.take_fault().and(result)
    }

    /// Has later waits return its kernel's failure, even if this is never asked.
    pub(crate) fn watched(self) -> Self {
        self.gpu.watch(Arc::clone(&self.slot));
        self
    }

    fn from_kernel<V: Copy>(
        gpu: &Gpu,
        poll: unsafe fn(&Slot) -> Option<Result<T>>,
        launch: impl FnOnce(Outcome<'_, V>) -> Result<()>,
    ) -> Result<Self> {
        let scalar = Self { slot: ManuallyDrop::new(gpu.lease::<V>()?), poll, gpu: gpu.clone() };
        // SAFETY: the slot was leased for a `V`, with a new tag, and its next kernel is queued after this one.
        launch(unsafe { Outcome::new(scalar.slot.device, scalar.slot.mirror, scalar.slot.tag, &scalar.gpu) })?;
        Ok(scalar)
    }
}

impl<T: Item> Scalar<T> {
    /// The result of a kernel that always has a value.
    pub(crate) fn required(gpu: &Gpu, launch: impl FnOnce(Outcome<'_, T>) -> Result<()>) -> Result<Self> {
        // SAFETY: the kernel gets an `Outcome<T>`.
        let poll =
            |slot: &Slot| Some(unsafe { poll::<T>(slot) }?.map(|value| value.expect("the kernel always has a value")));
        Self::from_kernel(gpu, poll, launch)
    }
}

impl<T: Item> Scalar<Option<T>> {
    /// The result of a kernel that may have no value.
    pub(crate) fn optional(gpu: &Gpu, launch: impl FnOnce(Outcome<'_, T>) -> Result<()>) -> Result<Self> {
        Self::from_kernel(gpu, poll::<T>, launch)
    }
}

/// # Safety
/// As for [`Slot::poll`].
unsafe fn poll<T: Copy>(slot: &Slot) -> Option<Result<Option<T>>> {
    // SAFETY: the caller's promise.
    Some(match unsafe { slot.poll() }? {
        Report::Value(value) => Ok(value),
        Report::Failed(fault) => Err(fault.into()),
    })
}

/// An `Option` is no item, so such a result was made by `required`, and its kernel writes a `T` to the slot.
impl<T: Item> crate::AsSlice for Scalar<T> {
    type Item = T;

    /// The result as a view of one item, which a kernel of your own can read.
    fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: work is queued after the kernel that writes the item, and nothing else writes it while this lives.
        unsafe { Slice::from_raw_parts(self.slot.device, 1, &self.gpu) }
    }
}

impl<'a, T: Item> From<&'a Scalar<T>> for Initial<'a, T> {
    fn from(scalar: &'a Scalar<T>) -> Self {
        Self::first_of(crate::AsSlice::as_slice(scalar))
    }
}

impl<T> Drop for Scalar<T> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        self.gpu.release(unsafe { ManuallyDrop::take(&mut self.slot) });
    }
}

impl<T> fmt::Debug for Scalar<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scalar").finish_non_exhaustive()
    }
}
