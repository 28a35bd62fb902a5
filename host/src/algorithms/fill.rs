use super::{IntoSource, check_room};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, Item, Result, Sink, SliceMut, Source, counting, discard,
    gpu::{Batch, Needs, bound},
    ops::{Progression, UnaryOp},
    repeat, sequence,
    source::moving_len,
    tuning::Bounds,
};
use warpfold_kernels::device::{Copy, Tally};

/// Overwrites every item of a buffer.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::<i32>::zeroed(&gpu, 5)?;
/// items.sequence_by(&gpu, 10, -2)?;
/// items.slice_mut(3..).fill(&gpu, 1)?;
/// assert_eq!(items.to_vec()?, [10, 8, 6, 1, 1]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Fill: AsSliceMut {
    /// Sets each item to `item`.
    fn fill(&mut self, gpu: &Gpu, item: Self::Item) -> Result<()> {
        overwrite(gpu, "fill", self.as_slice_mut(), |len| repeat(item, len))
    }

    /// Sets item `i` to `function(i)`.
    fn tabulate(&mut self, gpu: &Gpu, function: impl UnaryOp<usize, Output = Self::Item> + Argument) -> Result<()> {
        overwrite(gpu, "tabulate", self.as_slice_mut(), |len| counting(0..len).map(function))
    }

    /// Sets the items to 0, 1, 2 and so on.
    #[doc(alias = "iota")]
    fn sequence(&mut self, gpu: &Gpu) -> Result<()>
    where
        Self::Item: Progression,
    {
        overwrite(gpu, "sequence", self.as_slice_mut(), |len| sequence(Progression::START, Progression::STEP, len))
    }

    /// Sets item `i` to `start + i`.
    fn sequence_from(&mut self, gpu: &Gpu, start: Self::Item) -> Result<()>
    where
        Self::Item: Progression,
    {
        overwrite(gpu, "sequence_from", self.as_slice_mut(), |len| sequence(start, Progression::STEP, len))
    }

    /// Sets item `i` to `start + step * i`.
    fn sequence_by(&mut self, gpu: &Gpu, start: Self::Item, step: Self::Item) -> Result<()>
    where
        Self::Item: Progression,
    {
        overwrite(gpu, "sequence_by", self.as_slice_mut(), |len| sequence(start, step, len))
    }
}

impl<B: AsSliceMut> Fill for B {}

fn overwrite<S: Source<Item: Item>>(
    gpu: &Gpu,
    algorithm: &'static str,
    output: SliceMut<'_, S::Item>,
    source: impl FnOnce(usize) -> S,
) -> Result<()> {
    gpu.call(algorithm, source(output.length().most()), output, |gpu, source, output| copy(gpu, source, output, None))
}

pub(super) fn collect<S: Source<Item: Item>>(gpu: &Gpu, source: S) -> Result<DeviceVec<S::Item>> {
    // SAFETY: the copy writes every item.
    unsafe { DeviceVec::written_by(gpu, bound(&source)?, |output, tally| copy(gpu, source, output, Some(tally))) }
}

/// Without a tally, it copies as many items as the sink has room for.
pub(super) fn copy<S: Source>(
    gpu: &Gpu,
    source: S,
    sink: impl Sink<Item = S::Item>,
    tally: Option<Tally<'_>>,
) -> Result<()> {
    gpu.queue(Needs::default(), |batch| add_copy(batch, source, sink, tally))
}

pub(super) fn add_copy<S: Source>(
    batch: &mut Batch<'_>,
    source: S,
    sink: impl Sink<Item = S::Item>,
    tally: Option<Tally<'_>>,
) -> Result<()> {
    let (gpu, (len, extent)) = (batch.gpu(), bound(&source)?);
    check_room((len, extent), &sink)?;
    let bound = (len.min(sink.len()), extent.and(sink.extent()));
    let table = if size_of::<S::Fetched>() == 0 { &gpu.tables().generate } else { &gpu.tables().copy };
    let plan = gpu.plan_spans_over(table, bound, moving_len::<S, S::Item>(), Bounds::copy::<S>().max_threads);
    let (tallies, tally) = (tally.is_some(), tally.unwrap_or(Tally::CHECK));
    batch.launch(plan.shape, Copy { source, sink, rows: plan.rows, tallies, tally })
}

/// A copy computes each item exactly once.
pub(super) fn for_each<S: Source>(
    batch: &mut Batch<'_>,
    source: S,
    function: impl UnaryOp<S::Item, Output = ()> + Argument,
) -> Result<()> {
    add_copy(batch, source.map(function), discard(), None)
}
