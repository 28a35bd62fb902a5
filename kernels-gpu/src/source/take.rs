use super::{Footprint, Source, Stage};
use crate::{Argument, Extent, Length, arch::SharedAddress, chunk::Chunk, warp::Warp};

/// The first items of a source.
#[derive(Argument, Clone, Copy)]
pub struct Take<'a, S> {
    source: S,
    len: Length<'a>,
}

impl<'a, S> Take<'a, S> {
    /// The first `len` items of `source`, or all if it has fewer.
    #[inline(always)]
    pub fn new(source: S, len: Length<'a>) -> Self {
        Self { source, len }
    }
}

// SAFETY: it is no longer than its source.
unsafe impl<S: Source> Source for Take<'_, S> {
    type Item = S::Item;
    type Fetched = S::Fetched;
    const FOOTPRINT: Footprint = S::FOOTPRINT;

    forward!(source: fetch);

    #[inline(always)]
    fn len(&self) -> usize {
        self.source.len().min(self.len.most())
    }

    fn extent(&self) -> Extent {
        self.source.extent().and(Extent::of(self.len))
    }

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        // SAFETY: the caller's promise.
        unsafe { self.source.stage(warp, stage, start, len) }
    }

    #[inline(always)]
    unsafe fn item(&self, fetched: &S::Fetched, start: usize, index: usize) -> S::Item {
        // SAFETY: the caller's promise.
        unsafe { self.source.item(fetched, start, index) }
    }

    #[inline(always)]
    unsafe fn chunk(&self, fetched: &S::Fetched, start: usize, len: usize) -> Chunk<S::Item> {
        // SAFETY: the caller's promise.
        unsafe { self.source.chunk(fetched, start, len) }
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.source.prefetch(warp, start, self.len_from(start, len));
    }
}
