use super::{Packed, Warp, for_each_distance};
use crate::{arch::LANES, ops::BinaryOp};

impl Warp<'_> {
    /// Combines the items of this lane's segment. One starts at lane 0, and at each lane that `is_head`.
    #[doc(alias("HeadSegmentedReduce", "HeadSegmentedSum"))]
    #[inline(always)]
    pub fn segmented_reduce<T: Copy>(self, item: T, is_head: bool, op: impl BinaryOp<T>) -> T {
        let tails = self.ballot(is_head) >> 1 | 1 << (LANES - 1);
        self.shuffle(self.segmented_scan(item, is_head, op), (tails & !self.earlier_lanes()).trailing_zeros())
    }

    /// Combines the items of this lane's segment, up to and including its own.
    #[inline(always)]
    pub fn segmented_scan<T: Copy>(self, item: T, is_head: bool, op: impl BinaryOp<T>) -> T {
        Packed::full(self, item).segmented_scan(self.ballot(is_head), op).own().unwrap_or(item)
    }
}

impl<T: Copy> Packed<'_, T> {
    /// A scan whose windows stop at the lanes that have their bit set in `heads`.
    #[inline(always)]
    pub(crate) fn segmented_scan(mut self, heads: u32, op: impl BinaryOp<T>) -> Self {
        let lanes_since_head = (heads << (LANES - 1 - self.warp.lane())).leading_zeros();
        for_each_distance(
            size_of::<T>() > 16,
            #[inline(always)]
            |distance| {
                let earlier = self.behind(distance).filter(|_| distance <= lanes_since_head);
                self.update_with(earlier, |earlier, own| op.combine(earlier, own));
            },
        );
        self
    }
}
