//! Random numbers that are a function of a seed, a counter and the index, and so the same on every backend.

use super::Source;
use crate::{Argument, Item, Value, arch::math, ops::Number};
use core::ops::RangeBounds;
use rand_xoshiro::{
    SplitMix64,
    rand_core::{Rng, SeedableRng},
};

/// A stream of SplitMix64, in which any draw can be reached at once.
#[derive(Item, Clone, Copy)]
pub(crate) struct Draws(u64);

impl Draws {
    /// The seed is mixed, so that related ones do not give overlapping streams.
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    #[inline(always)]
    pub fn bits(self, index: u64) -> u64 {
        // The state only ever advances by this constant.
        const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
        mix(self.0.wrapping_add(GAMMA.wrapping_mul(index)))
    }
}

#[inline(always)]
fn mix(state: u64) -> u64 {
    SplitMix64::seed_from_u64(state).next_u64()
}

/// The numbers from 0 up to some greatest.
#[doc(hidden)]
#[derive(Item, Clone, Copy)]
pub struct Choices {
    greatest: u64,
    /// Draws whose low half falls below this would favour some.
    biased_below: u64,
}

impl Choices {
    pub(crate) fn up_to(greatest: u64) -> Self {
        let count = greatest.wrapping_add(1);
        Self { greatest, biased_below: count.wrapping_neg().checked_rem(count).unwrap_or(0) }
    }

    /// Lemire's method: scale by multiplying, and draw again in the rare biased case. They all fit in a `T`.
    #[inline(always)]
    pub(crate) fn choose<T>(self, mut bits: u64) -> u64 {
        // Knowing that halves the multiplications for narrower types.
        let greatest = if size_of::<T>() <= 4 { self.greatest as u32 as u64 } else { self.greatest };
        loop {
            let scaled = u128::from(bits) * u128::from(greatest) + u128::from(bits);
            if scaled as u64 >= self.biased_below {
                return (scaled >> 64) as u64;
            }
            bits = mix(bits);
        }
    }
}

/// A number that can be drawn uniformly: an integer of up to 64 bits, `f32` or `f64`.
pub trait Drawable: Number {
    #[doc(hidden)]
    type Spread: Item;

    /// What drawing from a range needs beside its least number. `None` if it is infinite.
    #[doc(hidden)]
    fn spread(least: Self, greatest: Self) -> Option<Self::Spread>;

    #[doc(hidden)]
    fn draw(least: Self, spread: Self::Spread, bits: u64) -> Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Drawable for $integer {
            type Spread = Choices;

            fn spread(least: Self, greatest: Self) -> Option<Choices> {
                Some(Choices::up_to(greatest.abs_diff(least) as u64))
            }

            #[inline(always)]
            fn draw(least: Self, choices: Choices, bits: u64) -> Self {
                least.wrapping_add(choices.choose::<Self>(bits) as Self)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($float:ty: $bits:ty)*) => {$(
        impl Drawable for $float {
            /// The range's width, and its greatest number, which rounding must not pass.
            type Spread = [Self; 2];

            fn spread(least: Self, greatest: Self) -> Option<[Self; 2]> {
                (greatest - least).is_finite().then_some([greatest - least, greatest])
            }

            #[inline(always)]
            fn draw(least: Self, [width, greatest]: [Self; 2], bits: u64) -> Self {
                let unit = (bits >> (64 - Self::MANTISSA_DIGITS)) as $bits as Self * (Self::EPSILON / 2.0);
                math::fma(unit, width, least).min(greatest)
            }
        }
    )*};
}
floats!(f32: u32 f64: u64);

/// What `uniform` returns.
#[derive(Argument, Clone, Copy)]
pub struct Uniform<'a, T: Drawable> {
    draws: Draws,
    counter: Value<'a, u64>,
    least: T,
    spread: T::Spread,
    len: usize,
}

impl<'a, T: Drawable> Uniform<'a, T> {
    /// `None` if the range is empty or infinite.
    #[doc(hidden)]
    pub fn new(seed: u64, range: impl RangeBounds<T>, len: usize) -> Option<Self> {
        let (least, greatest) = crate::ops::inclusive_bounds(&range)?;
        Some(Self { draws: Draws::new(seed), counter: 0.into(), least, spread: T::spread(least, greatest)?, len })
    }

    /// Other numbers for each value of `counter`, which starts as 0. Pass a `&Scalar` for a graph to draw anew.
    pub fn at(self, counter: impl Into<Value<'a, u64>>) -> Self {
        Self { counter: counter.into(), ..self }
    }
}

// SAFETY: it touches no memory.
unsafe impl<T: Drawable> Source for Uniform<'_, T> {
    type Item = T;

    fetch_nothing!();

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn item(&self, (): &(), start: usize, index: usize) -> T {
        // The counter's draw starts the items' stream.
        T::draw(self.least, self.spread, Draws(self.draws.bits(self.counter.get())).bits((start + index) as u64))
    }
}
