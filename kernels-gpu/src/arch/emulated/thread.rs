//! Where a thread stands, and how it meets the others.

use super::SharedAddress;
use crate::arch::{LANES, Word};
use core::panic::Location;

/// Where an emulated thread stands in its launch.
#[derive(Clone, Copy)]
pub struct Place {
    /// Its index in the block.
    pub thread: u32,
    /// Threads in the block.
    pub threads: u32,
    /// The block's index.
    pub block: u32,
    /// Blocks in the launch.
    pub blocks: u32,
    /// The block's shared memory, aligned to 16 bytes.
    pub shared_memory: *mut [u8],
}

/// One thread's view of an emulator.
pub trait Machine {
    /// Where the thread stands.
    fn place(&self) -> Place;

    /// Waits until the whole block has reached `site`.
    fn meet_block(&self, site: &'static Location<'static>);

    /// Waits until the whole warp has reached `site`, and returns the word that each lane brought.
    fn meet_warp(&self, site: &'static Location<'static>, word: Word) -> [Word; LANES as usize];

    /// Lets other threads run, since this one waits for them.
    fn pause(&self);
}

/// Proof that the code runs in a kernel.
#[derive(Clone, Copy)]
pub struct Thread<'k>(&'k dyn Machine);

impl<'k> Thread<'k> {
    /// A thread of `machine`.
    ///
    /// # Safety
    /// The machine behaves as its methods say, runs one thread at a time, and can reach the kernel's buffers.
    pub unsafe fn new(machine: &'k dyn Machine) -> Self {
        Self(machine)
    }

    pub(crate) fn index(self) -> u32 {
        self.0.place().thread
    }

    pub(crate) fn warp(self) -> u32 {
        self.index() / LANES
    }

    pub(crate) fn threads(self) -> u32 {
        self.0.place().threads
    }

    pub(crate) fn block(self) -> u32 {
        self.0.place().block
    }

    pub(crate) fn blocks(self) -> u32 {
        self.0.place().blocks
    }

    #[track_caller]
    pub(crate) fn block_barrier(self) {
        self.0.meet_block(Location::caller());
    }

    #[track_caller]
    pub(crate) fn warp_barrier(self) {
        self.0.meet_warp(Location::caller(), Word::uninit());
    }

    #[track_caller]
    pub(crate) fn shuffle(self, word: Word, lane: u32) -> Word {
        self.0.meet_warp(Location::caller(), word)[(lane % LANES) as usize]
    }

    #[track_caller]
    pub(crate) fn shuffle_up(self, word: Word, distance: u32) -> Word {
        let lane = self.index() % LANES;
        self.shuffle(word, lane.checked_sub(distance % LANES).unwrap_or(lane))
    }

    #[track_caller]
    pub(crate) fn ballot(self, vote: bool) -> u32 {
        let votes = self.0.meet_warp(Location::caller(), Word::new(vote.into()));
        // SAFETY: every lane came from this line, with a vote.
        votes.iter().rfold(0, |bits, vote| bits << 1 | unsafe { vote.assume_init() })
    }

    #[track_caller]
    pub(crate) fn match_lanes(self, number: u32) -> u32 {
        let numbers = self.0.meet_warp(Location::caller(), Word::new(number));
        // SAFETY: every lane came from this line, with a number.
        numbers.iter().rfold(0, |lanes, other| lanes << 1 | u32::from(unsafe { other.assume_init() } == number))
    }

    pub(crate) fn afresh(self) -> Self {
        self
    }

    pub(crate) fn pause(self, _nanoseconds: u32) {
        self.0.pause();
    }

    pub(crate) fn shared_memory(self) -> (SharedAddress, usize) {
        let memory = self.0.place().shared_memory;
        (SharedAddress { memory, offset: 0 }, memory.len())
    }
}
