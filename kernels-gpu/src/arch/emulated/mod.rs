//! The operations as the emulator performs them. It runs one thread at a time, so plain accesses are atomic.

mod atomic;
mod memory;
mod thread;

pub(super) use atomic::memory_fence;
pub(super) use libm as float;
pub use memory::SharedAddress;
pub(crate) use memory::*;
pub use thread::{Machine, Place, Thread};

pub(crate) fn keep_loop_rolled() {}

pub(crate) fn end_load_batch() {}

pub(crate) unsafe fn uniform(number: usize) -> usize {
    number
}

pub(super) fn f16_to_f32(x: half::f16) -> f32 {
    x.to_f32()
}

pub(crate) fn opaque(number: u32) -> u32 {
    number
}
