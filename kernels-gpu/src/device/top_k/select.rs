//! Finds and sorts the best few of a block's scores.
//!
//! It is the tournament again. Teams of threads each name their best. The k-th best of those is a bar that at least k
//! scores clear, and as a rule hardly more. Those are sorted.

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

/// Leaves the best `k` of `len` scores at the front of `entries`, in order. Slot `row * threads + thread` is in
/// `scores[row]`.
///
/// # Safety
/// All threads call it together, after a barrier. They are a power of two and at least `k`, which is 1 to `len`.
/// `entries` has room for the teams, and for all scores of `k` of them.
#[inline(always)]
pub(super) unsafe fn select<B: Score>(
    block: Block<'_>,
    scores: [B; ROWS],
    len: u32,
    k: u32,
    entries: Slots<Entry<B>>,
    count: Slots<u32>,
) {
    let (warp, teams) = (block.warp(), teams(k as usize, block.threads() as usize) as u32);
    // A slot past the end loses to all others, and ties with none.
    let entry = |row: usize| {
        let slot = row as u32 * block.threads() + block.thread();
        (if slot < len { scores[row] } else { B::max_value() }, slot)
    };
    // SAFETY: the caller's promise, and barriers part the steps.
    unsafe {
        let mut bar = (B::max_value(), len - 1);
        if block.thread() == 0 {
            count.set(0, 0);
        }
        if len > teams {
            let mut best = entry(0);
            for_each_row(block, len, |row| best = if entry(row).0 < best.0 { entry(row) } else { best });
            let members = block.threads() >> teams.trailing_zeros();
            for step in 0..members.trailing_zeros() {
                arch::keep_loop_rolled();
                let other = warp.shuffle(best, warp.lane() ^ 1 << step);
                best = if is_better(other, best) { other } else { best };
            }
            if block.thread() & (members - 1) == 0 {
                entries.set(block.thread() >> members.trailing_zeros(), best);
            }
            block.barrier();
            entries.sort(block, teams, is_better);
            bar = if entries.get(k - 1).1 < len { entries.get(k - 1) } else { bar };
        }
        block.barrier();

        for_each_row(
            block,
            len,
            #[inline(always)]
            |row| {
                if !is_better(bar, entry(row)) {
                    entries.set(count.atomic(0).fetch_add(1, Relaxed), entry(row));
                }
            },
        );
        block.barrier();
        entries.sort(block, warp.shuffle(count.get(0), 0), is_better);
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
