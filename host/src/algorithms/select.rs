use super::{IntoSink, IntoSource};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, Item, Result, Scalar, Sink, Source,
    block::Tile,
    gpu::{Batch, Needs, TilePlan, checked_len},
    ops::{Compare, Equal, Flagged, Is, KeepIf, StartsRun, UnaryOp},
    source::Neighbours,
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{self, Chain, Tally},
};

/// Keeps some of the items, in order.
///
/// A new buffer's length stays on the device. The `_into` forms return how many were kept. Their output may be shorter
/// than the input. If it is too short for those kept, it gets the first of them, and the count is an error that says
/// how many there are.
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
            collect(gpu, source.map(KeepIf(Is(predicate, true))))
        })
    }

    /// Writes the items that satisfy `predicate` to the front of `output`.
    fn select_into(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        gpu.call(
            "select_into",
            self.into_source(),
            (predicate, output.into_sink()),
            |gpu, source, (predicate, output)| count(gpu, source.map(KeepIf(Is(predicate, true))), output),
        )
    }

    /// The items whose flag is `true`. There must be one flag for each.
    fn select_flagged(self, gpu: &Gpu, flags: impl IntoSource<Item = bool>) -> Result<DeviceVec<Self::Item>> {
        gpu.call("select_flagged", self.into_source(), flags.into_source(), |gpu, source, flags| {
            collect(gpu, source.zip(flags).map(Flagged))
        })
    }

    /// Writes the items whose flag is `true` to the front of `output`.
    fn select_flagged_into(
        self,
        gpu: &Gpu,
        flags: impl IntoSource<Item = bool>,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        gpu.call(
            "select_flagged_into",
            self.into_source(),
            (flags.into_source(), output.into_sink()),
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
    fn unique_into(self, gpu: &Gpu, output: impl IntoSink<Item = Self::Item>) -> Result<Scalar<usize>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("unique_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            count(gpu, run_starts(source, Equal), output)
        })
    }

    /// The first item of each run, where `equal` compares each item of the input with the next.
    fn unique_by(self, gpu: &Gpu, equal: impl Compare<Self::Item> + Argument) -> Result<DeviceVec<Self::Item>> {
        gpu.call("unique_by", self.into_source(), equal, |gpu, source, equal| collect(gpu, run_starts(source, equal)))
    }

    /// Writes the first item of each run under `equal` to the front of `output`.
    fn unique_by_into(
        self,
        gpu: &Gpu,
        equal: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        gpu.call("unique_by_into", self.into_source(), (equal, output.into_sink()), |gpu, source, (equal, output)| {
            count(gpu, run_starts(source, equal), output)
        })
    }
}

impl<S: IntoSource<Item: Item>> Select for S {}

/// [`Select`], with the kept items moving to the front of their own buffer. Each returns their number, to
/// [`take`](DeviceVec::take). The items after them are some of the old ones.
pub trait SelectInPlace: AsSliceMut {
    /// Keeps the items that satisfy `predicate`.
    #[doc(alias = "retain")]
    fn select_in_place(
        &mut self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<Scalar<usize>> {
        gpu.call("select_in_place", self.as_slice_mut(), KeepIf(Is(predicate, true)), |gpu, items, keep| {
            // SAFETY: see below.
            count(gpu, unsafe { items.alias() }.map(keep), items)
        })
    }

    /// Keeps the items that do not.
    #[doc(alias = "remove_if")]
    fn remove_if_in_place(
        &mut self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<Scalar<usize>> {
        gpu.call("remove_if_in_place", self.as_slice_mut(), KeepIf(Is(predicate, false)), |gpu, items, keep| {
            // SAFETY: see below.
            count(gpu, unsafe { items.alias() }.map(keep), items)
        })
    }

    /// Keeps the first item of each run.
    fn unique_in_place(&mut self, gpu: &Gpu) -> Result<Scalar<usize>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("unique_in_place", self.as_slice_mut(), (), |gpu, items, ()| {
            // SAFETY: see below.
            count(gpu, run_starts(unsafe { items.alias() }, Equal), items)
        })
    }

    /// Keeps the first item of each run under `equal`.
    fn unique_by_in_place(&mut self, gpu: &Gpu, equal: impl Compare<Self::Item> + Argument) -> Result<Scalar<usize>> {
        gpu.call("unique_by_in_place", self.as_slice_mut(), equal, |gpu, items, equal| {
            // SAFETY: see below.
            count(gpu, run_starts(unsafe { items.alias() }, equal), items)
        })
    }
}

// A tile writes only once it and all before it have been read, and never past its own end. The next tile may still read
// its last item, which is overwritten only if nothing has been dropped, and so with itself.
impl<B: AsSliceMut> SelectInPlace for B {}

fn run_starts<S: Source, E>(source: S, equal: E) -> Neighbours<S, StartsRun<E>> {
    Neighbours::new(source, StartsRun(equal))
}

fn collect<T: Item>(gpu: &Gpu, source: impl Source<Item = Option<T>>) -> Result<DeviceVec<T>> {
    let bound = (checked_len(&source)?, Extent::AtMost);
    // SAFETY: a selection writes the items that it counts.
    unsafe { DeviceVec::written_by(gpu, bound, |output, tally| select(gpu, source, output, tally)) }
}

fn count<T: Item>(
    gpu: &Gpu,
    source: impl Source<Item = Option<T>>,
    output: impl Sink<Item = T>,
) -> Result<Scalar<usize>> {
    Scalar::required(gpu, |count| select(gpu, source, output, Tally::new(count)))
}

fn select<S: Source<Item = Option<T>>, T: Item>(
    gpu: &Gpu,
    source: S,
    sink: impl Sink<Item = T>,
    tally: Tally<'_>,
) -> Result<()> {
    let plan = Plan::new::<S, T>(gpu, checked_len(&source)?)?;
    gpu.queue(plan.needs(Needs::default()), |batch| plan.add(batch, source, sink, tally))
}

/// A selection, as one step of a batch.
pub(super) struct Plan(TilePlan);

impl Plan {
    /// For up to `len` items.
    pub fn new<S: Source<Item = Option<T>>, T: Item>(gpu: &Gpu, len: usize) -> Result<Self> {
        let max_threads = Bounds::chain::<T>().max_threads;
        gpu.plan_tiles_of::<T>(&gpu.tables().select, len, &Tile::<S, T>::shared_bytes, max_threads).map(Self)
    }

    /// `others`, and its own.
    pub fn needs(&self, others: Needs) -> Needs {
        Needs { control_words: others.control_words.max(Some(Chain::<u32>::control_words(self.0.tiles))), ..others }
    }

    /// The batch has its needs, and the source is one that it was planned for.
    pub fn add<T: Item>(
        &self,
        batch: &mut Batch<'_>,
        source: impl Source<Item = Option<T>>,
        sink: impl Sink<Item = T>,
        tally: Tally<'_>,
    ) -> Result<()> {
        let tiling = self.0.tiling(batch.control());
        batch.launch(self.0.shape, device::Select { source, sink, tally, tiling })
    }
}
