//! The work that the benchmarks time, written as any user of warpfold would write it.
#![no_std]

extern crate alloc;

mod breadth;
pub mod cases;
pub mod data;
mod jobs;
pub mod pipelines;
mod segments;
mod sorting;

pub use jobs::{Answer, empty};

warpfold::export!(cases::all, jobs::empty, pipelines::select_scan_sum, pipelines::scan_in_place);
