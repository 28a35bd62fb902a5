//! Each is its warp's collective, then the same one over the warps' results.

use super::{Block, Shared};
use crate::{
    arch::LANES,
    ops::{BinaryOp, Sum},
    warp::{Packed, Ranked, Scanned},
};

impl Block<'_> {
    /// Combines all threads' items.
    #[doc(alias = "BlockReduce")]
    #[inline(always)]
    pub fn reduce<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        let warp = self.warp();
        warp.reduce_partial(self.across_warps(Some(warp.reduce(item, op))), op).unwrap_or(item)
    }

    /// Combines the items of the threads that have one.
    #[inline(always)]
    pub fn reduce_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        let warp = self.warp();
        warp.reduce_partial(self.across_warps(warp.reduce_partial(item, op)), op)
    }

    /// Combines the items of the threads up to and including this one.
    #[doc(alias = "BlockScan")]
    #[inline(always)]
    pub fn inclusive_scan<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        self.scan_partial(Some(item), op).inclusive.unwrap_or(item)
    }

    /// Combines `initial` with the items of the threads before this one.
    #[inline(always)]
    pub fn exclusive_scan<T: Copy>(self, item: T, initial: T, op: impl BinaryOp<T>) -> T {
        self.scan_partial(Some(item), op).exclusive.map_or(initial, |before| op.combine(initial, before))
    }

    /// Scans the items of the threads that have one.
    #[inline(always)]
    pub fn scan_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Scanned<T> {
        let warp = self.warp();
        let lanes = warp.scan_partial(item, op);
        let warp_total = self.across_warps(lanes.total);
        let warps = Packed::new(warp, warp_total).scan(op);
        let earlier_warps = warps.last_of(warp.rank(warp_total.is_some() && warp.lane() < warp.index()).total);
        Scanned {
            exclusive: op.combine_present(earlier_warps, lanes.exclusive),
            inclusive: op.combine_present(earlier_warps, lanes.inclusive),
            total: warps.last(),
        }
    }

    /// Counts the threads that vote yes.
    #[inline(always)]
    pub fn rank(self, vote: bool) -> Ranked {
        let lanes = self.warp().rank(vote);
        let warps = self.rank_warps(lanes.total);
        Ranked { before: warps.before + lanes.before, ..warps }
    }

    /// Writes the items that are there to the front of `kept`, in order, for all threads to read. Returns their number.
    ///
    /// # Panics
    /// If `kept` is too short for them.
    #[inline(always)]
    pub fn select<T: Copy>(self, item: Option<T>, kept: Shared<'_, T>) -> u32 {
        let rank = self.rank(item.is_some());
        if let Some(item) = item {
            kept.set(rank.before, item);
        }
        self.barrier();
        rank.total
    }

    /// Whether any thread votes yes.
    #[doc(alias = "__syncthreads_or")]
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        let warp = self.warp();
        warp.ballot(self.across_warps(Some(warp.ballot(vote) != 0)) == Some(true)) != 0
    }

    /// The first thread that votes yes.
    #[inline(always)]
    pub fn position(self, vote: bool) -> Option<u32> {
        let warp = self.warp();
        let (first_warp, lane) = warp.find_if(self.across_warps(warp.position(vote)), |_| true)?;
        Some(first_warp * LANES + lane)
    }

    /// The first thread with an item that satisfies `predicate`, and that item.
    #[inline(always)]
    pub fn find_if<T: Copy>(self, item: Option<T>, predicate: impl FnOnce(T) -> bool) -> Option<(u32, T)> {
        let thread = self.position(item.is_some_and(predicate))?;
        Some((thread, self.broadcast(item, thread)?))
    }

    /// Adds up one count from each warp: those before this thread's, and all.
    #[inline(always)]
    pub(super) fn rank_warps(self, count: u32) -> Ranked {
        let warp = self.warp();
        let through = warp.inclusive_scan(self.across_warps(Some(count)).unwrap_or(0), Sum);
        Ranked { before: warp.shuffle(through, warp.index()) - count, total: warp.shuffle(through, LANES - 1) }
    }
}
