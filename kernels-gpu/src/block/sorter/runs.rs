//! Two sorted runs in shared memory, as one thread walks them.

use super::Pair;
use crate::{arch, block::Block, chunk::Chunk, ops::Compare};
use core::{marker::PhantomData, mem::MaybeUninit, ops::Range};

/// The launch's shared memory, as items at byte offsets that are aligned for chunks of one.
#[derive(Clone, Copy)]
pub(super) struct Memory<'k, T>(Block<'k>, PhantomData<T>);

impl<'k, T: Copy> Memory<'k, T> {
    #[inline(always)]
    pub fn new(block: Block<'k>) -> Self {
        Self(block, PhantomData)
    }

    /// # Safety
    /// An item would fit there, and no other thread is writing it.
    #[inline(always)]
    pub unsafe fn peek(self, offset: u32) -> MaybeUninit<T> {
        // SAFETY: the caller's promise.
        unsafe { Chunk::<MaybeUninit<T>>::load_aligned(self.0.shared_address(offset), 1).get(0) }
    }

    /// # Safety
    /// An item lies there.
    #[inline(always)]
    pub unsafe fn get(self, offset: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.peek(offset).assume_init() }
    }

    /// # Safety
    /// An item fits there, and no other thread is using it.
    #[inline(always)]
    pub unsafe fn set(self, offset: u32, item: T) {
        // SAFETY: the caller's promise.
        unsafe { Chunk::of(item).store_aligned(self.0.shared_address(offset), 1) }
    }
}

/// The byte offsets of each run's next item and of its end. The place at each end may be read too.
#[derive(Clone, Copy)]
pub(crate) struct Runs<'k, T> {
    pub(super) memory: Memory<'k, T>,
    pub(super) left: u32,
    pub(super) left_end: u32,
    pub(super) right: u32,
    pub(super) right_end: u32,
}

impl<'k, T: Copy> Runs<'k, T> {
    const ITEM_BYTES: u32 = size_of::<T>() as u32;

    /// From each run's offset and number of items.
    #[inline(always)]
    pub(super) fn new(memory: Memory<'k, T>, left: (u32, u32), right: (u32, u32)) -> Self {
        let end = |(start, len): (u32, u32)| start + len * Self::ITEM_BYTES;
        Self { memory, left: left.0, left_end: end(left), right: right.0, right_end: end(right) }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u32 {
        self.lens()[0] + self.lens()[1]
    }

    /// What is left after so many items of each, or nothing of a run that has fewer.
    #[inline(always)]
    pub(super) fn skip(self, left: u32, right: u32) -> Self {
        let (left, right) = (self.left + left * Self::ITEM_BYTES, self.right + right * Self::ITEM_BYTES);
        Self { left: left.min(self.left_end), right: right.min(self.right_end), ..self }
    }

    /// Writes the first `len` items of the merge from `to` on. Returns how many came from the left.
    ///
    /// # Safety
    /// The runs have that many, and this thread has room for them there.
    #[inline(always)]
    pub(super) unsafe fn merge(self, len: u32, to: u32, less: impl Compare<T>) -> u32 {
        let Self { memory, mut left, left_end, mut right, right_end } = self;
        // SAFETY: the caller's promise. An item is only used if it comes before its run's end.
        unsafe {
            let (mut left_item, mut right_item) = (memory.peek(left), memory.peek(right));
            for index in 0..len {
                let takes_right = right < right_end
                    && (left >= left_end || less.holds(right_item.assume_init(), left_item.assume_init()));
                let (item, from) = if takes_right { (right_item, right) } else { (left_item, left) };
                memory.set(to + index * Self::ITEM_BYTES, item.assume_init());
                // One load for either side has fewer bank conflicts than one for each.
                let next = (from + Self::ITEM_BYTES, memory.peek(from + Self::ITEM_BYTES));
                (left, left_item) = if takes_right { (left, left_item) } else { next };
                (right, right_item) = if takes_right { next } else { (right, right_item) };
            }
        }
        (left - self.left) / Self::ITEM_BYTES
    }

    /// Writes some items of the left run followed by the right, from `to` on.
    ///
    /// # Safety
    /// As for `merge`.
    #[inline(always)]
    pub(super) unsafe fn concatenate(self, indices: Range<u32>, mut to: u32) {
        for index in indices {
            arch::keep_loop_rolled();
            let from = self.left + index * Self::ITEM_BYTES;
            let from = if from < self.left_end { from } else { from - self.left_end + self.right };
            // SAFETY: the caller's promise.
            unsafe { self.memory.set(to, self.memory.get(from)) };
            to += Self::ITEM_BYTES;
        }
    }
}

impl<T: Copy> Pair<T> for Runs<'_, T> {
    type Index = u32;

    #[inline(always)]
    fn lens(&self) -> [u32; 2] {
        [(self.left_end - self.left) / Self::ITEM_BYTES, (self.right_end - self.right) / Self::ITEM_BYTES]
    }

    #[inline(always)]
    unsafe fn left(&self, index: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.memory.get(self.left + index * Self::ITEM_BYTES) }
    }

    #[inline(always)]
    unsafe fn right(&self, index: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.memory.get(self.right + index * Self::ITEM_BYTES) }
    }

    /// The number of steps does not depend on the items, so no branch waits for a load.
    #[inline(always)]
    fn partition_point(&self, mut start: u32, end: u32, passes: impl Fn(u32) -> bool) -> u32 {
        let mut answers = end - start + 1;
        while answers > 1 {
            let half = answers / 2;
            start += if passes(start + half - 1) { half } else { 0 };
            answers -= half;
        }
        start
    }
}
