//! Floating-point instructions, under `libm`'s names.

macro_rules! instructions {
    ($($name:ident($($operand:ident),*) -> $float:ty = $register:ident $text:literal;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: $float),*) -> $float {
            let result;
            // SAFETY: it touches only registers.
            unsafe { core::arch::asm!($text, out($register) result, $(in($register) $operand,)* options(pure, nomem, nostack)) };
            result
        }
    )*};
}

instructions! {
    sqrtf(x) -> f32 = reg32 "sqrt.rn.f32 {}, {};";
    sqrt(x) -> f64 = reg64 "sqrt.rn.f64 {}, {};";
    fmaf(a, b, c) -> f32 = reg32 "fma.rn.f32 {}, {}, {}, {};";
    fma(a, b, c) -> f64 = reg64 "fma.rn.f64 {}, {}, {}, {};";
    exp2f(x) -> f32 = reg32 "ex2.approx.f32 {}, {};";
    log2f(x) -> f32 = reg32 "lg2.approx.f32 {}, {};";
}
