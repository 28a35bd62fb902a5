use super::Block;
use crate::{
    arch::{Address, Atomic, AtomicNumber, SCRATCH_BYTES, SharedAddress},
    chunk::{self, Chunk},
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

/// An array in shared memory, whose indices the library's own kernels answer for.
#[derive(Clone, Copy)]
pub(crate) struct Slots<T>(SharedAddress, PhantomData<T>);

impl<T: Copy> Slots<T> {
    /// The one `offset` bytes into the launch's shared memory, which is a multiple of 16.
    #[inline(always)]
    pub fn at(block: Block<'_>, offset: u32) -> Self {
        Self(block.shared_address(offset), PhantomData)
    }

    /// # Safety
    /// The item exists, and was written by this thread or before a barrier.
    #[inline(always)]
    pub unsafe fn get(self, index: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { Chunk::load_aligned(self.address(index), 1).get(0) }
    }

    /// # Safety
    /// There is room for the item, and no other thread is using it.
    #[inline(always)]
    pub unsafe fn set(self, index: u32, item: T) {
        // SAFETY: the caller's promise.
        unsafe { Chunk::of(item).store_aligned(self.address(index), 1) }
    }

    /// `N` items from `first` on, in loads of `step` each.
    ///
    /// # Safety
    /// As for `get`. `step` is a power of two that divides `first` and `N`.
    #[inline(always)]
    pub unsafe fn get_run<const N: usize>(self, first: u32, step: usize) -> [T; N] {
        let step = step.min(Chunk::<T>::LEN);
        // SAFETY: the caller's promise.
        unsafe {
            let mut chunk = Chunk::load_aligned(self.address(first), step);
            let mut items = [chunk.get(0); N];
            for index in 1..N {
                if index % step == 0 {
                    chunk = Chunk::load_aligned(self.address(first).plus(index * size_of::<T>()), step);
                }
                items[index] = chunk.get(index % step);
            }
            items
        }
    }

    /// # Safety
    /// As for `set` and `get_run`, and `step` items fit in a vector.
    #[inline(always)]
    pub unsafe fn set_run<const N: usize>(self, first: u32, step: usize, items: [T; N]) {
        for chunk in 0..N / step {
            let address = self.address(first).plus(chunk * step * size_of::<T>());
            // SAFETY: the caller's promise.
            unsafe { Chunk::from_fn(step, |index| items[chunk * step + index]).store_aligned(address, step) };
        }
    }

    /// The same array, from `first` on. Constant indices into that cost no instructions.
    #[inline(always)]
    pub fn skip(self, first: u32) -> Self {
        Self(self.address(first), PhantomData)
    }

    /// # Safety
    /// As for `get`, and until the next barrier all threads use it atomically.
    #[inline(always)]
    pub unsafe fn atomic(self, index: u32) -> Atomic<'static, T>
    where
        T: AtomicNumber,
    {
        // SAFETY: the caller's promise.
        unsafe { Atomic::in_shared(self.address(index)) }
    }

    #[inline(always)]
    fn address(self, index: u32) -> SharedAddress {
        self.0.plus(index as usize * size_of::<T>())
    }
}
