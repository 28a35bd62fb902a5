use super::{Packed, Warp};
use crate::arch::{self, LANES};
use core::ops::Range;

/// Where a thread stands among those that voted yes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranked {
    /// How many threads before this one did.
    pub before: u32,
    /// How many did in all.
    pub total: u32,
}

impl Warp<'_> {
    /// Counts the lanes that vote yes.
    #[inline(always)]
    pub fn rank(self, vote: bool) -> Ranked {
        let votes = self.ballot(vote);
        Ranked { before: (votes & self.earlier_lanes()).count_ones(), total: votes.count_ones() }
    }

    /// Moves the items that are there to the lowest lanes, in order: lane `i` gets the `i`th.
    #[inline(always)]
    pub fn select<T: Copy>(self, item: Option<T>) -> Option<T> {
        Packed::new(self, item).own()
    }

    /// The first lane that votes yes.
    #[inline(always)]
    pub fn position(self, vote: bool) -> Option<u32> {
        Some(self.ballot(vote).trailing_zeros()).filter(|&lane| lane < LANES)
    }

    /// The first index of `range` that fails `passes`, or its end, if all that pass come first. Each lane probes one.
    #[inline(always)]
    pub(crate) fn partition_point(self, range: Range<usize>, passes: impl Fn(usize) -> bool) -> usize {
        let mut start = range.start;
        let mut shift = (usize::BITS - range.len().leading_zeros()).next_multiple_of(super::STEPS);
        while shift > 0 {
            arch::keep_loop_rolled();
            shift -= super::STEPS;
            let probe = start + ((self.lane() as usize + 1) << shift) - 1;
            start += (self.ballot(probe < range.end && passes(probe)).trailing_ones() as usize) << shift;
        }
        start
    }

    /// The first lane with an item that satisfies `predicate`, and that item.
    #[inline(always)]
    pub fn find_if<T: Copy>(self, item: Option<T>, predicate: impl FnOnce(T) -> bool) -> Option<(u32, T)> {
        let lane = self.position(item.is_some_and(predicate))?;
        Some((lane, self.shuffle_partial(item, lane)?))
    }
}
