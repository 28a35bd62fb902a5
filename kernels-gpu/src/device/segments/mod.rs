//! Kernels over segments: those between offsets, the rows of a matrix, and runs of equal keys.
//!
//! Each warp takes an equal share of the work, wherever that starts and ends, so no shape of segments is slow. A
//! segment that crosses shares gets its earlier total from a [`Chain`](super::Chain). Whole segments go to teams of
//! lanes or to blocks only where they are known to be short enough for those.

mod bits;
mod blocks;
mod by_key;
mod carry;
mod cuts;
mod deal;
mod expand;
mod finish;
mod flags;
mod job;
mod keys;
mod path;
mod places;
mod reduce;
mod scan;
mod teams;
mod untyped;
mod walk;

pub use bits::{Bits, Flipped, Span};
pub use blocks::ReduceInBlocks;
pub use by_key::ByKey;
pub use carry::Carry;
pub use cuts::Cuts;
pub use deal::Deal;
pub use expand::{Expand, IndexOffsets, Size};
pub use finish::{Finish, FirstBy, IndexIf, MaybeElement, MaybeIndex};
pub use job::Job;
pub use keys::{Keys, KeysBy, PrimitiveKey, PrimitiveKeys};
pub use path::Path;
pub use reduce::{ReduceInTeams, SegmentedReduce};
pub use scan::{ScanInTeams, SegmentedScan};
pub use teams::Teams;
pub use untyped::Untyped;
pub use walk::{Stretches, Walk};
