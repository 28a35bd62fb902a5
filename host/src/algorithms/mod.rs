//! The device-wide algorithms, as methods of every source or mutable buffer. The prelude brings them into scope.
//!
//! Each queues one kernel and returns. A method whose name ends in `_into` writes to your buffer, and allocates
//! nothing.

mod extrema;
mod fill;
mod find;
mod offsets;
mod reduce;
mod scan;
mod select;
mod source;

pub use extrema::Extrema;
pub use fill::Fill;
pub use find::Find;
pub use offsets::{uniform_offsets, uniform_offsets_into};
pub use reduce::Reduce;
pub use scan::{Scan, ScanInPlace};
pub use select::Select;
pub use source::IntoSource;

use crate::{Error, Result, Sink};
use warpfold_kernels::Extent;

/// Refuses at once an output that is sure to be too short. Where a length is on the device, the kernel checks.
fn check_room((needed, extent): (usize, Extent), output: &impl Sink) -> Result<()> {
    let len = output.len();
    if needed <= len || extent != Extent::Exact { Ok(()) } else { Err(Error::OutputTooShort { needed, len }) }
}
