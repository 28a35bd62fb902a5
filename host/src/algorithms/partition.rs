use super::{IntoSink, IntoSource, fill::add_copy};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, Item, Result, Scalar, Sink, Source,
    block::Tile,
    gpu::{Needs, TilePlan, checked_len},
    ops::{Judge, UnaryOp},
    sink::Skip,
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{self, Chain, Tally},
};

/// Parts the items that satisfy a predicate from the others. Both halves keep their order, and the predicate runs
/// exactly once for each item.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::from_slice(&gpu, &[7, 1, 9, 2])?;
/// let (small, large) = items.partition(&gpu, within(..5))?;
/// assert_eq!((small.to_vec()?, large.to_vec()?), (vec![1, 2], vec![7, 9]));
/// assert_eq!(items.partition_in_place(&gpu, within(..5))?.get()?, 2);
/// assert_eq!(items.to_vec()?, [1, 2, 7, 9]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DevicePartition", "stable_partition_copy"))]
pub trait Partition: IntoSource<Item: Item> {
    /// Those that do and those that do not. Their lengths stay on the device.
    #[allow(clippy::type_complexity)]
    fn partition(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<(DeviceVec<Self::Item>, DeviceVec<Self::Item>)> {
        gpu.call("partition", self.into_source(), Judge(predicate), |gpu, source, judge| {
            let (bound, mut rejected) = ((checked_len(&source)?, Extent::AtMost), None);
            // SAFETY: the kernel writes the items that it counts, in each half.
            let kept = unsafe {
                DeviceVec::written_by(gpu, bound, |kept, tally| {
                    let write = |sink: crate::SliceMut<'_, _>, count: Tally<'_>| {
                        partition(gpu, source.map(judge), (kept, tally), (sink, count))
                    };
                    DeviceVec::written_by(gpu, bound, write).map(|others| rejected = Some(others))
                })?
            };
            Ok((kept, rejected.expect("both halves are written")))
        })
    }

    /// Writes the halves to the fronts of `kept` and `rejected`, and returns how many were kept. It is an error if
    /// either has too little room.
    fn partition_into(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
        kept: impl IntoSink<Item = Self::Item>,
        rejected: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        let rest = (Judge(predicate), kept.into_sink(), rejected.into_sink());
        gpu.call("partition_into", self.into_source(), rest, |gpu, source, (judge, kept, rejected)| {
            Scalar::required(gpu, |count| {
                partition(gpu, source.map(judge), (kept, Tally::new(count)), (rejected, Tally::CHECK))
            })
        })
    }
}

impl<S: IntoSource<Item: Item>> Partition for S {}

/// [`Partition`], within one buffer.
pub trait PartitionInPlace: AsSliceMut {
    /// Moves those that satisfy `predicate` to the front, and returns their number. It takes scratch as large as the
    /// items.
    #[doc(alias = "stable_partition")]
    fn partition_in_place(
        &mut self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<Scalar<usize>> {
        gpu.call("partition_in_place", self.as_slice_mut(), Judge(predicate), |gpu, mut items, judge| {
            // SAFETY: a tile's kept items land on items that have been read, since it waits for all tiles before it.
            let source = unsafe { items.alias() }.map(judge);
            let (plan, len) = (plan(gpu, &source)?, source.len());
            let needs = Needs::control(Chain::<u32>::control_words(plan.tiles)).and::<Self::Item>(len).and_count();
            Scalar::required(gpu, |count| {
                gpu.queue(needs, |batch| {
                    // SAFETY: the first kernel gives both counts, and writes the rejects that the second reads.
                    let (kept_len, mut rejects, (tally, rejected_len)) =
                        unsafe { (count.as_length(), batch.temporary(len), batch.count()) };
                    let (kept, rejected) = ((items.slice_mut(..), Tally::new(count)), (rejects.slice_mut(..), tally));
                    let tiling = plan.tiling(batch.control());
                    batch.launch(plan.shape, device::Partition { source, kept, rejected, tiling })?;
                    add_copy(batch, rejects.as_slice().take(rejected_len), Skip::new(items, kept_len), None)
                })
            })
        })
    }
}

impl<B: AsSliceMut> PartitionInPlace for B {}

fn plan<S: Source<Item = (T, bool)>, T: Copy>(gpu: &Gpu, source: &S) -> Result<TilePlan> {
    let (table, max_threads) = (&gpu.tables().partition, Bounds::chain::<T>().max_threads);
    gpu.plan_tiles_of::<T>(table, checked_len(source)?, &Tile::<S, T>::partition_bytes, max_threads)
}

fn partition<T: Copy>(
    gpu: &Gpu,
    source: impl Source<Item = (T, bool)>,
    kept: (impl Sink<Item = T>, Tally<'_>),
    rejected: (impl Sink<Item = T>, Tally<'_>),
) -> Result<()> {
    let plan = plan(gpu, &source)?;
    gpu.launch_with_control(plan.shape, Chain::<u32>::control_words(plan.tiles), |control| device::Partition {
        source,
        kept: (kept.0, kept.1),
        rejected: (rejected.0, rejected.1),
        tiling: plan.tiling(control),
    })
}
