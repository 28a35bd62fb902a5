//! Where a thread stands, and how it meets the others.

use super::SharedAddress;
use crate::arch::{LANES, Word};
use core::{
    arch::{asm, nvptx},
    marker::PhantomData,
};

// LLVM knows that these must not be duplicated or moved across branches; it does not know that of inline assembly.
#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_index(lanes: u32, word: Word, lane: u32, last_lane: u32) -> Word;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shuffle_up(lanes: u32, word: Word, distance: u32, first_lane: u32) -> Word;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn ballot(lanes: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any(lanes: u32, number: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    fn warp_barrier(lanes: u32);
    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    fn block_barrier(barrier: u32);
}

const ALL_LANES: u32 = u32::MAX;

/// Shows ptxas that the lanes agree on `number`, so that it can keep that in uniform registers.
///
/// # Safety
/// All lanes of a warp call it together, with the same number.
#[inline(always)]
pub(crate) unsafe fn uniform(number: usize) -> usize {
    // SAFETY: the caller's promise.
    let half = |half: usize| unsafe { shuffle_index(ALL_LANES, Word::new(half as u32), 0, 31).assume_init() } as usize;
    half(number) | half(number >> 32) << 32
}

/// Proof that the code runs in a kernel.
#[derive(Clone, Copy)]
pub struct Thread<'k> {
    index: u32,
    warp: u32,
    kernel: PhantomData<&'k *const ()>,
}

// A `Thread` exists only in a kernel, whose contract makes its barriers and shuffles convergent.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Thread<'_> {
    /// # Safety
    /// Called from a kernel's entry point.
    #[inline(always)]
    pub(crate) unsafe fn current() -> Self {
        let index = unsafe { nvptx::_thread_idx_x() };
        // The shuffle shows ptxas that lanes agree on it, and so on every branch and address that follows from it.
        let warp = unsafe { shuffle_index(ALL_LANES, Word::new(index / LANES), 0, 31).assume_init() };
        Self { index, warp, kernel: PhantomData }
    }

    /// The same thread, whose numbers LLVM takes to be new.
    #[inline(always)]
    pub(crate) fn afresh(mut self) -> Self {
        unsafe { asm!("mov.u32 {}, %tid.x;", out(reg32) self.index, options(nomem, nostack)) };
        unsafe { asm!("// {}", inout(reg32) self.warp, options(nomem, nostack)) };
        unsafe { core::hint::assert_unchecked(self.index < 1024) };
        self
    }

    #[inline(always)]
    pub(crate) fn warp(self) -> u32 {
        self.warp
    }

    #[inline(always)]
    pub(crate) fn index(self) -> u32 {
        self.index
    }

    #[inline(always)]
    pub(crate) fn threads(self) -> u32 {
        unsafe { nvptx::_block_dim_x() }
    }

    #[inline(always)]
    pub(crate) fn block(self) -> u32 {
        unsafe { nvptx::_block_idx_x() }
    }

    #[inline(always)]
    pub(crate) fn blocks(self) -> u32 {
        unsafe { nvptx::_grid_dim_x() }
    }

    #[inline(always)]
    pub(crate) fn block_barrier(self) {
        unsafe { block_barrier(0) }
    }

    #[inline(always)]
    pub(crate) fn warp_barrier(self) {
        unsafe { warp_barrier(ALL_LANES) }
    }

    #[inline(always)]
    pub(crate) fn shuffle(self, word: Word, lane: u32) -> Word {
        unsafe { shuffle_index(ALL_LANES, word, lane, 31) }
    }

    #[inline(always)]
    pub(crate) fn shuffle_up(self, word: Word, distance: u32) -> Word {
        unsafe { shuffle_up(ALL_LANES, word, distance, 0) }
    }

    #[inline(always)]
    pub(crate) fn ballot(self, vote: bool) -> u32 {
        unsafe { ballot(ALL_LANES, vote) }
    }

    /// The lanes that pass the same number as this one.
    #[inline(always)]
    pub(crate) fn match_lanes(self, number: u32) -> u32 {
        unsafe { match_any(ALL_LANES, number) }
    }

    #[inline(always)]
    pub(crate) fn pause(self, nanoseconds: u32) {
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nomem, nostack)) }
    }

    /// The start of the block's shared memory, which the builder declares, and its size.
    #[inline(always)]
    pub(crate) fn shared_memory(self) -> (SharedAddress, usize) {
        let (start, bytes): (u32, u32);
        unsafe {
            asm!("mov.u32 {}, warpfold_shared;", out(reg32) start, options(pure, nomem, nostack));
            asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(pure, nomem, nostack));
        }
        (SharedAddress(start), bytes as usize)
    }
}
