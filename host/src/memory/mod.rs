//! Device buffers, their views, and results.

mod allocation;
mod counted;
mod scalar;
mod vec;
mod view;

pub(crate) use allocation::{Allocation, Mapped};
pub use counted::Counted;
pub use scalar::Scalar;
pub use vec::DeviceVec;
pub use view::{AsSlice, AsSliceMut};
