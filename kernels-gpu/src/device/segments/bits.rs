//! Orders and ranges whose sign is an argument, so that all integers of one size can share a kernel.

use crate::{
    Item,
    ops::{Additive, BinaryOp, Compare, UnaryOp, Within},
};
use num_traits::{PrimInt, Unsigned, WrappingSub};

/// An unsigned integer, which may stand for a signed one.
pub trait Bits: Additive + PrimInt + Unsigned + WrappingSub {}
impl<T: Additive + PrimInt + Unsigned + WrappingSub> Bits for T {}

/// The order of integers once some of their bits are flipped. As an operator, it gives the first in that order.
#[derive(Item, Clone, Copy)]
pub struct Flipped<U>(U);

impl<U: Bits> Flipped<U> {
    /// The standard order, or its reverse.
    pub fn new(is_signed: bool, descends: bool) -> Self {
        let sign = if is_signed { !(U::max_value() >> 1) } else { U::ZERO };
        Self(if descends { !sign } else { sign })
    }
}

impl<U: Bits> Compare<U> for Flipped<U> {
    #[inline(always)]
    fn holds(&self, left: U, right: U) -> bool {
        left ^ self.0 < right ^ self.0
    }
}

impl<U: Bits> BinaryOp<U> for Flipped<U> {
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(&self, left: U, right: U) -> U {
        if self.holds(right, left) { right } else { left }
    }
}

/// Holds for integers that are at most `span` past `least`, or for all others.
#[derive(Item, Clone, Copy)]
pub struct Span<U> {
    least: U,
    span: U,
    inside: bool,
}

impl<U: Bits> Span<U> {
    /// From a range whose ends may stand for signed integers.
    pub fn new(Within { least, greatest, is_inverted }: Within<U>, is_signed: bool) -> Self {
        match Flipped::new(is_signed, false).holds(greatest, least) {
            true => Self { least, span: U::max_value(), inside: is_inverted },
            false => Self { least, span: greatest.wrapping_sub(&least), inside: !is_inverted },
        }
    }
}

impl<U: Bits> UnaryOp<U> for Span<U> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: U) -> bool {
        (item.wrapping_sub(&self.least) <= self.span) == self.inside
    }
}
