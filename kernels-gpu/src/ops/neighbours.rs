//! Functions of an item and the one before it.

use super::{BinaryOp, Compare, Primitive};
use crate::{Argument, Item};

/// A function of an item and the one before it.
pub trait NeighbourOp<T>: Copy {
    /// What it returns.
    type Output: Copy;

    /// That for the first item.
    fn first(&self, item: T) -> Self::Output;

    /// That for any other.
    fn next(&self, previous: T, item: T) -> Self::Output;
}

/// Gives `Some` for an item that starts a run, and `None` for one that equals the one before it.
#[derive(Argument, Clone, Copy, Debug)]
pub struct StartsRun<E>(pub E);

impl<T: Copy, E: Compare<T>> NeighbourOp<T> for StartsRun<E> {
    type Output = Option<T>;

    #[inline(always)]
    fn first(&self, item: T) -> Option<T> {
        Some(item)
    }

    #[inline(always)]
    fn next(&self, previous: T, item: T) -> Option<T> {
        (!self.0.holds(previous, item)).then_some(item)
    }
}

/// Whether an item is less than the one before it.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Descends<C>(pub C);

impl<T, C: Compare<T>> NeighbourOp<T> for Descends<C> {
    type Output = bool;

    #[inline(always)]
    fn first(&self, _: T) -> bool {
        false
    }

    #[inline(always)]
    fn next(&self, previous: T, item: T) -> bool {
        self.0.holds(item, previous)
    }
}

/// Keeps the first item, and gives each other to a function after the one before it.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Adjacent<F>(pub F);

impl<T: Copy, F: BinaryOp<T>> NeighbourOp<T> for Adjacent<F> {
    type Output = T;

    #[inline(always)]
    fn first(&self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn next(&self, previous: T, item: T) -> T {
        self.0.combine(previous, item)
    }
}

/// Keeps the first number, and takes from each other the one before it. Integers wrap.
#[derive(Item, Clone, Copy, Debug)]
pub struct Difference;

impl<T: Primitive> NeighbourOp<T> for Difference {
    type Output = T;

    #[inline(always)]
    fn first(&self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn next(&self, previous: T, item: T) -> T {
        item.minus(previous)
    }
}
