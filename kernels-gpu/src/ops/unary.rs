use super::{Number, UnaryOp, inclusive_bounds};
use crate::{Argument, Item};
use core::{
    marker::PhantomData,
    ops::{Not, RangeBounds},
};

/// The predicate that [`within`] and [`equal_to`] return. `!` gives its opposite.
#[derive(Item, Clone, Copy, Debug)]
#[repr(C)]
pub struct Within<T> {
    pub(crate) least: T,
    pub(crate) greatest: T,
    pub(crate) is_inverted: bool,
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

    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        let (Some(item), Some(least), Some(greatest)) =
            (item.top_bits(), self.least.top_bits(), self.greatest.top_bits())
        else {
            return (item.native() >= self.least.native())
                ^ self.is_inverted
                ^ (item.native() > self.greatest.native());
        };
        // Narrow items have no time for two comparisons. On a circle, both a range and its opposite are one arc.
        let end = greatest.wrapping_add(1 << (32 - 8 * size_of::<T>().min(4)));
        let (from, to) = if self.is_inverted { (end, least) } else { (least, end) };
        let is_all = from == to && (self.least <= self.greatest) != self.is_inverted;
        item.wrapping_sub(from) < if is_all { u32::MAX } else { to.wrapping_sub(from) }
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
