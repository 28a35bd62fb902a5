use alloc::{boxed::Box, string::String};
use warpfold_kernels::Fault;

/// What warpfold's functions return.
pub type Result<T> = core::result::Result<T, Error>;

/// What went wrong. Unless its message says that the context is lost, the GPU is still usable.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// There is no GPU to run on.
    #[error("no usable GPU: {reason}")]
    NoGpu { reason: String },

    /// No crate has exported a function that launches this kernel.
    #[error(
        "the kernel `{kernel}` was never compiled for {arch}. Launch it from a function of a `no_std` library, name that \
         function in `warpfold::export!` with these generic arguments, and call `warpfold_build::build()` in the \
         library's build.rs. If you have, then `cfg` or a feature gives the host other code or types than the GPU."
    )]
    KernelNotCompiled { kernel: &'static str, arch: &'static str },

    /// The driver would not load a kernel.
    #[error(
        "the driver refused the PTX of `{kernel}` ({status}). Update the NVIDIA driver to release 525 or later, and check \
         that the kernel calls no function that exists only on the host. The driver's log: {log}"
    )]
    PtxRefused { kernel: String, status: String, log: String },

    /// A call into the driver failed.
    #[error("{call} failed: {status}")]
    Driver { call: &'static str, status: String },

    /// Device code panicked.
    #[error(
        "the kernel `{kernel}` panicked: {message}. {}",
        if *context_lost { "The CUDA context is lost, so this process cannot use the GPU again." } else { "The context is not lost." }
    )]
    Panicked { kernel: String, message: String, context_lost: bool },

    /// A kernel broke the rules of [`Kernel`](crate::Kernel) in a way that the emulator noticed.
    #[error("the kernel `{kernel}` is faulty: {problem}")]
    FaultyKernel { kernel: &'static str, problem: String },

    /// A kernel failed on a [`Gpu::with_debug`](crate::Gpu::with_debug).
    #[error("the kernel `{kernel}` failed: {cause}")]
    InKernel { kernel: &'static str, cause: Box<Error> },

    /// The GPU has too little free memory.
    #[error("out of GPU memory: {bytes} bytes were needed")]
    OutOfMemory { bytes: u128 },

    /// A pool has reached its cap, or has no free block that is large enough.
    #[error("the pool has no room for {bytes} bytes: {used} of its {cap} are in use")]
    PoolFull { bytes: usize, used: usize, cap: usize },

    /// The caller's scratch is too small.
    #[error("the scratch has {len} bytes, but {needed} are needed")]
    ScratchTooSmall { needed: usize, len: usize },

    /// A source has more items than the algorithm takes.
    #[error("this algorithm takes at most {limit} items, and the source has {len} or more")]
    TooLong { len: usize, limit: usize },

    /// Two sequences should be equally long.
    #[error("the lengths {left} and {right} should be equal")]
    LengthMismatch { left: usize, right: usize },

    /// The output has no room for the result.
    #[error("the output has room for {len} items, but {needed} are needed")]
    OutputTooShort { needed: usize, len: usize },

    /// There is no item at an index.
    #[error("index {index} is out of range for {len} items")]
    IndexOutOfRange { index: usize, len: usize },

    /// An index is below zero.
    #[error("index {index} is negative")]
    NegativeIndex { index: i64 },

    /// A histogram's edges are out of order.
    #[error("edges must not decrease, but the one at index {index} is less than the one before it")]
    EdgeDecreases { index: usize },

    /// A segment ends before it starts.
    #[error("offsets must not decrease, but the one at index {index} is {offset}, after {previous}")]
    OffsetDecreases { index: usize, offset: usize, previous: usize },

    /// A segment starts before the items.
    #[error("offsets must not be negative, but the one at index {index} is {offset}")]
    OffsetNegative { index: usize, offset: isize },

    /// A segment ends past the items.
    #[error("the offset at index {index} is {offset}, but there are only {len} items")]
    OffsetOutOfRange { index: usize, offset: usize, len: usize },

    /// A source is too short for its rows.
    #[error("the rows take {needed} items, but the source has {len}")]
    RowsOutOfRange { needed: usize, len: usize },

    /// A buffer, result, pool or stream is on another device than the [`Gpu`](crate::Gpu) that it was used with.
    #[error("a buffer, pool or stream belongs to another device than this `Gpu`")]
    OtherDevice,

    /// Work on a buffer conflicts with a capture in progress, or with the host's borrow of page-locked items.
    #[error("a buffer is held by a capture that has not ended, or its page-locked items are borrowed by the host")]
    BufferHeld,

    /// A graph's result was asked for too early.
    #[error("this result belongs to a graph that has not been replayed yet")]
    NotReplayed,

    /// An argument is outside what the function takes.
    #[error("{0}")]
    InvalidArgument(String),
}

/// The message, since `unwrap` and a `main` that returns an error print this.
impl core::fmt::Debug for Error {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        core::fmt::Display::fmt(self, formatter)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::OutputTooShort { needed, len } => Self::OutputTooShort { needed, len },
            Fault::LengthMismatch { left, right } => Self::LengthMismatch { left, right },
            Fault::IndexOutOfRange { index, len } => Self::IndexOutOfRange { index, len },
            Fault::NegativeIndex { index } => Self::NegativeIndex { index },
            Fault::EdgeDecreases { index } => Self::EdgeDecreases { index },
            Fault::OffsetDecreases { index, offset, previous } => Self::OffsetDecreases { index, offset, previous },
            Fault::OffsetOutOfRange { index, offset, len } => Self::OffsetOutOfRange { index, offset, len },
            Fault::OffsetNegative { index, offset } => Self::OffsetNegative { index, offset },
            Fault::RowsOutOfRange { needed, len } => Self::RowsOutOfRange { needed, len },
        }
    }
}
