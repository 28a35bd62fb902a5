//! Closures that run on the device.

// A file of its own, since stable Rust rejects `auto trait` even where `cfg` removes it.
#[cfg(target_os = "cuda")]
mod device_safe;
mod macros;
mod views;

#[cfg(target_os = "cuda")]
pub use device_safe::DeviceSafe;
#[doc(hidden)]
pub use macros::{annotated, binary, unary};
pub use views::{Atomics, Lend, Table};

use crate::{
    Argument, Buffer, Faults, Fingerprint, Plain,
    block::Block,
    ops::{BinaryOp, Compare, UnaryOp},
};
use core::{marker::PhantomData, mem::offset_of};

/// Holds for every type here. In the device pass it fails for references, pointers and whatever contains one.
#[cfg(not(target_os = "cuda"))]
pub trait DeviceSafe {}
#[cfg(not(target_os = "cuda"))]
impl<T: ?Sized> DeviceSafe for T {}

/// What [`gpu!`](crate::gpu) returns. The constants give it a name of its own, which two closures in one function lack.
pub struct Closure<const LINE: u32, const COLUMN: u32, const TEXT: u64, T, F>(F, PhantomData<fn(T)>);

#[doc(hidden)]
impl<const L: u32, const C: u32, const H: u64, T, F> Closure<L, C, H, T, F> {
    pub fn infer(_item: PhantomData<T>) -> Self {
        unreachable!()
    }

    pub fn new(_item: PhantomData<T>, closure: F) -> Self
    where
        F: Plain,
    {
        Self(closure, PhantomData)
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

/// What [`gpu!`](crate::gpu) returns for a closure that is lent views: those, and a function from them to the closure.
pub struct With<const LINE: u32, const COLUMN: u32, const TEXT: u64, T, V, F>(V, F, PhantomData<fn(T)>);

#[doc(hidden)]
impl<const L: u32, const C: u32, const H: u64, T, V, F> With<L, C, H, T, V, F> {
    pub fn infer(_item: PhantomData<T>) -> Self {
        unreachable!()
    }

    pub fn new<G>(_item: PhantomData<T>, views: V, bind: F) -> Self
    where
        F: Fn(V) -> G + Plain,
    {
        Self(views, bind, PhantomData)
    }
}

impl<const L: u32, const C: u32, const H: u64, T, V: Copy, F: Copy> Copy for With<L, C, H, T, V, F> {}

impl<const L: u32, const C: u32, const H: u64, T, V: Copy, F: Copy> Clone for With<L, C, H, T, V, F> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: it passes both calls on to the views, and a `Plain` closure points to nothing.
unsafe impl<const L: u32, const C: u32, const H: u64, T, V: Argument, F: Plain> Argument for With<L, C, H, T, V, F> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().field::<V>(offset_of!(Self, 0));

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.0.visit(visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.0.arrive(block, faults) }
    }
}

/// Makes both kinds an operator of the shape that their closure has.
macro_rules! operators {
    ($(<$($output:ident)?> $operator:ident: $method:ident($($item:ident),+) -> $result:ty { $($associated:tt)* })*) => {$(
        impl<const L: u32, const C: u32, const H: u64, T, F, $($output)?> $operator<T> for Closure<L, C, H, T, F>
        where
            F: Fn($(operators!(@item $item)),+) -> $result + Copy,
        {
            $($associated)*

            #[inline(always)]
            fn $method(&self, $($item: T),+) -> $result {
                self.0($($item),+)
            }
        }

        impl<const L: u32, const C: u32, const H: u64, T, V: Copy, F, G, $($output)?> $operator<T> for With<L, C, H, T, V, F>
        where
            F: Fn(V) -> G + Copy,
            G: Fn($(operators!(@item $item)),+) -> $result,
        {
            $($associated)*

            #[inline(always)]
            fn $method(&self, $($item: T),+) -> $result {
                self.1(self.0)($($item),+)
            }
        }
    )*};
    (@item $item:ident) => { T };
}
operators! {
    <U> UnaryOp: apply(item) -> U { type Output = U; }
    <> BinaryOp: combine(left, right) -> T {}
    <> Compare: holds(left, right) -> bool {}
}
