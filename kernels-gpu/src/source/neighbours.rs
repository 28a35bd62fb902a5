use super::{Footprint, Source, Stage};
use crate::{Argument, arch::SharedAddress, ops::NeighbourOp, warp::Warp};

/// A source whose items are a function of each of another's, and of the one before it.
#[derive(Argument, Clone, Copy)]
pub struct Neighbours<S, F> {
    source: S,
    function: F,
}

impl<S: Source, F> Neighbours<S, F> {
    /// A stage has room for only one earlier item, so a source that needs that itself is read where it lies.
    const STAGES: bool = !S::FOOTPRINT.looks_back;

    /// Applies `function` to the items of `source` as they are read.
    pub fn new(source: S, function: F) -> Self {
        Self { source, function }
    }
}

// SAFETY: the item before one that exists, or else the first, exists too.
unsafe impl<S: Source, F: NeighbourOp<S::Item> + Argument> Source for Neighbours<S, F> {
    type Item = F::Output;
    /// The item before a chunk, and the chunk.
    type Fetched = (S::Fetched, S::Fetched);
    const FOOTPRINT: Footprint = if Self::STAGES { S::FOOTPRINT.looking_back() } else { S::FOOTPRINT.unstaged() };

    forward!(source: len, extent, prefetch);

    #[inline(always)]
    unsafe fn stage(&self, warp: Warp<'_>, stage: Stage, start: usize, len: u32) -> Option<SharedAddress> {
        if Self::STAGES {
            let before = start.min(1);
            // SAFETY: the caller's promise, and the source looks no further back.
            unsafe { self.source.stage(warp, stage, start - before, len + before as u32) };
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
        let stage = if Self::STAGES { stage } else { None };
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
        if index == 0 && start == 0 { self.function.first(item) } else { self.function.next(previous, item) }
    }
}
