//! The operations as the GPU performs them.

mod atomic;
pub(super) mod float;
mod memory;
mod thread;

pub(super) use atomic::memory_fence;
pub use memory::SharedAddress;
pub(crate) use memory::*;
pub use thread::Thread;
pub(crate) use thread::uniform;

use crate::kernel::{Kernel, key};
use core::{any::type_name, arch::asm};

/// Leaves a comment from which the builder takes the kernel's key and launch bounds.
#[inline(always)]
pub(crate) fn stamp<K: Kernel>() {
    // SAFETY: it is a comment.
    unsafe {
        asm!(
            "// warpfold_kernel {} {} {}",
            const key(type_name::<K>(), K::FINGERPRINT),
            const K::MAX_THREADS,
            const K::MIN_BLOCKS,
            options(nomem, nostack),
        );
    }
}

/// Waits until the stream's last kernel has ended and its writes can be seen. The driver may then start this one while
/// those are still on their way, which saves a microsecond or two.
#[inline(always)]
pub(crate) fn follow_last_kernel() {
    // SAFETY: it only waits.
    unsafe { asm!("/*sm_90*/griddepcontrol.wait;", options(nostack)) }
}

/// Ends the launch after a panic. First it stores the kernel's key where the host has asked for it.
#[inline(always)]
pub fn abort() -> ! {
    // SAFETY: the builder declares `warpfold_panic`, and the host fills it with a mapped address and the key.
    unsafe {
        asm!(
            "{{ .reg .b64 address, key;",
            "ld.global.v2.b64 {{address, key}}, [warpfold_panic];",
            "st.relaxed.sys.global.b64 [address], key;",
            "fence.sc.sys; }}",
            options(nostack),
        );
        core::arch::nvptx::trap()
    }
}

/// As the first statement of a loop, asks ptxas not to unroll it. That shortens the driver's compile on first use.
#[inline(always)]
pub(crate) fn keep_loop_rolled() {
    // SAFETY: it is only a hint.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) }
}

/// Keeps the loads before it together. ptxas would otherwise wait for one before it starts the next, to save registers.
#[inline(always)]
// PTX scopes a label to its braces.
#[allow(named_asm_labels)]
pub(crate) fn end_load_batch() {
    // SAFETY: a grid has one row, so the loop never runs. ptxas cannot know that, and moves nothing across it.
    unsafe {
        asm!(
            "{{ .reg .pred stays; .reg .b32 number; .reg .b64 clock;",
            "mov.u32 number, %nctaid.y; setp.eq.u32 stays, number, 1; @stays bra.uni done;",
            "again: mov.u64 clock, %clock64; st.global.b32 [clock], number; setp.eq.u64 stays, clock, 0; @stays bra again;",
            "done: }}",
            options(nostack),
        );
    }
}

#[inline(always)]
pub(super) fn f16_to_f32(x: half::f16) -> f32 {
    let wide;
    // SAFETY: it touches only registers.
    unsafe { asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) x.to_bits(), options(pure, nomem, nostack)) };
    wide
}

/// `number`, hidden from LLVM. Unlike `black_box`, it needs no stack.
#[inline(always)]
pub(crate) fn opaque(number: u32) -> u32 {
    let hidden;
    // SAFETY: it touches only registers.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) hidden, in(reg32) number, options(pure, nomem, nostack)) };
    hidden
}
