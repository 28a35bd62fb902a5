//! The device-wide algorithms, as methods of every source or mutable buffer. The prelude brings them into scope.
//!
//! Each queues its work, mostly as one kernel, and returns. A method whose name ends in `_into` writes to your buffer.

mod extrema;
mod fill;
mod find;
mod histogram;
mod merge;
mod offsets;
mod partition;
mod query;
mod random;
mod reduce;
mod scan;
mod scatter;
mod segments;
mod select;
mod sharing;
mod sink;
mod sort;
mod source;
mod top_k;
mod transform;

pub use extrema::Extrema;
pub use fill::Fill;
pub use find::Find;
pub use histogram::Histogram;
pub use merge::{Merge, SortBy, SortByInPlace};
pub use offsets::{uniform_offsets, uniform_offsets_into};
pub use partition::{Partition, PartitionInPlace};
pub use query::{Bounds, Query};
pub use random::uniform;
pub use reduce::Reduce;
pub use scan::{Scan, ScanInPlace};
pub use scatter::Scatter;
pub use segments::{Expansion, IntoKeys, Keyed, MaybeElement, MaybeIndex, PrimitiveKey, Segmented, Segments, expand};
pub use select::{Select, SelectInPlace};
pub use sink::IntoSink;
pub use sort::{Order, Sort, SortInPlace};
pub use source::IntoSource;
pub use top_k::TopK;
pub use transform::Transform;
pub use warpfold_kernels::device::histogram::{Binned, Count};

use crate::{Error, Result, Sink};
use warpfold_kernels::Extent;

/// Refuses at once an output that is sure to be too short. Where a length is on the device, the kernel checks.
fn check_room((needed, extent): (usize, Extent), output: &impl Sink) -> Result<()> {
    let len = output.len();
    if needed <= len || extent != Extent::Exact { Ok(()) } else { Err(Error::OutputTooShort { needed, len }) }
}
