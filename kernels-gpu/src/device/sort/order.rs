//! The order of a sort: digit by digit for the passes, and as one number for comparing.

use crate::{
    Item,
    block::RADIX,
    ops::{Ordered, RadixKey},
};
use num_traits::PrimInt;

/// Which bits of the keys count, and which way.
#[derive(Item, Clone, Copy)]
#[allow(missing_docs)]
pub struct Digits {
    pub first_bit: u32,
    pub end_bit: u32,
    pub descends: bool,
    /// The digit whose top bit is a sign, if any.
    pub signed_digit: u32,
}

impl Digits {
    /// How many digits have some of the bits.
    pub fn count(self) -> u32 {
        self.end_bit.div_ceil(8) - self.first_bit / 8
    }

    /// A digit's bits that count.
    #[inline(always)]
    pub(super) fn mask(self, digit: u32) -> u32 {
        let below = |bit: u32| (1u32 << bit.saturating_sub(8 * digit).min(8)) - 1;
        below(self.end_bit) & !below(self.first_bit)
    }

    /// The value of a digit that comes at some place in the order.
    #[inline(always)]
    pub(super) fn value_at(self, digit: u32, place: u32) -> u32 {
        place ^ if self.descends { RADIX - 1 } else { 0 } ^ if digit == self.signed_digit { RADIX / 2 } else { 0 }
    }
}

/// A number that stands for a key. The less it is, the earlier the key comes.
pub trait Score: RadixKey + Ordered + PrimInt {
    /// The low bits of a wider number.
    fn truncating(bits: u128) -> Self;

    /// Its 32 highest bits.
    fn top(self) -> u32;

    /// Its 32 lowest bits.
    fn bottom(self) -> u32;
}

macro_rules! scores {
    ($($score:ty)*) => {$(
        impl Score for $score {
            #[inline(always)]
            fn truncating(bits: u128) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn top(self) -> u32 {
                (self >> (Self::BITS - u32::BITS)) as u32
            }

            #[inline(always)]
            fn bottom(self) -> u32 {
                self as u32
            }
        }
    )*};
}
scores!(u32 u64 u128);

/// Turns keys into scores.
#[derive(Item, Clone, Copy)]
pub struct Judge {
    flips: u128,
    mask: u128,
}

impl Judge {
    /// For keys that are scores already.
    pub const AS_THEY_ARE: Self = Self { flips: 0, mask: u128::MAX };

    /// For the order of a sort.
    pub fn new(digits: Digits) -> Self {
        let below = |bit: u32| 1u128.checked_shl(bit).unwrap_or(0).wrapping_sub(1);
        let sign = 0x80u128.checked_shl(digits.signed_digit.saturating_mul(8)).unwrap_or(0);
        Self {
            flips: if digits.descends { !sign } else { sign },
            mask: below(digits.end_bit) & !below(digits.first_bit),
        }
    }

    #[inline(always)]
    pub(in crate::device) fn score<K: RadixKey, B: Score>(self, key: K) -> B {
        // SAFETY: a key is laid out as its stored type.
        let stored: K::Stored = unsafe { core::mem::transmute_copy(&key) };
        B::truncating((stored.ordinal() ^ self.flips) & self.mask)
    }
}
