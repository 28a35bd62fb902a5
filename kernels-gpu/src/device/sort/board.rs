//! Tells a tile how many keys with each value of a digit lie in the tiles before it. Each thread has one value.
//!
//! Tiles publish their own counts, and later the totals through them. Each adds up earlier ones until it meets a total.
//!
//! Where all tiles start together that is far back, so they form groups. Only a group's last tile then publishes a
//! total, and before that the group's count. A tile reads its own group at once, and goes on a group at a step.

use super::{Ledger, pass::Step, sweep::Tile};
use crate::{arch, block::Block};
use core::sync::atomic::Ordering::Relaxed;

/// Entries that a thread reads at once, and the tiles in a group.
const WINDOW: usize = 8;

/// An entry is a number, whether that covers all of the span before it too, and its pass.
const IS_TOTAL: u64 = 1 << 56;
const PASS_SHIFT: u32 = 57;

/// One tile's place on the board, in one pass. All threads call each method together.
#[derive(Clone, Copy)]
pub(super) struct Board<'a, 'k> {
    ledger: &'a Ledger<'a>,
    block: Block<'k>,
    pass: u32,
    tile: u32,
    /// The span's tiles before it.
    earlier: u32,
    group_log2: u32,
}

impl<'a, 'k> Board<'a, 'k> {
    #[inline(always)]
    pub fn new(ledger: &'a Ledger<'a>, block: Block<'k>, step: Step, tile: Tile) -> Self {
        let group_log2 = if step.is_one_wave { WINDOW.ilog2() } else { 0 };
        Self {
            ledger,
            block,
            pass: step.digit + 1,
            tile: tile.number,
            earlier: tile.number - tile.span.first_tile,
            group_log2,
        }
    }

    /// Publishes the tile's count. Returns that of its group's earlier tiles, if it has had to read those.
    #[inline(always)]
    pub fn give(self, count: usize) -> usize {
        let in_group = if self.ends_group() { self.add_up(1, 1, self.place()) } else { 0 };
        self.publish(in_group + count, 0);
        in_group
    }

    /// The total before the tile, given what `give` took and returned.
    #[inline(always)]
    pub fn take(self, count: usize, mut before: usize) -> usize {
        let place = self.place();
        for level in u32::from(self.ends_group())..arch::opaque(2) {
            arch::keep_loop_rolled();
            let (nearest, step, entries) = if level == 0 {
                (1, 1, place)
            } else {
                (place + 1, 1 << self.group_log2, self.earlier >> self.group_log2)
            };
            before += self.add_up(nearest, step, entries);
        }
        if self.ends_group() {
            self.publish(before + count, IS_TOTAL);
        }
        before
    }

    #[inline(always)]
    fn ends_group(self) -> bool {
        self.place() + 1 == 1 << self.group_log2
    }

    /// Its group's tiles before it.
    #[inline(always)]
    fn place(self) -> u32 {
        self.earlier & ((1 << self.group_log2) - 1)
    }

    #[inline(always)]
    fn publish(self, number: usize, kind: u64) {
        self.ledger
            .entry(self.block, self.tile)
            .store(u64::from(self.pass) << PASS_SHIFT | kind | number as u64, Relaxed);
    }

    /// Adds up to `left` entries, the first `nearest` tiles back and the others `step` apart, until one is a total.
    #[inline(always)]
    fn add_up(self, nearest: u32, step: u32, mut left: u32) -> usize {
        let (warp, mut tile, mut sum) = (self.block.warp(), self.tile.wrapping_sub(nearest), 0);
        // The lanes stay together, which spares the code after this a check for that at every vote.
        while warp.ballot(left > 0) != 0 {
            arch::keep_loop_rolled();
            let mut entries = [0; WINDOW];
            for back in 0..WINDOW {
                if (back as u32) < left {
                    entries[back] = self.ledger.entry(self.block, tile - back as u32 * step).load(Relaxed);
                }
            }
            let (mut published, mut totals) = (0u32, 0u32);
            for back in 0..WINDOW {
                published |= u32::from((entries[back] >> PASS_SHIFT) as u32 == self.pass) << back;
                totals |= u32::from(entries[back] & IS_TOTAL != 0) << back;
            }
            let (ready, needed) = (published.trailing_ones(), totals.trailing_zeros() + 1);
            for back in 0..WINDOW {
                sum += if (back as u32) < ready.min(needed) { (entries[back] & (IS_TOTAL - 1)) as usize } else { 0 };
            }
            (left, tile) = (if needed <= ready { 0 } else { left - ready }, tile.wrapping_sub(ready * step));
            if warp.ballot(ready > 0) == 0 {
                warp.pause();
            }
        }
        sum
    }
}
