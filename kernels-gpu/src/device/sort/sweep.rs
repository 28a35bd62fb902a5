use super::{Cargo, Digits, Ledger, Payload, cargo::Stop, ledger::Span, pass::Step};
use crate::{
    Argument,
    block::{Block, RADIX},
    device::phases::Phases,
    kernel::Kernel,
    ops::RadixKey,
};
use core::sync::atomic::Ordering::Relaxed;

/// Counts the digits of all keys or of each listed span, and then sorts by one after another. It has [`RADIX`] threads.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Sweep<'a, K, V> {
    pub cargo: Cargo<'a, K, V>,
    pub digits: Digits,
    /// Its tiles have [`Sweep::rows`] keys for each thread.
    pub ledger: Ledger<'a>,
    pub takes_spans: bool,
    pub only_counts: bool,
    /// How many top digits it may stop at, and how large a bucket of theirs may then be expected to be.
    pub bucket_digits: u32,
    pub bucket_len: u32,
}

/// The keys that a launch sorts.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub len: usize,
    /// Otherwise all are one span.
    pub is_listed: bool,
    pub spans: u32,
    pub tiles: u32,
}

/// Keys of one span, for a block to take at once.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub number: u32,
    pub span: Span,
    pub start: usize,
    pub len: u32,
}

// SAFETY: a block's threads go through its tasks together, and phases keep each trip's reads and writes apart.
unsafe impl<K: RadixKey, V: Payload> Kernel for Sweep<'_, K, V> {
    const MAX_THREADS: u32 = RADIX;
    const MIN_BLOCKS: u32 = Self::BLOCKS;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let work = self.work(block);
        if work.len == 0 && block.global_thread() == 0 {
            // No block has read the list, but the offsets may have been doubted.
            self.ledger.clear_list(block);
        }
        if work.tiles == 0 {
            return;
        }
        // SAFETY: the phases follow from what all blocks see alike, and the ledger limits their tasks.
        let mut phases = unsafe { Phases::join(block, self.ledger.control) };
        self.count(block, &mut phases, work);
        if !self.only_counts {
            self.sort(block, &mut phases, work);
        }
        if phases.leave() {
            self.ledger.clear_list(block);
        }
    }
}

impl<K: RadixKey, V: Payload> Sweep<'_, K, V> {
    #[inline(always)]
    fn work(&self, block: Block<'_>) -> Work {
        let len = self.cargo.checked_len(block);
        match if self.takes_spans && len > 0 { self.ledger.listed(block) } else { None } {
            Some((spans, tiles)) => Work { len, is_listed: true, spans, tiles },
            // Where the offsets are bad, this at least writes all of the output.
            None => {
                let tiles = block.warp().shuffle(len.div_ceil(self.ledger.tile_len.max(1) as usize) as u32, 0);
                Work { len, is_listed: false, spans: 1, tiles }
            }
        }
    }

    #[inline(always)]
    fn sort(&self, block: Block<'_>, phases: &mut Phases<'_>, work: Work) {
        let (varying, mut digits) = self.choose_digits(block, work.len);
        let end = if digits == varying { Stop::Output } else { Stop::Spare };
        if block.global_thread() == 0 && !self.takes_spans {
            let unsorted_bits = if digits == varying { 0 } else { 8 * digits.trailing_zeros() };
            self.ledger.unsorted_bits(block).store(unsorted_bits.into(), Relaxed);
        }

        let (mut from, mut to) = (self.cargo.origin(), self.cargo.first_stop(digits.count_ones(), end));
        while digits != 0 {
            let step = Step {
                digit: digits.trailing_zeros(),
                is_one_wave: work.tiles <= block.blocks(),
                makes_buckets: end == Stop::Spare,
            };
            digits &= digits - 1;
            let is_last = digits == 0 && to == end;
            while let Some(tile) = phases.next(work.tiles) {
                let trip = self.cargo.trip(from, to, is_last && end == Stop::Output);
                // SAFETY: the counts are of these keys, and there is room for all.
                unsafe { self.pass(block.afresh(), trip, step, self.tile(block, work, tile)) };
                // Every block draws one ticket of the last phase or past it, so then none is left over.
                if is_last && step.is_one_wave {
                    break;
                }
            }
            if is_last {
                return;
            }
            phases.announce();
            phases.wait();
            (from, to) = (to, to.other());
        }

        // No pass was needed, or the last could not end in the right place.
        while let Some(tile) = phases.next(work.tiles) {
            // SAFETY: there is room for all.
            unsafe { self.copy(block, self.cargo.trip(from, end, end == Stop::Output), self.tile(block, work, tile)) };
        }
    }

    /// A bit for each digit that varies, and for each to sort by: the top few, if they promise small buckets and that
    /// saves a pass, or else all those.
    #[inline(always)]
    fn choose_digits(&self, block: Block<'_>, len: usize) -> (u32, u32) {
        let count_of = |digit: u32| self.ledger.count(block, 0, digit, block.thread()).load(Relaxed);
        // The top digit mostly varies, so its counts are read at once.
        let (varying, top_count) = (self.ledger.varying(block).load(Relaxed) as u32, count_of(K::DIGITS - 1));
        let varying = block.warp().shuffle(varying, 0);

        // It takes the digits to be independent.
        let (mut rest, mut largest_bucket) = (varying, len as f32);
        while rest.count_ones() > 2 && (varying ^ rest).count_ones() < self.bucket_digits {
            let digit = rest.ilog2();
            let count = if digit == K::DIGITS - 1 { top_count } else { count_of(digit) };
            largest_bucket *= block.reduce_loosely(count as f32, f32::max) / len as f32;
            rest ^= 1 << digit;
            if largest_bucket <= self.bucket_len as f32 {
                return (varying, varying ^ rest);
            }
        }
        (varying, varying)
    }

    #[inline(always)]
    pub(super) fn span(&self, block: Block<'_>, work: Work, number: u32) -> Span {
        if work.is_listed {
            self.ledger.span(block, number)
        } else {
            Span { number, first_tile: 0, start: 0, end: work.len }
        }
    }

    #[inline(always)]
    pub(super) fn tile(&self, block: Block<'_>, work: Work, number: u32) -> Tile {
        let owner = if work.is_listed { self.ledger.owner(block, number).load(Relaxed) as u32 } else { 0 };
        let (span, tile_len) = (self.span(block, work, owner), self.ledger.tile_len as usize);
        let start = span.start + (number - span.first_tile) as usize * tile_len;
        Tile { number, span, start, len: (span.end - start).min(tile_len) as u32 }
    }
}
