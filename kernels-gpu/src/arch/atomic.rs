//! Atomics with a scope, which `core`'s cannot name.

use super::{
    relaxed::{Bitwise, Reach, Relaxed},
    target,
};
use core::{marker::PhantomData, sync::atomic::Ordering};

/// The threads for which an operation is atomic and ordered. A narrower scope is cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// This block's.
    Block,
    /// This GPU's.
    Device,
    /// The host's and other GPUs' too.
    System,
}

/// Orders this thread's earlier accesses before its later ones, as the threads of `scope` see them.
#[inline(always)]
pub fn fence(scope: Scope, ordering: Ordering) {
    if ordering != Ordering::Relaxed {
        target::memory_fence(scope, ordering == Ordering::SeqCst);
    }
}

/// A 32- or 64-bit integer or float.
pub trait AtomicNumber: Relaxed {}
impl<T: Relaxed> AtomicNumber for T {}

/// A 32- or 64-bit integer.
pub trait AtomicInteger: AtomicNumber + Bitwise + PartialEq {}
impl<T: Relaxed + Bitwise + PartialEq> AtomicInteger for T {}

/// A number in device or shared memory that threads update together. The methods are those of `core`'s atomics.
#[derive(Clone, Copy)]
pub struct Atomic<'a, T> {
    address: *mut T,
    reach: Reach,
    memory: PhantomData<&'a T>,
}

impl<T: AtomicNumber> Atomic<'_, T> {
    /// The number at `address`, in device memory or mapped host memory.
    ///
    /// # Safety
    /// Runs in a kernel. The address is aligned and stays valid, and whoever else uses it meanwhile does so atomically,
    /// within `scope`.
    #[inline(always)]
    pub unsafe fn new(address: *mut T, scope: Scope) -> Self {
        Self { address, reach: Reach::Global(scope), memory: PhantomData }
    }

    /// The number at an address in shared memory.
    ///
    /// # Safety
    /// As for `new`.
    #[inline(always)]
    pub(crate) unsafe fn in_shared(address: target::SharedAddress) -> Self {
        Self { address: address.pointer().cast(), reach: Reach::Shared, memory: PhantomData }
    }

    /// Reads the number.
    #[inline(always)]
    pub fn load(self, ordering: Ordering) -> T {
        // SAFETY: `new`'s promise.
        self.ordered(ordering, || unsafe { T::load(self.address, self.reach) })
    }

    /// Replaces the number.
    #[inline(always)]
    pub fn store(self, value: T, ordering: Ordering) {
        // SAFETY: `new`'s promise.
        self.ordered(ordering, || unsafe { T::store(self.address, value, self.reach) });
    }

    /// Fences around a relaxed access are how PTX itself defines release and acquire.
    #[inline(always)]
    fn ordered<R>(self, ordering: Ordering, access: impl FnOnce() -> R) -> R {
        let scope = if let Reach::Global(scope) = self.reach { scope } else { Scope::Block };
        if ordering != Ordering::Acquire {
            fence(scope, ordering);
        }
        let result = access();
        if !matches!(ordering, Ordering::Relaxed | Ordering::Release) {
            fence(scope, Ordering::Acquire);
        }
        result
    }
}

macro_rules! updates {
    ($bound:ident: $($(#[$doc:meta])* $method:ident)*) => {
        impl<T: $bound> Atomic<'_, T> {$(
            $(#[$doc])*
            #[inline(always)]
            pub fn $method(self, value: T, ordering: Ordering) -> T {
                // SAFETY: `new`'s promise.
                self.ordered(ordering, || unsafe { T::$method(self.address, value, self.reach) })
            }
        )*}
    };
}
updates! { AtomicNumber:
    /// Replaces the number, and returns the old one.
    swap
    /// Adds, and returns the old number. Integers wrap; the GPU may flush subnormal `f32`s to zero.
    fetch_add
}
updates! { AtomicInteger:
    /// Keeps the lesser, and returns the old number.
    fetch_min
    /// Keeps the greater, and returns the old number.
    fetch_max
    /// Clears the bits that `value` lacks, and returns the old number.
    fetch_and
    /// Sets the bits that `value` has, and returns the old number.
    fetch_or
    /// Flips the bits that `value` has, and returns the old number.
    fetch_xor
}

impl<T: AtomicInteger> Atomic<'_, T> {
    /// Stores `new` if the number is `current`. Returns the old number: `Ok` if it was replaced, and `Err` if not.
    #[inline(always)]
    pub fn compare_exchange(self, current: T, new: T, ordering: Ordering) -> Result<T, T> {
        // SAFETY: `new`'s promise.
        let old = self.ordered(ordering, || unsafe { T::compare_and_swap(self.address, current, new, self.reach) });
        if old == current { Ok(old) } else { Err(old) }
    }
}
