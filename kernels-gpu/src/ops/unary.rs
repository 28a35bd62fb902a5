use super::{Primitive, UnaryOp, inclusive_bounds};
use crate::{Argument, Item};
use core::{
    marker::PhantomData,
    ops::{Not, RangeBounds},
};

/// The predicate that [`within`] and [`equal_to`] return. `!` gives its opposite, [`Outside`].
#[derive(Item, Clone, Copy, Debug)]
pub struct Within<T> {
    least: T,
    greatest: T,
}

/// The opposite of a [`Within`].
#[derive(Item, Clone, Copy, Debug)]
pub struct Outside<T>(Within<T>);

/// Holds for numbers in `range`, such as `..10` or `1.0..=2.0`. NaN is in no range.
pub fn within<T: Primitive>(range: impl RangeBounds<T>) -> Within<T> {
    let (least, greatest) = inclusive_bounds(&range).unwrap_or((T::GREATEST, T::LEAST));
    Within { least, greatest }
}

/// Holds for numbers that are `== value`.
pub fn equal_to<T: Primitive>(value: T) -> Within<T> {
    within(value..=value)
}

impl<T> Not for Within<T> {
    type Output = Outside<T>;

    fn not(self) -> Outside<T> {
        Outside(self)
    }
}

impl<T: Primitive> UnaryOp<T> for Within<T> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        (self.least <= item) & (item <= self.greatest)
    }
}

impl<T: Primitive> UnaryOp<T> for Outside<T> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        !self.0.apply(item)
    }
}

/// Converts to `U` without loss, by `From`.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Widen<U>(PhantomData<U>);

impl<U> Default for Widen<U> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T, U: From<T> + Copy> UnaryOp<T> for Widen<U> {
    type Output = U;

    #[inline(always)]
    fn apply(&self, item: T) -> U {
        item.into()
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
