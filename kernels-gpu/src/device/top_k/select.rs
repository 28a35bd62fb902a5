//! Finds and sorts the best few of a block's scores.
//!
//! It is the tournament again. Teams of threads each name their best. The k-th best of those is a bar that at least k
//! scores clear, and as a rule hardly more. Those are sorted. Often the level above has set such a bar already.

use super::Score;
use crate::{
    arch,
    block::{Block, Slots},
};
use core::sync::atomic::Ordering::Relaxed;

/// The most scores that a thread holds.
pub(super) const ROWS: usize = 16;

/// More teams set a tighter bar, but take longer to sort.
const FEWEST_TEAMS: usize = 128;

/// A score and its slot. Of two that tie, that in the earlier slot is better.
pub(super) type Entry<B> = (B, u32);

#[inline(always)]
pub(super) fn is_better<B: Score>(left: Entry<B>, right: Entry<B>) -> bool {
    if size_of::<B>() == 4 {
        // As one number, it takes two instructions.
        let [left, right] = [left, right].map(|(score, slot)| u64::from(score.top()) << 32 | u64::from(slot));
        return left < right;
    }
    (left.0 < right.0) | (left.0 == right.0) & (left.1 < right.1)
}

/// How many teams the threads form to find `k`: a power of two.
#[inline(always)]
pub(super) const fn teams(k: usize, threads: usize) -> usize {
    let wanted = (if 2 * k > FEWEST_TEAMS { 2 * k } else { FEWEST_TEAMS }).next_power_of_two();
    if wanted < threads { wanted } else { threads }
}

/// A thread's part of `len` scores. Slot `row * threads + thread` is in `rows[row]`.
#[derive(Clone, Copy)]
pub(super) struct Scores<'k, B> {
    pub block: Block<'k>,
    pub rows: [B; ROWS],
    pub len: u32,
}

impl<B: Score> Scores<'_, B> {
    /// Leaves the best `k` at the front of `entries`, in order. It is quicker if few more than those clear `guess`.
    ///
    /// # Safety
    /// All threads call it together, after a barrier. They are a power of two and at least `k`, which is 1 to `len`.
    /// `entries` has room for the teams, and for all scores of `k` of them.
    #[inline(always)]
    pub unsafe fn select(&self, k: u32, guess: Option<B>, entries: Slots<Entry<B>>, count: Slots<u32>) {
        let teams = teams(k as usize, self.block.threads() as usize) as u32;
        // SAFETY: the caller's promise, and barriers part the steps.
        unsafe {
            let mut listed = match if self.len <= teams { Some(B::max_value()) } else { guess } {
                Some(score) => self.list((score, self.len - 1), (entries, teams), count),
                None => 0,
            };
            if !(k..=teams).contains(&listed) {
                listed = self.list(self.bar(k, teams, entries), (entries, u32::MAX), count);
            }
            entries.sort(self.block, listed, is_better);
        }
    }

    /// The `k`-th best of the teams' best, or the worst that there can be if fewer teams have any.
    #[inline(always)]
    unsafe fn bar(&self, k: u32, teams: u32, entries: Slots<Entry<B>>) -> Entry<B> {
        let (block, warp, mut best) = (self.block, self.block.warp(), self.entry(0));
        for_each_row(block, self.len, |row| best = if self.entry(row).0 < best.0 { self.entry(row) } else { best });
        let members = block.threads() >> teams.trailing_zeros();
        for step in 0..members.trailing_zeros() {
            arch::keep_loop_rolled();
            let other = warp.shuffle(best, warp.lane() ^ 1 << step);
            best = if is_better(other, best) { other } else { best };
        }
        // SAFETY: each team has an entry.
        unsafe {
            if block.thread() & (members - 1) == 0 {
                entries.set(block.thread() >> members.trailing_zeros(), best);
            }
            block.barrier();
            entries.sort(block, teams, is_better);
            if entries.get(k - 1).1 < self.len { entries.get(k - 1) } else { (B::max_value(), self.len - 1) }
        }
    }

    /// Counts those that clear a bar, and lists them if there is room for all. Barriers come before and after.
    #[inline(always)]
    unsafe fn list(&self, bar: Entry<B>, (entries, room): (Slots<Entry<B>>, u32), count: Slots<u32>) -> u32 {
        let (block, mut clearing) = (self.block, 0u32);
        for_each_row(block, self.len, |row| clearing |= u32::from(!is_better(bar, self.entry(row))) << row);
        // SAFETY: each entry gets a place of its own, and nothing else is using the count.
        unsafe {
            if block.thread() == 0 {
                count.set(0, 0);
            }
            block.barrier();
            let mut place = if clearing != 0 { count.atomic(0).fetch_add(clearing.count_ones(), Relaxed) } else { 0 };
            if clearing != 0 && place + clearing.count_ones() <= room {
                for_each_row(
                    block,
                    self.len,
                    #[inline(always)]
                    |row| {
                        if clearing >> row & 1 == 1 {
                            entries.set(place, self.entry(row));
                            place += 1;
                        }
                    },
                );
            }
            block.barrier();
            block.warp().shuffle(count.get(0), 0)
        }
    }

    /// A slot past the end loses to all others, and ties with none.
    #[inline(always)]
    fn entry(&self, row: usize) -> Entry<B> {
        let slot = row as u32 * self.block.threads() + self.block.thread();
        (if slot < self.len { self.rows[row] } else { B::max_value() }, slot)
    }
}

/// Shows `visit` each row that has some of `len` slots.
#[inline(always)]
pub(super) fn for_each_row(block: Block<'_>, len: u32, mut visit: impl FnMut(usize)) {
    for row in 0..ROWS {
        if row % 2 == 0 && row as u32 * block.threads() >= len {
            break;
        }
        visit(row);
    }
}
