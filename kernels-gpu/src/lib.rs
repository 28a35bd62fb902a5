//! warpfold's device code. Use it through the `warpfold` crate.
//!
//! Each layer looks only downward: [`device`] (whole kernels), [`block`], [`warp`], and [`arch`], which alone holds
//! assembly. Compiled for the host, the same code runs on the emulator.
#![no_std]
#![cfg_attr(
    target_os = "cuda",
    feature(abi_ptx, asm_experimental_arch, auto_traits, const_type_name),
    feature(link_llvm_intrinsics, negative_impls, stdarch_nvptx),
    allow(internal_features)
)]
// Loops that count are the ones that reliably unroll, which is what keeps their arrays in registers.
#![allow(clippy::needless_range_loop)]

// The derives name their traits as users do.
extern crate self as warpfold;

pub mod arch;
mod argument;
pub mod block;
mod buffer;
pub mod chunk;
pub mod closure;
pub mod device;
mod fault;
pub mod int;
mod item;
pub mod kernel;
mod length;
pub mod ops;
mod preload;
pub mod sink;
pub mod source;
pub mod tuning;
mod value;
pub mod warp;

#[doc(hidden)]
pub use argument::Checks;
pub use argument::{Argument, Fingerprint};
pub use buffer::{Access, Buffer, Owner, Place, Record};
pub use fault::{Fault, Faults, Index};
pub use half::{bf16, f16};
pub use item::{Item, MAX_ITEM_BYTES, Plain};
pub use length::{Extent, Length};
#[doc(hidden)]
pub use preload::Preload;
pub use value::Value;
pub use warpfold_derive::{Argument, Item};
