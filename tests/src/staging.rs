//! Kernels that pass items through shared memory.

use crate::items::{KeyBelow, Sample, Then};
use warpfold::{
    Argument, IntoSource, Kernel, Sink, Slice, SliceMut, Source,
    block::{Block, Tile},
    ops::{BinaryOp, KeepIf},
};

/// Each block scans one tile of the items, and selects from it. The tile lies 32 bytes into the shared memory.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Staged<'a, T> {
    pub items: Slice<'a, T>,
    pub rows: u32,
    pub predicate: KeyBelow,
    pub scanned: SliceMut<'a, T>,
    /// Each tile's kept items, from where the tile starts.
    pub kept: SliceMut<'a, T>,
    pub counts: SliceMut<'a, u32>,
}

// SAFETY: no collective is under a condition, and blocks write disjoint ranges.
unsafe impl<T: Sample> Kernel for Staged<'_, T> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the test asks for that much shared memory.
        let mut tile = unsafe { Tile::new(block, &self.items, 32, self.rows) };
        let start = block.index() as usize * tile.full_len();
        tile.prefetch(start + tile.full_len());

        tile.load(start);
        let mut running = block.scan_partial(tile.reduce_run(Then), Then).exclusive;
        tile.update_run(|item| {
            let through = Then.append(running, item);
            *running.insert(through)
        });
        tile.store(&self.scanned, start);

        let selection = self.items.map(KeepIf(self.predicate));
        // SAFETY: it takes the place of the first tile, whose size and parts it shares.
        let mut tile = unsafe { Tile::new(block, &selection, 32, self.rows) };
        let count = tile.load_selected(start);
        tile.store(&self.kept, start);
        if block.thread() == block.threads() - 1 {
            self.counts.set(block, block.index() as usize, count);
        }
    }
}

/// Tempts the compiler to copy its one barrier into both branches. It needs a shared `u32` for each thread.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct BarrierBetweenBranches<'a> {
    pub items: Slice<'a, u32>,
    /// Where a thread with an odd item writes what the thread at the other end of the block stored.
    pub odd: SliceMut<'a, u32>,
    pub even: SliceMut<'a, u32>,
}

// SAFETY: all threads reach the barrier, which lies between the shared writes and reads.
unsafe impl Kernel for BarrierBetweenBranches<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: every item is written before the barrier.
        let shared = unsafe { block.shared(0, block.threads()) };
        let (index, opposite) = (block.global_thread(), block.threads() - 1 - block.thread());
        let item = self.items.get(block, index).unwrap_or(0);
        let is_odd = item % 2 == 1;
        if is_odd {
            shared.set(block.thread(), u32::MAX / item);
        } else {
            shared.set(block.thread(), item / 2);
        }
        block.barrier();
        if is_odd {
            self.odd.set(block, index, shared.get(opposite));
        } else {
            self.even.set(block, index, !shared.get(opposite));
        }
    }
}
