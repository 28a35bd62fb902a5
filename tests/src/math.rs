//! Runs the integer and floating-point functions on the device.

use num_traits::{CheckedRem, PrimInt};
use warpfold::{
    Result, int,
    math::{self, Real},
    prelude::*,
};

/// What each function of `int` gives. An `Option` is no item, so `None` is `(false, 0)`.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct IntegerAnswers<T> {
    pub leading_zeros: u32,
    pub is_power_of_two: bool,
    pub is_odd: bool,
    pub log2_floor: (bool, u32),
    pub log2_ceil: (bool, u32),
    pub div_toward_zero: (bool, T),
    pub div_up: (bool, T),
    pub round_toward_zero: (bool, T),
    pub round_up: (bool, T),
}

impl<T: PrimInt + CheckedRem> IntegerAnswers<T> {
    /// Asks about `x`, with `y` as the divisor and the step.
    #[inline]
    pub fn of(x: T, y: T) -> Self {
        Self {
            leading_zeros: int::leading_zeros(x),
            is_power_of_two: int::is_power_of_two(x),
            is_odd: int::is_odd(x),
            log2_floor: flagged(int::log2_floor(x)),
            log2_ceil: flagged(int::log2_ceil(x)),
            div_toward_zero: flagged(int::div_toward_zero(x, y)),
            div_up: flagged(int::div_up(x, y)),
            round_toward_zero: flagged(int::round_toward_zero(x, y)),
            round_up: flagged(int::round_up(x, y)),
        }
    }
}

/// An optional integer as an item.
#[inline]
pub fn flagged<T: PrimInt>(number: Option<T>) -> (bool, T) {
    (number.is_some(), number.unwrap_or(T::zero()))
}

/// [`IntegerAnswers::of`] each pair.
pub fn integer_answers<T: Item + PrimInt + CheckedRem>(
    gpu: &Gpu,
    pairs: Slice<(T, T)>,
) -> Result<DeviceVec<IntegerAnswers<T>>> {
    pairs.map(gpu!(|(x, y)| IntegerAnswers::of(x, y))).collect(gpu)
}

/// √a and a × b + c, for each `[a, b, c]`.
pub fn sqrt_and_fma<T: Item + Real>(gpu: &Gpu, operands: Slice<[T; 3]>) -> Result<DeviceVec<[T; 2]>> {
    operands.map(gpu!(|[a, b, c]| [math::sqrt(a), math::fma(a, b, c)])).collect(gpu)
}

/// `[exp, ln]` of each item.
pub fn exp_and_ln(gpu: &Gpu, items: Slice<f32>) -> Result<DeviceVec<[f32; 2]>> {
    items.map(gpu!(|x| [math::exp(x), math::ln(x)])).collect(gpu)
}
