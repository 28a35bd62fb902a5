use super::{Warp, for_each_distance, packed::Packed};
use crate::ops::BinaryOp;

impl Warp<'_> {
    /// Combines all lanes' items.
    #[doc(alias = "WarpReduce")]
    #[inline(always)]
    pub fn reduce<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        Packed::full(self, item).reduce(op).unwrap_or(item)
    }

    /// Combines the items of the lanes that have one.
    #[inline(always)]
    pub fn reduce_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        Packed::new(self, item).reduce(op)
    }
}

impl<T: Copy> Packed<'_, T> {
    /// A tree: at each step a lane doubles the window of lanes, from its own on, that it has combined.
    #[inline(always)]
    pub(crate) fn reduce(mut self, op: impl BinaryOp<T>) -> Option<T> {
        for_each_distance(
            size_of::<T>() > 32,
            #[inline(always)]
            |distance| {
                let later = self.get(self.warp.lane() + distance);
                self.update_with(later, |later, own| op.combine(own, later));
            },
        );
        self.get(0)
    }
}
