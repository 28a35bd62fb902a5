use super::IntoSource;
use crate::{
    Argument, DeviceVec, Gpu, Item, Result, Scalar, SliceMut, Source,
    gpu::checked_len,
    ops::{Compare, Equal, Flagged, KeepIf, UnaryOp},
    source::RunStarts,
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{self, Chain, Tally},
};

/// Keeps some of the items, in order.
///
/// A new buffer's length stays on the device. The `_into` forms return how many were kept. Their output may be shorter than the input. If it is too short for
/// those kept, it gets the first of them, and the count is an error that says how many there are.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[4, 4, 0, 9, 4])?;
/// assert_eq!(items.select(&gpu, !equal_to(0))?.to_vec()?, [4, 4, 9, 4]);
/// assert_eq!(items.unique(&gpu)?.to_vec()?, [4, 0, 9, 4]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias = "DeviceSelect")]
pub trait Select: IntoSource<Item: Item> {
    /// The items that satisfy `predicate`, which runs exactly once for each.
    #[doc(alias("copy_if", "filter"))]
    fn select(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        gpu.call("select", self.into_source(), predicate, |gpu, source, predicate| {
            collect(gpu, source.map(KeepIf(predicate)))
        })
    }

    /// Writes the items that satisfy `predicate` to the front of `output`.
    fn select_into<'o>(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        gpu.call("select_into", self.into_source(), (predicate, output.into()), |gpu, source, (predicate, output)| {
            count(gpu, source.map(KeepIf(predicate)), output)
        })
    }

    /// The items whose flag is `true`. There must be one flag for each.
    fn select_flagged(self, gpu: &Gpu, flags: impl IntoSource<Item = bool>) -> Result<DeviceVec<Self::Item>> {
        gpu.call("select_flagged", self.into_source(), flags.into_source(), |gpu, source, flags| {
            collect(gpu, source.zip(flags).map(Flagged))
        })
    }

    /// Writes the items whose flag is `true` to the front of `output`.
    fn select_flagged_into<'o>(
        self,
        gpu: &Gpu,
        flags: impl IntoSource<Item = bool>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        gpu.call(
            "select_flagged_into",
            self.into_source(),
            (flags.into_source(), output.into()),
            |gpu, source, (flags, output)| count(gpu, source.zip(flags).map(Flagged), output),
        )
    }

    /// The first item of each run: those that are not `==` to the item before them.
    #[doc(alias = "dedup")]
    fn unique(self, gpu: &Gpu) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("unique", self.into_source(), (), |gpu, source, ()| collect(gpu, run_starts(source, Equal)))
    }

    /// Writes the first item of each run to the front of `output`.
    fn unique_into<'o>(self, gpu: &Gpu, output: impl Into<SliceMut<'o, Self::Item>>) -> Result<Scalar<usize>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("unique_into", self.into_source(), output.into(), |gpu, source, output| {
            count(gpu, run_starts(source, Equal), output)
        })
    }

    /// The first item of each run, where `equal` compares each item of the input with the next.
    fn unique_by(self, gpu: &Gpu, equal: impl Compare<Self::Item> + Argument) -> Result<DeviceVec<Self::Item>> {
        gpu.call("unique_by", self.into_source(), equal, |gpu, source, equal| collect(gpu, run_starts(source, equal)))
    }

    /// Writes the first item of each run under `equal` to the front of `output`.
    fn unique_by_into<'o>(
        self,
        gpu: &Gpu,
        equal: impl Compare<Self::Item> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        gpu.call("unique_by_into", self.into_source(), (equal, output.into()), |gpu, source, (equal, output)| {
            count(gpu, run_starts(source, equal), output)
        })
    }
}

impl<S: IntoSource<Item: Item>> Select for S {}

fn run_starts<S, E>(source: S, equal: E) -> RunStarts<S, E> {
    // SAFETY: it goes straight to a selection.
    unsafe { RunStarts::new(source, equal) }
}

fn collect<T: Item>(gpu: &Gpu, source: impl Source<Item = Option<T>>) -> Result<DeviceVec<T>> {
    let bound = (checked_len(&source)?, Extent::AtMost);
    // SAFETY: a selection writes the items that it counts.
    unsafe { DeviceVec::written_by(gpu, bound, |output, tally| select(gpu, source, output, tally)) }
}

fn count<T: Item>(gpu: &Gpu, source: impl Source<Item = Option<T>>, output: SliceMut<'_, T>) -> Result<Scalar<usize>> {
    Scalar::required(gpu, |count| select(gpu, source, output, Tally::new(count)))
}

fn select<T: Item>(
    gpu: &Gpu,
    source: impl Source<Item = Option<T>>,
    sink: SliceMut<'_, T>,
    tally: Tally<'_>,
) -> Result<()> {
    let plan = gpu.plan_tiles::<_, T>(&gpu.tables().select, &source, Bounds::chain::<T>().max_threads)?;
    let words = Chain::<u32>::control_words(plan.tiles);
    gpu.launch_with_control(plan.shape, words, |control| device::Select {
        source,
        sink,
        tally,
        tiling: plan.tiling(control),
    })
}
