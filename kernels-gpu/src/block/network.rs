//! Sorts an array in shared memory where it lies, in a time that does not depend on what it holds.

use super::{Block, Slots};
use crate::arch::{self, LANES};

/// Up to this many items, comparing each with each is quicker than a network and its barriers.
const FEW: u32 = 256;

impl<T: Copy> Slots<T> {
    /// Sorts the first `len` items, and ends with a barrier.
    ///
    /// # Safety
    /// All threads call it together, after a barrier. The items exist, and `less` is a strict order in which none tie.
    #[inline(always)]
    pub unsafe fn sort(self, block: Block<'_>, len: u32, less: impl Fn(T, T) -> bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if len.next_power_of_two() <= FEW.min(block.threads()) {
                self.by_counting(block, len, less)
            } else {
                self.by_network(block, len, less)
            }
        }
    }

    #[inline(always)]
    unsafe fn by_counting(self, block: Block<'_>, len: u32, less: impl Fn(T, T) -> bool) {
        // SAFETY: the items exist, and each has another number before it.
        unsafe {
            // Each item has as many lanes as there are to spare.
            let lanes_log2 = (block.threads().max(1).ilog2() - len.next_power_of_two().ilog2()).min(LANES.ilog2());
            let (index, mut other, mut before) = (block.thread() >> lanes_log2, block.thread() % (1 << lanes_log2), 0);
            let own = (index < len).then(|| self.get(index));
            if let Some(own) = own {
                while other + (3 << lanes_log2) < len {
                    let others = [0, 1, 2, 3].map(|turn| self.get(other + (turn << lanes_log2)));
                    arch::end_load_batch();
                    before += others.map(|other| u32::from(less(other, own))).iter().sum::<u32>();
                    other += 4 << lanes_log2;
                }
                while other < len {
                    arch::keep_loop_rolled();
                    (before, other) = (before + u32::from(less(self.get(other), own)), other + (1 << lanes_log2));
                }
            }
            for step in 0..lanes_log2 {
                arch::keep_loop_rolled();
                before += block.warp().shuffle(before, block.warp().lane() ^ 1 << step);
            }
            block.barrier();
            if let (Some(own), 0) = (own, block.thread() % (1 << lanes_log2)) {
                self.set(before, own);
            }
        }
        block.barrier();
    }

    /// A bitonic network whose comparators all point one way, so that those that reach past the end can be left out.
    ///
    /// # Safety
    /// As for `sort`.
    #[inline(always)]
    pub unsafe fn by_network(self, block: Block<'_>, len: u32, less: impl Fn(T, T) -> bool) {
        let (pairs, mut run, mut gap) = (len.next_power_of_two() / 2, 1, 1);
        while run <= pairs {
            arch::keep_loop_rolled();
            block.share(
                pairs,
                #[inline(always)]
                |pair| {
                    let low = 2 * pair - (pair & (gap - 1));
                    let high = low ^ if gap == run { 2 * run - 1 } else { gap };
                    if high < len {
                        // SAFETY: both exist, and each pair has one thread.
                        unsafe { self.order(low, high, &less) };
                    }
                },
            );
            block.barrier();
            (run, gap) = if gap > 1 { (run, gap / 2) } else { (2 * run, 2 * run) };
        }
    }

    /// Swaps two items if they are out of order, and says whether it did.
    ///
    /// # Safety
    /// Both exist, and no other thread is using them.
    #[inline(always)]
    pub unsafe fn order(self, low: u32, high: u32, less: &impl Fn(T, T) -> bool) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let (left, right) = (self.get(low), self.get(high));
            let swaps = less(right, left);
            if swaps {
                self.set(low, right);
                self.set(high, left);
            }
            swaps
        }
    }
}
