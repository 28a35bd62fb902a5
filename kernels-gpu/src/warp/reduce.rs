use super::{Present, STEPS, Warp};
use crate::{chunk::Chunk, ops::BinaryOp};

impl Warp<'_> {
    /// Combines all lanes' items.
    #[doc(alias = "WarpReduce")]
    #[inline(always)]
    pub fn reduce<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        // SAFETY: all lanes have an item, and so there is a total.
        unsafe { self.reduce_present(Some(item), Present::All, op).unwrap_unchecked() }
    }

    /// Combines the items of the lanes that have one.
    #[inline(always)]
    pub fn reduce_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        // SAFETY: the ballot names exactly those lanes.
        unsafe { self.reduce_present(item, Present::Lanes(self.ballot(item.is_some())), op) }
    }

    /// A butterfly: at each step, neighbouring groups of lanes swap totals and become one group.
    #[inline(always)]
    unsafe fn reduce_present<T: Copy, Op: BinaryOp<T>>(
        self,
        mut total: Option<T>,
        present: Present,
        op: Op,
    ) -> Option<T> {
        for step in 0..STEPS {
            let size = 1 << step;
            let partner = self.lane() ^ size;
            let chunk = self.shuffle_chunk(total.map_or(Chunk::empty(), Chunk::of), partner);
            let partners_group = ((1 << size) - 1) << (partner & !(size - 1));
            // SAFETY: a group with an item has a total, and `present` is true to the lanes.
            let theirs = present.among(partners_group).then(|| unsafe { chunk.get(0) });
            let (left, right) =
                if Op::COMMUTATIVE || self.lane() < partner { (total, theirs) } else { (theirs, total) };
            total = op.combine_present(left, right);
        }
        total
    }
}
