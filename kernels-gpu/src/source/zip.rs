use super::{Footprint, Source, Stage};
use crate::{
    Argument, Buffer, Checks, Extent, Fault, Faults, Fingerprint, arch::SharedAddress, block::Block, warp::Warp,
};

/// A source of pairs from two others. An algorithm refuses it if their lengths differ.
#[derive(Clone, Copy)]
pub struct Zip<A, B>(A, B);

impl<A, B> Zip<A, B> {
    /// Pairs the items of `left` and `right` by index.
    #[inline(always)]
    pub fn new(left: A, right: B) -> Self {
        Self(left, right)
    }
}

// SAFETY: it passes both calls on to both sources.
unsafe impl<A: Source, B: Source> Argument for Zip<A, B> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>()
        .field::<A>(core::mem::offset_of!(Self, 0))
        .field::<B>(core::mem::offset_of!(Self, 1))
        .checking(Checks::Counts);

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.0.visit(visitor);
        self.1.visit(visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.arrive(block, faults);
            self.1.arrive(block, faults);
            if self.0.len() != self.1.len() {
                faults.report(Fault::LengthMismatch { left: self.0.len(), right: self.1.len() });
            }
        }
    }
}

// SAFETY: an index below its length is below both of theirs.
unsafe impl<A: Source, B: Source> Source for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Fetched = (A::Fetched, B::Fetched);
    const FOOTPRINT: Footprint = A::FOOTPRINT.and(B::FOOTPRINT);

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len().min(self.1.len())
    }

    fn extent(&self) -> Extent {
        match self.0.extent().and(self.1.extent()) {
            Extent::Exact if self.0.len() != self.1.len() => Extent::Mismatch(self.0.len(), self.1.len()),
            extent => extent,
        }
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        // SAFETY: the caller's promise, and the footprint has room for both.
        unsafe {
            self.0.stage(warp, stage, start, len);
            self.1.stage(warp, stage.after(A::FOOTPRINT), start, len);
        }
        None
    }

    #[inline(always)]
    unsafe fn fetch<const N: usize>(
        &self,
        stage: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [Self::Fetched; N] {
        // SAFETY: the caller's promise.
        let (left, right) = unsafe {
            (
                self.0.fetch(stage, start, offsets, len),
                self.1.fetch(stage.map(|stage| stage.after(A::FOOTPRINT)), start, offsets, len),
            )
        };
        core::array::from_fn(|row| (left[row], right[row]))
    }

    #[inline(always)]
    unsafe fn item(&self, (left, right): &Self::Fetched, start: usize, index: usize) -> Self::Item {
        // SAFETY: the caller's promise.
        unsafe { (self.0.item(left, start, index), self.1.item(right, start, index)) }
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.0.prefetch(warp, start, len);
        self.1.prefetch(warp, start, len);
    }
}
