//! `f16` and `bf16`, which the GPU compares and adds as `f32`.

use super::{Compare, Number, Ordered, TotalOrder, UnaryOp, primitive::numbers};
use crate::{Item, arch::math};
use ::half::{bf16, f16};

/// Converts an `f16` or a `bf16` to `f32`, in one instruction.
#[derive(Item, Clone, Copy, Debug)]
pub struct ToF32;

/// The bits of the next float up. Both formats are a sign and a magnitude.
fn next_up(bits: u16) -> u16 {
    match bits {
        SIGN => 1,
        ..SIGN => bits + 1,
        _ => bits - 1,
    }
}

const SIGN: u16 = 1 << 15;

macro_rules! halves {
    ($($half:ty: |$x:ident| $to_f32:expr;)*) => {$(
        numbers!(
            NEG_INFINITY, INFINITY,
            |$x| Self::from_bits(next_up($x.to_bits())), Self::from_bits(next_up($x.to_bits() ^ SIGN) ^ SIGN), $to_f32;
            $half = f32
        );

        impl UnaryOp<$half> for ToF32 {
            type Output = f32;

            #[inline(always)]
            fn apply(&self, item: $half) -> f32 {
                item.native()
            }
        }

        impl Ordered for $half {
            #[inline(always)]
            fn precedes(self, other: Self) -> bool {
                self.native().precedes(other.native())
            }
        }

        impl Compare<$half> for TotalOrder {
            #[inline(always)]
            fn holds(&self, left: $half, right: $half) -> bool {
                left.total_cmp(&right).is_lt()
            }
        }
    )*};
}
halves! {
    f16: |x| math::f16_to_f32(x);
    bf16: |x| f32::from_bits(u32::from(x.to_bits()) << 16);
}
