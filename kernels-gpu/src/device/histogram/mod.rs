//! Clears the output, counts in shared memory meanwhile, and adds that to the output at the end.

mod bins;

pub use bins::{Binned, Bins, Edges};

use super::{Control, latch::Latch, spans::Spans};
use crate::{
    Argument, Item,
    arch::{Address, Atomic, AtomicInteger, Scope, SharedAddress, VECTOR_BYTES},
    block::{Block, Slots},
    chunk,
    kernel::Kernel,
    ops::Number,
    sink::{Sink, SliceMut},
    source::{Source, reading_len},
};
use core::sync::atomic::Ordering::Relaxed;

/// How a block lays out its counters.
#[derive(Item, Clone, Copy)]
pub struct Counters {
    /// One for each bin and one for the items outside; or one for each value of a byte; or the size of a cache.
    pub slots: u32,
    /// Each slot has 2<sup>this</sup> counters side by side, among which the lanes spread so as not to meet in a bank.
    pub copies_log2: u32,
    /// Whether there are too many bins. A slot is then a counter and the bin that came to it first, and `slots` a power
    /// of two. Other bins go straight to the output, which is slow only where many items share one.
    pub is_cache: bool,
}

impl Counters {
    /// Their shared memory.
    pub const fn bytes(self) -> usize {
        ((self.slots as usize) << self.copies_log2 << 2).next_multiple_of(VECTOR_BYTES)
    }
}

/// Writes the number of items in each bin.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Histogram<'a, S, B> {
    source: S,
    bins: B,
    /// One word for each bin, or two. So one kernel serves both.
    counts: SliceMut<'a, u32>,
    is_wide: bool,
    counters: Counters,
    rows: u32,
    clears: bool,
    control: Control,
}

impl<'a, S: Source<Item: Number>, B: Bins<S::Item>> Histogram<'a, S, B> {
    /// Whether it counts each value, and looks for its bin only at the end.
    pub const COUNTS_VALUES: bool = size_of::<S::Item>() == 1;

    /// Counts in spans of `rows` rows. Unless one of its blocks `clears` the counts first, they are zeroes.
    ///
    /// # Safety
    /// The launch has the counters' shared memory, they are as their fields say, and no block gets 2<sup>32</sup>
    /// items.
    pub unsafe fn new<C: Count>(
        source: S,
        bins: B,
        counts: SliceMut<'a, C>,
        counters: Counters,
        rows: u32,
        (clears, control): (bool, Control),
    ) -> Self {
        // SAFETY: a count is one or two words.
        let (view, words) = (unsafe { counts.alias() }, size_of::<C>() / 4);
        // SAFETY: likewise, and the exclusive view is given up.
        let counts =
            unsafe { SliceMut::from_raw_parts(view.address(0), (view.length().most() * words).into(), view.owner()) };
        Self { source, bins, counts, is_wide: words == 2, counters, rows, clears, control }
    }

    #[inline(always)]
    fn bin_count(&self) -> u32 {
        (Sink::len(&self.counts) >> u32::from(self.is_wide)) as u32
    }

    #[inline(always)]
    fn for_each_item(&self, block: Block<'_>, mut visit: impl FnMut(S::Item)) {
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        while spans.has_next() {
            spans.take_next().for_each_item(&mut visit);
        }
    }

    #[inline(always)]
    fn count_in_slots(&self, block: Block<'_>, counters: SharedAddress) {
        let copies_log2 = self.counters.copies_log2;
        let own_copy = counters.plus(4 * (block.warp().lane() & ((1 << copies_log2) - 1)) as usize);
        self.for_each_item(
            block,
            #[inline(always)]
            |item| {
                // SAFETY: a number of one byte is that byte, and there is a slot for each value or bin.
                unsafe {
                    let slot = match Self::COUNTS_VALUES {
                        true => core::mem::transmute_copy::<_, u8>(&item).into(),
                        false => self.bins.bin(item).min(self.counters.slots - 1),
                    };
                    Atomic::in_shared(own_copy.plus((slot * (4 << copies_log2)) as usize)).fetch_add(1u32, Relaxed);
                }
            },
        );
    }

