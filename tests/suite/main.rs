//! Checks warpfold against plain Rust, on the backend that `WARPFOLD_BACKEND` names: `emulator` (the default),
//! `cuda-sm_75` or `cuda-sm_90`.
//!
//! Tests that need a GPU are ignored unless you pass `--include-ignored`. The binary reads no files, so it can run on
//! another machine.

mod support;

mod atomics;
mod buffers;
mod closures;
mod collectives;
mod concurrency;
mod dispatch;
mod driver;
mod elementwise;
mod emulator;
mod errors;
mod extrema;
mod fill;
mod find;
mod floats;
mod foreign;
mod graphs;
mod halves;
mod histogram;
mod huge;
mod lengths;
mod math;
mod merge;
mod offsets;
mod out_of_memory;
mod partition;
mod pools;
mod queries;
mod random;
mod reduce;
mod runs;
mod sanitized;
mod scan;
mod scatter;
mod scratch;
mod segments;
mod select;
mod soak;
mod sort;
mod sort_segments;
mod staging;
mod streams;
mod top_k;
mod tunings;
