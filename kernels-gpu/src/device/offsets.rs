//! Random segment offsets, as an exclusive scan: a source of sizes, an operator that cannot overflow, and a sink that
//! ends the output where the total is reached.

use super::Tally;
use crate::{
    Argument, Item,
    chunk::Chunk,
    ops::{BinaryOp, Primitive, UnaryOp},
    sink::{Sink, SliceMut},
    source::{Choices, Draws},
};
use num_traits::{AsPrimitive, PrimInt};

/// A type for offsets: `i32`, `u32`, `i64`, `u64` or `usize`.
pub trait Offset: Primitive + PrimInt + AsPrimitive<u64> {
    #[doc(hidden)]
    fn truncate(size: u64) -> Self;

    #[doc(hidden)]
    fn extend(self) -> i128;
}

macro_rules! offsets {
    ($($offset:ty)*) => {$(
        impl Offset for $offset {
            #[inline(always)]
            fn truncate(size: u64) -> Self {
                size as Self
            }

            fn extend(self) -> i128 {
                self as i128
            }
        }
    )*};
}
offsets!(i32 u32 i64 u64 usize);

/// Maps a segment's index to its size.
#[derive(Item, Clone, Copy)]
pub struct UniformSize<T> {
    draws: Draws,
    min: T,
    choices: Choices,
}

impl<T: Offset> UniformSize<T> {
    /// Sizes in `min..=max`, neither of which is negative.
    pub fn new(seed: u64, min: T, max: T) -> Self {
        Self { draws: Draws::new(seed), min, choices: Choices::up_to((max - min).as_()) }
    }
}

impl<T: Offset> UnaryOp<usize> for UniformSize<T> {
    type Output = T;

    #[inline(always)]
    fn apply(&self, index: usize) -> T {
        self.min + T::truncate(self.choices.choose::<T>(self.draws.bits(index as u64)))
    }
}

/// Adds sizes, and stops at the type's greatest value.
#[derive(Item, Clone, Copy)]
pub struct ClampedSum;

impl<T: Offset> BinaryOp<T> for ClampedSum {
    const COMMUTATIVE: bool = true;

    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        left + right.min(T::max_value() - left)
    }
}

/// Takes each segment's start. It keeps those below `total`, then adds `total` itself and reports the length.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct OffsetsSink<'a, T> {
    pub offsets: SliceMut<'a, T>,
    pub sizes: UniformSize<T>,
    pub total: T,
    /// The greatest size.
    pub max: T,
    pub tally: Tally<'a>,
}

impl<T: Offset> OffsetsSink<'_, T> {
    /// Takes starts near the end, or past it.
    #[inline(always)]
    unsafe fn write_near_end(&self, first: usize, starts: Chunk<T>, len: usize) {
        let put = |index: usize, offset: T| {
            if index < Sink::len(&self.offsets) {
                // SAFETY: there is room, and one thread has each index.
                unsafe { self.offsets.write(index, Chunk::of(offset), 1) }
            }
        };
        let mut last_inside = None;
        for index in 0..len {
            // SAFETY: the chunk holds `len` items.
            let start = unsafe { starts.get(index) };
            if start < self.total {
                put(first + index, start);
                last_inside = Some((first + index, start));
            }
        }
        let end = match last_inside {
            Some((index, start)) => (self.sizes.apply(index) >= self.total - start).then_some(index + 1),
            None => (first == 0).then_some(0),
        };
        if let Some(end) = end {
            put(end, self.total);
            // SAFETY: only one segment reaches the total.
            unsafe { self.tally.set(end + 1, Sink::len(&self.offsets)) };
        }
    }
}

// SAFETY: it checks each index against the output's length.
unsafe impl<T: Offset> Sink for OffsetsSink<'_, T> {
    type Item = T;

    #[inline(always)]
    fn len(&self) -> usize {
        usize::MAX
    }

    /// It takes chunks anywhere, which keeps the kernel to one copy of `write_near_end` for them.
    #[inline(always)]
    fn items_until_aligned(&self, _index: usize, _len: usize) -> usize {
        0
    }

    #[inline(always)]
    unsafe fn write(&self, start: usize, chunk: Chunk<T>, len: usize) {
        // SAFETY: the caller's promise, and the check for room.
        unsafe {
            if self.total - chunk.get(len - 1).min(self.total) > self.max && start + len <= Sink::len(&self.offsets) {
                chunk.store(self.offsets.as_slice().address(start), len);
            } else {
                self.write_near_end(start, chunk, len);
            }
        }
    }
}
