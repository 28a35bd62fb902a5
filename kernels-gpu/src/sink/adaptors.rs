//! Sinks that pass items on to others, or to none.

use super::Sink;
use crate::{Argument, Length, chunk::Chunk, ops::UnaryOp};
use core::marker::PhantomData;

/// Writes `item(0)` to `item(len - 1)` from `start` on, in as few chunks as they fit in.
///
/// # Safety
/// As for [`Sink::write_unaligned`], but the items need not fit in a chunk.
#[inline(always)]
pub(crate) unsafe fn write_each<K: Sink>(sink: &K, start: usize, len: usize, item: impl Fn(usize) -> K::Item) {
    let piece = len.min(Chunk::<K::Item>::LEN);
    for number in 0..len / piece {
        let chunk = Chunk::from_fn(
            piece,
            #[inline(always)]
            |index| item(number * piece + index),
        );
        // SAFETY: the caller's promise.
        unsafe { sink.write_unaligned(start + number * piece, chunk, piece) };
    }
}

/// Where `sink` would like chunks to start. For an adaptor that is only a matter of speed.
#[inline(always)]
fn hint<K: Sink>(sink: &K, index: usize, len: usize) -> usize {
    sink.items_until_aligned(index, len.min(2 * Chunk::<K::Item>::LEN))
}

/// A sink that applies a function to each `T`, and writes the result to another.
#[derive(Argument)]
pub struct MapSink<K, F, T> {
    sink: K,
    function: F,
    item: PhantomData<T>,
}

impl<K, F, T> MapSink<K, F, T> {
    /// Writes `function(item)` to `sink`.
    pub fn new(sink: K, function: F) -> Self {
        Self { sink, function, item: PhantomData }
    }
}

// SAFETY: it writes only what its sink has room for.
unsafe impl<K: Sink, F: UnaryOp<T, Output = K::Item> + Argument, T: Copy> Sink for MapSink<K, F, T> {
    type Item = T;

    #[inline(always)]
    fn len(&self) -> usize {
        self.sink.len()
    }

    #[inline(always)]
    fn items_until_aligned(&self, index: usize, len: usize) -> usize {
        hint(&self.sink, index, len)
    }

    #[inline(always)]
    unsafe fn write(&self, start: usize, chunk: Chunk<T>, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            write_each(
                &self.sink,
                start,
                len,
                #[inline(always)]
                |index| self.function.apply(chunk.get(index)),
            )
        }
    }
}

// SAFETY: it writes only what both sinks have room for.
unsafe impl<A: Sink, B: Sink> Sink for (A, B) {
    type Item = (A::Item, B::Item);

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len().min(self.1.len())
    }

    #[inline(always)]
    fn items_until_aligned(&self, index: usize, len: usize) -> usize {
        hint(&self.0, index, len)
    }

    #[inline(always)]
    unsafe fn write(&self, start: usize, chunk: Chunk<Self::Item>, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            write_each(
                &self.0,
                start,
                len,
                #[inline(always)]
                |index| chunk.get(index).0,
            );
            write_each(
                &self.1,
                start,
                len,
                #[inline(always)]
                |index| chunk.get(index).1,
            );
        }
    }
}

/// What is left of a sink after its first items.
#[derive(Argument)]
pub struct Skip<'a, K> {
    sink: K,
    skipped: Length<'a>,
}

impl<'a, K> Skip<'a, K> {
    /// Writes after the first `skipped` items of `sink`.
    pub fn new(sink: K, skipped: Length<'a>) -> Self {
        Self { sink, skipped }
    }
}

// SAFETY: it writes only what its sink has room for.
unsafe impl<K: Sink> Sink for Skip<'_, K> {
    type Item = K::Item;

    #[inline(always)]
    fn len(&self) -> usize {
        self.sink.len().saturating_sub(if self.skipped.is_on_device() { 0 } else { self.skipped.most() })
    }

    #[inline(always)]
    fn items_until_aligned(&self, index: usize, len: usize) -> usize {
        self.sink.items_until_aligned(self.skipped.most().wrapping_add(index), len)
    }

    #[inline(always)]
    unsafe fn write(&self, start: usize, chunk: Chunk<K::Item>, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.sink.write(self.skipped.most() + start, chunk, len) }
    }
}

/// What [`discard`] returns.
#[derive(Argument, Clone, Copy)]
pub struct Discard<T>(PhantomData<T>);

/// A sink that takes any number of items, and keeps none.
#[doc(alias = "discard_iterator")]
pub fn discard<T>() -> Discard<T> {
    Discard(PhantomData)
}

// SAFETY: it touches no memory.
unsafe impl<T: Copy> Sink for Discard<T> {
    type Item = T;

    #[inline(always)]
    fn len(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn items_until_aligned(&self, _index: usize, _len: usize) -> usize {
        0
    }

    #[inline(always)]
    unsafe fn write(&self, _start: usize, _chunk: Chunk<T>, _len: usize) {}
}
