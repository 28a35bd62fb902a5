//! The first phases of a sweep, which count the values of every digit in each span.

use super::{Payload, Sweep, cargo::Stop, ledger::Span, sweep::Work};
use crate::{
    arch::{self, LANES},
    block::{Block, RADIX, Slots},
    device::phases::Phases,
    ops::RadixKey,
    source::{Slice, Source, reading_len},
    warp::Reader,
};
use core::sync::atomic::Ordering::Relaxed;

/// The most tiles that a block counts before it adds its counts to the ledger.
const STRETCH: u32 = 16;

impl<K: RadixKey, V: Payload> Sweep<'_, K, V> {
    /// Also notes which digits vary, and clears the board.
    #[inline(always)]
    pub(super) fn count(&self, block: Block<'_>, phases: &mut Phases<'_>, work: Work) {
        // SAFETY: the spans lie within the keys, which no block writes before all are counted.
        let keys = unsafe { self.cargo.keys.view_of(self.cargo.keys.leg(self.cargo.origin(), Stop::Output), work.len) };
        let stretch = work.tiles.div_ceil(block.blocks().max(1)).clamp(1, STRETCH);
        if !work.is_listed && block.warp().index() == 0 {
            // The blocks will draw the first tasks in some order, so fetching can begin before the tickets arrive.
            let start = block.index() as usize * (stretch * self.ledger.tile_len) as usize;
            keys.prefetch(block.warp(), start, self.ledger.tile_len);
        }

        while let Some(task) = phases.next(work.spans.min(block.blocks())) {
            for number in (task..work.spans).step_by(block.blocks().max(1) as usize) {
                self.clear(block, work, self.span(block, work, number));
            }
        }
        phases.announce();
        if work.is_listed {
            phases.wait();
        }

        while let Some(task) = phases.next(work.tiles.div_ceil(stretch)) {
            let (mut next, end) = (task * stretch, work.tiles.min((task + 1) * stretch));
            let mut varying = 0;
            while next < end {
                let block = block.afresh();
                // As much of the stretch as lies in one span.
                let tile = self.tile(block, work, next);
                let len = (tile.span.end - tile.start).min(((end - next) * self.ledger.tile_len) as usize) as u32;
                // SAFETY: a span has a key.
                let first = unsafe { keys.load(tile.span.start) };
                let counters = count_digits(block, &keys, tile.start, len);
                for _ in 0..len.div_ceil(self.ledger.tile_len.max(1)) {
                    arch::keep_loop_rolled();
                    if !self.only_counts {
                        self.ledger.entry(block, next).store(0, Relaxed);
                    }
                    next += 1;
                }
                // By now the ledger has mostly been cleared.
                phases.wait();
                varying |= self.add_counts(block, counters, tile.span.number, first);
            }
            let varying = block.reduce_loosely(varying, |left, right| left | right);
            if block.thread() == 0 {
                self.ledger.varying(block).fetch_or(varying.into(), Relaxed);
            }
        }
        phases.announce();
        phases.wait();
    }

    #[inline(always)]
    fn clear(&self, block: Block<'_>, work: Work, span: Span) {
        let ledger = &self.ledger;
        for digit in 0..K::DIGITS {
            ledger.count(block, span.number, digit, block.thread()).store(0, Relaxed);
        }
        if work.is_listed {
            let tiles = (span.end - span.start).div_ceil(ledger.tile_len.max(1) as usize) as u32;
            block.share(tiles, |tile| ledger.owner(block, span.first_tile + tile).store(span.number.into(), Relaxed));
        }
        if !self.takes_spans {
            // Unless a pass makes buckets, all are empty.
            ledger.bucket_start(block, block.thread()).store(work.len as u64, Relaxed);
        }
        if span.number == 0 && block.thread() == 0 {
            ledger.varying(block).store(0, Relaxed);
        }
    }

    /// Adds this thread's value of each digit to a span's counts. Returns a bit for each where that occurs and is not
    /// `first`'s.
    #[inline(always)]
    fn add_counts(&self, block: Block<'_>, counters: Slots<u32>, span: u32, first: K) -> u32 {
        let mut varying = 0;
        for digit in 0..arch::opaque(K::DIGITS) {
            arch::keep_loop_rolled();
            // SAFETY: a barrier has ended the counting.
            let count = unsafe { counters.get(digit * RADIX + block.thread()) };
            let (mask, value) = (self.digits.mask(digit), block.thread() & self.digits.mask(digit));
            if count > 0 {
                self.ledger.count(block, span, digit, value).fetch_add(count.into(), Relaxed);
                varying |= u32::from(value != first.digit(digit) & mask) << digit;
            }
        }
        varying
    }
}

/// Counts `len` keys in shared memory, with a counter for each value of each digit.
#[inline(always)]
fn count_digits<K: RadixKey>(block: Block<'_>, keys: &Slice<'_, K>, start: usize, len: u32) -> Slots<u32> {
    let (counters, chunk_len) = (Slots::at(block, 0), reading_len::<Slice<'_, K>>());
    let share = len.div_ceil(RADIX / LANES).next_multiple_of(LANES * chunk_len as u32);
    let offset = len.min(block.warp().index() * share);
    // SAFETY: the launch has room for the counters. Each thread last read only those that it clears.
    unsafe {
        for digit in 0..K::DIGITS {
            counters.set(digit * RADIX + block.thread(), 0);
        }
        block.barrier();
        Reader::new(block.warp(), keys, None, start + offset as usize, share.min(len - offset), chunk_len)
            .for_each_item(
                #[inline(always)]
                |key| {
                    for digit in 0..K::DIGITS {
                        counters.atomic(digit * RADIX + key.digit(digit) % RADIX).fetch_add(1, Relaxed);
                    }
                },
            );
    }
    counters
}
