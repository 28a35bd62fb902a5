//! Union, intersection and difference of two sorted runs.

use super::{Pair, Runs, Sorter};
use crate::{Item, ops::Compare};

/// Which items a set operation keeps. The first item of a value on the left matches the first on the right, the second
/// the second, and so on. It is an argument, so that one kernel serves all three.
#[derive(Item, Clone, Copy)]
// Across two words of a kernel's argument, it would be read through the stack.
#[repr(align(4))]
pub struct SetOperation {
    /// The left's items that have no match, those that have one, and the right's that have none.
    left_only: bool,
    matched: bool,
    right_only: bool,
}

#[allow(missing_docs)]
impl SetOperation {
    pub const UNION: Self = Self { left_only: true, matched: true, right_only: true };
    pub const INTERSECTION: Self = Self { left_only: false, matched: true, right_only: false };
    pub const DIFFERENCE: Self = Self { left_only: true, matched: false, right_only: false };

    /// The most items that it can give.
    pub fn most(self, left_len: usize, right_len: usize) -> usize {
        match self {
            Self { right_only: true, .. } => left_len + right_len,
            Self { left_only: true, .. } => left_len,
            _ => left_len.min(right_len),
        }
    }
}

impl<'k, T: Copy> Sorter<'k, T> {
    /// Keeps some items of the two sorted runs that it has been given. They may exceed its capacity by the second item
    /// of a match.
    #[inline(always)]
    pub(crate) fn combine(&mut self, runs: Runs<'k, T>, operation: SetOperation, less: impl Compare<T>) {
        let (memory, first) = (self.memory(), self.block.thread() * self.run);
        let (start, end) = (first.min(runs.len()), (first + self.run).min(runs.len()));
        let own = self.spare() + first * Self::ITEM_BYTES;
        // SAFETY: each step uses up an item, so a thread keeps at most a run. Ranking waits for all readers of the
        // runs.
        unsafe {
            let [left, right] = runs.split_between_matches(start, less);
            let kept = runs.skip(left, right).keep(end.saturating_sub(left + right), own, operation, less);
            let ranked = self.block.rank_counts(kept);
            let to = self.front + super::SEAM_BYTES;
            for index in 0..kept {
                memory.set(to + (ranked.before + index) * Self::ITEM_BYTES, memory.get(own + index * Self::ITEM_BYTES));
            }
            (self.start, self.len) = (to, ranked.total);
        }
        self.block.barrier();
    }
}

impl<T: Copy> Runs<'_, T> {
    /// Goes through `len` items, or one more to end a match, and writes those kept from `start` on. Returns their
    /// number.
    ///
    /// # Safety
    /// As for `merge`.
    #[inline(always)]
    unsafe fn keep(self, len: u32, start: u32, operation: SetOperation, less: impl Compare<T>) -> u32 {
        let Self { memory, mut left, left_end, mut right, right_end } = self;
        let (bytes, mut to) = (size_of::<T>() as u32, start);
        let end = left + right + len * bytes;
        while left + right < end {
            // SAFETY: the caller's promise. An item is only used if it comes before its run's end.
            unsafe {
                let (left_item, right_item) = (memory.peek(left), memory.peek(right));
                let (left_only, right_only) = if left < left_end && right < right_end {
                    let (left_item, right_item) = (left_item.assume_init(), right_item.assume_init());
                    let left_only = less.holds(left_item, right_item);
                    (left_only, !left_only & less.holds(right_item, left_item))
                } else {
                    (left < left_end, left >= left_end)
                };
                let is_kept = left_only & operation.left_only
                    | right_only & operation.right_only
                    | !left_only & !right_only & operation.matched;
                if is_kept {
                    memory.set(to, if right_only { right_item } else { left_item }.assume_init());
                    to += bytes;
                }
                left += if right_only { 0 } else { bytes };
                right += if left_only { 0 } else { bytes };
            }
        }
        (to - start) / bytes
    }
}
