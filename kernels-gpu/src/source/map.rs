use super::{Footprint, Source};
use crate::{Argument, ops::UnaryOp};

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

    forward!(source: len, extent, stage, fetch, prefetch);

    #[inline(always)]
    unsafe fn item(&self, fetched: &S::Fetched, start: usize, index: usize) -> F::Output {
        // SAFETY: the caller's promise.
        self.function.apply(unsafe { self.source.item(fetched, start, index) })
    }
}

/// A source of each of another's items, after its index.
#[derive(Argument, Clone, Copy)]
pub struct Enumerate<S> {
    source: S,
}

impl<S> Enumerate<S> {
    /// Numbers the items of `source` from 0.
    pub fn new(source: S) -> Self {
        Self { source }
    }
}

// SAFETY: it reads only what its source does.
unsafe impl<S: Source> Source for Enumerate<S> {
    type Item = (usize, S::Item);
    type Fetched = S::Fetched;
    const FOOTPRINT: Footprint = S::FOOTPRINT;

    forward!(source: len, extent, stage, fetch, prefetch);

    #[inline(always)]
    unsafe fn item(&self, fetched: &S::Fetched, start: usize, index: usize) -> Self::Item {
        // SAFETY: the caller's promise.
        (start + index, unsafe { self.source.item(fetched, start, index) })
    }
}
