//! Where a merge of two sorted sequences has got to after so many items, which lets any thread start anywhere in it.

use crate::ops::Compare;
use num_traits::{One, PrimInt, Saturating, Zero};

/// Few items tie as a rule, so a search for them looks this near first.
const NEAR: u8 = 3;

/// Two sequences that can be searched. Whatever their order, a search stays within them.
pub(crate) trait Pair<T> {
    type Index: PrimInt + From<u8>;

    fn lens(&self) -> [Self::Index; 2];

    /// # Safety
    /// The item exists.
    unsafe fn left(&self, index: Self::Index) -> T;

    /// # Safety
    /// The item exists.
    unsafe fn right(&self, index: Self::Index) -> T;

    /// The first index in `start..end` that fails `passes`, or `end`, if all that pass come first.
    fn partition_point(
        &self,
        start: Self::Index,
        end: Self::Index,
        passes: impl Fn(Self::Index) -> bool,
    ) -> Self::Index;

    /// How many of the merge's first `diagonal` items are from the left, which wins ties.
    ///
    /// # Safety
    /// The merge has that many.
    #[inline(always)]
    unsafe fn split(&self, diagonal: Self::Index, less: impl Compare<T>) -> Self::Index {
        let [left_len, right_len] = self.lens();
        self.partition_point(
            diagonal.saturating_sub(right_len),
            diagonal.min(left_len),
            #[inline(always)]
            // SAFETY: in that range both items exist.
            |index| unsafe { !less.holds(self.right(diagonal - Self::Index::one() - index), self.left(index)) },
        )
    }

    /// How many of the first `diagonal` items are from each side, if among items that tie the sides take turns, so
    /// that each meets its match. Rather than part the two of a match, it takes one item more.
    ///
    /// # Safety
    /// The merge has that many.
    #[inline(always)]
    unsafe fn split_between_matches(&self, diagonal: Self::Index, less: impl Compare<T>) -> [Self::Index; 2] {
        let (zero, one, near) = (Self::Index::zero(), Self::Index::one(), <Self::Index as From<u8>>::from(NEAR));
        // SAFETY: the caller's promise. Each search is empty unless `is_tied`, and then the right has an item left.
        unsafe {
            let left = self.split(diagonal, less);
            let (right, right_len) = (diagonal - left, self.lens()[1]);
            let is_tied = left > zero && right < right_len && !less.holds(self.left(left - one), self.right(right));

            // How many more of the items that tie with the right's next one have been taken from the left.
            let mut surplus = zero;
            for side in 0..2 {
                let is_left = side == 0;
                let taken = if is_left { left } else { right };
                let ties = |back| {
                    let item = if is_left { self.left(taken - one - back) } else { self.right(taken - one - back) };
                    !less.holds(item, self.right(right))
                };
                let most = if is_tied { taken } else { zero };
                let count = self.partition_point(zero, if most > near && !ties(near) { near } else { most }, ties);
                surplus = if is_left { count } else { surplus.saturating_sub(count) };
            }

            // Half of those go back, as far as the right has matches to take their place.
            let wanted = (surplus + one) >> 1;
            let matches = self.partition_point(
                zero,
                wanted.min(right_len - right),
                #[inline(always)]
                |ahead| !less.holds(self.right(right), self.right(right + ahead)),
            );
            [left - matches.min(surplus >> 1), right + matches]
        }
    }
}
