use super::IntoSource;
use crate::{
    Argument, Counted, Gpu, Item, Result, Scalar, SliceMut, Source,
    gpu::checked_len,
    ops::{Compare, Equal, Flagged, KeepIf, UnaryOp},
    source::RunStarts,
    tuning::Bounds,
};
use warpfold_kernels::device::{self, Chain};

/// Keeps some of the items, in order.
///
/// The `_into` forms return how many were kept. Their output may be shorter than the input. If it is too short for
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
    ) -> Result<Counted<Self::Item>> {
        collect(gpu, self.map(KeepIf(predicate)))
    }

    /// Writes the items that satisfy `predicate` to the front of `output`.
    fn select_into<'o>(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        select(gpu, self.map(KeepIf(predicate)), output.into())
    }

    /// The items whose flag is `true`. There must be one flag for each.
    fn select_flagged(self, gpu: &Gpu, flags: impl IntoSource<Item = bool>) -> Result<Counted<Self::Item>> {
        collect(gpu, self.zip(flags).map(Flagged))
    }

    /// Writes the items whose flag is `true` to the front of `output`.
    fn select_flagged_into<'o>(
        self,
        gpu: &Gpu,
        flags: impl IntoSource<Item = bool>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        select(gpu, self.zip(flags).map(Flagged), output.into())
    }

    /// The first item of each run: those that are not `==` to the item before them.
    #[doc(alias = "dedup")]
    fn unique(self, gpu: &Gpu) -> Result<Counted<Self::Item>>
    where
        Self::Item: PartialEq,
    {
        self.unique_by(gpu, Equal)
    }

    /// Writes the first item of each run to the front of `output`.
    fn unique_into<'o>(self, gpu: &Gpu, output: impl Into<SliceMut<'o, Self::Item>>) -> Result<Scalar<usize>>
    where
        Self::Item: PartialEq,
    {
        self.unique_by_into(gpu, Equal, output)
    }

    /// The first item of each run, where `equal` compares each item of the input with the next.
    fn unique_by(self, gpu: &Gpu, equal: impl Compare<Self::Item> + Argument) -> Result<Counted<Self::Item>> {
        collect(gpu, run_starts(self, equal))
    }

    /// Writes the first item of each run under `equal` to the front of `output`.
    fn unique_by_into<'o>(
        self,
        gpu: &Gpu,
        equal: impl Compare<Self::Item> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        select(gpu, run_starts(self, equal), output.into())
    }
}

impl<S: IntoSource<Item: Item>> Select for S {}

fn run_starts<S: IntoSource, E>(source: S, equal: E) -> RunStarts<S::Source, E> {
    // SAFETY: it goes straight to a selection.
    unsafe { RunStarts::new(source.into_source(), equal) }
}

fn collect<T: Item>(gpu: &Gpu, source: impl Source<Item = Option<T>>) -> Result<Counted<T>> {
    // SAFETY: a selection writes the items that it counts.
    unsafe { Counted::new(gpu, checked_len(&source)?, |output| select(gpu, source, output)) }
}

fn select<T: Item>(gpu: &Gpu, source: impl Source<Item = Option<T>>, sink: SliceMut<'_, T>) -> Result<Scalar<usize>> {
    let plan = gpu.plan_tiles::<_, T>(&gpu.tables().select, &source, Bounds::chain::<T>().max_threads)?;
    let (words, may_overflow) = (Chain::<u32>::control_words(plan.tiles), sink.len() < source.len());
    let count = Scalar::required(gpu, |count| {
        gpu.launch_with_control(plan.shape, words, |control| device::Select {
            source,
            sink,
            count,
            tiling: plan.tiling(control),
        })
    })?;
    Ok(if may_overflow { count.watched() } else { count })
}
