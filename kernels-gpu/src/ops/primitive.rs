use super::{Additive, Ordered, Progression};
use crate::{Item, chunk::Chunk};
use core::ops::{Bound, RangeBounds};

/// A built-in integer or float, `f16` or `bf16`.
pub trait Number: Item + Ordered + PartialOrd {
    /// The type that the GPU compares it as.
    #[doc(hidden)]
    type Native: Primitive;
    #[doc(hidden)]
    const LEAST: Self;
    #[doc(hidden)]
    const GREATEST: Self;
    #[doc(hidden)]
    fn native(self) -> Self::Native;
    /// An 8- or 16-bit integer's bits, at the top of a word.
    #[doc(hidden)]
    #[inline(always)]
    fn top_bits(self) -> Option<u32> {
        // A 16-bit float is compared as a wider type.
        let is_narrow_integer = size_of::<Self>() == size_of::<Self::Native>() && size_of::<Self>() <= 2;
        // SAFETY: a number has no padding, and the rest of a chunk is zero.
        is_narrow_integer
            .then(|| unsafe { Chunk::of(self).word(0).assume_init() } << (32 - 8 * size_of::<Self>().min(4)))
    }
    #[doc(hidden)]
    fn next_above(self) -> Option<Self>;
    #[doc(hidden)]
    fn next_below(self) -> Option<Self>;
}

/// A built-in integer or float.
pub trait Primitive: Number + Additive + Progression {
    #[doc(hidden)]
    fn minus(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($least:ident, $greatest:ident, |$x:ident| $above:expr, $below:expr, $native:expr; $($number:ty = $as:ty),*) => {$(
        impl Number for $number {
            type Native = $as;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;

            #[inline(always)]
            fn native(self) -> $as {
                let $x = self;
                $native
            }

            fn next_above(self) -> Option<Self> {
                Some(self).filter(|&x| x < Self::GREATEST).map(|$x| $above)
            }

            fn next_below(self) -> Option<Self> {
                Some(self).filter(|&x| x > Self::LEAST).map(|$x| $below)
            }
        }
    )*};
}
pub(super) use numbers;

macro_rules! primitives {
    ($least:ident, $greatest:ident, |$x:ident| $above:expr, $below:expr, $minus:path; $($primitive:ty)*) => {
        numbers!($least, $greatest, |$x| $above, $below, $x; $($primitive = $primitive),*);
        $(impl Primitive for $primitive {
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
        })*
    };
}
primitives!(MIN, MAX, |x| x + 1, x - 1, Self::wrapping_sub; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
primitives!(NEG_INFINITY, INFINITY, |x| x.next_up(), x.next_down(), core::ops::Sub::sub; f32 f64);

/// The least and the greatest value in `range`, or `None` if it is empty.
pub(crate) fn inclusive_bounds<T: Number>(range: &impl RangeBounds<T>) -> Option<(T, T)> {
    let inclusive = |bound: Bound<&T>, inward: fn(T) -> Option<T>, limit: T| match bound {
        Bound::Included(&value) => Some(value),
        Bound::Excluded(&value) => inward(value),
        Bound::Unbounded => Some(limit),
    };
    let least = inclusive(range.start_bound(), T::next_above, T::LEAST)?;
    let greatest = inclusive(range.end_bound(), T::next_below, T::GREATEST)?;
    (least <= greatest).then_some((least, greatest))
}
