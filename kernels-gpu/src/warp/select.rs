use super::{Packed, Warp};
use crate::arch::LANES;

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

    /// The first lane with an item that satisfies `predicate`, and that item.
    #[inline(always)]
    pub fn find_if<T: Copy>(self, item: Option<T>, predicate: impl FnOnce(T) -> bool) -> Option<(u32, T)> {
        let lane = self.position(item.is_some_and(predicate))?;
        Some((lane, self.shuffle_partial(item, lane)?))
    }
}
