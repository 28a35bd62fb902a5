//! Atomics in assembly: rustc's drop their ordering (rust-lang/rust#136480) and have no scope.

use crate::arch::{
    Scope,
    relaxed::{Bitwise, Relaxed},
};
use core::arch::asm;

/// One instruction, with the scope's name between the two parts of its text.
macro_rules! scoped {
    ($scope:expr, $before:literal, $after:expr $(, $($operands:tt)*)?) => {
        // SAFETY: a fence is harmless, and the callers of the rest pass an address that is valid for atomics.
        unsafe {
            match $scope {
                Scope::Block => asm!(concat!($before, ".cta", $after), $($($operands)*,)? options(nostack)),
                Scope::Device => asm!(concat!($before, ".gpu", $after), $($($operands)*,)? options(nostack)),
                Scope::System => asm!(concat!($before, ".sys", $after), $($($operands)*,)? options(nostack)),
            }
        }
    };
}

#[inline(always)]
pub(in crate::arch) fn memory_fence(scope: Scope, sequential: bool) {
    if sequential { scoped!(scope, "fence.sc", ";") } else { scoped!(scope, "fence.acq_rel", ";") }
}

macro_rules! updates {
    ($register:ident: $($method:ident = $operation:literal $suffix:literal),*) => {$(
        #[inline(always)]
        unsafe fn $method(address: *mut Self, value: Self, scope: Scope) -> Self {
            let old;
            scoped!(
                scope, "atom.relaxed", concat!(".", $operation, ".", $suffix, " {}, [{}], {};"),
                out($register) old, in(reg64) address, in($register) value
            );
            old
        }
    )*};
}

macro_rules! number {
    ($number:ty, $register:ident, $bits:literal, add $add:literal $(, order $order:literal)?) => {
        impl Relaxed for $number {
            #[inline(always)]
            unsafe fn load(address: *mut Self, scope: Scope) -> Self {
                let value;
                scoped!(scope, "ld.relaxed", concat!(".", $bits, " {}, [{}];"), out($register) value, in(reg64) address);
                value
            }

            #[inline(always)]
            unsafe fn store(address: *mut Self, value: Self, scope: Scope) {
                scoped!(scope, "st.relaxed", concat!(".", $bits, " [{}], {};"), in(reg64) address, in($register) value);
            }

            updates!($register: swap = "exch" $bits, fetch_add = "add" $add);
        }

        $(impl Bitwise for $number {
            updates!($register: fetch_min = "min" $order, fetch_max = "max" $order);
            updates!($register: fetch_and = "and" $bits, fetch_or = "or" $bits, fetch_xor = "xor" $bits);

            #[inline(always)]
            unsafe fn compare_and_swap(address: *mut Self, current: Self, new: Self, scope: Scope) -> Self {
                let old;
                scoped!(
                    scope, "atom.relaxed", concat!(".cas.", $bits, " {}, [{}], {}, {};"),
                    out($register) old, in(reg64) address, in($register) current, in($register) new
                );
                old
            }
        })?
    };
}

number!(u32, reg32, "b32", add "u32", order "u32");
number!(i32, reg32, "b32", add "u32", order "s32");
number!(u64, reg64, "b64", add "u64", order "u64");
number!(i64, reg64, "b64", add "u64", order "s64");
number!(usize, reg64, "b64", add "u64", order "u64");
number!(f32, reg32, "b32", add "f32");
number!(f64, reg64, "b64", add "f64");
