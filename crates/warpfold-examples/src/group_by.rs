//! Filters, groups and aggregates columns in one pass over them. How many groups there are is known only on the device,
//! and nothing waits for that.

use core::{array, ops::Range, sync::atomic::Ordering::Relaxed};
use warpfold::{
    Argument, Kernel, Result, Scope, Shape, Source,
    block::{Block, Shared},
    prelude::*,
    source::Zip,
    uniform,
};

/// A table of orders, by column.
pub struct Orders {
    /// Stores are numbered below this.
    stores: u16,
    /// Where each was placed.
    pub store: DeviceVec<u16>,
    /// On which day of the year, from 0.
    pub day: DeviceVec<u16>,
    /// What it cost.
    pub cents: DeviceVec<u32>,
}

/// The aggregates of one store's orders.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
pub struct Takings {
    /// Which store it is.
    pub store: u16,
    /// How many there are.
    pub orders: u64,
    /// What they cost together.
    pub cents: u64,
    /// What the dearest cost.
    pub largest: u32,
}

impl Orders {
    /// `len` random orders at `stores` stores.
    pub fn generate(gpu: &Gpu, seed: u64, len: usize, stores: u16) -> Result<Self> {
        Ok(Self {
            stores,
            store: uniform(seed, 0..stores, len)?.collect(gpu)?,
            day: uniform(seed.wrapping_add(1), 0..365, len)?.collect(gpu)?,
            cents: uniform(seed.wrapping_add(2), 100..=50_000, len)?.collect(gpu)?,
        })
    }

    /// `SELECT store, count(*), sum(cents), max(cents) WHERE day IN days GROUP BY store ORDER BY store`
    pub fn by_store(&self, gpu: &Gpu, days: Range<u16>) -> Result<DeviceVec<Takings>> {
        let (orders, stores) = (self.store.zip(&self.day).zip(&self.cents), usize::from(self.stores));
        let mut totals = DeviceVec::zeroed(gpu, 3 * stores)?;
        let (counts, rest) = totals.slice_mut(..).split_at(stores);
        let (sums, maxima) = rest.split_at(stores);

        let near = self.stores.min(MOST_NEAR_STORES).into();
        let blocks = orders.len().div_ceil(TILE).min(2 * gpu.device().multiprocessors as usize);
        let shape = Shape::new(blocks as u32, THREADS).with_shared_bytes(3 * near as usize * size_of::<u32>());
        gpu.launch(shape, Aggregate { orders, days: (days.start, days.end), near, counts, sums, maxima })?;

        let column = |index: usize| totals.slice(index * stores..(index + 1) * stores);
        let rows = column(0).zip(column(1)).zip(column(2)).enumerate();
        let takings = rows.map(gpu!(|(store, ((orders, cents), largest))| {
            Takings { store: store as u16, orders, cents, largest: largest as u32 }
        }));
        takings.select(gpu, gpu!(|takings| takings.orders > 0))
    }
}

const THREADS: u32 = 1024;
/// How many orders a thread loads at once.
const BATCH: usize = 4;
const TILE: usize = THREADS as usize * BATCH;
/// Their totals fit in the shared memory of any GPU.
const MOST_NEAR_STORES: u16 = 4096;

/// Adds each wanted order to its store's totals. So that few atomics meet in device memory, a block keeps those of the
/// first `near` stores in shared memory until it ends. They have 32 bits there, since wider atomics are slow.
#[derive(Argument)]
struct Aggregate<'a> {
    orders: Zip<Zip<Slice<'a, u16>, Slice<'a, u16>>, Slice<'a, u32>>,
    days: (u16, u16),
    near: u32,
    counts: SliceMut<'a, u64>,
    sums: SliceMut<'a, u64>,
    maxima: SliceMut<'a, u64>,
}

impl Aggregate<'_> {
    #[inline(always)]
    fn add_near(&self, block: Block<'_>, near: Shared<'_, u32>, store: u32, cents: u32) {
        near.atomic(3 * store).fetch_add(1, Relaxed);
        // A block has far fewer than 2^32 orders, but their cents may wrap. The carry then goes ahead.
        if near.atomic(3 * store + 1).fetch_add(cents, Relaxed).checked_add(cents).is_none() {
            self.add_far(block, store, [0, 1 << 32, 0]);
        }
        near.atomic(3 * store + 2).fetch_max(cents, Relaxed);
    }

    #[inline(always)]
    fn add_far(&self, block: Block<'_>, store: u32, [orders, cents, largest]: [u64; 3]) {
        let total = |column: &SliceMut<'_, u64>| column.atomic(block, store as usize, Scope::Device);
        if let (Some(count), Some(sum), Some(maximum)) = (total(&self.counts), total(&self.sums), total(&self.maxima)) {
            count.fetch_add(orders, Relaxed);
            sum.fetch_add(cents, Relaxed);
            if maximum.load(Relaxed) < largest {
                maximum.fetch_max(largest, Relaxed);
            }
        }
    }
}

// SAFETY: all threads of a block make the same turns, and so reach each barrier. Only atomics touch the totals, and
// between the block's barriers the shared ones.
unsafe impl Kernel for Aggregate<'_> {
    const MIN_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: they are zeroed before the first barrier.
        let near = unsafe { block.shared(0, 3 * self.near) };
        (block.thread()..3 * self.near).step_by(THREADS as usize).for_each(|index| near.set(index, 0));
        block.barrier();

        let (from, until) = self.days;
        for tile in (block.index() as usize * TILE..self.orders.len()).step_by(block.blocks() as usize * TILE) {
            let first = tile + block.thread() as usize;
            let batch: [_; BATCH] = array::from_fn(|turn| self.orders.get(block, first + turn * THREADS as usize));
            // An array that is iterated by value would go to local memory.
            for order in &batch {
                match order.filter(|((_, day), _)| (from..until).contains(day)) {
                    Some(((store, _), cents)) if u32::from(store) < self.near => {
                        self.add_near(block, near, store.into(), cents)
                    }
                    Some(((store, _), cents)) => self.add_far(block, store.into(), [1, cents.into(), cents.into()]),
                    None => {}
                }
                // Lanes that took different branches would otherwise drift apart.
                block.warp().barrier();
            }
        }

        block.barrier();
        for store in (block.thread()..self.near).step_by(THREADS as usize).filter(|store| near.get(3 * store) > 0) {
            self.add_far(block, store, array::from_fn(|field| near.get(3 * store + field as u32).into()));
        }
    }
}
