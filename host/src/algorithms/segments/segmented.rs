use super::{
    MaybeElement, MaybeIndex,
    jobs::{self, Counts, Fold, Scan},
    sharing::Combine,
};
use crate::{
    Argument, DeviceVec, Gpu, Initial, IntoSink, Item, Result, Sink, SliceMut, Source,
    gpu::bound,
    ops::{Additive, BinaryOp, Compare, Less, Ordered, Reversed, Sum, UnaryOp},
    source::Summand,
};
use warpfold_kernels::{
    Extent,
    device::{Tally, segments::Cuts},
};

/// A source in [segments](super::Segments::segments) or [rows](super::Segments::rows).
///
/// Each method does to every segment what its namesake does to a whole source, and indices count from the segment's
/// start. The `_into` forms write to the front of `output`.
#[derive(Clone, Copy)]
pub struct Segmented<'a, S> {
    pub(in crate::algorithms) source: S,
    pub(in crate::algorithms) cuts: Cuts<'a>,
}

impl<'a, S: Source<Item = T>, T: Item> Segmented<'a, S> {
    /// Adds each segment's items. Integers wrap. The sum of none is 0, and that of `f16` or `bf16` is an `f32`.
    pub fn sum(self, gpu: &Gpu) -> Result<DeviceVec<T::Total>>
    where
        T: Summand,
    {
        let terms = Segmented { source: T::terms(self.source), cuts: self.cuts };
        terms.collect(gpu, "segmented_sum", Counts::segments, |gpu, output, tally| {
            terms.folding(T::Total::ZERO.into(), Sum)(gpu, output, tally)
        })
    }

    /// Writes each segment's sum.
    pub fn sum_into(self, gpu: &Gpu, output: impl IntoSink<Item = T::Total>) -> Result<()>
    where
        T: Summand,
    {
        let terms = Segmented { source: T::terms(self.source), cuts: self.cuts };
        terms.write(gpu, "segmented_sum_into", output.into_sink(), terms.folding(T::Total::ZERO.into(), Sum))
    }

