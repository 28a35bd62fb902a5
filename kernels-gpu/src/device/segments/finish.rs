//! Folds, extrema and searches as one reduction: each is an operator, and a result that is made from its total.

use crate::{
    Argument, Item,
    ops::{BinaryOp, Compare, UnaryOp},
};

/// Stands for no index.
const NOWHERE: usize = usize::MAX;

/// A segment's result, whose total is a `T`.
pub trait Finish<T>: Item {
    /// Whether it has an index, which counts from the segment's start.
    const IS_INDEXED: bool = true;

    /// From the total of the segment's items, and the index in the source of the first. Only a fold has an initial
    /// value.
    fn finish(initial: Option<T>, total: Option<T>, op: impl BinaryOp<T>, start: usize) -> Self;
}

/// A fold.
impl<T: Item> Finish<T> for T {
    const IS_INDEXED: bool = false;

    #[inline(always)]
    fn finish(initial: Option<T>, total: Option<T>, op: impl BinaryOp<T>, _start: usize) -> T {
        total.map_or(or_zero(initial), |total| op.combine(or_zero(initial), total))
    }
}

#[inline(always)]
pub(super) fn or_zero<T: Item>(item: Option<T>) -> T {
    // SAFETY: zero bytes are an item.
    item.unwrap_or(unsafe { core::mem::zeroed() })
}

/// An `Option<(usize, T)>` in device memory: a segment's least or greatest item, and its index in that segment.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct MaybeElement<T> {
    index: usize,
    item: T,
}

impl<T> MaybeElement<T> {
    /// The index and the item, or `None` for an empty segment.
    #[inline(always)]
    pub fn get(self) -> Option<(usize, T)> {
        (self.index != NOWHERE).then_some((self.index, self.item))
    }
}

impl<T: Item> Finish<(usize, T)> for MaybeElement<T> {
    #[inline(always)]
    fn finish(_: Option<(usize, T)>, total: Option<(usize, T)>, _: impl BinaryOp<(usize, T)>, start: usize) -> Self {
        let index = total.map_or(NOWHERE, |(index, _)| index.wrapping_sub(start));
        Self { index, item: or_zero(total.map(|(_, item)| item)) }
    }
}

/// An `Option<usize>` in device memory: the index in a segment of its first match.
#[derive(Item, Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaybeIndex(usize);

impl MaybeIndex {
    /// The index, or `None` if nothing matched.
    #[inline(always)]
    pub fn get(self) -> Option<usize> {
        (self.0 != NOWHERE).then_some(self.0)
    }
}

impl Finish<usize> for MaybeIndex {
    #[inline(always)]
    fn finish(_: Option<usize>, total: Option<usize>, _: impl BinaryOp<usize>, start: usize) -> Self {
        Self(total.and_then(|index| Self(index).get()).map_or(NOWHERE, |index| index.wrapping_sub(start)))
    }
}

/// Of two items with their indices, the one that comes first in an order, or else has the lower index.
#[derive(Argument, Clone, Copy)]
pub struct FirstBy<C>(pub C);

impl<T: Copy, C: Compare<T>> BinaryOp<(usize, T)> for FirstBy<C> {
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(&self, left: (usize, T), right: (usize, T)) -> (usize, T) {
        let right_wins = self.0.holds(right.1, left.1) | (!self.0.holds(left.1, right.1) & (right.0 < left.0));
        if right_wins { right } else { left }
    }
}

/// The index of an item that satisfies a predicate. Any other gets one that loses to all under `Min`.
#[derive(Argument, Clone, Copy)]
pub struct IndexIf<P>(pub P);

impl<T, P: UnaryOp<T, Output = bool>> UnaryOp<(usize, T)> for IndexIf<P> {
    type Output = usize;

    #[inline(always)]
    fn apply(&self, (index, item): (usize, T)) -> usize {
        if self.0.apply(item) { index } else { NOWHERE }
    }
}
