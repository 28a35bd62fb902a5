//! Collectives of the threads of a block.
//!
//! All threads call each one together. Items combine in thread order, and every thread gets the result. The `_partial`
//! forms take an `Option`, so any set of threads may have no item. None needs scratch from you, or a barrier around it.

mod collectives;
mod network;
mod ranks;
mod shared;
mod sorter;
mod tile;

#[doc(hidden)]
pub use ranks::RADIX;
pub(crate) use ranks::{ABSENT, Ranks};
pub use shared::Shared;
pub(crate) use shared::Slots;
pub(crate) use sorter::Pair;
#[doc(hidden)]
pub use sorter::SetOperation;
pub use sorter::Sorter;
pub use tile::Tile;

use crate::{
    arch::{self, Address, LANES, SCRATCH_BYTES, Thread},
    chunk::{Chunk, steps},
    warp::Warp,
};

/// One thread's handle on its block. Only a kernel has one.
#[derive(Clone, Copy)]
pub struct Block<'k>(Thread<'k>);

impl<'k> Block<'k> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(thread: Thread<'k>) -> Self {
        Self(thread)
    }

    /// This thread's index in the block.
    #[doc(alias = "threadIdx")]
    #[inline(always)]
    pub fn thread(self) -> u32 {
        self.0.index()
    }

    /// Threads in the block, a multiple of 32.
    #[doc(alias = "blockDim")]
    #[inline(always)]
    pub fn threads(self) -> u32 {
        self.0.threads()
    }

    /// Warps in the block.
    #[inline(always)]
    pub fn warps(self) -> u32 {
        self.threads() / LANES
    }

    /// This block's index in the launch.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0.block()
    }

    /// Blocks in the launch.
    #[doc(alias = "gridDim")]
    #[inline(always)]
    pub fn blocks(self) -> u32 {
        self.0.blocks()
    }

    /// This thread's index in the launch.
    #[inline(always)]
    pub fn global_thread(self) -> usize {
        self.index() as usize * self.threads() as usize + self.thread() as usize
    }

    /// Threads in the launch.
    #[inline(always)]
    pub fn global_threads(self) -> usize {
        self.blocks() as usize * self.threads() as usize
    }

    /// This thread's share of `0..len`, if all threads of the launch take turns.
    #[inline(always)]
    pub(crate) fn share_of_launch(self, len: usize) -> impl Iterator<Item = usize> {
        (self.global_thread()..len).step_by(self.global_threads().max(1))
    }

    /// This thread's warp.
    #[inline(always)]
    pub fn warp(self) -> Warp<'k> {
        Warp(self.0)
    }

    /// Waits for all threads, after which each sees what the others wrote before.
    #[doc(alias = "__syncthreads")]
    #[inline(always)]
    #[track_caller]
    pub fn barrier(self) {
        self.0.block_barrier();
    }

    /// The item that `thread` passed. All threads name the same one.
    ///
    /// # Panics
    /// If the block has no such thread.
    #[inline(always)]
    pub fn broadcast<T: Copy>(self, item: T, thread: u32) -> T {
        assert!(thread < self.threads());
        // SAFETY: that thread writes slot 0.
        unsafe { self.relay(item, (self.thread() == thread).then_some(0), 0).get(0) }
    }

    /// The item that thread 0 passed.
    #[inline(always)]
    pub fn broadcast_first<T: Copy>(self, item: T) -> T {
        // SAFETY: thread 0 writes slot 0.
        unsafe { self.relay(item, (self.thread() == 0).then_some(0), 0).get(0) }
    }

    /// The same block, for one round of a long loop. LLVM would otherwise compute every address that follows from a
    /// thread's index before the loop, and keep them all in registers.
    #[inline(always)]
    pub(crate) fn afresh(self) -> Self {
        Self(self.0.afresh())
    }

    /// Shows `visit` this thread's share of `0..len`.
    #[inline(always)]
    pub(crate) fn share(self, len: u32, mut visit: impl FnMut(u32)) {
        let mut index = self.thread();
        while index < len {
            arch::keep_loop_rolled();
            visit(index);
            index += self.threads();
        }
    }

    /// Gives lane `i` of every warp the item that lane 0 of warp `i` passed.
    #[inline(always)]
    pub(crate) fn across_warps<T: Copy>(self, item: Option<T>) -> Option<T> {
        self.each_warps(item, 0).filter(|_| self.warp().lane() < self.warps())
    }

    /// Gives lane `i` of every warp the item that `lane` of warp `i` passed, or of the last warp if there are fewer.
    #[inline(always)]
    fn each_warps<T: Copy>(self, item: T, lane: u32) -> T {
        let warp = self.warp();
        let chunk = self.relay(item, (warp.lane() == lane).then_some(warp.index()), warp.lane().min(self.warps() - 1));
        // SAFETY: each warp writes the slot of its number.
        unsafe { chunk.get(0) }
    }

    /// Passes items through the 32 slots of the block's scratch memory. A large item goes in several rounds.
    #[inline(always)]
    fn relay<T: Copy>(self, item: T, write_slot: Option<u32>, read_slot: u32) -> Chunk<T> {
        const SLOT_WORDS: usize = SCRATCH_BYTES / LANES as usize / 4;
        let (scratch, _) = self.0.shared_memory();
        let address = |slot: u32, word: usize| scratch.plus(4 * (word % SLOT_WORDS * LANES as usize + slot as usize));
        let mut chunk = Chunk::of(item);
        for round in steps::<T>(Chunk::<T>::WORDS.div_ceil(SLOT_WORDS)) {
            let words = round * SLOT_WORDS..Chunk::<T>::WORDS.min((round + 1) * SLOT_WORDS);
            // The last readers must be done before the slots change.
            self.barrier();
            if let Some(slot) = write_slot {
                for word in words.clone() {
                    // SAFETY: the word is in the scratch memory, and only this thread writes the slot.
                    unsafe { address(slot, word).store(4, [chunk.word(word); 4]) };
                }
            }
            self.barrier();
            for word in words {
                // SAFETY: the word is in the scratch memory.
                chunk.set_word(word, unsafe { address(read_slot, word).load(4)[0] });
            }
        }
        chunk
    }
}