    /// For each segment, combines `initial` and then its items.
    pub fn fold<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
    ) -> Result<DeviceVec<T>> {
        self.collect(gpu, "segmented_fold", Counts::segments, |gpu, output, tally| {
            self.folding(initial.into(), op)(gpu, output, tally)
        })
    }

    /// Writes each segment's fold.
    pub fn fold_into<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
        output: impl IntoSink<Item = T>,
    ) -> Result<()> {
        self.write(gpu, "segmented_fold_into", output.into_sink(), self.folding(initial.into(), op))
    }

    /// Each segment's least item in the standard order.
    #[doc(alias("ArgMin", "argmin"))]
    pub fn min_element(self, gpu: &Gpu) -> Result<DeviceVec<MaybeElement<T>>>
    where
        T: Ordered,
    {
        self.min_element_by(gpu, Less)
    }

    /// Each segment's greatest item in the standard order.
    #[doc(alias("ArgMax", "argmax"))]
    pub fn max_element(self, gpu: &Gpu) -> Result<DeviceVec<MaybeElement<T>>>
    where
        T: Ordered,
    {
        self.max_element_by(gpu, Less)
    }

    /// Each segment's least item, where `less` says whether its first argument is less than its second.
    pub fn min_element_by(self, gpu: &Gpu, less: impl Compare<T> + Argument) -> Result<DeviceVec<MaybeElement<T>>> {
        self.collect(gpu, "segmented_min_element", Counts::segments, |gpu, output, tally| {
            self.finding_first(less)(gpu, output, tally)
        })
    }

    /// Each segment's greatest item under `less`.
    pub fn max_element_by(self, gpu: &Gpu, less: impl Compare<T> + Argument) -> Result<DeviceVec<MaybeElement<T>>> {
        self.collect(gpu, "segmented_max_element", Counts::segments, |gpu, output, tally| {
            self.finding_first(Reversed(less))(gpu, output, tally)
        })
    }

    /// Writes each segment's least item under `less`, which is [`Less`] for the standard order.
    pub fn min_element_by_into(
        self,
        gpu: &Gpu,
        less: impl Compare<T> + Argument,
        output: impl IntoSink<Item = MaybeElement<T>>,
    ) -> Result<()> {
        self.write(gpu, "segmented_min_element_into", output.into_sink(), self.finding_first(less))
    }

    /// Writes each segment's greatest item under `less`, which is [`Less`] for the standard order.
    pub fn max_element_by_into(
        self,
        gpu: &Gpu,
        less: impl Compare<T> + Argument,
        output: impl IntoSink<Item = MaybeElement<T>>,
    ) -> Result<()> {
        self.write(gpu, "segmented_max_element_into", output.into_sink(), self.finding_first(Reversed(less)))
    }

    /// The index of each segment's first item that satisfies `predicate`. It tests all items.
    #[doc(alias = "find_if")]
    pub fn position(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<T, Output = bool> + Argument,
    ) -> Result<DeviceVec<MaybeIndex>> {
        self.collect(gpu, "segmented_position", Counts::segments, |gpu, output, tally| {
            self.searching(predicate)(gpu, output, tally)
        })
    }

    /// Writes the index of each segment's first match.
    pub fn position_into(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<T, Output = bool> + Argument,
        output: impl IntoSink<Item = MaybeIndex>,
    ) -> Result<()> {
        self.write(gpu, "segmented_position_into", output.into_sink(), self.searching(predicate))
    }

    /// For each item, combines those of its segment up to and including it.
    ///
    /// The items before the first offset are scanned as one more segment, and so are those from the last on. Rows come
    /// out with nothing between them.
    pub fn inclusive_scan(self, gpu: &Gpu, op: impl BinaryOp<T> + Argument) -> Result<DeviceVec<T>> {
        self.collect(gpu, "segmented_inclusive_scan", Counts::items, |gpu, output, tally| {
            self.scanning(Initial::NONE, op)(gpu, output, tally)
        })
    }

    /// Writes an inclusive scan.
    pub fn inclusive_scan_into(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<T> + Argument,
        output: impl IntoSink<Item = T>,
    ) -> Result<()> {
        self.write(gpu, "segmented_inclusive_scan_into", output.into_sink(), self.scanning(Initial::NONE, op))
    }

    /// For each item, combines `initial` and those before it in its segment. It is laid out as an inclusive scan is.
    pub fn exclusive_scan<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
    ) -> Result<DeviceVec<T>> {
        self.collect(gpu, "segmented_exclusive_scan", Counts::items, |gpu, output, tally| {
            self.scanning(initial.into(), op)(gpu, output, tally)
        })
    }

    /// Writes an exclusive scan.
    pub fn exclusive_scan_into<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
        output: impl IntoSink<Item = T>,
    ) -> Result<()> {
        self.write(gpu, "segmented_exclusive_scan_into", output.into_sink(), self.scanning(initial.into(), op))
    }

    fn folding<K: Sink<Item = T>>(self, initial: Initial<'_, T>, op: impl BinaryOp<T> + Argument) -> impl Job<K> {
        move |gpu, output, tally| Fold { gpu, cuts: self.cuts, tally }.run_shared(self.source, initial, op, output)
    }

    fn scanning<K: Sink<Item = T>>(self, initial: Initial<'_, T>, op: impl BinaryOp<T> + Argument) -> impl Job<K> {
        move |gpu, output, tally| Scan { gpu, cuts: self.cuts, tally }.run_shared(self.source, initial, op, output)
    }

    fn finding_first<K: Sink<Item = MaybeElement<T>>>(self, order: impl Compare<T> + Argument) -> impl Job<K> {
        move |gpu, output, tally| Fold { gpu, cuts: self.cuts, tally }.first_by(self.source, order, output)
    }

    fn searching<K: Sink<Item = MaybeIndex>>(
        self,
        predicate: impl UnaryOp<T, Output = bool> + Argument,
    ) -> impl Job<K> {
        move |gpu, output, tally| Fold { gpu, cuts: self.cuts, tally }.position(self.source, predicate, output)
    }

    fn collect<R: Item>(
        self,
        gpu: &Gpu,
        algorithm: &'static str,
        len: fn(Counts) -> (usize, Extent),
        job: impl FnOnce(&Gpu, SliceMut<'_, R>, Tally<'_>) -> Result<()>,
    ) -> Result<DeviceVec<R>> {
        gpu.call(algorithm, self.source, self.cuts, |gpu, source, cuts| {
            let len = len(jobs::count(&cuts, bound(&source)?)?);
            // SAFETY: each job writes all the results that it counts, whatever the offsets are.
            unsafe { DeviceVec::written_by(gpu, len, |output, tally| job(gpu, output, tally)) }
        })
    }

    fn write<K: Sink>(self, gpu: &Gpu, algorithm: &'static str, output: K, job: impl Job<K>) -> Result<()> {
        gpu.call(algorithm, self.source, (self.cuts, output), |gpu, _, (_, output)| job(gpu, output, Tally::CHECK))
    }
}

/// An algorithm, but for where it writes.
trait Job<K>: FnOnce(&Gpu, K, Tally<'_>) -> Result<()> {}
impl<K, F: FnOnce(&Gpu, K, Tally<'_>) -> Result<()>> Job<K> for F {}
