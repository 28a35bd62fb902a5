//! Closures that run on the device.

use crate::{
    Argument, Fingerprint, Plain,
    ops::{BinaryOp, Compare, UnaryOp},
};

// A file of its own, since stable Rust rejects `auto trait` even where `cfg` removes it.
#[cfg(target_os = "cuda")]
mod device_safe;
#[cfg(target_os = "cuda")]
pub use device_safe::DeviceSafe;

/// Holds for every type here. In the device pass it fails for references, pointers and whatever contains one.
#[cfg(not(target_os = "cuda"))]
pub trait DeviceSafe {}
#[cfg(not(target_os = "cuda"))]
impl<T: ?Sized> DeviceSafe for T {}

/// Marks a closure to run on the device, as a map, a predicate, an operator or a comparator.
///
/// It may capture plain values, with `move`. Capturing a reference, a pointer or a view is a compile error. On the GPU
/// it sees the initial value of a `static`, whatever the host has stored there since, and integer overflow wraps.
#[macro_export]
macro_rules! gpu {
    ($closure:expr $(,)?) => {
        'closure: {
            // Never taken. It fixes the block's type first, so the closure's parameter types are inferred from its use.
            if false {
                break 'closure $crate::closure::Closure::infer();
            }
            $crate::closure::Closure::<
                { line!() },
                { column!() },
                { $crate::Fingerprint::of::<()>().text(stringify!($closure)).finish() },
                _,
            >::new($closure)
        }
    };
}

/// What [`gpu!`] returns. The constants give it a name of its own, which two closures in one function lack.
#[derive(Clone, Copy)]
pub struct Closure<const LINE: u32, const COLUMN: u32, const TEXT: u64, F>(F);

impl<const L: u32, const C: u32, const H: u64, F: Plain> Closure<L, C, H, F> {
    #[doc(hidden)]
    pub fn new(closure: F) -> Self {
        Self(closure)
    }

    #[doc(hidden)]
    pub fn infer() -> Self {
        unreachable!()
    }
}

// SAFETY: a `Plain` closure points to nothing.
unsafe impl<const L: u32, const C: u32, const H: u64, F: Plain> Argument for Closure<L, C, H, F> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<F>();
}

impl<const L: u32, const C: u32, const H: u64, T, U, F: Fn(T) -> U + Copy> UnaryOp<T> for Closure<L, C, H, F> {
    type Output = U;

    #[inline(always)]
    fn apply(&self, item: T) -> U {
        self.0(item)
    }
}

impl<const L: u32, const C: u32, const H: u64, T, F: Fn(T, T) -> T + Copy> BinaryOp<T> for Closure<L, C, H, F> {
    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        self.0(left, right)
    }
}

impl<const L: u32, const C: u32, const H: u64, T, F: Fn(T, T) -> bool + Copy> Compare<T> for Closure<L, C, H, F> {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        self.0(left, right)
    }
}
