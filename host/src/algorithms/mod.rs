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

use crate::{Error, Result};

fn check_room(needed: usize, len: usize) -> Result<()> {
    if needed <= len { Ok(()) } else { Err(Error::OutputTooShort { needed, len }) }
}
