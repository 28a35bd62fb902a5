use super::Block;
use crate::{
    arch::{Address, Atomic, AtomicNumber, SCRATCH_BYTES, SharedAddress},
    chunk,
};
use core::marker::PhantomData;

/// An array in the block's shared memory. Its methods panic past its end.
#[derive(Clone, Copy)]
pub struct Shared<'k, T> {
    start: SharedAddress,
    len: u32,
    items: PhantomData<(Block<'k>, T)>,
}

impl<'k> Block<'k> {
    /// `len` items that lie `offset` bytes into the shared memory which the launch asked for.
    ///
    /// # Safety
    /// The kernel reads an item only after one of this type has been written there.
    ///
    /// # Panics
    /// If `offset` is no multiple of 16, or the launch asked for too little.
    #[inline(always)]
    pub unsafe fn shared<T: Copy>(self, offset: u32, len: u32) -> Shared<'k, T> {
        let end = SCRATCH_BYTES + offset as usize + len as usize * size_of::<T>();
        assert!(offset.is_multiple_of(16) && end <= self.0.shared_memory().1, "shared array misaligned or too large");
        Shared { start: self.shared_address(offset), len, items: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn shared_address(self, offset: u32) -> SharedAddress {
        self.0.shared_memory().0.plus(SCRATCH_BYTES + offset as usize)
    }
}

impl<'k, T: Copy> Shared<'k, T> {
    /// The item at `index`.
    #[inline(always)]
    pub fn get(self, index: u32) -> T {
        // SAFETY: the item is in the array, and was written, by the promise of `Block::shared`.
        unsafe { chunk::read(self.address(index)) }
    }

    /// Writes the item at `index`.
    #[inline(always)]
    pub fn set(self, index: u32, item: T) {
        // SAFETY: the item is in the array, and the kernel's contract rules out races.
        unsafe { chunk::write(self.address(index), item) }
    }

    /// The item at `index`, as an atomic.
    #[inline(always)]
    pub fn atomic(self, index: u32) -> Atomic<'k, T>
    where
        T: AtomicNumber,
    {
        // SAFETY: as in `get` and `set`.
        unsafe { Atomic::in_shared(self.address(index)) }
    }

    #[inline(always)]
    fn address(self, index: u32) -> SharedAddress {
        assert!(index < self.len, "index past the end of a shared array");
        self.start.plus(index as usize * size_of::<T>())
    }
}
