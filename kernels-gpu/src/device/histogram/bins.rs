//! Which bin an item falls in.

use crate::{
    Argument, Fault, Faults, Item,
    block::Block,
    closure::Table,
    ops::{Number, Ordered},
};
use core::ops::{Bound, RangeBounds};

/// What an item outside all bins gets.
const OUTSIDE: u32 = u32::MAX;

/// Gives each item a bin.
pub trait Bins<T>: Argument + Copy {
    /// Its bin, or any number past the last.
    fn bin(&self, item: T) -> u32;

    /// Reports what is wrong with the bins. Every thread of a launch calls it.
    #[inline(always)]
    fn check(&self, _block: Block<'_>) {}
}

/// A number whose range can be cut into even bins.
pub trait Binned: Number {
    #[doc(hidden)]
    type Even: Bins<Self>;

    /// `None` if the range is empty or infinite.
    #[doc(hidden)]
    fn even(range: &impl RangeBounds<Self>, bins: u32) -> Option<Self::Even>;
}

/// Even bins over integers. The bin is `(item - least) * bins / width` exactly, by multiplying with that fraction.
#[derive(Item, Clone, Copy)]
pub struct EvenIntegers<T, U> {
    least: T,
    /// The width, less one.
    span: U,
    whole: u32,
    /// In twice a `U`'s bits, high half first, rounded up. The error then never adds up to a step.
    fraction: [U; 2],
}

macro_rules! integers {
    ($unsigned:ty, $double:ty: $($integer:ty)*) => {$(
        impl Binned for $integer {
            type Even = EvenIntegers<Self, $unsigned>;

            fn even(range: &impl RangeBounds<Self>, bins: u32) -> Option<Self::Even> {
                let (least, greatest) = crate::ops::inclusive_bounds(range)?;
                let (span, bins) = (greatest.abs_diff(least) as $unsigned, <$double>::from(bins));
                let width = <$double>::from(span) + 1;
                let high = (bins % width) << <$unsigned>::BITS;
                let fraction = [high / width, ((high % width) << <$unsigned>::BITS).div_ceil(width)];
                Some(EvenIntegers { least, span, whole: (bins / width) as u32, fraction: fraction.map(|half| half as $unsigned) })
            }
        }

        impl Bins<$integer> for EvenIntegers<$integer, $unsigned> {
            #[inline(always)]
            fn bin(&self, item: $integer) -> u32 {
                let offset = (item as $unsigned).wrapping_sub(self.least as $unsigned);
                let [high, low] = self.fraction.map(|half| <$double>::from(half) * <$double>::from(offset));
                let part = ((high + (low >> <$unsigned>::BITS)) >> <$unsigned>::BITS) as u32;
                if offset <= self.span { (offset as u32).wrapping_mul(self.whole).wrapping_add(part) } else { OUTSIDE }
            }
        }
    )*};
}
integers!(u32, u64: u8 u16 u32 i8 i16 i32);
integers!(u64, u128: u64 usize i64 isize);

/// Even bins over floats.
#[derive(Item, Clone, Copy)]
pub struct EvenFloats<F> {
    least: F,
    greatest: F,
    start: F,
    bins_per_unit: F,
    last_bin: u32,
}

macro_rules! floats {
    ($($float:ty = $native:ty),*) => {$(
        impl Binned for $float {
            type Even = EvenFloats<$native>;

            fn even(range: &impl RangeBounds<Self>, bins: u32) -> Option<Self::Even> {
                let (least, greatest) = crate::ops::inclusive_bounds(range)?;
                let edge = |bound: Bound<&Self>| match bound {
                    Bound::Included(edge) | Bound::Excluded(edge) => Some(edge.native()),
                    Bound::Unbounded => None,
                };
                let (start, end) = edge(range.start_bound()).zip(edge(range.end_bound()))?;
                let (least, greatest, bins_per_unit) = (least.native(), greatest.native(), bins as $native / (end - start));
                let even = EvenFloats { least, greatest, start, bins_per_unit, last_bin: bins - 1 };
                (bins_per_unit.is_finite() && bins_per_unit > 0.0).then_some(even)
            }
        }

        impl Bins<$float> for EvenFloats<$native> {
            #[inline(always)]
            fn bin(&self, item: $float) -> u32 {
                let item = item.native();
                let bin = (((item - self.start) * self.bins_per_unit) as u32).min(self.last_bin);
                if (self.least <= item) & (item <= self.greatest) { bin } else { OUTSIDE }
            }
        }
    )*};
}
floats!(f32 = f32, f64 = f64, half::f16 = f32, half::bf16 = f32);

/// Bins between given edges. Each has its lower edge, and not its upper.
#[derive(Argument, Clone, Copy)]
pub struct Edges<'a, T> {
    edges: Table<'a, T>,
    faults: Faults,
}

impl<'a, T> Edges<'a, T> {
    /// The bins between `edges`, which must not decrease.
    pub fn new(edges: Table<'a, T>) -> Self {
        Self { edges, faults: Faults::PENDING }
    }
}

impl<T: Item + Ordered> Bins<T> for Edges<'_, T> {
    #[inline(always)]
    fn bin(&self, item: T) -> u32 {
        (self.edges.partition_point(
            #[inline(always)]
            |edge| !item.precedes(edge),
        ) as u32)
            .wrapping_sub(1)
    }

    #[inline(always)]
    fn check(&self, block: Block<'_>) {
        let mut index = block.global_thread() + 1;
        while index < self.edges.len() {
            if self.edges.get(index).precedes(self.edges.get(index - 1)) {
                // SAFETY: the table has made sure that this is a kernel.
                unsafe { self.faults.report(Fault::EdgeDecreases { index }) };
            }
            index += block.global_threads();
        }
    }
}
