//! Sources that are computed from the index, and take no memory.

use super::Source;
use crate::{
    Argument, Item,
    ops::{Primitive, Progression},
};
use core::ops::RangeBounds;
use num_traits::PrimInt;

/// What [`sequence`] and [`counting`] return.
#[derive(Argument, Clone, Copy)]
pub struct Sequence<T> {
    start: T,
    step: T,
    len: usize,
}

/// `len` items, of which item `i` is `start + step * i`.
pub fn sequence<T: Progression>(start: T, step: T, len: usize) -> Sequence<T> {
    Sequence { start, step, len }
}

/// The integers of a range, such as `0..n` or `1..=n`. An open end stands for the type's least or greatest value.
#[doc(alias = "counting_iterator")]
pub fn counting<T: Primitive + PrimInt>(range: impl RangeBounds<T>) -> Sequence<T> {
    let (start, len) = match crate::ops::inclusive_bounds(&range) {
        Some((first, last)) => (first, distance(first, last).saturating_add(1)),
        None => (T::zero(), 0),
    };
    Sequence { start, step: T::one(), len }
}

/// `last - first`, which may not fit in `T`. It saturates, and algorithms refuse such a length.
fn distance<T: PrimInt>(first: T, last: T) -> usize {
    match (first.to_i128(), last.to_i128()) {
        (Some(first), Some(last)) => usize::try_from(last.abs_diff(first)).ok(),
        _ => (last - first).to_usize(),
    }
    .unwrap_or(usize::MAX)
}

/// What [`repeat`] returns.
#[derive(Argument, Clone, Copy)]
pub struct Repeat<T> {
    item: T,
    len: usize,
}

/// `len` copies of `item`.
#[doc(alias = "constant_iterator")]
pub fn repeat<T: Item>(item: T, len: usize) -> Repeat<T> {
    Repeat { item, len }
}

macro_rules! generated {
    ($source:ident<T: $bound:ident>, |$this:ident, $index:pat_param| $item:expr) => {
        // SAFETY: it touches no memory.
        unsafe impl<T: $bound> Source for $source<T> {
            type Item = T;

            fetch_nothing!();

            #[inline(always)]
            fn len(&self) -> usize {
                self.len
            }

            #[inline(always)]
            unsafe fn item(&self, (): &(), start: usize, index: usize) -> T {
                let ($this, $index) = (self, start + index);
                $item
            }
        }
    };
}
generated!(Sequence<T: Progression>, |sequence, index| T::nth(sequence.start, sequence.step, index));
generated!(Repeat<T: Item>, |repeat, _| repeat.item);
