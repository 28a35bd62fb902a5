//! Atomics in assembly: rustc's drop their ordering (rust-lang/rust#136480) and have no scope.

use crate::arch::{
    Scope,
    relaxed::{Bitwise, Reach, Relaxed},
};
use core::arch::asm;

/// One instruction, with the scope's and the memory's names between the two parts of its text.
macro_rules! scoped {
    ($reach:expr, $before:literal, $after:expr, $($operands:tt)*) => {
        // SAFETY: the callers pass an address that is valid for atomics.
        unsafe {
            match $reach {
                Reach::Shared => asm!(concat!($before, ".cta.shared", $after), $($operands)*, options(nostack)),
                Reach::Global(Scope::Block) => asm!(concat!($before, ".cta.global", $after), $($operands)*, options(nostack)),
                Reach::Global(Scope::Device) => asm!(concat!($before, ".gpu.global", $after), $($operands)*, options(nostack)),
                Reach::Global(Scope::System) => asm!(concat!($before, ".sys.global", $after), $($operands)*, options(nostack)),
            }
        }
    };
}

#[inline(always)]
pub(in crate::arch) fn memory_fence(scope: Scope, sequential: bool) {
    // SAFETY: a fence is harmless.
    unsafe {
        match (scope, sequential) {
            (Scope::Block, false) => asm!("fence.acq_rel.cta;", options(nostack)),
            (Scope::Device, false) => asm!("fence.acq_rel.gpu;", options(nostack)),
            (Scope::System, false) => asm!("fence.acq_rel.sys;", options(nostack)),
            (Scope::Block, true) => asm!("fence.sc.cta;", options(nostack)),
            (Scope::Device, true) => asm!("fence.sc.gpu;", options(nostack)),
            (Scope::System, true) => asm!("fence.sc.sys;", options(nostack)),
        }
    }
}

macro_rules! updates {
    ($register:ident: $($method:ident = $operation:literal $suffix:literal),*) => {$(
        #[inline(always)]
        unsafe fn $method(address: *mut Self, value: Self, reach: Reach) -> Self {
            let old;
            scoped!(
                reach, "atom.relaxed", concat!(".", $operation, ".", $suffix, " {}, [{}], {};"),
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
            unsafe fn load(address: *mut Self, reach: Reach) -> Self {
                let value;
                scoped!(reach, "ld.relaxed", concat!(".", $bits, " {}, [{}];"), out($register) value, in(reg64) address);
                value
            }

            #[inline(always)]
            unsafe fn store(address: *mut Self, value: Self, reach: Reach) {
                scoped!(reach, "st.relaxed", concat!(".", $bits, " [{}], {};"), in(reg64) address, in($register) value);
            }

            updates!($register: swap = "exch" $bits, fetch_add = "add" $add);
        }

        $(impl Bitwise for $number {
            updates!($register: fetch_min = "min" $order, fetch_max = "max" $order);
            updates!($register: fetch_and = "and" $bits, fetch_or = "or" $bits, fetch_xor = "xor" $bits);

            #[inline(always)]
            unsafe fn compare_and_swap(address: *mut Self, current: Self, new: Self, reach: Reach) -> Self {
                let old;
                scoped!(
                    reach, "atom.relaxed", concat!(".cas.", $bits, " {}, [{}], {}, {};"),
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
