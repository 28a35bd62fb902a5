use super::{Footprint, Source, Stage};
use crate::{Argument, Extent, arch::SharedAddress, ops::Compare, warp::Warp};

/// Yields `Some` for each item of a source that starts a run, and `None` for each that equals the one before it.
#[derive(Argument, Clone, Copy)]
pub struct RunStarts<S, E> {
    source: S,
    equal: E,
}

impl<S, E> RunStarts<S, E> {
    /// Finds the runs of `source`. `equal` gets the earlier item first.
    ///
    /// # Safety
    /// It does not become part of another `RunStarts`, since a stage has room for only one earlier item.
    pub unsafe fn new(source: S, equal: E) -> Self {
        Self { source, equal }
    }
}

// SAFETY: the item before one that exists, or else the first, exists too.
unsafe impl<S: Source, E: Compare<S::Item> + Argument> Source for RunStarts<S, E> {
    type Item = Option<S::Item>;
    /// The item before a chunk, and the chunk.
    type Fetched = (S::Fetched, S::Fetched);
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
        let before = start.min(1);
        // SAFETY: the promises of the caller and of `new`.
        unsafe { self.source.stage(warp, stage, start - before, len + before as u32) };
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
        let before = offsets.map(|offset| offset.saturating_sub(u32::from(start == 0)));
        // SAFETY: the caller's promise.
        let (chunks, before) = unsafe {
            (
                self.source.fetch(stage, start, offsets, len),
                self.source.fetch(stage, start.saturating_sub(1), before, 1),
            )
        };
        core::array::from_fn(|row| (before[row], chunks[row]))
    }

    #[inline(always)]
    unsafe fn item(&self, (before, chunk): &Self::Fetched, start: usize, index: usize) -> Self::Item {
        // SAFETY: the caller's promise.
        let (previous, item) = unsafe {
            let previous = match index {
                0 => self.source.item(before, start.saturating_sub(1), 0),
                _ => self.source.item(chunk, start, index - 1),
            };
            (previous, self.source.item(chunk, start, index))
        };
        ((index == 0 && start == 0) || !self.equal.holds(previous, item)).then_some(item)
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        self.source.prefetch(warp, start, len);
    }
}
