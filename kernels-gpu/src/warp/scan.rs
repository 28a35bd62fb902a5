use super::{Warp, for_each_distance, packed::Packed};
use crate::ops::BinaryOp;

/// What a partial scan gives one thread. Each field is `None` where it would combine no items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanned<T> {
    /// The items of the threads before this one, combined.
    pub exclusive: Option<T>,
    /// Those, and this thread's.
    pub inclusive: Option<T>,
    /// Every thread's.
    pub total: Option<T>,
}

impl Warp<'_> {
    /// Combines the items of the lanes up to and including this one.
    #[doc(alias = "WarpScan")]
    #[inline(always)]
    pub fn inclusive_scan<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        Packed::full(self, item).scan(op).own().unwrap_or(item)
    }

    /// Combines `initial` with the items of the lanes before this one.
    #[inline(always)]
    pub fn exclusive_scan<T: Copy>(self, item: T, initial: T, op: impl BinaryOp<T>) -> T {
        Packed::full(self, item).scan(op).behind(1).map_or(initial, |before| op.combine(initial, before))
    }

    /// Scans the items of the lanes that have one.
    #[inline(always)]
    pub fn scan_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Scanned<T> {
        let scanned = Packed::new(self, item).scan(op);
        let exclusive = scanned.last_of(self.rank(item.is_some()).before);
        Scanned { exclusive, inclusive: op.combine_present(exclusive, item), total: scanned.last() }
    }
}

impl<T: Copy> Packed<'_, T> {
    /// Kogge and Stone's scan: at each step a lane doubles the window of lanes, up to its own, that it has combined.
    #[inline(always)]
    pub(crate) fn scan(mut self, op: impl BinaryOp<T>) -> Self {
        for_each_distance(
            size_of::<T>() > 8,
            #[inline(always)]
            |distance| {
                self.update_with(self.behind(distance), |earlier, own| op.combine(earlier, own));
            },
        );
        self
    }
}
