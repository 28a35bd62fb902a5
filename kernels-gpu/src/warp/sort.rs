use super::{STEPS, Warp};
use crate::{arch::LANES, ops::Compare};

impl Warp<'_> {
    /// The item that has this lane's place once all are sorted. Items that tie keep their order, and an inconsistent
    /// comparator leaves them in some order.
    #[doc(alias = "WarpMergeSort")]
    #[inline(always)]
    pub fn sort<T: Copy>(self, item: T, less: impl Compare<T>) -> T {
        self.sort_first(item, LANES, less)
    }

    /// Sorts the items that are there into the first lanes.
    #[inline(always)]
    pub fn sort_partial<T: Copy>(self, item: Option<T>, less: impl Compare<T>) -> Option<T> {
        let (len, item) = (self.rank(item.is_some()).total, self.select(item));
        // The other lanes hold a copy of the first item, which is never compared.
        let first = self.shuffle_partial(item, 0)?;
        Some(self.sort_first(item.unwrap_or(first), len, less)).filter(|_| self.lane() < len)
    }

    /// A bitonic network on the first `len` lanes. Every exchange puts the lesser item in the lower lane, so the others
    /// can stay out of it.
    #[inline(always)]
    fn sort_first<T: Copy>(self, mut item: T, len: u32, less: impl Compare<T>) -> T {
        let mut origin = self.lane();
        for stage in 0..STEPS {
            for step in 0..stage + 1 {
                let partner = self.lane() ^ if step == 0 { (2 << stage) - 1 } else { 1 << (stage - step) };
                let (other, other_origin) = (self.shuffle(item, partner), self.shuffle(origin, partner));
                // The later item goes first only if it is less. The lower lane decides, so that the two cannot
                // disagree.
                let is_later = other_origin > origin;
                let (earlier, later) = if is_later { (item, other) } else { (other, item) };
                let swaps = self.lane() < partner && partner < len && less.holds(later, earlier) == is_later;
                if self.ballot(swaps) >> self.lane().min(partner) & 1 == 1 {
                    (item, origin) = (other, other_origin);
                }
            }
        }
        item
    }
}
