//! What the tests of sorting launch.

use crate::items::{ByKey, Large, Matrix, Sample};
use warpfold::{
    Argument, Kernel, Result, Sink, Source,
    block::{Block, Sorter},
    ops::{Compare, RadixKey},
    prelude::*,
};

/// Never called. It compiles the radix sorts of a key that is not standard.
pub fn by_radix<K: RadixKey>(gpu: &Gpu, keys: Slice<K>, order: Order) -> Result<()> {
    keys.sort(gpu, order)?;
    keys.argsort(gpu, order)?;
    keys.top_k(gpu, 1, order).map(drop)
}

/// Never called. It compiles what the sweeps run on every sample type.
pub fn by_comparing<T: Sample>(gpu: &Gpu, items: Slice<T>) -> Result<()> {
    items.sort_by(gpu, ByKey)?;
    items.merge(gpu, items, ByKey)?;
    items.set_union(gpu, items, ByKey).map(drop)
}

/// Never called. It compiles what one test or two need.
pub fn particular_algorithms(gpu: &Gpu, keys: Slice<u32>, wide: Slice<Matrix>, large: Slice<Large>) -> Result<()> {
    keys.rows(1, 1, 1)?.sort_pairs(gpu, wide, Order::ASCENDING)?;
    keys.sort_pairs(gpu, large, Order::ASCENDING)?;
    keys.sort_by(gpu, Toss(0))?;
    keys.merge(gpu, keys, Toss(0))?;
    keys.set_union(gpu, keys, Toss(0))?;
    core::hint::black_box((Gpu::launch::<SortTiles<u16>> as *const (), Gpu::launch::<SortTiles<Matrix>> as *const ()));
    Ok(())
}

/// Sorts matrices by their first entry, less its lowest bits.
pub fn by_first_entry(gpu: &Gpu, items: Slice<Matrix>, order: Order) -> Result<DeviceVec<Matrix>> {
    items.sort_by_key(gpu, gpu!(|item: Matrix| item.0[0] >> 12), order)
}

/// Sorts the squares of the items, and finds the first `k` of those, with no buffer of them.
pub fn squares(gpu: &Gpu, items: Slice<u32>, k: usize) -> Result<(DeviceVec<u32>, DeviceVec<usize>)> {
    let squares = items.map(gpu!(|item: u32| item.wrapping_mul(item)));
    Ok((squares.sort(gpu, Order::DESCENDING)?, squares.top_k(gpu, k, Order::DESCENDING)?.1))
}

/// Sorts keys from the greatest down, and their values with them, into two buffers.
pub fn sort_zipped(
    gpu: &Gpu,
    keys: Slice<u16>,
    values: Slice<u64>,
    outputs: (SliceMut<u16>, SliceMut<u64>),
) -> Result<()> {
    keys.zip(values).sort_by_into(gpu, gpu!(|left, right| left.0 > right.0), outputs)
}

/// Sorts a shuffle of `0..len` modulo 2<sup>32</sup>, and counts the keys that are not where they belong.
pub fn misplaced_in_shuffle(gpu: &Gpu, len: usize) -> Result<usize> {
    let keys = counting(0..len).map(gpu!(move |index| (index * 1_000_003 % len) as u32));
    let twice = len - (1 << 32);
    let is_misplaced =
        gpu!(move |(index, key)| key as usize != if index < 2 * twice { index / 2 } else { index - twice });
    keys.sort(gpu, Order::ASCENDING)?.enumerate().count_if(gpu, is_misplaced)?.get()
}

/// No order at all: it says yes to so many pairs in 256.
#[derive(Item, Clone, Copy)]
pub struct Toss(pub u32);

impl Compare<u32> for Toss {
    #[inline(always)]
    fn holds(&self, left: u32, right: u32) -> bool {
        (left ^ right.rotate_left(7)).wrapping_mul(0x9e37_79b9) >> 24 < self.0
    }
}

/// Runs the sorting collectives under [`ByKey`]. Items with a key of 0 count as absent where one may be.
#[derive(Argument)]
pub struct SortTiles<'a, T> {
    /// A tile for each block, with [`Self::RUN`] items for each thread.
    pub items: Slice<'a, T>,
    /// How many a top-k keeps.
    pub k: u32,
    /// Each tile in order.
    pub sorted: SliceMut<'a, T>,
    /// At the start of each tile, the top k of those that are there.
    pub top: SliceMut<'a, T>,
    /// For each 32 of the first items, one for each thread, those that are there in order.
    pub by_warps: SliceMut<'a, T>,
}

impl<T> SortTiles<'_, T> {
    /// Items for each thread.
    pub const RUN: usize = 3;
}

// SAFETY: all threads reach each collective, and blocks write their own tiles.
unsafe impl<T: Sample> Kernel for SortTiles<'_, T> {
    const MAX_THREADS: u32 = 256;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the test asks for its shared memory.
        let mut sorter = unsafe { Sorter::new(block, 0, Self::RUN as u32) };
        let start = (block.index() * sorter.capacity()) as usize;
        let present = |index: usize| self.items.get(block, index).filter(|item| item.key() > 0);

        sorter.load(&self.items, start);
        sorter.sort(ByKey);
        sorter.store(&self.sorted, start);

        sorter.fill([0, 1, 2].map(|step| present(start + Self::RUN * block.thread() as usize + step)));
        sorter.top_k(self.k, |left: T, right: T| left.key() < right.key());
        sorter.store(&self.top, start);

        if let Some(item) = block.warp().sort_partial(present(block.global_thread()), ByKey) {
            self.by_warps.set(block, block.global_thread(), item);
        }
    }
}
