//! The work that the benchmarks time, written as any user of warpfold would write it.
#![no_std]

extern crate alloc;

pub mod cases;
pub mod data;
mod jobs;

pub use jobs::{Answer, empty};

warpfold::export!(cases::all, jobs::empty);
