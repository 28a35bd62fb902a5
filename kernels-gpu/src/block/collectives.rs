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

    /// Adds up one count from each thread: those before this one's, and all.
    #[inline(always)]
    pub(crate) fn rank_counts(self, count: u32) -> Ranked {
        let (before, total) = self.scan_numbers(count, 0, Sum);
        Ranked { before, total }
    }

    /// Combines the numbers of the threads before this one, and of all. An identity spares most of a scan's
    /// instructions.
    #[inline(always)]
    pub(crate) fn scan_numbers<T: Copy>(self, number: T, identity: T, op: impl BinaryOp<T>) -> (T, T) {
        let warp = self.warp();
        let lanes = warp.inclusive_scan(number, op);
        let warps = self.each_warps(lanes, LANES - 1);
        let warps = warp.inclusive_scan(if warp.lane() < self.warps() { warps } else { identity }, op);
        let before = |scanned: T, place: u32| {
            Some(warp.shuffle(scanned, place + LANES - 1)).filter(|_| place > 0).unwrap_or(identity)
        };
        (op.combine(before(warps, warp.index()), before(lanes, warp.lane())), warp.shuffle(warps, LANES - 1))
    }

    /// Combines all threads' items under an operator that minds neither their order nor seeing one twice, which is
    /// quicker.
    #[inline(always)]
    pub(crate) fn reduce_loosely<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        let warp = self.warp();
        let across_lanes = |mut item: T| {
            for step in 0..LANES.ilog2() {
                item = op.combine(item, warp.shuffle(item, warp.lane() ^ 1 << step));
            }
            item
        };
        warp.shuffle(across_lanes(self.each_warps(across_lanes(item), 0)), 0)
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
    pub(crate) fn rank_warps(self, count: u32) -> Ranked {
        let warp = self.warp();
        let through = warp.inclusive_scan(self.across_warps(Some(count)).unwrap_or(0), Sum);
        Ranked { before: warp.shuffle(through, warp.index()) - count, total: warp.shuffle(through, LANES - 1) }
    }
}
