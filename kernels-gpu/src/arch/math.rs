//! Floating-point functions that the GPU has instructions for. They also run on the host, through `libm`.
//!
//! `sqrt` and `fma` give the same bits everywhere. `exp` and `ln` are approximate, and differ between GPU and host.

use super::target::float;

/// `f32` or `f64`.
pub trait Real: Copy {
    #[doc(hidden)]
    fn square_root(self) -> Self;
    #[doc(hidden)]
    fn multiply_add(self, factor: Self, addend: Self) -> Self;
}

macro_rules! real {
    ($real:ty, $sqrt:ident, $fma:ident) => {
        impl Real for $real {
            #[inline(always)]
            fn square_root(self) -> Self {
                float::$sqrt(self)
            }

            #[inline(always)]
            fn multiply_add(self, factor: Self, addend: Self) -> Self {
                float::$fma(self, factor, addend)
            }
        }
    };
}
real!(f32, sqrtf, fmaf);
real!(f64, sqrt, fma);

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Real>(x: T) -> T {
    x.square_root()
}

/// `a * b + c`, rounded once.
#[inline(always)]
pub fn fma<T: Real>(a: T, b: T, c: T) -> T {
    a.multiply_add(b, c)
}

/// An `f16` as an `f32`, which is exact.
#[inline(always)]
pub fn f16_to_f32(x: half::f16) -> f32 {
    super::target::f16_to_f32(x)
}

/// e to the power `x`, within 3 + 1.2 |x| units in the last place.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    float::exp2f(x * core::f32::consts::LOG2_E)
}

/// The natural logarithm, within 2<sup>−21</sup> for `x` from 0.5 to 2 and 4 units in the last place elsewhere.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    float::log2f(x) * core::f32::consts::LN_2
}
