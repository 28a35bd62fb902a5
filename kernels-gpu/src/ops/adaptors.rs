//! The functions through which algorithms share a kernel: most are a reduction, a search or a copy of a mapped source.

use super::{BinaryOp, Compare, UnaryOp};
use crate::{Argument, Item, closure::Table};

/// Whether a predicate gives the answer that is wanted. That is an argument, so one kernel serves both.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Is<P>(pub P, pub bool);

impl<T, P: UnaryOp<T, Output = bool>> UnaryOp<T> for Is<P> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        self.0.apply(item) == self.1
    }
}

/// Gives `Some(item)` where a predicate holds, and `None` elsewhere.
#[derive(Argument, Clone, Copy, Debug)]
pub struct KeepIf<P>(pub P);

impl<T: Copy, P: UnaryOp<T, Output = bool>> UnaryOp<T> for KeepIf<P> {
    type Output = Option<T>;

    #[inline(always)]
    fn apply(&self, item: T) -> Option<T> {
        self.0.apply(item).then_some(item)
    }
}

/// Turns `(item, true)` into `Some(item)`, and `(item, false)` into `None`.
#[derive(Item, Clone, Copy, Debug)]
pub struct Flagged;

impl<T> UnaryOp<(T, bool)> for Flagged {
    type Output = Option<T>;

    #[inline(always)]
    fn apply(&self, (item, flag): (T, bool)) -> Option<T> {
        flag.then_some(item)
    }
}

/// Pairs an item with a predicate's answer.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Judge<P>(pub P);

impl<T: Copy, P: UnaryOp<T, Output = bool>> UnaryOp<T> for Judge<P> {
    type Output = (T, bool);

    #[inline(always)]
    fn apply(&self, item: T) -> (T, bool) {
        (item, self.0.apply(item))
    }
}

/// Gives another item in place of each that satisfies a predicate.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Replace<P, T>(pub P, pub T);

impl<T: Copy, P: UnaryOp<T, Output = bool>> UnaryOp<T> for Replace<P, T> {
    type Output = T;

    #[inline(always)]
    fn apply(&self, item: T) -> T {
        if self.0.apply(item) { self.1 } else { item }
    }
}

/// Combines the two items of a pair.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Combine<Op>(pub Op);

impl<T, Op: BinaryOp<T>> UnaryOp<(T, T)> for Combine<Op> {
    type Output = T;

    #[inline(always)]
    fn apply(&self, (left, right): (T, T)) -> T {
        self.0.combine(left, right)
    }
}

/// Whether the two items of a pair are not equal.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Differ<E>(pub E);

impl<T, E: Compare<T>> UnaryOp<(T, T)> for Differ<E> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, (left, right): (T, T)) -> bool {
        !self.0.holds(left, right)
    }
}

/// Where an item would go in a sorted table.
#[derive(Argument, Clone, Copy)]
pub struct Search<'a, T, C> {
    /// The table.
    pub sorted: Table<'a, T>,
    /// Its order.
    pub less: C,
    /// Whether the item goes after those that it ties with.
    pub is_upper: bool,
}

impl<T: Item, C: Compare<T>> UnaryOp<T> for Search<'_, T, C> {
    type Output = usize;

    #[inline(always)]
    fn apply(&self, needle: T) -> usize {
        match self.is_upper {
            true => self.sorted.partition_point(
                #[inline(always)]
                |item| !self.less.holds(needle, item),
            ),
            false => self.sorted.partition_point(
                #[inline(always)]
                |item| self.less.holds(item, needle),
            ),
        }
    }
}

/// Adds 1, and wraps.
#[derive(Item, Clone, Copy, Debug)]
pub struct Increment;

impl UnaryOp<u64> for Increment {
    type Output = u64;

    #[inline(always)]
    fn apply(&self, counter: u64) -> u64 {
        counter.wrapping_add(1)
    }
}
