//! GPU reduce, scan, select, find, sort and top-k, written in Rust, over typed buffers and with ordinary closures.
//!
//! Start from [`Gpu`] and [`DeviceVec`], with the [`prelude`] in scope. The [`algorithms`] are methods of any
//! [source](IntoSource). They queue work and return at once; a small result is a [`Scalar`], which waits when asked.
//!
//! To use closures and structs of your own, see [`gpu!`] and [`export!`]. To write a whole kernel, see [`Kernel`] and
//! the [`warp`] and [`block`] collectives.
#![no_std]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

pub mod algorithms;
pub mod backend;
mod error;
mod export;
mod gpu;
mod memory;
pub mod pool;
#[cfg(not(target_os = "cuda"))]
pub mod registry;
#[cfg(feature = "standard-kernels")]
mod standard;
mod stream;
mod sync;

pub use algorithms::{IntoSink, IntoSource, Order, expand, uniform, uniform_offsets, uniform_offsets_into};
pub use error::{Error, Result};
pub use gpu::{Call, Dispatch, Gpu, Graph, Shape};
pub use memory::{AsSlice, AsSliceMut, DeviceVec, PinnedItems, PinnedItemsMut, PinnedVec, Rebound, Refused, Scalar};
pub use stream::{Mark, Stream};
pub use warpfold_kernels::{
    Access, Argument, Buffer, Faults, Fingerprint, Index, Item, Length, MAX_ITEM_BYTES, Plain, Value,
    arch::{Atomic, AtomicInteger, AtomicNumber, Scope, fence, math},
    bf16, block, closure,
    device::{Initial, Offset},
    f16, gpu, int,
    kernel::Kernel,
    sink::{self, Sink, SliceMut, discard},
    source::{self, Slice, Source, counting, repeat, sequence},
    tuning, warp,
};

/// Operators, comparators and predicates: the traits for your own, and the standard ones.
pub mod ops {
    pub use warpfold_kernels::{
        device::scatter::{AtomicOp, UnorderedSum},
        ops::*,
    };
}

/// What most programs need: `use warpfold::prelude::*`.
pub mod prelude {
    pub use crate::{
        AsSlice as _, AsSliceMut as _, DeviceVec, Gpu, IntoSink, IntoSource, Item, PinnedVec, Scalar, Slice, SliceMut,
        algorithms::{
            Bounds as _, Extrema as _, Fill as _, Find as _, Histogram as _, IntoKeys as _, Merge as _, Order,
            Partition as _, PartitionInPlace as _, Query as _, Reduce as _, Scan as _, ScanInPlace as _, Scatter as _,
            Segments as _, Select as _, SelectInPlace as _, Sort as _, SortBy as _, SortByInPlace as _,
            SortInPlace as _, TopK as _, Transform as _,
        },
        counting, gpu,
        ops::{Greater, Less, Max, Min, Product, Sum, equal_to, within},
        repeat, sequence,
    };
}

#[doc(hidden)]
pub mod __private {
    #[cfg(not(target_os = "cuda"))]
    pub use inventory;
    #[cfg(target_os = "cuda")]
    pub use warpfold_kernels::arch::abort;
}

#[cfg(feature = "standard-kernels")]
export!(standard::sorts::<()>, standard::segmented::<()>, standard::narrow_items::<()>, standard::wide_items::<()>);
