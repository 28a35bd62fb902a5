//! A stable counting sort of a block's items by one digit.

use super::Block;
use crate::{
    arch::{self, Address, Atomic, LANES, SharedAddress},
    chunk,
};
use core::sync::atomic::Ordering::Relaxed;

/// The values of a digit, and the threads of a block that ranks them.
pub const RADIX: u32 = 256;

/// The digit of an item that is not there. Its place means nothing.
pub(crate) const ABSENT: u32 = RADIX;

/// Lanes match so many bits of their digits in shared memory, and vote on the rest. That shares the work between two
/// units.
const MATCH_BITS: u32 = LANES.ilog2();

/// Each warp has a word for each digit to count in, and then words to match in.
const COUNTERS: u32 = RADIX + 4;
const WORDS: u32 = COUNTERS + (1 << MATCH_BITS);
const WARPS: u32 = RADIX / LANES;

/// Atomics on one word take turns, so with more lanes than this on one digit, the hardware's match is quicker.
const CROWD: u32 = 6;

/// Gives items their places in the order of their digits. Among equal digits they keep the order of warp, turn and
/// lane.
///
/// Each warp `count`s its digits in any order, then all `scan` once, and then each warp `rank`s its digits in turns.
#[derive(Clone, Copy)]
pub(crate) struct Ranks<'k> {
    block: Block<'k>,
    start: SharedAddress,
    own: SharedAddress,
}

impl<'k> Ranks<'k> {
    pub const BYTES: u32 = WARPS * WORDS * 4;

    /// # Safety
    /// The block has [`RADIX`] threads, and `BYTES` of shared memory at `offset`, which nothing else is using.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, offset: u32) -> Self {
        let (start, warp) = (block.shared_address(offset), block.warp());
        let own = start.plus((warp.index() * WORDS * 4) as usize);
        for first in (0..WORDS / 4).step_by(LANES as usize) {
            if first + warp.lane() < WORDS / 4 {
                // SAFETY: the vector is among this warp's words.
                unsafe { chunk::write(own.plus(16 * (first + warp.lane()) as usize), 0u128) };
            }
        }
        warp.barrier();
        Self { block, start, own }
    }

    /// # Safety
    /// The digit is below [`RADIX`].
    #[inline(always)]
    pub unsafe fn count(self, digit: u32) {
        // SAFETY: the caller's promise.
        unsafe { Atomic::in_shared(self.own.plus(4 * digit as usize)).fetch_add(1u32, Relaxed) };
    }

    /// Orders the digits as the threads that name them. Returns where the items with this thread's start, and their
    /// number, which it first shows to `counted`.
    ///
    /// # Safety
    /// Each thread names another digit below [`RADIX`].
    #[inline(always)]
    pub unsafe fn scan(self, digit: u32, counted: impl FnOnce(u32)) -> (u32, u32) {
        let counter = |warp: u32| self.start.plus(4 * (warp * WORDS + digit) as usize);
        self.block.barrier();
        // SAFETY: the caller's promise, and barriers keep this apart from counting and ranking.
        unsafe {
            let counts: [u32; WARPS as usize] = core::array::from_fn(|warp| chunk::read(counter(warp as u32)));
            let count = counts.iter().sum();
            counted(count);
            let start = self.block.rank_counts(count).before;
            let mut place = start;
            for warp in 0..WARPS {
                chunk::write(counter(warp), place);
                place += counts[warp as usize];
            }
            self.block.barrier();
            (start, count)
        }
    }

    /// Whether many of the warp's lanes have one digit, as is likely in its other turns too.
    #[inline(always)]
    pub fn is_crowded(self, digit: u32) -> bool {
        let warp = self.block.warp();
        warp.ballot(warp.0.match_lanes(digit).count_ones() > CROWD) != 0
    }

    /// An item's place. The lanes with one digit find each other by setting their bits in a word.
    ///
    /// # Safety
    /// This warp has counted the digit.
    #[inline(always)]
    pub unsafe fn rank(self, digit: u32) -> u32 {
        let (warp, matches) = (self.block.warp(), self.own.plus(4 * (COUNTERS + digit % (1 << MATCH_BITS)) as usize));
        // SAFETY: the caller's promise, and barriers part the steps.
        unsafe {
            Atomic::in_shared(matches).fetch_or(1u32 << warp.lane(), Relaxed);
            let mut peers = u32::MAX;
            for bit in MATCH_BITS..RADIX.ilog2() {
                let is_set = arch::opaque(digit & 1 << bit) != 0;
                peers &= warp.ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
            }
            warp.barrier();
            self.advance(digit, peers & chunk::read::<u32>(matches), true)
        }
    }

    /// The same by the hardware's match, which takes a step for each digit that occurs.
    ///
    /// # Safety
    /// This warp has counted the digit, unless it is absent.
    #[inline(always)]
    pub unsafe fn rank_in_crowd(self, digit: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.advance(digit, self.block.warp().0.match_lanes(digit), false) }
    }

    /// The last of the `peers` moves their counter on. If it `clears`, each lane does one word to match in.
    #[inline(always)]
    unsafe fn advance(self, digit: u32, peers: u32, clears: bool) -> u32 {
        let (warp, counter) = (self.block.warp(), self.own.plus(4 * digit as usize));
        // SAFETY: the digit has a counter, and barriers part reading from writing.
        unsafe {
            let place = chunk::read::<u32>(counter) + (peers & ((1 << warp.lane()) - 1)).count_ones();
            warp.barrier();
            if peers >> warp.lane() == 1 {
                chunk::write(counter, place + 1);
            }
            if clears {
                chunk::write(self.own.plus(4 * (COUNTERS + warp.lane()) as usize), 0u32);
            }
            warp.barrier();
            place
        }
    }
}
