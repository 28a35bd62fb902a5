use super::{Footprint, Source, Stage};
use crate::{Argument, arch::SharedAddress, warp::Warp};

/// A source of pairs from two others. An algorithm refuses it if their lengths differ.
#[derive(Argument, Clone, Copy)]
pub struct Zip<A, B>(A, B);

impl<A, B> Zip<A, B> {
    /// Pairs the items of `left` and `right` by index.
    pub fn new(left: A, right: B) -> Self {
        Self(left, right)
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

    fn mismatch(&self) -> Option<(usize, usize)> {
        let lens = (self.0.len(), self.1.len());
        self.0.mismatch().or(self.1.mismatch()).or((lens.0 != lens.1).then_some(lens))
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
