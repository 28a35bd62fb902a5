use super::{Footprint, Source, Stage};
use crate::{Argument, Extent, arch::SharedAddress, ops::UnaryOp, warp::Warp};

/// A source whose items are a function of another's.
#[derive(Argument, Clone, Copy)]
pub struct Map<S, F> {
    source: S,
    function: F,
}

impl<S, F> Map<S, F> {
    /// Applies `function` to each item of `source` as it is read.
    pub fn new(source: S, function: F) -> Self {
        Self { source, function }
    }
}

// SAFETY: it reads only what its source does.
unsafe impl<S: Source, F: UnaryOp<S::Item, Output: Copy> + Argument> Source for Map<S, F> {
    type Item = F::Output;
    type Fetched = S::Fetched;
    const FOOTPRINT: Footprint = S::FOOTPRINT;

    #[inline(always)]
    fn len(&self) -> usize {
        self.source.len()
    }

    fn extent(&self) -> Extent {
        self.source.extent()
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        // SAFETY: the caller's promise.
        unsafe { self.source.stage(warp, stage, start, len) };
        None
    }

    #[inline(always)]
    unsafe fn fetch<const N: usize>(
        &self,
        stage: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [S::Fetched; N] {
        // SAFETY: the caller's promise.
        unsafe { self.source.fetch(stage, start, offsets, len) }
    }

    #[inline(always)]
    unsafe fn item(&self, fetched: &S::Fetched, start: usize, index: usize) -> F::Output {
        // SAFETY: the caller's promise.
        self.function.apply(unsafe { self.source.item(fetched, start, index) })
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.source.prefetch(warp, start, len);
    }
}
