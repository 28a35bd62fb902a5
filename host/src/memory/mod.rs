//! Device buffers, their views, and results.

mod allocation;
mod foreign;
mod order;
mod pinned;
mod scalar;
mod vec;
mod view;

pub(crate) use allocation::{Allocation, Memory, Origin};
pub use foreign::Refused;
pub(crate) use order::{Hold, Uses};
pub use pinned::{PinnedItems, PinnedItemsMut, PinnedVec};
pub use scalar::Scalar;
pub use vec::DeviceVec;
pub use view::{AsSlice, AsSliceMut, Rebound};
