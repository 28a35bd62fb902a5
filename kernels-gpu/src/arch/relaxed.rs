//! The relaxed atomic instructions that each target supplies.
//!
//! Every method needs a valid, aligned address that others use only atomically.
#![allow(clippy::missing_safety_doc)]

use super::Scope;

/// Where a number lies, and who shares it. An instruction that does not name its memory is several times slower.
#[derive(Clone, Copy)]
pub enum Reach {
    Shared,
    Global(Scope),
}

pub trait Relaxed: Copy {
    unsafe fn load(address: *mut Self, reach: Reach) -> Self;
    unsafe fn store(address: *mut Self, value: Self, reach: Reach);
    unsafe fn swap(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn fetch_add(address: *mut Self, value: Self, reach: Reach) -> Self;
}

pub trait Bitwise: Sized {
    unsafe fn fetch_min(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn fetch_max(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn fetch_and(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn fetch_or(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn fetch_xor(address: *mut Self, value: Self, reach: Reach) -> Self;
    unsafe fn compare_and_swap(address: *mut Self, current: Self, new: Self, reach: Reach) -> Self;
}
