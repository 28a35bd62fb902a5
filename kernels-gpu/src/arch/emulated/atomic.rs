//! Atomics for threads that never run at the same time.

use crate::arch::{
    Scope,
    relaxed::{Bitwise, Reach, Relaxed},
};

pub(in crate::arch) fn memory_fence(_scope: Scope, _sequential: bool) {}

macro_rules! updates {
    ($($method:ident = $update:expr),*) => {$(
        unsafe fn $method(address: *mut Self, value: Self, _: Reach) -> Self {
            // SAFETY: the caller passes a valid, aligned address.
            unsafe { address.replace($update(address.read(), value)) }
        }
    )*};
}

macro_rules! numbers {
    ($add:expr; $($number:ty)*) => {$(
        impl Relaxed for $number {
            unsafe fn load(address: *mut Self, _: Reach) -> Self {
                // SAFETY: the caller passes a valid, aligned address.
                unsafe { address.read() }
            }

            unsafe fn store(address: *mut Self, value: Self, _: Reach) {
                // SAFETY: the caller passes a valid, aligned address.
                unsafe { address.write(value) }
            }

            updates!(swap = |_, new| new, fetch_add = $add);
        }
    )*};
}
numbers!(Self::wrapping_add; u32 i32 u64 i64 usize);
numbers!(core::ops::Add::add; f32 f64);

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Bitwise for $integer {
            updates!(fetch_min = Ord::min, fetch_max = Ord::max);
            updates!(fetch_and = |a, b| a & b, fetch_or = |a, b| a | b, fetch_xor = |a, b| a ^ b);

            unsafe fn compare_and_swap(address: *mut Self, current: Self, new: Self, _: Reach) -> Self {
                // SAFETY: the caller passes a valid, aligned address.
                unsafe { address.replace(if address.read() == current { new } else { address.read() }) }
            }
        }
    )*};
}
integers!(u32 i32 u64 i64 usize);
