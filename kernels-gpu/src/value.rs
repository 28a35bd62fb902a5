use crate::{Access, Argument, Buffer, Faults, Fingerprint, Item, Place, block::Block, chunk};

/// An item from the host, or a `&Scalar` that a kernel reads from the device as it starts.
#[derive(Clone, Copy)]
pub struct Value<'a, T> {
    item: T,
    stored: Place<'a>,
}

impl<'a, T: Item> Value<'a, T> {
    /// # Safety
    /// A `T` lies there, and no kernel that gets this writes it.
    #[doc(hidden)]
    pub unsafe fn stored_at(stored: Place<'a>) -> Self {
        // SAFETY: zero bytes are an item.
        Self { item: unsafe { core::mem::zeroed() }, stored }
    }

    /// The item.
    ///
    /// # Panics
    /// Outside a kernel, if it is on the device.
    #[inline(always)]
    pub fn get(&self) -> T {
        assert!(
            cfg!(target_os = "cuda") || !self.stored.exists(),
            "only a kernel can read a value that is on the device"
        );
        self.item
    }
}

impl<T: Item> From<T> for Value<'_, T> {
    #[inline(always)]
    fn from(item: T) -> Self {
        Self { item, stored: Place::NONE }
    }
}

// SAFETY: it reports its place, and reads it on arrival.
unsafe impl<T: Item> Argument for Value<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.stored.visit(Access::Read, visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, _: Block<'_>, _: Faults) {
        if self.stored.exists() {
            // SAFETY: the promises of `stored_at` and of the caller.
            *self = unsafe { chunk::read::<T>(self.stored.address) }.into();
        }
    }
}
