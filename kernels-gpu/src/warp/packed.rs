//! Items in the lowest lanes of a warp. Partial collectives start here, so that one count says who has an item.

use super::{STEPS, Warp};
use crate::{arch::LANES, chunk::Chunk};

/// One item in each of the first `len` lanes. All lanes call each method together.
#[derive(Clone, Copy)]
pub(crate) struct Packed<'k, T: Copy> {
    pub(super) warp: Warp<'k>,
    chunk: Chunk<T>,
    len: u32,
}

impl<'k, T: Copy> Packed<'k, T> {
    #[inline(always)]
    pub fn full(warp: Warp<'k>, item: T) -> Self {
        Self { warp, chunk: Chunk::of(item), len: LANES }
    }

    /// Items that are in the lowest lanes already.
    ///
    /// # Safety
    /// They are.
    #[inline(always)]
    pub unsafe fn lowest(warp: Warp<'k>, item: Option<T>) -> Self {
        Self { warp, chunk: Chunk::of_optional(item), len: warp.ballot(item.is_some()).count_ones() }
    }

    /// Moves the items that are there to the lowest lanes, in order.
    #[inline(always)]
    pub fn new(warp: Warp<'k>, item: Option<T>) -> Self {
        let present = warp.ballot(item.is_some());
        let mut chunk = Chunk::of_optional(item);
        let has_holes = present & present.wrapping_add(1) != 0;
        if has_holes {
            // Bisect for the highest lane that has at most `lane` items before it.
            let mut from = 0;
            for step in (0..STEPS).rev() {
                let probe = from | 1 << step;
                if (present & ((1 << probe) - 1)).count_ones() <= warp.lane() {
                    from = probe;
                }
            }
            chunk = warp.shuffle_chunk(chunk, from);
        }
        Self { warp, chunk, len: present.count_ones() }
    }

    /// This lane's item.
    #[inline(always)]
    pub fn own(&self) -> Option<T> {
        // SAFETY: lanes below `len` hold an item.
        (self.warp.lane() < self.len).then(|| unsafe { self.chunk.get(0) })
    }

    /// The item of any lane.
    #[inline(always)]
    pub fn get(&self, lane: u32) -> Option<T> {
        let chunk = self.warp.shuffle_chunk(self.chunk, lane);
        // SAFETY: lanes below `len` hold an item.
        (lane < self.len).then(|| unsafe { chunk.get(0) })
    }

    /// If this lane has an item, that of the lane `distance` before it.
    #[inline(always)]
    pub fn behind(&self, distance: u32) -> Option<T> {
        let chunk = self.warp.shuffle_chunk_up(self.chunk, distance);
        // SAFETY: that lane exists, and is below `len`.
        (distance..self.len).contains(&self.warp.lane()).then(|| unsafe { chunk.get(0) })
    }

    /// The last of the first `count` items.
    #[inline(always)]
    pub fn last_of(&self, count: u32) -> Option<T> {
        self.get(count.wrapping_sub(1))
    }

    #[inline(always)]
    pub fn last(&self) -> Option<T> {
        self.last_of(self.len)
    }

    /// Where both are there, replaces this lane's item with `combine(other, own)`.
    #[inline(always)]
    pub fn update_with(&mut self, other: Option<T>, combine: impl FnOnce(T, T) -> T) {
        if let (Some(other), Some(own)) = (other, self.own()) {
            self.chunk = Chunk::of(combine(other, own));
        }
    }
}
