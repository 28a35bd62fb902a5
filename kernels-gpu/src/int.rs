//! Integer math for any primitive integer, on the host and on the device.

use num_traits::{CheckedRem, PrimInt};

/// The zero bits above the highest one bit, counted in `T`'s own width.
#[doc(alias = "clz")]
#[inline(always)]
pub fn leading_zeros<T: PrimInt>(x: T) -> u32 {
    x.leading_zeros()
}

/// Whether `x` is 1, 2, 4 and so on. Zero and negative numbers are not.
#[inline(always)]
pub fn is_power_of_two<T: PrimInt>(x: T) -> bool {
    x > T::zero() && x.count_ones() == 1
}

/// Whether `x` is odd.
#[inline(always)]
pub fn is_odd<T: PrimInt>(x: T) -> bool {
    x & T::one() == T::one()
}

/// The greatest `k` with 2<sup>k</sup> ≤ `x`, or `None` unless `x` is positive.
#[inline(always)]
pub fn log2_floor<T: PrimInt>(x: T) -> Option<u32> {
    (x > T::zero()).then(|| T::zero().count_zeros() - 1 - x.leading_zeros())
}

/// The least `k` with 2<sup>k</sup> ≥ `x`, or `None` unless `x` is positive.
#[inline(always)]
pub fn log2_ceil<T: PrimInt>(x: T) -> Option<u32> {
    log2_floor(x).map(|floor| floor + u32::from(!is_power_of_two(x)))
}

/// `x / divisor`, rounded toward zero. `None` if the divisor is zero or the quotient does not fit.
#[inline(always)]
pub fn div_toward_zero<T: PrimInt>(x: T, divisor: T) -> Option<T> {
    x.checked_div(&divisor)
}

/// `x / divisor`, rounded toward +∞. `None` if the divisor is zero or the quotient does not fit.
#[doc(alias = "ceil_div")]
#[inline(always)]
pub fn div_up<T: PrimInt>(x: T, divisor: T) -> Option<T> {
    let quotient = x.checked_div(&divisor)?;
    let rounded_down = quotient * divisor != x && (x > T::zero()) == (divisor > T::zero());
    Some(if rounded_down { quotient + T::one() } else { quotient })
}

/// The multiple of `step` nearest to `x` on the side of zero. `None` if `step` is zero.
#[inline(always)]
pub fn round_toward_zero<T: PrimInt + CheckedRem>(x: T, step: T) -> Option<T> {
    // With a step other than zero only `MIN % -1` fails, and its remainder is zero.
    (!step.is_zero()).then(|| x - x.checked_rem(&step).unwrap_or(T::zero()))
}

/// The least multiple of `step` that is at least `x`. `None` if `step` is zero or that multiple does not fit.
#[inline(always)]
pub fn round_up<T: PrimInt + CheckedRem>(x: T, step: T) -> Option<T> {
    match round_toward_zero(x, step)? {
        multiple if multiple >= x => Some(multiple),
        multiple if step > T::zero() => multiple.checked_add(&step),
        multiple => multiple.checked_sub(&step),
    }
}
