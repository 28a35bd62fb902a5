use super::{IntoSink, IntoSource, check_room};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, Initial, Item, Result, Scalar, Sink, Source,
    gpu::bound,
    ops::{Additive, BinaryOp, Sum},
    source::Summand,
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{self, Chain, Outcome, ScanKind, Tally},
};

type Total<S> = <<S as IntoSource>::Item as Summand>::Total;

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
        gpu.call("inclusive_scan", self.into_source(), op, |gpu, source, op| Job::inclusive(source, op).collect(gpu))
    }

    /// Writes an inclusive scan to the front of `output`, and returns the total.
    fn inclusive_scan_into(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<Option<Self::Item>>> {
        gpu.call("inclusive_scan_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            Job::inclusive(source, op).with_optional_total(gpu, output)
        })
    }

    /// Item `i` of the result combines `initial` and items `0..i`.
    fn exclusive_scan<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        gpu.call("exclusive_scan", self.into_source(), op, |gpu, source, op| {
            Job::exclusive(source, initial.into(), op).collect(gpu)
        })
    }

    /// Writes an exclusive scan to the front of `output`, and returns the total, `initial` included.
    fn exclusive_scan_into<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<Self::Item>> {
        gpu.call("exclusive_scan_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            Job::exclusive(source, initial.into(), op).with_total(gpu, output)
        })
    }

    /// Item `i` of the result is the sum of items `0..=i`. Those of `f16` and `bf16` are `f32`s.
    fn inclusive_sum(self, gpu: &Gpu) -> Result<DeviceVec<Total<Self>>>
    where
        Self::Item: Summand,
    {
        gpu.call("inclusive_sum", self.into_source(), (), |gpu, source, ()| {
            sums(source, ScanKind::Inclusive).collect(gpu)
        })
    }

    /// Writes those sums to the front of `output`, and returns the total.
    fn inclusive_sum_into(self, gpu: &Gpu, output: impl IntoSink<Item = Total<Self>>) -> Result<Scalar<Total<Self>>>
    where
        Self::Item: Summand,
    {
        gpu.call("inclusive_sum_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            sums(source, ScanKind::Inclusive).with_total(gpu, output)
        })
    }

    /// Item `i` of the result is the sum of items `0..i`. Those of `f16` and `bf16` are `f32`s.
    fn exclusive_sum(self, gpu: &Gpu) -> Result<DeviceVec<Total<Self>>>
    where
        Self::Item: Summand,
    {
        gpu.call("exclusive_sum", self.into_source(), (), |gpu, source, ()| {
            sums(source, ScanKind::Exclusive).collect(gpu)
        })
    }

    /// Writes those sums to the front of `output`, and returns the total.
    fn exclusive_sum_into(self, gpu: &Gpu, output: impl IntoSink<Item = Total<Self>>) -> Result<Scalar<Total<Self>>>
    where
        Self::Item: Summand,
    {
        gpu.call("exclusive_sum_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            sums(source, ScanKind::Exclusive).with_total(gpu, output)
        })
    }

    /// Turns `n` sizes into `n + 1` offsets: 0, each running sum, and last the total.
    fn offsets(self, gpu: &Gpu) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: Additive,
    {
        gpu.call("offsets", self.into_source(), (), |gpu, source, ()| sums(source, ScanKind::Offsets).collect(gpu))
    }

    /// Writes the `n + 1` offsets to the front of `output`, and returns the total.
    fn offsets_into(self, gpu: &Gpu, output: impl IntoSink<Item = Self::Item>) -> Result<Scalar<Self::Item>>
    where
        Self::Item: Additive,
    {
        gpu.call("offsets_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            sums(source, ScanKind::Offsets).with_total(gpu, output)
        })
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
        gpu.call("inclusive_scan_in_place", self.as_slice_mut(), op, |gpu, items, op| {
            // SAFETY: the scan reads each tile before it writes that tile.
            Job::inclusive(unsafe { items.alias() }, op).with_optional_total(gpu, items)
        })
    }

    /// Replaces item `i` with the combination of `initial` and items `0..i`, and returns the total.
    fn exclusive_scan_in_place<'i>(
        &mut self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<Scalar<Self::Item>> {
        gpu.call("exclusive_scan_in_place", self.as_slice_mut(), op, |gpu, items, op| {
            // SAFETY: the scan reads each tile before it writes that tile.
            Job::exclusive(unsafe { items.alias() }, initial.into(), op).with_total(gpu, items)
        })
    }
}

impl<B: AsSliceMut> ScanInPlace for B {}

/// A scan, but for where it writes.
pub(super) struct Job<'a, S: Source, Op> {
    source: S,
    op: Op,
    kind: ScanKind,
    initial: Initial<'a, S::Item>,
}

fn sums<S: Source<Item: Summand>>(source: S, kind: ScanKind) -> Job<'static, <S::Item as Summand>::Terms<S>, Sum> {
    Job { source: Summand::terms(source), op: Sum, kind, initial: <S::Item as Summand>::Total::ZERO.into() }
}

impl<'a, S: Source<Item: Item>, Op: BinaryOp<S::Item> + Argument> Job<'a, S, Op> {
    fn inclusive(source: S, op: Op) -> Self {
        Self { source, op, kind: ScanKind::Inclusive, initial: Initial::NONE }
    }

    pub fn exclusive(source: S, initial: Initial<'a, S::Item>, op: Op) -> Self {
        Self { source, op, kind: ScanKind::Exclusive, initial }
    }

    fn output_bound(&self) -> Result<(usize, Extent)> {
        bound(&self.source).map(|(len, extent)| (len + usize::from(self.kind == ScanKind::Offsets), extent))
    }

    fn collect(self, gpu: &Gpu) -> Result<DeviceVec<S::Item>> {
        // SAFETY: the scan writes every item.
        unsafe {
            DeviceVec::written_by(gpu, self.output_bound()?, |output, tally| {
                self.run(gpu, output, Outcome::NONE, tally)
            })
        }
    }

    fn with_total(self, gpu: &Gpu, output: impl Sink<Item = S::Item>) -> Result<Scalar<S::Item>> {
        Scalar::required(gpu, |total| self.run(gpu, output, total, Tally::CHECK))
    }

    fn with_optional_total(self, gpu: &Gpu, output: impl Sink<Item = S::Item>) -> Result<Scalar<Option<S::Item>>> {
        Scalar::optional(gpu, |total| self.run(gpu, output, total, Tally::CHECK))
    }

    pub fn run(
        self,
        gpu: &Gpu,
        sink: impl Sink<Item = S::Item>,
        total: Outcome<'_, S::Item>,
        tally: Tally<'_>,
    ) -> Result<()> {
        check_room(self.output_bound()?, &sink)?;
        let Self { source, op, kind, initial } = self;
        let plan = gpu.plan_tiles::<S, S::Item>(&gpu.tables().scan, &source, Bounds::chain::<S::Item>().max_threads)?;
        gpu.launch_with_control(plan.shape, Chain::<S::Item>::control_words(plan.tiles), |control| device::Scan {
            source,
            sink,
            op,
            kind,
            initial,
            total,
            tally,
            tiling: plan.tiling(control),
        })
    }
}
