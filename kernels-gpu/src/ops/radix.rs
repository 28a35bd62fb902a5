//! Keys whose order is that of a string of bytes.

use crate::Item;
use core::hint::select_unpredictable;
use half::{bf16, f16};

/// A key for radix sort: a built-in number, `f16`, `bf16`, `bool`, `char`, or a tuple of keys with up to 16 bytes in
/// all.
///
/// The order is the [standard one](super::Ordered). Tuples compare by their first field first.
///
/// # Safety
/// It is for this crate to implement.
pub unsafe trait RadixKey: Item {
    /// How many digits it has.
    #[doc(hidden)]
    const DIGITS: u32;

    /// A type with the same layout and, but for the top bit if `FLIPS_SIGN`, the same digits. Its kernels serve both.
    #[doc(hidden)]
    type Stored: RadixKey;

    #[doc(hidden)]
    const FLIPS_SIGN: bool = false;

    /// A word whose low byte is a digit, counting from the least significant.
    #[doc(hidden)]
    fn digit(self, index: u32) -> u32;

    /// All its digits, as one number.
    #[doc(hidden)]
    fn ordinal(self) -> u128;
}

macro_rules! keys {
    ($($key:ty as $stored:ty, $flips:literal, |$x:ident| $bits:expr;)*) => {$(
        // SAFETY: the stored type is the key's own, or an unsigned integer of its size.
        unsafe impl RadixKey for $key {
            const DIGITS: u32 = size_of::<Self>() as u32;
            const FLIPS_SIGN: bool = $flips;
            type Stored = $stored;

            #[inline(always)]
            fn digit(self, index: u32) -> u32 {
                let $x = self;
                $bits.wrapping_shr(8 * index) as u32
            }

            #[inline(always)]
            fn ordinal(self) -> u128 {
                let $x = self;
                $bits as u128
            }
        }
    )*};
}

/// A float's bits as an unsigned integer in the same order, where NaNs tie at the top and the zeroes tie.
macro_rules! ordered_bits {
    ($x:expr, $float:ty, $bits:ty) => {{
        const SIGN: $bits = 1 << (8 * size_of::<$float>() - 1);
        let bits = $x.to_bits() as $bits;
        let magnitude = bits & (SIGN - 1);
        // Unlike flipping its bits, this leaves the low digits of a round number 0, so that their passes are skipped.
        let number = select_unpredictable(bits & SIGN == 0, SIGN | magnitude, SIGN - magnitude);
        // With `if`, each key would cost a branch.
        select_unpredictable(magnitude > <$float>::INFINITY.to_bits() as $bits, SIGN | (SIGN - 1), number)
    }};
}

keys! {
    u8 as u8, false, |x| u32::from(x);
    u16 as u16, false, |x| u32::from(x);
    u32 as u32, false, |x| x;
    u64 as u64, false, |x| x;
    u128 as u128, false, |x| x;
    usize as u64, false, |x| x;
    bool as u8, false, |x| u32::from(x);
    char as u32, false, |x| u32::from(x);
    i8 as u8, true, |x| u32::from((x ^ i8::MIN) as u8);
    i16 as u16, true, |x| u32::from((x ^ i16::MIN) as u16);
    i32 as u32, true, |x| (x ^ i32::MIN) as u32;
    i64 as u64, true, |x| (x ^ i64::MIN) as u64;
    i128 as u128, true, |x| (x ^ i128::MIN) as u128;
    isize as u64, true, |x| (x ^ isize::MIN) as u64;
    f16 as f16, false, |x| ordered_bits!(x, f16, u32);
    bf16 as bf16, false, |x| ordered_bits!(x, bf16, u32);
    f32 as f32, false, |x| ordered_bits!(x, f32, u32);
    f64 as f64, false, |x| ordered_bits!(x, f64, u64);
}

// SAFETY: it is stored as itself.
unsafe impl<A: RadixKey, B: RadixKey> RadixKey for (A, B) {
    const DIGITS: u32 = A::DIGITS + B::DIGITS;
    type Stored = Self;

    #[inline(always)]
    fn digit(self, index: u32) -> u32 {
        if index < B::DIGITS { self.1.digit(index) } else { self.0.digit(index - B::DIGITS) }
    }

    #[inline(always)]
    fn ordinal(self) -> u128 {
        self.0.ordinal() << (8 * B::DIGITS) | self.1.ordinal()
    }
}

// SAFETY: it is stored as itself.
unsafe impl<A: RadixKey, B: RadixKey, C: RadixKey> RadixKey for (A, B, C) {
    const DIGITS: u32 = <(A, (B, C))>::DIGITS;
    type Stored = Self;

    #[inline(always)]
    fn digit(self, index: u32) -> u32 {
        (self.0, (self.1, self.2)).digit(index)
    }

    #[inline(always)]
    fn ordinal(self) -> u128 {
        (self.0, (self.1, self.2)).ordinal()
    }
}

// SAFETY: it is stored as itself.
unsafe impl<A: RadixKey, B: RadixKey, C: RadixKey, D: RadixKey> RadixKey for (A, B, C, D) {
    const DIGITS: u32 = <(A, (B, C, D))>::DIGITS;
    type Stored = Self;

    #[inline(always)]
    fn digit(self, index: u32) -> u32 {
        (self.0, (self.1, self.2, self.3)).digit(index)
    }

    #[inline(always)]
    fn ordinal(self) -> u128 {
        (self.0, (self.1, self.2, self.3)).ordinal()
    }
}
