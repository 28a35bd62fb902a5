//! Lengths that only the device may know.

use crate::{
    Access, Argument, Buffer, Faults, Fingerprint, Owner, Place,
    arch::{self, Global},
    block::Block,
    chunk,
};

/// A number of items: a `usize`, or a count that is still on the device, such as that of a selection.
///
/// The host plans by the most that it can be. A kernel reads the count as it starts, and works only on that many.
#[derive(Clone, Copy)]
pub struct Length<'a> {
    most: usize,
    count: Place<'a>,
    /// Counted items that come before the first.
    skipped: usize,
}

impl<'a> Length<'a> {
    /// The count at a place.
    ///
    /// # Safety
    /// A `usize` lies there, and no kernel that gets this writes it.
    #[doc(hidden)]
    pub unsafe fn counted_at(count: Place<'a>) -> Self {
        Self { most: usize::MAX, count, skipped: 0 }
    }

    /// The most that it can be. In a kernel, that is what it is.
    #[inline(always)]
    pub fn most(&self) -> usize {
        self.most
    }

    /// Whether the host would have to wait for it.
    #[inline(always)]
    pub fn is_on_device(&self) -> bool {
        self.count.exists()
    }

    /// How much of `start..end` lies below it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn within(self, start: usize, end: usize) -> Self {
        Self { most: end.min(self.most).saturating_sub(start), skipped: self.skipped.saturating_add(start), ..self }
    }

    /// On the host, its value, given a way to read the count.
    #[doc(hidden)]
    pub fn settle<E>(self, read: impl FnOnce(Owner<'a>, Global) -> Result<usize, E>) -> Result<usize, E> {
        self.count.owner.map_or(Ok(self.most), |owner| Ok(self.given(read(owner, self.count.address)?)))
    }

    /// Its value. The host waits for a count.
    #[inline(always)]
    pub(crate) fn get(self) -> usize {
        match self.count.owner {
            Some(owner) if cfg!(not(target_os = "cuda")) => self.given(owner.record().read_len(self.count.address)),
            _ => self.most,
        }
    }

    #[inline(always)]
    fn given(&self, count: usize) -> usize {
        count.saturating_sub(self.skipped).min(self.most)
    }
}

impl From<usize> for Length<'_> {
    #[inline(always)]
    fn from(len: usize) -> Self {
        Self { most: len, count: Place::NONE, skipped: 0 }
    }
}

// SAFETY: it reports its count, and reads it on arrival.
unsafe impl Argument for Length<'_> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.count.visit(Access::Read, visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, _: Block<'_>, _: Faults) {
        /// A call, or ptxas would issue all of it, predicated, at the start of every kernel.
        #[cold]
        #[inline(never)]
        unsafe fn read(count: Global, skipped: usize, most: usize) -> usize {
            // SAFETY: the promises of `counted_at` and of `arrive`'s caller.
            Length { most, skipped, count: Place::NONE }.given(unsafe { chunk::read(count) })
        }
        let mut len = self.most;
        if self.count.exists() {
            // SAFETY: likewise. A warp's lanes arrive together.
            len = unsafe { arch::uniform(read(self.count.address, self.skipped, len)) };
        }
        *self = len.into();
    }
}

/// What the host knows of a source's length.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It is `len`.
    Exact,
    /// It is at most `len`.
    AtMost,
    /// Two parts that should be equally long are not.
    Mismatch(usize, usize),
}

impl Extent {
    pub fn of(len: Length<'_>) -> Self {
        if len.is_on_device() { Self::AtMost } else { Self::Exact }
    }

    /// That of a source which depends on both.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Mismatch(..), _) | (_, Self::Exact) => self,
            _ => other,
        }
    }
}
