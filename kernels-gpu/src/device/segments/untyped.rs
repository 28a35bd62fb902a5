use crate::{
    Access, Argument, Buffer, Faults, Fingerprint, Item, Length, Place,
    arch::{self, Address, Global},
    block::Block,
    buffer::View,
    chunk,
    sink::SliceMut,
    source::Slice,
    warp::Warp,
};
use core::any::TypeId;

/// A view that has forgotten its items' type, so that one kernel serves them all.
#[derive(Clone, Copy)]
pub struct Untyped<'a> {
    start: Place<'a>,
    pub(crate) len: Length<'a>,
    pub(super) item_bytes: u32,
    /// For the host alone.
    item: TypeId,
    access: Access,
}

impl<'a> Untyped<'a> {
    /// A length, with no memory behind it.
    pub fn absent(len: usize) -> Self {
        Self { start: Place::NONE, len: len.into(), item_bytes: 0, item: TypeId::of::<()>(), access: Access::Read }
    }

    /// For a kernel to read.
    pub fn reading<T: Item>(view: Slice<'a, T>) -> Self {
        // SAFETY: a view lies in its owner's allocation.
        let start = unsafe { Place::new(view.address(0), view.owner()) };
        Self {
            start,
            len: view.length(),
            item_bytes: size_of::<T>() as u32,
            item: TypeId::of::<T>(),
            access: Access::Read,
        }
    }

    /// For a kernel to write.
    pub fn writing<T: Item>(view: &'a mut SliceMut<'_, T>) -> Self {
        Self { access: Access::Write, ..Self::reading(view.as_slice()) }
    }

    #[inline(always)]
    pub(crate) fn exists(&self) -> bool {
        self.item_bytes > 0
    }

    #[inline(always)]
    pub(crate) fn address(&self, index: usize) -> Global {
        self.start.address.plus(index * self.item_bytes as usize)
    }

    /// Writes a number to a view of 32- or 64-bit integers.
    ///
    /// # Safety
    /// Runs in a kernel, the item exists, and no other thread uses it.
    #[inline(always)]
    pub(crate) unsafe fn set_number(&self, index: usize, number: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.item_bytes {
                4 => chunk::write(self.address(index), number as u32),
                _ => chunk::write(self.address(index), number),
            }
        }
    }

    /// Starts moving some items that exist into the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        if len > 0 && self.exists() {
            // SAFETY: they lie in the view, and a product that wraps only shortens the range.
            unsafe { arch::prefetch(warp.lane(), self.address(start), len.wrapping_mul(self.item_bytes)) };
        }
    }
}

// SAFETY: it reports its items and its length.
unsafe impl Argument for Untyped<'_> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        if let Some(owner) = self.start.owner {
            let view = View {
                item: self.item,
                item_bytes: self.item_bytes as usize,
                start: self.start.address,
                len: self.len,
            };
            visitor(Buffer { owner, access: self.access, view: Some(view) });
        }
        self.len.visit(visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.len.arrive(block, faults) }
    }
}
