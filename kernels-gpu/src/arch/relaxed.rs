//! The relaxed atomic instructions that each target supplies.
//!
//! Every method needs a valid, aligned address that others use only atomically.
#![allow(clippy::missing_safety_doc)]

use super::Scope;

pub trait Relaxed: Copy {
    unsafe fn load(address: *mut Self, scope: Scope) -> Self;
    unsafe fn store(address: *mut Self, value: Self, scope: Scope);
    unsafe fn swap(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn fetch_add(address: *mut Self, value: Self, scope: Scope) -> Self;
}

pub trait Bitwise: Sized {
    unsafe fn fetch_min(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn fetch_max(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn fetch_and(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn fetch_or(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn fetch_xor(address: *mut Self, value: Self, scope: Scope) -> Self;
    unsafe fn compare_and_swap(address: *mut Self, current: Self, new: Self, scope: Scope) -> Self;
}
