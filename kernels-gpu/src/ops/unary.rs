use super::{Number, UnaryOp, inclusive_bounds};
use crate::{Argument, Item};
use core::{
    marker::PhantomData,
    ops::{Not, RangeBounds},
};

/// The predicate that [`within`] and [`equal_to`] return. `!` gives its opposite.
#[derive(Item, Clone, Copy, Debug)]
pub struct Within<T> {
    least: T,
    greatest: T,
    is_inverted: bool,
}

/// Holds for numbers in `range`, such as `..10` or `1.0..=2.0`. NaN is in no range.
pub fn within<T: Number>(range: impl RangeBounds<T>) -> Within<T> {
    let empty = (T::LEAST.next_above().unwrap_or(T::LEAST), T::LEAST);
    let (least, greatest) = inclusive_bounds(&range).unwrap_or(empty);
    Within { least, greatest, is_inverted: false }
}

/// Holds for numbers that are `== value`.
pub fn equal_to<T: Number>(value: T) -> Within<T> {
    within(value..=value)
}

impl<T> Not for Within<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }
}

impl<T: Number> UnaryOp<T> for Within<T> {
    type Output = bool;

    /// A comparison can take an exclusive or for free, so this is two instructions either way.
    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        (item.native() >= self.least.native()) ^ self.is_inverted ^ (item.native() > self.greatest.native())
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
