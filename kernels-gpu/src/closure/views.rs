//! What a closure can be lent: tables, atomics and values on the device.

use crate::{
    Access, Argument, Buffer, Faults, Fingerprint, Index, Item, Value,
    arch::{Atomic, AtomicInteger, AtomicNumber, Scope},
    block::Block,
    sink::SliceMut,
    source::{Slice, Source},
};
use core::{marker::PhantomData, sync::atomic::Ordering::Relaxed};

/// What [`gpu!`](crate::gpu) takes in `with(..)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent to a GPU closure",
    note = "lend a `&DeviceVec` or `Slice` to read, a `&mut DeviceVec` or `SliceMut` for atomics, or a `&Scalar`"
)]
pub trait Lend {
    /// What the closure sees.
    type View: Argument + Copy;

    /// Converts it.
    fn lend(self) -> Self::View;
}

/// Items that a closure can read. An index out of range is an error for the host, and gives an item of zero bytes.
///
/// Its methods panic outside a kernel.
#[derive(Argument, Clone, Copy)]
pub struct Table<'a, T> {
    items: Slice<'a, T>,
    faults: Faults,
    /// It must not leave an emulated kernel for another thread.
    local: PhantomData<*const ()>,
}

impl<'a, T: Item> Table<'a, T> {
    /// How many items it has.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.faults.assert_arrived();
        self.items.length().most()
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The item at `index`.
    #[inline(always)]
    pub fn get(&self, index: impl Index) -> T {
        // SAFETY: it runs in a kernel, the index is checked, and zero bytes are an item.
        unsafe {
            match self.check(index) {
                Some(index) => self.items.load(index),
                None => core::mem::zeroed(),
            }
        }
    }

    /// How many items from the front satisfy `predicate`, if all that do come first.
    #[inline(always)]
    pub fn partition_point(&self, predicate: impl Fn(T) -> bool) -> usize {
        // Every thread takes the same number of steps, so a warp stays together.
        let (mut first, mut len) = (0, self.len());
        // SAFETY: it runs in a kernel, and `first + len` never passes the end.
        let holds = |index| predicate(unsafe { self.items.load(index) });
        while len > 1 {
            let half = len / 2;
            first += if holds(first + half - 1) { half } else { 0 };
            len -= half;
        }
        first + usize::from(len == 1 && holds(first))
    }

    #[inline(always)]
    fn check(&self, index: impl Index) -> Option<usize> {
        let len = self.len();
        // SAFETY: `len` has made sure that this is a kernel.
        unsafe { self.faults.check(index, len) }
    }
}

/// Numbers that a closure can update. Each operation is atomic, and relaxed: only the kernel's end orders them.
///
/// An index out of range is an error for the host, changes nothing, and gives 0. Its methods panic outside a kernel.
#[derive(Clone, Copy)]
pub struct Atomics<'a, T>(Table<'a, T>);

impl<T: Item + AtomicNumber> Atomics<'_, T> {
    /// How many numbers it has.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number at `index`.
    #[inline(always)]
    pub fn load(&self, index: impl Index) -> T {
        self.update(index, |number| number.load(Relaxed))
    }

    /// Replaces it.
    #[inline(always)]
    pub fn store(&self, index: impl Index, value: T) {
        self.update(index, |number| {
            number.store(value, Relaxed);
            value
        });
    }

    /// Adds to it, and returns the old number. Integers wrap. Float sums depend on the order, which varies.
    #[inline(always)]
    pub fn add(&self, index: impl Index, value: T) -> T {
        self.update(index, |number| number.fetch_add(value, Relaxed))
    }

    #[inline(always)]
    fn update(&self, index: impl Index, update: impl FnOnce(Atomic<'_, T>) -> T) -> T {
        // SAFETY: it runs in a kernel, the index is checked, and only atomics touch these numbers, of which zero is
        // one.
        unsafe {
            match self.0.check(index) {
                Some(index) => update(Atomic::new(self.0.items.address(index).0.cast(), Scope::Device)),
                None => core::mem::zeroed(),
            }
        }
    }
}

impl<T: Item + AtomicInteger> Atomics<'_, T> {
    /// Keeps the lesser at `index`, and returns the old number.
    #[inline(always)]
    pub fn min(&self, index: impl Index, value: T) -> T {
        self.update(index, |number| number.fetch_min(value, Relaxed))
    }

    /// Keeps the greater, and returns the old number.
    #[inline(always)]
    pub fn max(&self, index: impl Index, value: T) -> T {
        self.update(index, |number| number.fetch_max(value, Relaxed))
    }

    /// Stores `new` if the number is `current`. Returns the old number: `Ok` if it was replaced, and `Err` if not.
    #[inline(always)]
    pub fn compare_exchange(&self, index: impl Index, current: T, new: T) -> Result<T, T> {
        let mut is_replaced = false;
        let old = self.update(index, |number| {
            let outcome = number.compare_exchange(current, new, Relaxed);
            is_replaced = outcome.is_ok();
            outcome.unwrap_or_else(|old| old)
        });
        if is_replaced { Ok(old) } else { Err(old) }
    }
}

// SAFETY: it reports its numbers as written, and passes the arrival on.
unsafe impl<T: Item> Argument for Atomics<'_, T> {
    const FINGERPRINT: Fingerprint = Table::<T>::FINGERPRINT;

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.0.items.visit_as(Access::Write, visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.0.arrive(block, faults) }
    }
}

impl<'a, T: Item> Lend for Slice<'a, T> {
    type View = Table<'a, T>;

    fn lend(self) -> Table<'a, T> {
        Table { items: self, faults: Faults::PENDING, local: PhantomData }
    }
}

impl<'a, T: Item + AtomicNumber> Lend for SliceMut<'a, T> {
    type View = Atomics<'a, T>;

    fn lend(self) -> Atomics<'a, T> {
        // SAFETY: the exclusive view is given up, and only atomics go through this one.
        Atomics(unsafe { self.alias() }.lend())
    }
}

impl<T: Item> Lend for Value<'_, T> {
    type View = Self;

    fn lend(self) -> Self {
        self
    }
}
