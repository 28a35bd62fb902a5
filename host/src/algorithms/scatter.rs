use super::{IntoSource, fill::for_each};
use crate::{
    Argument, AtomicNumber, Gpu, Index, Item, Result, SliceMut, Source,
    closure::Lend,
    gpu::{Needs, bound},
    ops::AtomicOp,
};
use warpfold_kernels::{
    Extent,
    device::scatter::{Accumulate, Claim, Put},
};

/// Clearing an entry by its index costs about as much as this many in a sweep.
const SWEEP_ADVANTAGE: usize = 16;

/// Writes each item at an index of its own. There must be one index for each, and one out of range is an error.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let (items, indices) = (DeviceVec::from_slice(&gpu, &[7, 8, 9])?, DeviceVec::from_slice(&gpu, &[2u32, 0, 2])?);
/// let mut output = DeviceVec::zeroed(&gpu, 3)?;
/// items.scatter_into(&gpu, &indices, &mut output)?;
/// assert_eq!(output.to_vec()?, [8, 0, 7]);
/// items.scatter_reduce_into(&gpu, &indices, Sum, &mut output)?;
/// assert_eq!(output.to_vec()?, [16, 0, 23]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Scatter: IntoSource<Item: Item> {
    /// Sets `output[indices[i]]` to item `i`. Of items with one index, the first wins.
    ///
    /// It takes 8 bytes of scratch for each item of the output.
    fn scatter_into<'o>(
        self,
        gpu: &Gpu,
        indices: impl IntoSource<Item: Index>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<()> {
        gpu.call(
            "scatter_into",
            self.into_source(),
            (indices.into_source(), output.into()),
            |gpu, items, (indices, output)| {
                let ((len, extent), room) = (bound(&indices.zip(items))?, output.length().most());
                gpu.queue(Needs::default().and::<usize>(room), |batch| {
                    // SAFETY: the entries that the indices name are cleared first, and `Put` goes to a kernel.
                    unsafe {
                        let mut winners = batch.temporary::<usize>(room).take(output.length());
                        let sweeps = extent == Extent::Exact && room / SWEEP_ADVANTAGE <= len;
                        if sweeps {
                            batch.set_bytes(winners.slice_mut(..), u8::MAX);
                        }
                        for clears in [true, false].into_iter().skip(sweeps.into()) {
                            for_each(
                                batch,
                                indices.enumerate(),
                                Claim { winners: winners.slice_mut(..).lend(), clears },
                            )?;
                        }
                        for_each(
                            batch,
                            indices.zip(items).enumerate(),
                            Put::new(output, Some(winners.as_slice().lend())),
                        )
                    }
                })
            },
        )
    }

    /// As [`scatter_into`](Self::scatter_into), in one pass and with no scratch.
    ///
    /// # Safety
    /// No index comes twice.
    #[doc(alias = "scatter")]
    unsafe fn scatter_unique_into<'o>(
        self,
        gpu: &Gpu,
        indices: impl IntoSource<Item: Index>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<()> {
        gpu.call(
            "scatter_unique_into",
            self.into_source(),
            (indices.into_source(), output.into()),
            |gpu, items, (indices, output)| {
                // SAFETY: the caller's promise, and it goes to a kernel.
                apply(gpu, indices.zip(items).enumerate(), unsafe { Put::new(output, None) })
            },
        )
    }

    /// Combines item `i` into `output[indices[i]]`: integers by `Sum`, `Min` or `Max`, and floats by
    /// [`UnorderedSum`](crate::ops::UnorderedSum).
    #[doc(alias("scatter_add", "index_add"))]
    fn scatter_reduce_into<'o>(
        self,
        gpu: &Gpu,
        indices: impl IntoSource<Item: Index>,
        op: impl AtomicOp<Self::Item>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<()>
    where
        Self::Item: AtomicNumber,
    {
        gpu.call(
            "scatter_reduce_into",
            self.into_source(),
            (indices.into_source(), output.into()),
            |gpu, items, (indices, output)| apply(gpu, indices.zip(items), Accumulate(output.lend(), op)),
        )
    }
}

impl<S: IntoSource<Item: Item>> Scatter for S {}

pub(super) fn apply<S: Source>(
    gpu: &Gpu,
    source: S,
    function: impl crate::ops::UnaryOp<S::Item, Output = ()> + Argument,
) -> Result<()> {
    gpu.queue(Needs::default(), |batch| for_each(batch, source, function))
}
