//! Whole kernels. Each finishes whatever order its blocks start in and however few run at once.
//!
//! The `warpfold` crate sizes and launches them. Safe code cannot, since it cannot make a [`Control`] or an
//! [`Outcome`].

mod control;
mod copy;
mod count;
mod extremum;
mod find;
mod gather;
pub mod histogram;
mod latch;
mod look_back;
pub mod merge;
mod offsets;
mod outcome;
mod partition;
mod phases;
mod reduce;
mod reverse;
mod scan;
pub mod scatter;
pub mod segments;
mod select;
pub mod sort;
mod spans;
pub mod top_k;

pub use control::Control;
pub use copy::Copy;
pub use count::Count;
pub use extremum::{Extremum, MinMax};
pub use find::{Answer, Find};
pub use gather::Gather;
pub use look_back::{Chain, Tiling};
pub use offsets::{ClampedSum, Offset, OffsetsSink, UniformSize};
pub use outcome::{Initial, Outcome, Report, Tally};
pub use partition::Partition;
pub use reduce::Reduce;
pub use reverse::Reverse;
pub use scan::{Scan, ScanKind};
pub use select::Select;
