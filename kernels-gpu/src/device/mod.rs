//! Whole kernels. Each finishes in one launch, whatever order its blocks start in and however few run at once.
//!
//! The `warpfold` crate sizes and launches them. Safe code cannot, since it cannot make a [`Control`] or an
//! [`Outcome`].

mod control;
mod copy;
mod extremum;
mod find;
mod gather;
mod look_back;
mod offsets;
mod outcome;
mod reduce;
mod scan;
mod select;
mod spans;

pub use control::Control;
pub use copy::Copy;
pub use extremum::Extremum;
pub use find::Find;
pub use gather::Gather;
pub use look_back::{Chain, Tiling};
pub use offsets::{ClampedSum, Offset, OffsetsSink, UniformSize};
pub use outcome::{Initial, Outcome, Report, Tally};
pub use reduce::Reduce;
pub use scan::{Scan, ScanKind};
pub use select::Select;
