use super::BinaryOp;
use crate::Item;
use core::ops::{Add, Mul};

/// An item that [`Sum`] can add. Addition must be associative and commutative, rounding aside.
pub trait Additive: Item {
    /// The sum of no items.
    const ZERO: Self;

    /// Adds. Integers wrap.
    fn plus(self, other: Self) -> Self;
}

/// An item that can form a sequence.
pub trait Progression: Item {
    /// Where a sequence starts unless told otherwise.
    const START: Self;

    /// How a sequence steps unless told otherwise.
    const STEP: Self;

    /// `start + step * index`. Integers wrap.
    fn nth(start: Self, step: Self, index: usize) -> Self;
}

/// Addition. Integers wrap.
#[doc(alias = "plus")]
#[derive(Item, Clone, Copy, Debug)]
pub struct Sum;

impl<T: Additive> BinaryOp<T> for Sum {
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        left.plus(right)
    }
}

/// Multiplication of primitive numbers. Integers wrap.
#[doc(alias = "multiplies")]
#[derive(Item, Clone, Copy, Debug)]
pub struct Product;

macro_rules! numbers {
    ($add:ident, $multiply:ident; $($number:ty)*) => {$(
        impl Additive for $number {
            const ZERO: Self = 0 as Self;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$add(other)
            }
        }

        impl Progression for $number {
            const START: Self = 0 as Self;
            const STEP: Self = 1 as Self;

            #[inline(always)]
            fn nth(start: Self, step: Self, index: usize) -> Self {
                start.plus(Product.combine(step, index as Self))
            }
        }

        impl BinaryOp<$number> for Product {
            const COMMUTATIVE: bool = true;

            #[inline(always)]
            fn combine(&self, left: $number, right: $number) -> $number {
                left.$multiply(right)
            }
        }
    )*};
}
numbers!(wrapping_add, wrapping_mul; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
numbers!(add, mul; f32 f64);
