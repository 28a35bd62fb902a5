//! Finds the k-th best of many scores without sorting them, one digit after another from the top.
//!
//! Each round counts the digits of the entries that agree with the k-th so far. Their slots settle ties, and so follow
//! the scores as further digits.

use super::{
    Score,
    select::{Entry, is_better},
};
use crate::{
    Argument,
    arch::{self, LANES, Scope},
    block::{Block, Slots},
    device::{Control, phases::Phases},
    kernel::Kernel,
    sink::{Sink, SliceMut},
    source::{Slice, Source, reading_len},
    warp::Reader,
};
use core::{array, sync::atomic::Ordering::Relaxed};

const DIGIT_BITS: u32 = 12;
const BINS: u32 = 1 << DIGIT_BITS;
const THREADS: u32 = 1024;
const OWN_BINS: usize = (BINS / THREADS) as usize;

/// Writes a bar that exactly `k` of fewer than 2<sup>32</sup> entries clear, or all if they are fewer.
///
/// It needs [`Self::MAX_THREADS`] threads, and [`Self::SHARED_BYTES`].
#[derive(Argument)]
#[allow(missing_docs)]
pub struct FindBar<'a, B> {
    pub scores: Slice<'a, B>,
    /// How many low bits a score has.
    pub score_bits: u32,
    /// At least 1.
    pub k: u32,
    /// Has room for [`Self::COUNTS`].
    pub counts: SliceMut<'a, u32>,
    pub bar: SliceMut<'a, B>,
    /// The last slot that clears it by a tie.
    pub last: SliceMut<'a, u32>,
    pub control: Control,
}

/// The entries from `best` to `worst`, whose bounds differ in all their low bits and no others.
#[derive(Clone, Copy)]
struct Bracket<B> {
    best: Entry<B>,
    worst: Entry<B>,
}

impl<B: Score> Bracket<B> {
    /// Whether its top digit that is still open is a slot's, and how many bits lie below that.
    #[inline(always)]
    fn place(self) -> (bool, usize) {
        let open = (self.best.0 ^ self.worst.0).count_ones();
        let bits = if open > 0 { open } else { (self.best.1 ^ self.worst.1).count_ones() };
        (open == 0, bits.saturating_sub(DIGIT_BITS) as usize)
    }

    /// That digit, if it has the entry.
    #[inline(always)]
    fn digit(self, entry: Entry<B>) -> Option<u32> {
        let (is_slot, shift) = self.place();
        let digit =
            if is_slot { (entry.1 ^ self.best.1) >> shift } else { ((entry.0 ^ self.best.0) >> shift).bottom() };
        (!is_better(entry, self.best) & !is_better(self.worst, entry)).then_some(digit)
    }

    /// Its entries with that digit.
    #[inline(always)]
    fn narrowed(mut self, digit: u32) -> Self {
        let (is_slot, shift) = self.place();
        if is_slot {
            self.best.1 |= digit << shift;
            self.worst.1 = self.best.1 | ((1 << shift) - 1);
        } else {
            self.best.0 = self.best.0 | B::truncating(digit.into()) << shift;
            self.worst.0 = self.best.0 | ((B::one() << shift) - B::one());
        }
        self
    }
}

// SAFETY: all threads go through the same rounds, since they see the same counts. Only atomics touch those meanwhile.
unsafe impl<B: Score> Kernel for FindBar<'_, B> {
    const MAX_THREADS: u32 = THREADS;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: all blocks go through the same rounds, each of which waits before and after it announces.
        let mut phases = unsafe { Phases::join(block, self.control) };
        while let Some(round) = phases.next(Self::ROUNDS) {
            block.share(BINS, |bin| self.counts.set(block, (round * BINS + bin) as usize, 0));
        }
        phases.announce();

        let len = Source::len(&self.scores) as u32;
        let worst_score = B::max_value() >> (8 * size_of::<B>() - self.score_bits as usize);
        let mut bracket = Bracket { best: (B::zero(), 0), worst: (worst_score, u32::MAX >> (len | 1).leading_zeros()) };
        // The bracket has so many entries, of which that many must clear the bar.
        let (mut count, mut wanted, mut round) = (len, self.k, 0);
        while wanted < count {
            arch::keep_loop_rolled();
            while let Some(part) = phases.next(block.blocks()) {
                self.count_digits(block.afresh(), bracket, part);
                phases.wait();
                self.add_counts(block.afresh(), round);
            }
            phases.announce();
            phases.wait();
            let digit;
            [digit, count, wanted] = self.choose_digit(block.afresh(), round, wanted);
            (bracket, round) = (bracket.narrowed(digit), round + 1);
        }
        if round == 0 {
            phases.wait();
        }
        if phases.leave() {
            self.bar.set(block, 0, bracket.worst.0);
            self.last.set(block, 0, bracket.worst.1);
        }
    }
}

