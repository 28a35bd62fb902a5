use super::{BinaryOp, Compare};
use crate::{Argument, Item};

/// An item with a standard order, which extrema use unless given a comparator.
///
/// Among floats every NaN is greatest, NaNs tie with each other, and −0 ties with +0.
pub trait Ordered: Copy {
    /// Whether items that tie are identical, so that it cannot matter which of them wins.
    const TIES_ARE_IDENTICAL: bool = false;

    /// Whether `self` comes strictly before `other`.
    fn precedes(self, other: Self) -> bool;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Ordered for $integer {
            const TIES_ARE_IDENTICAL: bool = true;

            #[inline(always)]
            fn precedes(self, other: Self) -> bool {
                self.lt(&other)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bool char);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Ordered for $float {
            #[inline(always)]
            fn precedes(self, other: Self) -> bool {
                !self.is_nan() & !self.ge(&other)
            }
        }

        impl Compare<$float> for TotalOrder {
            #[inline(always)]
            fn holds(&self, left: $float, right: $float) -> bool {
                left.total_cmp(&right).is_lt()
            }
        }
    )*};
}
floats!(f32 f64);

/// The standard order, ascending.
#[derive(Item, Clone, Copy, Debug)]
pub struct Less;

impl<T: Ordered> Compare<T> for Less {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        left.precedes(right)
    }
}

/// The standard order, descending.
#[derive(Item, Clone, Copy, Debug)]
pub struct Greater;

impl<T: Ordered> Compare<T> for Greater {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        right.precedes(left)
    }
}

/// Floats ascending by `total_cmp`: −NaN, −∞, …, −0, +0, …, +∞, NaN.
#[doc(alias = "total_cmp")]
#[derive(Item, Clone, Copy, Debug)]
pub struct TotalOrder;

/// An order, backwards.
#[derive(Argument, Clone, Copy, Debug)]
pub struct Reversed<C>(pub C);

impl<T, C: Compare<T>> Compare<T> for Reversed<C> {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        self.0.holds(right, left)
    }
}

/// Equality by `==`.
#[derive(Item, Clone, Copy, Debug)]
pub struct Equal;

impl<T: PartialEq> Compare<T> for Equal {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        left == right
    }
}

/// The lesser of two items in the standard order, and the earlier on a tie.
#[doc(alias = "minimum")]
#[derive(Item, Clone, Copy, Debug)]
pub struct Min;

impl<T: Ordered> BinaryOp<T> for Min {
    const COMMUTATIVE: bool = T::TIES_ARE_IDENTICAL;

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        if right.precedes(left) { right } else { left }
    }
}

/// The greater of two items in the standard order, and the earlier on a tie.
#[doc(alias = "maximum")]
#[derive(Item, Clone, Copy, Debug)]
pub struct Max;

impl<T: Ordered> BinaryOp<T> for Max {
    const COMMUTATIVE: bool = T::TIES_ARE_IDENTICAL;

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        if left.precedes(right) { right } else { left }
    }
}

/// The earlier of two items.
#[derive(Item, Clone, Copy, Debug)]
pub struct First;

impl<T> BinaryOp<T> for First {
    #[inline(always)]
    fn combine(&self, left: T, _right: T) -> T {
        left
    }
}
