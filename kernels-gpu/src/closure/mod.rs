//! Closures that run on the device.

use crate::{
    Argument, Fingerprint, Plain,
    ops::{BinaryOp, Compare, UnaryOp},
};
use core::marker::PhantomData;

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
    ($($closure:tt)+) => {
        'closure: {
            let item = ::core::marker::PhantomData;
            // Never taken. It gives the block its type, and so the item's, before the closure's body is checked.
            if false {
                break 'closure $crate::closure::Closure::infer(item);
            }
            $crate::__constructor!($($closure)+)(item, $($closure)+)
        }
    };
}

/// Picks the constructor that tells rustc the closure's signature, and tags it with where it stands and what it says.
#[doc(hidden)]
#[macro_export]
macro_rules! __constructor {
    (@$constructor:ident $($closure:tt)+) => {
        $crate::closure::Closure::<
            { line!() },
            { column!() },
            { $crate::Fingerprint::of::<()>().text(stringify!($($closure)+)).finish() },
            _,
            _,
        >::$constructor
    };
    ($(move)? |$item:pat_param| $($body:tt)+) => { $crate::__constructor!(@unary $item $($body)+) };
    ($(move)? |$left:pat_param, $right:pat_param| $($body:tt)+) => {
        $crate::__constructor!(@binary $left $right $($body)+)
    };
    ($(move)? |$left:tt: $type:ty, $($rest:tt)+) => { $crate::__constructor!(@binary $left $type $($rest)+) };
    ($($annotated:tt)+) => { $crate::__constructor!(@annotated $($annotated)+) };
}

/// What [`gpu!`] returns. The constants give it a name of its own, which two closures in one function lack.
pub struct Closure<const LINE: u32, const COLUMN: u32, const TEXT: u64, T, F>(F, PhantomData<fn(T)>);

#[doc(hidden)]
impl<const L: u32, const C: u32, const H: u64, T, F: Plain> Closure<L, C, H, T, F> {
    pub fn unary<U>(item: PhantomData<T>, closure: F) -> Self
    where
        F: Fn(T) -> U,
    {
        Self::annotated(item, closure)
    }

    pub fn binary<U>(item: PhantomData<T>, closure: F) -> Self
    where
        F: Fn(T, T) -> U,
    {
        Self::annotated(item, closure)
    }

    pub fn annotated(_item: PhantomData<T>, closure: F) -> Self {
        Self(closure, PhantomData)
    }

    pub fn infer(_item: PhantomData<T>) -> Self {
        unreachable!()
    }
}

impl<const L: u32, const C: u32, const H: u64, T, F: Copy> Copy for Closure<L, C, H, T, F> {}

impl<const L: u32, const C: u32, const H: u64, T, F: Copy> Clone for Closure<L, C, H, T, F> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: a `Plain` closure points to nothing.
unsafe impl<const L: u32, const C: u32, const H: u64, T, F: Plain> Argument for Closure<L, C, H, T, F> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<F>();
}

impl<const L: u32, const C: u32, const H: u64, T, U, F: Fn(T) -> U + Copy> UnaryOp<T> for Closure<L, C, H, T, F> {
    type Output = U;

    #[inline(always)]
    fn apply(&self, item: T) -> U {
        self.0(item)
    }
}

impl<const L: u32, const C: u32, const H: u64, T, F: Fn(T, T) -> T + Copy> BinaryOp<T> for Closure<L, C, H, T, F> {
    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        self.0(left, right)
    }
}

impl<const L: u32, const C: u32, const H: u64, T, F: Fn(T, T) -> bool + Copy> Compare<T> for Closure<L, C, H, T, F> {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        self.0(left, right)
    }
}