    #[inline(always)]
    fn count_through_cache(&self, block: Block<'_>, counters: SharedAddress) {
        self.for_each_item(
            block,
            #[inline(always)]
            |item| {
                let bin = self.bins.bin(item);
                if bin < self.bin_count() {
                    // The multiplier spreads bins that lie a power of two apart.
                    let slot = (bin.wrapping_mul(0x9e37_79b9) >> 16) & (self.counters.slots - 1);
                    let counter = counters.plus(8 * slot as usize);
                    // SAFETY: the slot exists. Its second word is 0 until it names a bin, for good.
                    let (counter, owner) = unsafe { (Atomic::in_shared(counter), Atomic::in_shared(counter.plus(4))) };
                    let is_owner = match owner.load(Relaxed) {
                        0 => {
                            owner.compare_exchange(0, bin + 1, Relaxed).map_or_else(|other| other == bin + 1, |_| true)
                        }
                        other => other == bin + 1,
                    };
                    if is_owner { _ = counter.fetch_add(1u32, Relaxed) } else { self.add(block, bin, 1) }
                }
            },
        );
    }

    /// A slot's bin and count.
    ///
    /// # Safety
    /// The slot exists, and nothing is counting any more.
    #[inline(always)]
    unsafe fn read_slot(&self, counters: SharedAddress, slot: u32) -> (u32, u32) {
        let Counters { copies_log2, is_cache, .. } = self.counters;
        // SAFETY: the caller's promise. Any byte is a number of one byte.
        unsafe {
            let copy = |number: u32| chunk::read::<u32>(counters.plus(4 * ((slot << copies_log2) + number) as usize));
            if is_cache && !Self::COUNTS_VALUES {
                return (copy(1).wrapping_sub(1), copy(0));
            }
            // Each lane starts at another copy, and so in another bank.
            let count = match copies_log2 {
                0 => copy(0),
                _ => (0..1 << copies_log2).map(|number| copy((slot + number) & ((1 << copies_log2) - 1))).sum(),
            };
            (if Self::COUNTS_VALUES { self.bins.bin(chunk::Chunk::of(slot).cast().get(0)) } else { slot }, count)
        }
    }

    #[inline(always)]
    fn add(&self, _block: Block<'_>, bin: u32, count: u32) {
        let address = self.counts.as_slice().address((bin as usize) << u32::from(self.is_wide)).0;
        // SAFETY: callers check the bin, and only atomics touch the counts from here on.
        unsafe {
            match self.is_wide {
                true => _ = Atomic::<u64>::new(address.cast(), Scope::Device).fetch_add(count.into(), Relaxed),
                false => _ = Atomic::<u32>::new(address.cast(), Scope::Device).fetch_add(count, Relaxed),
            }
        }
    }
}

/// A type to count in: a 32- or 64-bit integer.
pub trait Count: Item + AtomicInteger + Number + TryInto<usize> {}
impl<T: Item + AtomicInteger + Number + TryInto<usize>> Count for T {}

// SAFETY: barriers part the phases, and within each, threads share a word only through atomics.
unsafe impl<S: Source<Item: Number>, B: Bins<S::Item>> Kernel for Histogram<'_, S, B> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (counters, Counters { slots, is_cache, .. }) = (block.shared_address(0), self.counters);
        // SAFETY: the launch has that much.
        block.share((self.counters.bytes() / VECTOR_BYTES) as u32, |vector| unsafe {
            Slots::<u32>::at(block, 0).set_run(4 * vector, 4, [0; 4]);
        });
        self.bins.check(block);
        let clear = || block.share(Sink::len(&self.counts) as u32, |word| self.counts.set(block, word as usize, 0));
        // SAFETY: either way it is passed. Starting it puts a barrier after the counters' clearing.
        let cleared = unsafe { Latch::start(block, self.control, self.clears.then_some(clear)) };

        if is_cache && !Self::COUNTS_VALUES {
            cleared.pass();
            self.count_through_cache(block, counters);
            block.barrier();
        } else {
            self.count_in_slots(block, counters);
            cleared.pass();
        }

        block.share(
            slots,
            #[inline(always)]
            |slot| {
                // SAFETY: a barrier has ended the counting.
                let (bin, count) = unsafe { self.read_slot(counters, slot) };
                if count > 0 && bin < self.bin_count() {
                    self.add(block, bin, count);
                }
            },
        );
    }
}
