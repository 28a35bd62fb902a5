//! How the host learns which buffers a kernel uses.

use crate::{Item, Length, arch::Global, source::Slice};
use core::{
    any::{Any, TypeId},
    marker::PhantomData,
    ptr::NonNull,
};

/// The host's record of an allocation.
#[doc(hidden)]
pub trait Record: Any + Sync {
    /// Waits for the length at `address`, and reads it.
    fn read_len(&self, address: Global) -> usize;
}

/// A view's link to the [`Record`] of its allocation. Device code carries it and never looks at it.
///
/// It holds no reference, since a graph replays a kernel's bytes long after the view is gone.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Owner<'a>(NonNull<dyn Record>, PhantomData<&'a dyn Record>);

// SAFETY: it stands for a shared reference to something `Sync`.
unsafe impl Send for Owner<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owner<'_> {}

impl<'a> Owner<'a> {
    pub fn new(record: &'a dyn Record) -> Self {
        Self(record.into(), PhantomData)
    }

    pub fn record(self) -> &'a dyn Record {
        // SAFETY: it was borrowed for `'a`, and kernels do not call this.
        unsafe { self.0.as_ref() }
    }
}

/// One use of a buffer by a launch.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) access: Access,
    pub(crate) view: Option<View<'a>>,
}

/// The items through which a buffer is used.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub item: TypeId,
    pub item_bytes: usize,
    pub start: Global,
    pub len: Length<'a>,
}

impl<'a> Buffer<'a> {
    pub(crate) fn whole(owner: Owner<'a>, access: Access) -> Self {
        Self { owner, access, view: None }
    }

    /// What the kernel may do to it.
    pub fn access(&self) -> Access {
        self.access
    }

    #[doc(hidden)]
    pub fn owner(&self) -> Owner<'a> {
        self.owner
    }

    #[doc(hidden)]
    pub fn is_view(&self) -> bool {
        self.view.is_some()
    }

    /// The start and size of the view, if the host knows those.
    #[inline]
    pub(crate) fn known_bytes(&self) -> Option<(Global, usize)> {
        self.view.filter(|view| !view.len.is_on_device()).map(|view| (view.start, view.len.most() * view.item_bytes))
    }

    /// The view, if it is one of `T`s.
    #[doc(hidden)]
    pub fn items<T: Item>(&self) -> Option<Slice<'a, T>> {
        let View { start, len, .. } = self.view.filter(|view| view.item == TypeId::of::<T>())?;
        // SAFETY: these are the parts of a view of `T`s, which is borrowed.
        Some(unsafe { Slice::from_raw_parts(start, len, self.owner) })
    }
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Only read it.
    Read,
    /// Read and write it.
    Write,
}

/// One item in device memory, or none.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// Null for none. Kernels test this, since a test of the `Option` would send it to local memory.
    pub(crate) address: Global,
    pub(crate) owner: Option<Owner<'a>>,
}

impl<'a> Place<'a> {
    pub const NONE: Self = Self { address: Global::NULL, owner: None };

    /// # Safety
    /// The address lies in `owner`'s allocation, and suits the item that it is used for.
    pub unsafe fn new(address: Global, owner: Owner<'a>) -> Self {
        Self { address, owner: Some(owner) }
    }

    #[inline(always)]
    pub(crate) fn exists(&self) -> bool {
        !self.address.0.is_null()
    }

    #[inline]
    pub(crate) fn visit(&self, access: Access, visitor: &mut dyn FnMut(Buffer<'_>)) {
        if let Some(owner) = self.owner {
            visitor(Buffer::whole(owner, access));
        }
    }
}
