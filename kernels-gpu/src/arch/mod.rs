//! The hardware operations that Rust has no words for. Each has a PTX form and an emulated twin.

mod atomic;
pub mod math;
mod relaxed;

#[cfg_attr(target_os = "cuda", path = "ptx/mod.rs")]
#[cfg_attr(not(target_os = "cuda"), path = "emulated/mod.rs")]
mod target;

pub use atomic::{Atomic, AtomicInteger, AtomicNumber, Scope, fence};
pub use target::*;

use core::mem::MaybeUninit;

/// Threads in a warp.
pub const LANES: u32 = 32;

/// Bytes in the widest load or store.
pub const VECTOR_BYTES: usize = 16;

/// Shared memory that every block has for its collectives: two vectors for each warp.
pub const SCRATCH_BYTES: usize = 32 * 2 * VECTOR_BYTES;

/// A register's worth of an item. Some of its bytes may be padding.
pub type Word = MaybeUninit<u32>;

/// What one load or store moves. A narrower access uses the first bytes.
pub type Vector = [Word; 4];

/// An address in one of the GPU's memories.
pub trait Address: Copy {
    /// Whether it is shared memory, where words that lie a vector apart conflict.
    const IS_BANKED: bool = false;

    /// The address `bytes` further on.
    fn plus(self, bytes: usize) -> Self;

    /// The address `bytes` earlier.
    fn minus(self, bytes: usize) -> Self;

    /// How far it lies past a multiple of `alignment`, a power of two.
    fn misalignment(self, alignment: usize) -> usize;

    /// Loads 1, 2, 4, 8 or 16 bytes.
    ///
    /// # Safety
    /// Runs in a kernel. The bytes lie in an allocation, at a multiple of `bytes`.
    unsafe fn load(self, bytes: usize) -> Vector;

    /// Stores 1, 2, 4, 8 or 16 bytes.
    ///
    /// # Safety
    /// As for `load`, and no other thread is using the bytes.
    unsafe fn store(self, bytes: usize, vector: Vector);
}

/// An address in device memory, or in host memory mapped to the device.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Global(pub *mut u8);

impl Global {
    /// Points nowhere.
    pub const NULL: Self = Self(core::ptr::null_mut());
}

// SAFETY: it is only an address; every access through it is unsafe.
unsafe impl Send for Global {}
// SAFETY: as for `Send`.
unsafe impl Sync for Global {}

// SAFETY: an address means the same on the device. Whoever holds one reports its buffer.
unsafe impl crate::Argument for Global {
    const FINGERPRINT: crate::Fingerprint = crate::Fingerprint::of::<Self>();
}

impl Address for Global {
    #[inline(always)]
    fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    #[inline(always)]
    fn minus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_sub(bytes))
    }

    #[inline(always)]
    fn misalignment(self, alignment: usize) -> usize {
        self.0.addr() & (alignment - 1)
    }

    #[inline(always)]
    unsafe fn load(self, bytes: usize) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { load_global(self.0, bytes) }
    }

    #[inline(always)]
    unsafe fn store(self, bytes: usize, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { store_global(self.0, bytes, vector) }
    }
}

/// A word that travels with a tag in one 8-byte access, so whoever sees the tag has the word, with no fence.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Tagged {
    /// The payload.
    pub word: Word,
    /// Says which launch wrote it.
    pub tag: u32,
}
