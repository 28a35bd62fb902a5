//! Gets a launch's inputs on their way before its kernel has worked out what it reads.
//!
//! That takes a kernel up to a microsecond, which is about as long as memory then takes to answer.

use crate::{
    Access, Argument, Buffer,
    arch::{Address, Global, VECTOR_BYTES},
};
use core::ops::RangeInclusive;

/// How many bytes are fetched from the front of a long input.
const FRONT: usize = 2 << 20;

/// What one block asks for. The limit spares a large table that a small launch only looks into.
const SHARE: RangeInclusive<usize> = 1 << 10..=64 << 10;

/// Later blocks would start too late to help.
const MOST_BLOCKS: usize = 256;

/// The first views that a kernel reads.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Preload([Input; 2]);

/// Whole vectors, of which each block asks for a `share`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Input {
    start: Global,
    bytes: u32,
    share: u32,
}

impl Preload {
    /// An input of up to this many bytes is fetched whole.
    pub const WHOLE: usize = 8 << 20;

    /// No inputs.
    pub const NONE: Self = Self([Input { start: Global::NULL, bytes: 0, share: 0 }; 2]);

    /// For a launch of `blocks` blocks.
    pub fn of(kernel: &impl Argument, blocks: u32) -> Self {
        let mut preload = Self::NONE;
        kernel.visit(&mut |buffer| preload.add(buffer, blocks as usize));
        preload
    }

    #[inline]
    fn add(&mut self, buffer: Buffer<'_>, blocks: usize) {
        let Some((start, bytes)) = buffer.known_bytes().filter(|_| buffer.access() == Access::Read) else { return };
        let (blocks, skew) = (blocks.min(MOST_BLOCKS), start.misalignment(VECTOR_BYTES));
        let bytes = (if bytes <= Self::WHOLE { bytes } else { FRONT } + skew) & !(VECTOR_BYTES - 1);
        if (1..=blocks * SHARE.end()).contains(&bytes)
            && let Some(free) = self.0.iter_mut().find(|input| input.bytes == 0)
        {
            let share = (bytes as u32).div_ceil(blocks as u32).next_multiple_of(*SHARE.start() as u32);
            *free = Input { start: start.minus(skew), bytes: bytes as u32, share };
        }
    }

    /// # Safety
    /// It is of the kernel that is starting.
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    pub(crate) unsafe fn begin(self, block: crate::block::Block<'_>) {
        if self.0[0].bytes == 0 || block.thread() != 0 {
            return;
        }
        for Input { start, bytes, share } in [self.0[0], self.0[1]] {
            let offset = block.index() as usize * share as usize;
            if offset < bytes as usize {
                // SAFETY: those are vectors that the view touches.
                unsafe { crate::arch::prefetch_vectors(start.plus(offset), share.min(bytes - offset as u32)) };
            }
        }
    }
}
