//! Loads, stores, prefetches, and moving bytes between registers. Whatever would fault on the GPU panics here.

use crate::arch::{Address, Global, Tagged, Vector, Word};
use core::{
    mem::{MaybeUninit, transmute},
    ptr,
    sync::atomic::{AtomicU32, Ordering},
};

#[inline]
fn assert_aligned(address: *const u8, bytes: usize) {
    assert!(address.addr().is_multiple_of(bytes), "a {bytes}-byte access to the misaligned address {address:p}");
}

#[inline]
pub(crate) unsafe fn load_global(address: *const u8, bytes: usize) -> Vector {
    assert_aligned(address, bytes);
    let mut vector = [Word::zeroed(); 4];
    // SAFETY: the promise of `Address::load`.
    unsafe { ptr::copy_nonoverlapping(address, vector.as_mut_ptr().cast(), bytes) };
    vector
}

#[inline]
pub(crate) unsafe fn store_global(address: *mut u8, bytes: usize, vector: Vector) {
    assert_aligned(address, bytes);
    // SAFETY: the promise of `Address::store`.
    unsafe { ptr::copy_nonoverlapping(vector.as_ptr().cast(), address, bytes) };
}

/// An address in a block's shared memory.
#[derive(Clone, Copy)]
pub struct SharedAddress {
    pub(super) memory: *mut [u8],
    pub(super) offset: usize,
}

impl SharedAddress {
    /// The same place as an ordinary pointer, which atomics take.
    pub(crate) fn pointer(self) -> *mut u8 {
        self.checked(1)
    }

    #[inline]
    fn checked(self, bytes: usize) -> *mut u8 {
        let (offset, size) = (self.offset, self.memory.len());
        assert!(offset.saturating_add(bytes) <= size, "an access at byte {offset} of {size} bytes of shared memory");
        self.memory.cast::<u8>().wrapping_add(offset)
    }
}

impl Address for SharedAddress {
    const IS_BANKED: bool = true;

    #[inline]
    fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    #[inline]
    fn minus(self, bytes: usize) -> Self {
        Self { offset: self.offset.wrapping_sub(bytes), ..self }
    }

    #[inline]
    fn misalignment(self, alignment: usize) -> usize {
        self.offset % alignment
    }

    #[inline]
    unsafe fn load(self, bytes: usize) -> Vector {
        // SAFETY: the bytes are in the block's memory.
        unsafe { load_global(self.checked(bytes), bytes) }
    }

    #[inline]
    unsafe fn store(self, bytes: usize, vector: Vector) {
        // SAFETY: the bytes are in the block's memory.
        unsafe { store_global(self.checked(bytes), bytes, vector) }
    }
}

pub(crate) unsafe fn load_tagged(address: Global) -> Tagged {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { address.0.cast::<Tagged>().read() }
}

pub(crate) unsafe fn store_tagged(address: Global, tagged: Tagged) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { address.0.cast::<Tagged>().write(tagged) }
}

pub(crate) unsafe fn acquire_flag(flag: Global) -> u32 {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { AtomicU32::from_ptr(flag.0.cast()) }.load(Ordering::Acquire)
}

pub(crate) unsafe fn release_flag(flag: Global, value: u32) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { AtomicU32::from_ptr(flag.0.cast()) }.store(value, Ordering::Release);
}

pub(crate) unsafe fn release_count(counter: Global, more: u32) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { AtomicU32::from_ptr(counter.0.cast()) }.fetch_add(more, Ordering::Release);
}

pub(crate) use acquire_flag as acquire_count;

pub(crate) unsafe fn draw_ticket(counter: Global, last: u32) -> u32 {
    let counter = counter.0.cast::<u32>();
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { counter.replace(if counter.read() >= last { 0 } else { counter.read() + 1 }) }
}

pub(crate) unsafe fn start_staging(lane: u32, from: Global, to: SharedAddress, vectors: u32) {
    for offset in (lane as usize..vectors as usize).step_by(32).map(|vector| 16 * vector) {
        // SAFETY: the caller passes valid ranges.
        unsafe { to.plus(offset).store(16, from.plus(offset).load(16)) };
    }
}

pub(crate) fn finish_staging() {}

pub(crate) unsafe fn prefetch(_lane: u32, _start: Global, _bytes: u32) {}

#[inline]
fn split(word: Word) -> [MaybeUninit<u8>; 4] {
    // SAFETY: both types hold any four bytes.
    unsafe { transmute(word) }
}

#[inline]
fn join(bytes: [MaybeUninit<u8>; 4]) -> Word {
    // SAFETY: both types hold any four bytes.
    unsafe { transmute(bytes) }
}

#[inline]
pub(crate) fn funnel(low: Word, high: Word, bytes: usize) -> Word {
    let both = [split(low), split(high)];
    join(core::array::from_fn(|byte| both.as_flattened()[bytes + byte]))
}

#[inline]
pub(crate) fn extract(word: Word, offset: usize, _bytes: usize) -> Word {
    funnel(word, Word::zeroed(), offset)
}

#[inline]
pub(crate) fn insert(word: Word, part: Word, offset: usize, bytes: usize) -> Word {
    let mut merged = split(word);
    merged[offset..][..bytes].copy_from_slice(&split(part)[..bytes]);
    join(merged)
}

/// `word`, with some value for its padding.
#[inline]
pub(crate) fn freeze(mut word: Word) -> Word {
    // SAFETY: it does nothing, but the compiler must assume that it has written the word.
    unsafe { core::arch::asm!("/* {} */", in(reg) word.as_mut_ptr(), options(nostack, preserves_flags)) };
    word
}
