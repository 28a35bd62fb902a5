use super::{IntoSource, check_room};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, Initial, Item, Result, Scalar, Sink, Slice, SliceMut, Source,
    gpu::checked_len,
    ops::{Additive, BinaryOp, Sum},
    tuning::Bounds,
};
use warpfold_kernels::device::{self, Chain, Outcome, ScanKind};

/// Running totals.
///
/// The operator must be associative, and gets its operands in order. The same input gives the same bits on the same
/// model of GPU, floats included. An initial value may be a reference to an earlier result.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let sizes = DeviceVec::from_slice(&gpu, &[3, 0, 2])?;
/// assert_eq!(sizes.inclusive_scan(&gpu, Sum)?.to_vec()?, [3, 3, 5]);
/// assert_eq!(sizes.offsets(&gpu)?.to_vec()?, [0, 3, 3, 5]);
///
/// // The total goes from one kernel to the next without a wait.
/// let total = sizes.sum(&gpu)?;
/// assert_eq!(sizes.exclusive_scan(&gpu, &total, Sum)?.to_vec()?, [5, 8, 8]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceScan", "prefix_sum", "cumsum"))]
pub trait Scan: IntoSource<Item: Item> {
    /// Item `i` of the result combines items `0..=i`.
    fn inclusive_scan(self, gpu: &Gpu, op: impl BinaryOp<Self::Item> + Argument) -> Result<DeviceVec<Self::Item>> {
        Job::inclusive(self.into_source(), op).collect(gpu)
    }

    /// Writes an inclusive scan to the front of `output`, and returns the total.
    fn inclusive_scan_into<'o>(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<Self::Item> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<Option<Self::Item>>> {
        Scalar::optional(gpu, |total| Job::inclusive(self.into_source(), op).run(gpu, output.into(), Some(total)))
    }

    /// Item `i` of the result combines `initial` and items `0..i`.
    fn exclusive_scan<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        Job::exclusive(self.into_source(), initial.into(), op).collect(gpu)
    }

    /// Writes an exclusive scan to the front of `output`, and returns the total, `initial` included.
    fn exclusive_scan_into<'i, 'o>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<Self::Item>> {
        Scalar::required(gpu, |total| {
            Job::exclusive(self.into_source(), initial.into(), op).run(gpu, output.into(), Some(total))
        })
    }

    /// Turns `n` sizes into `n + 1` offsets: 0, each running sum, and last the total.
    fn offsets(self, gpu: &Gpu) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: Additive,
    {
        Job::offsets(self.into_source()).collect(gpu)
    }

    /// Writes the `n + 1` offsets to the front of `output`, and returns the total.
    fn offsets_into<'o>(self, gpu: &Gpu, output: impl Into<SliceMut<'o, Self::Item>>) -> Result<Scalar<Self::Item>>
    where
        Self::Item: Additive,
    {
        Scalar::required(gpu, |total| Job::offsets(self.into_source()).run(gpu, output.into(), Some(total)))
    }
}

impl<S: IntoSource<Item: Item>> Scan for S {}

/// [`Scan`], with the running totals replacing the items.
pub trait ScanInPlace: AsSliceMut {
    /// Replaces item `i` with the combination of items `0..=i`, and returns the total.
    fn inclusive_scan_in_place(
        &mut self,
        gpu: &Gpu,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<Scalar<Option<Self::Item>>> {
        let items = self.as_slice_mut();
        // SAFETY: the view goes only to the scan that writes these items.
        unsafe { alias(&items) }.inclusive_scan_into(gpu, op, items)
    }

    /// Replaces item `i` with the combination of `initial` and items `0..i`, and returns the total.
    fn exclusive_scan_in_place<'i>(
        &mut self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<Scalar<Self::Item>> {
        let items = self.as_slice_mut();
        // SAFETY: the view goes only to the scan that writes these items.
        unsafe { alias(&items) }.exclusive_scan_into(gpu, initial, op, items)
    }
}

impl<B: AsSliceMut> ScanInPlace for B {}

/// # Safety
/// Its only use is as the source of a scan into `items`, which reads each tile before it writes that tile.
unsafe fn alias<'a, T: Item>(items: &SliceMut<'a, T>) -> Slice<'a, T> {
    // SAFETY: only the lifetime changes, to one for which the items are borrowed.
    unsafe { core::mem::transmute::<Slice<'_, T>, Slice<'a, T>>(items.as_slice()) }
}

/// A scan, but for where it writes.
pub(super) struct Job<'a, S: Source, Op> {
    source: S,
    op: Op,
    kind: ScanKind,
    initial: Initial<'a, S::Item>,
}

impl<S: Source<Item: Additive>> Job<'_, S, Sum> {
    fn offsets(source: S) -> Self {
        Self { source, op: Sum, kind: ScanKind::Offsets, initial: S::Item::ZERO.into() }
    }
}

impl<'a, S: Source<Item: Item>, Op: BinaryOp<S::Item> + Argument> Job<'a, S, Op> {
    fn inclusive(source: S, op: Op) -> Self {
        Self { source, op, kind: ScanKind::Inclusive, initial: Initial::NONE }
    }

    pub fn exclusive(source: S, initial: Initial<'a, S::Item>, op: Op) -> Self {
        Self { source, op, kind: ScanKind::Exclusive, initial }
    }

    fn output_len(&self) -> Result<usize> {
        Ok(checked_len(&self.source)? + usize::from(self.kind == ScanKind::Offsets))
    }

    fn collect(self, gpu: &Gpu) -> Result<DeviceVec<S::Item>> {
        // SAFETY: the scan writes every item.
        let mut output = unsafe { DeviceVec::unwritten(gpu, self.output_len()?)? };
        self.run(gpu, output.as_slice_mut(), None)?;
        Ok(output)
    }

    pub fn run(self, gpu: &Gpu, sink: impl Sink<Item = S::Item>, total: Option<Outcome<'_, S::Item>>) -> Result<()> {
        check_room(self.output_len()?, sink.len())?;
        let Self { source, op, kind, initial } = self;
        let plan = gpu.plan_tiles::<S, S::Item>(&gpu.tables().scan, &source, Bounds::chain::<S::Item>().max_threads)?;
        gpu.launch_with_control(plan.shape, Chain::<S::Item>::control_words(plan.tiles), |control| device::Scan {
            source,
            sink,
            op,
            kind,
            initial,
            total,
            tiling: plan.tiling(control),
        })
    }
}