impl<B: Score> FindBar<'_, B> {
    const ROUNDS: u32 = (8 * size_of::<B>() as u32).div_ceil(DIGIT_BITS) + u32::BITS.div_ceil(DIGIT_BITS);

    /// The counts of all rounds.
    pub const COUNTS: usize = (Self::ROUNDS * BINS) as usize;

    /// The shared memory that it needs.
    pub const SHARED_BYTES: usize = BINS as usize * size_of::<u32>();

    /// Counts in shared memory the digits of one of as many parts as there are blocks.
    #[inline(always)]
    fn count_digits(&self, block: Block<'_>, bracket: Bracket<B>, part: u32) {
        let (bins, warp, warps) = (Slots::<u32>::at(block, 0), block.warp(), block.blocks() * (THREADS / LANES));
        let each = (Source::len(&self.scores) as u32).div_ceil(warps.max(1)).next_multiple_of(4 * LANES);
        let start = (part * (THREADS / LANES) + warp.index()) as usize * each as usize;
        // SAFETY: each digit has a bin, and barriers part its clearing from its uses. The chunk length is the source's.
        unsafe {
            bins.set_run(block.thread() * OWN_BINS as u32, OWN_BINS, [0; OWN_BINS]);
            block.barrier();
            Reader::new(warp, &self.scores, None, start, each, reading_len::<Slice<'_, B>>()).for_each_chunk(
                #[inline(always)]
                |row| {
                    for index in 0..row.len {
                        if let Some(digit) = bracket.digit((row.item(index), (row.start + index) as u32)) {
                            bins.atomic(digit).fetch_add(1, Relaxed);
                        }
                    }
                },
            );
        }
    }

    #[inline(always)]
    fn add_counts(&self, block: Block<'_>, round: u32) {
        for turn in 0..OWN_BINS as u32 {
            let bin = turn * THREADS + block.thread();
            // SAFETY: a barrier has ended the counting.
            let count = unsafe { Slots::<u32>::at(block, 0).get(bin) };
            if let Some(total) =
                self.counts.atomic(block, (round * BINS + bin) as usize, Scope::Device).filter(|_| count > 0)
            {
                total.fetch_add(count, Relaxed);
            }
        }
    }

    /// The digit of the `wanted`-th entry, how many entries have it, and which of those that one is.
    #[inline(always)]
    fn choose_digit(&self, block: Block<'_>, round: u32, wanted: u32) -> [u32; 3] {
        let first = block.thread() * OWN_BINS as u32;
        let counts: [u32; OWN_BINS] = array::from_fn(|turn| {
            let total = self.counts.atomic(block, (round * BINS + first) as usize + turn, Scope::Device);
            total.map_or(0, |total| total.load(Relaxed))
        });
        let (mut before, mut chosen) = (block.rank_counts(counts.iter().sum()).before, None);
        for turn in 0..OWN_BINS {
            if before < wanted && wanted <= before + counts[turn] {
                chosen = Some([first + turn as u32, counts[turn], wanted - before]);
            }
            before += counts[turn];
        }
        // The shuffle changes nothing, but shows ptxas that the lanes agree.
        block.warp().shuffle(block.find_if(chosen, |_| true).map_or([0; 3], |(_, chosen)| chosen), 0)
    }
}
