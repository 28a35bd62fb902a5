//! Items of many sizes and alignments, each with an operator that shows any item lost, repeated or out of order.

use core::{array, fmt::Debug};
use warpfold::{
    Item,
    ops::{Additive, BinaryOp, Compare, Progression, UnaryOp},
};

/// An item that the sweeps run on.
pub trait Sample: Item + PartialEq + Debug {
    /// Makes one from random bits.
    fn from_bits(bits: u64) -> Self;

    /// Multiplies in a group that is not commutative. Since it is a group, no operand is ever forgotten.
    fn then(self, next: Self) -> Self;

    /// Some of its bits, to compare and select by. Many items share them.
    fn key(self) -> u8;
}

/// [`Sample::then`] as an operator.
#[derive(Item, Clone, Copy)]
pub struct Then;

impl<T: Sample> BinaryOp<T> for Then {
    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        left.then(right)
    }
}

/// Orders by [`Sample::key`].
#[derive(Item, Clone, Copy)]
pub struct ByKey;

impl<T: Sample> Compare<T> for ByKey {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        left.key() < right.key()
    }
}

/// Holds where [`Sample::key`] is below a limit.
#[derive(Item, Clone, Copy)]
pub struct KeyBelow(pub u16);

impl<T: Sample> UnaryOp<T> for KeyBelow {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: T) -> bool {
        u16::from(item.key()) < self.0
    }
}

/// The map x ↦ ax + b, with an odd a in the low half and b in the high half.
macro_rules! affine_maps {
    ($($integer:ty)*) => {$(
        impl Sample for $integer {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self | 1
            }

            #[inline(always)]
            fn then(self, next: Self) -> Self {
                let low = Self::MAX >> (Self::BITS / 2);
                (self.wrapping_mul(next) & low) | (self & !low).wrapping_mul(next).wrapping_add(next & !low)
            }

            #[inline(always)]
            fn key(self) -> u8 {
                self.to_be_bytes()[0]
            }
        }
    )*};
}
affine_maps!(u8 u16 u32 u64);

/// The upper triangle of a 3 × 3 matrix with ones on its diagonal.
macro_rules! triangles {
    ($($integer:ty)*) => {$(
        impl Sample for [$integer; 3] {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                [bits, bits >> 16, bits >> 32].map(|bits| bits as $integer)
            }

            #[inline(always)]
            fn then(self, [d, e, f]: Self) -> Self {
                let [a, b, c] = self;
                [a.wrapping_add(d), b.wrapping_add(e), c.wrapping_add(f).wrapping_add(a.wrapping_mul(e))]
            }

            #[inline(always)]
            fn key(self) -> u8 {
                self[2] as u8
            }
        }
    )*};
}
triangles!(u8 u32);

/// Several fit in a vector, but may start at any byte.
impl Sample for [u8; 4] {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        u32::from_bits(bits).to_le_bytes()
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        u32::from_le_bytes(self).then(u32::from_le_bytes(next)).to_le_bytes()
    }

    #[inline(always)]
    fn key(self) -> u8 {
        self[3]
    }
}

/// It has three bytes of padding.
impl Sample for (u8, u32) {
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        ((bits >> 32) as u8, u32::from_bits(bits))
    }

    #[inline(always)]
    fn then(self, next: Self) -> Self {
        (self.0.wrapping_add(next.0), self.1.then(next.1))
    }

    #[inline(always)]
    fn key(self) -> u8 {
        self.0
    }
}

/// A 2 × 2 matrix of wrapping integers, by rows: 16 bytes.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
pub struct Matrix(pub [u32; 2], pub [u32; 2]);

impl Sample for Matrix {
    /// Its determinant is odd, so it has an inverse.
    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        let part = |shift: u32| (bits >> shift) as u32;
        Self([part(0) | 1, part(10) & !1], [part(20), part(32) | 1])
    }

    #[inline(always)]
    fn then(self, Self(top, bottom): Self) -> Self {
        let entry =
            |row: [u32; 2], at: usize| row[0].wrapping_mul(top[at]).wrapping_add(row[1].wrapping_mul(bottom[at]));
        Self([entry(self.0, 0), entry(self.0, 1)], [entry(self.1, 0), entry(self.1, 1)])
    }

    #[inline(always)]
    fn key(self) -> u8 {
        self.1[0] as u8
    }
}

/// 260 bytes: one odd factor, and many offsets.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
pub struct Large {
    factor: u32,
    offsets: [u32; 64],
}

impl Sample for Large {
    fn from_bits(bits: u64) -> Self {
        Self { factor: bits as u32 | 1, offsets: array::from_fn(|index| bits.rotate_left(index as u32) as u32) }
    }

    #[inline(always)]
    fn then(self, mut next: Self) -> Self {
        for (offset, earlier) in next.offsets.iter_mut().zip(&self.offsets) {
            *offset = offset.wrapping_add(earlier.wrapping_mul(next.factor));
        }
        Self { factor: self.factor.wrapping_mul(next.factor), ..next }
    }

    #[inline(always)]
    fn key(self) -> u8 {
        self.offsets[63] as u8
    }
}

/// A user's type that can be summed and can form a sequence. It has padding.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Point {
    pub x: i16,
    pub y: f64,
}

impl Additive for Point {
    const ZERO: Self = Self { x: 0, y: 0.0 };

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { x: self.x.plus(other.x), y: self.y + other.y }
    }
}

impl Progression for Point {
    const START: Self = Self::ZERO;
    const STEP: Self = Self { x: 1, y: -1.0 };

    #[inline(always)]
    fn nth(start: Self, step: Self, index: usize) -> Self {
        Self { x: i16::nth(start.x, step.x, index), y: f64::nth(start.y, step.y, index) }
    }
}
