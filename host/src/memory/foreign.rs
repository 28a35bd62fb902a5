//! Memory that another library has allocated.

use super::{DeviceVec, Memory, Origin};
use crate::{Access, Error, Gpu, Item, backend::Global};
use alloc::{boxed::Box, sync::Arc};
use core::{any::Any, fmt};

/// An error, with the buffer that was passed in, so that it is not lost. `?` keeps only the error.
#[allow(missing_docs)]
pub struct Refused<B> {
    pub error: Error,
    pub buffer: Box<B>,
}

impl<B> From<Refused<B>> for Error {
    fn from(refused: Refused<B>) -> Self {
        refused.error
    }
}

impl<B> fmt::Debug for Refused<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl<T: Item> DeviceVec<T> {
    /// Uses `len` items at `start` without a copy.
    ///
    /// `owner` is whatever keeps them allocated, or `()`. Once this buffer and any graph that uses it are gone, the
    /// thread that drops the last of them waits for the work on the items, and drops `owner`.
    ///
    /// # Safety
    /// They are valid and aligned, and lie on `gpu`'s device, in an allocation that starts at a multiple of 16 bytes.
    /// From this point of `gpu`'s stream until `owner` is dropped or given back, they stay there and nothing else uses
    /// them.
    pub unsafe fn from_raw_parts(gpu: &Gpu, start: *mut T, len: usize, owner: impl Any + Send + Sync) -> Self {
        let origin = Origin::Foreign(Some(Box::new(owner)));
        // SAFETY: the caller's promise.
        unsafe { Self::in_memory(Memory::new(Global(start.cast()), len * size_of::<T>(), origin, gpu.stream()), len) }
    }

    /// Waits for the work on another library's memory, and gives back the `B` that owns it.
    pub fn into_foreign<B: Any>(mut self) -> Result<B, Refused<Self>> {
        let invalid = |message: &str| Err(Error::InvalidArgument(message.into()));
        let owner = match Arc::get_mut(&mut self.memory.allocation) {
            None => invalid("a graph still uses this buffer; drop that first"),
            Some(allocation) => match &mut allocation.origin {
                Origin::Foreign(owner) if owner.as_ref().is_some_and(|owner| owner.is::<B>()) => {
                    allocation.history.get_mut().wait(Access::Write).map(|()| owner.take())
                }
                _ => invalid("this buffer was not made from one of that type"),
            },
        };
        match owner {
            Ok(owner) => Ok(*owner.and_then(|owner| owner.downcast().ok()).expect("its type was checked")),
            Err(error) => Err(Refused { error, buffer: Box::new(self) }),
        }
    }
}
