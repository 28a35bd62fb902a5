//! Sources that read another in a different order.

use super::{Footprint, Source, Stage};
use crate::{Argument, Extent, Faults, Index, Item, warp::Warp};

/// Another source's items, from the last to the first.
#[derive(Argument, Clone, Copy)]
pub struct Rev<S> {
    source: S,
}

impl<S> Rev<S> {
    /// Reads `source` backwards.
    #[inline(always)]
    pub fn new(source: S) -> Self {
        Self { source }
    }
}

// SAFETY: the mirror image of a chunk that exists, exists.
unsafe impl<S: Source> Source for Rev<S> {
    type Item = S::Item;
    /// The mirrored chunk, and its length.
    type Fetched = (S::Fetched, u8);
    const FOOTPRINT: Footprint = S::FOOTPRINT.unstaged();

    forward!(source: len, extent);

    #[inline(always)]
    unsafe fn fetch<const N: usize>(
        &self,
        _: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [Self::Fetched; N] {
        let last = offsets.into_iter().fold(0, u32::max);
        let mirrored = self.source.len() - start - last as usize - len;
        // SAFETY: the caller's promise.
        unsafe { self.source.fetch(None, mirrored, offsets.map(|offset| last - offset), len) }
            .map(|chunk| (chunk, len as u8))
    }

    #[inline(always)]
    unsafe fn item(&self, (chunk, len): &Self::Fetched, start: usize, index: usize) -> S::Item {
        let len = usize::from(*len);
        // SAFETY: that is where the chunk came from.
        unsafe { self.source.item(chunk, self.source.len() - start - len, len - 1 - index) }
    }

    #[inline(always)]
    fn prefetch(&self, warp: Warp<'_>, start: usize, len: u32) {
        let (end, len) = (self.source.len().saturating_sub(start), self.len_from(start, len));
        self.source.prefetch(warp, end - len as usize, len);
    }
}

/// Every so many items of another source, from its first.
#[derive(Argument, Clone, Copy)]
pub struct StepBy<S> {
    source: S,
    /// One less than the step, which cannot be 0.
    gap: usize,
}

impl<S> StepBy<S> {
    /// Reads items 0, `step`, `2 * step` and so on.
    ///
    /// # Panics
    /// If `step` is 0.
    #[track_caller]
    pub fn new(source: S, step: usize) -> Self {
        Self { source, gap: step.checked_sub(1).expect("a step must not be 0") }
    }
}

// SAFETY: an index below its length is, times the step, below its source's.
unsafe impl<S: Source> Source for StepBy<S> {
    type Item = S::Item;

    fetch_nothing!();
    forward!(source: extent);

    #[inline(always)]
    fn len(&self) -> usize {
        self.source.len().div_ceil(self.gap.saturating_add(1))
    }

    #[inline(always)]
    unsafe fn item(&self, (): &(), start: usize, index: usize) -> S::Item {
        // SAFETY: the caller's promise.
        unsafe { self.source.load((start + index) * (self.gap + 1)) }
    }
}

/// The items of one source, at the indices that another gives.
#[derive(Argument, Clone, Copy)]
pub struct Gathered<S, I> {
    items: S,
    indices: I,
    faults: Faults,
}

impl<S, I> Gathered<S, I> {
    /// Item `i` is `items[indices[i]]`. An index out of range is an error, and gives an item of zero bytes.
    pub fn new(items: S, indices: I) -> Self {
        Self { items, indices, faults: Faults::PENDING }
    }
}

// SAFETY: it checks each index.
unsafe impl<S: Source<Item: Item>, I: Source<Item: Index>> Source for Gathered<S, I> {
    type Item = S::Item;
    type Fetched = I::Fetched;
    const FOOTPRINT: Footprint = I::FOOTPRINT;

    forward!(indices: len, stage, fetch, prefetch);

    fn extent(&self) -> Extent {
        if let mismatch @ Extent::Mismatch(..) = self.items.extent() { mismatch } else { self.indices.extent() }
    }

    #[inline(always)]
    unsafe fn item(&self, fetched: &I::Fetched, start: usize, index: usize) -> S::Item {
        // SAFETY: the caller's promise, the check, and that zero bytes are an item.
        unsafe {
            match self.faults.check(self.indices.item(fetched, start, index), self.items.len()) {
                Some(index) => self.items.load(index),
                None => core::mem::zeroed(),
            }
        }
    }
}
