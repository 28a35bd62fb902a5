use super::{
    IntoSink, IntoSource,
    fill::{collect, copy},
    find::{first_true, verdict},
    reduce::sum,
};
use crate::{
    Argument, DeviceVec, Gpu, Item, Result, Scalar, Slice, Source,
    closure::Lend,
    ops::{BinaryOp, Combine, Compare, Descends, Differ, Equal, Is, Less, Ordered, Product, Search, UnaryOp},
    source::{Neighbours, Summand, reading_len},
    tuning::max_threads,
};
use warpfold_kernels::device::{Count, Gather, Tally};

/// Questions about a source. Those that one item can settle stop soon after it.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let (items, needles) = (DeviceVec::from_slice(&gpu, &[1, 3, 3, 8])?, DeviceVec::from_slice(&gpu, &[3, 9])?);
/// assert_eq!(items.count_if(&gpu, within(2..))?.get()?, 3);
/// assert!(items.is_sorted(&gpu)?.get()?);
/// assert_eq!(needles.lower_bounds(&gpu, &items)?.to_vec()?, [1, 4]);
/// assert_eq!(needles.upper_bounds(&gpu, &items)?.to_vec()?, [3, 4]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[allow(clippy::wrong_self_convention)]
pub trait Query: IntoSource {
    /// How many items satisfy `predicate`.
    fn count_if(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<Scalar<usize>> {
        gpu.call("count_if", self.into_source(), predicate, |gpu, source, predicate| count(gpu, source.map(predicate)))
    }

    /// Whether any item satisfies `predicate`. Of none, none does.
    #[doc(alias = "any_of")]
    fn any(self, gpu: &Gpu, predicate: impl UnaryOp<Self::Item, Output = bool> + Argument) -> Result<Scalar<bool>> {
        gpu.call("any", self.into_source(), Is(predicate, true), |gpu, source, holds| {
            verdict(gpu, source.map(holds), true)
        })
    }

    /// Whether all items satisfy `predicate`. Of none, all do.
    #[doc(alias = "all_of")]
    fn all(self, gpu: &Gpu, predicate: impl UnaryOp<Self::Item, Output = bool> + Argument) -> Result<Scalar<bool>> {
        gpu.call("all", self.into_source(), Is(predicate, false), |gpu, source, fails| {
            verdict(gpu, source.map(fails), false)
        })
    }

    /// Whether each item is `==` to `other`'s. They must be equally many.
    fn equal(self, gpu: &Gpu, other: impl IntoSource<Item = Self::Item>) -> Result<Scalar<bool>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("equal", self.into_source(), other.into_source(), |gpu, source, other| {
            verdict(gpu, source.zip(other).map(Differ(Equal)), false)
        })
    }

    /// The first index at which an item is not `==` to `other`'s. They must be equally many.
    fn mismatch(self, gpu: &Gpu, other: impl IntoSource<Item = Self::Item>) -> Result<Scalar<Option<usize>>>
    where
        Self::Item: PartialEq,
    {
        gpu.call("mismatch", self.into_source(), other.into_source(), |gpu, source, other| {
            first_true(gpu, source.zip(other).map(Differ(Equal)))
        })
    }

    /// The sum of the products of each item and `other`'s. They must be equally many. Integers wrap.
    #[doc(alias = "dot")]
    fn inner_product(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
    ) -> Result<Scalar<<Self::Item as Summand>::Total>>
    where
        Self::Item: Summand,
        Product: BinaryOp<<Self::Item as Summand>::Total>,
    {
        gpu.call("inner_product", self.into_source(), other.into_source(), |gpu, source, other| {
            sum(gpu, Summand::terms(source).zip(Summand::terms(other)).map(Combine(Product)))
        })
    }

    /// Whether no item is less than the one before it, in the standard order.
    fn is_sorted(self, gpu: &Gpu) -> Result<Scalar<bool>>
    where
        Self::Item: Ordered,
    {
        gpu.call("is_sorted", self.into_source(), Less, is_sorted)
    }

    /// Whether no item is `less` than the one before it.
    fn is_sorted_by(self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<Scalar<bool>> {
        gpu.call("is_sorted_by", self.into_source(), less, is_sorted)
    }
}

impl<S: IntoSource> Query for S {}

fn count<S: Source<Item = bool>>(gpu: &Gpu, source: S) -> Result<Scalar<usize>> {
    let plan = gpu.plan_spans(&gpu.tables().reduce, &source, reading_len::<S>(), max_threads::<S::Fetched>())?;
    let (words, rows) = (Gather::<usize>::control_words(plan.shape.blocks), plan.rows);
    Scalar::required(gpu, |count| {
        gpu.launch_with_control(plan.shape, words, |control| Count { source, count, rows, control })
    })
}

fn is_sorted<S: Source>(gpu: &Gpu, source: S, less: impl Compare<S::Item> + Argument) -> Result<Scalar<bool>> {
    verdict(gpu, Neighbours::new(source, Descends(less)), false)
}

/// Looks up each item of a source, as a needle, in a sorted view. If that is not sorted, each gets some index up to its
/// length.
pub trait Bounds: IntoSource<Item: Item> {
    /// For each, how many items of `sorted` are less than it in the standard order.
    #[doc(alias("lower_bound", "searchsorted"))]
    fn lower_bounds<'s>(self, gpu: &Gpu, sorted: impl Into<Slice<'s, Self::Item>>) -> Result<DeviceVec<usize>>
    where
        Self::Item: Ordered,
    {
        gpu.call("lower_bounds", self.into_source(), search(sorted, Less, false), |gpu, needles, search| {
            collect(gpu, needles.map(search))
        })
    }

    /// For each, how many items of `sorted` are not greater than it in the standard order.
    #[doc(alias = "upper_bound")]
    fn upper_bounds<'s>(self, gpu: &Gpu, sorted: impl Into<Slice<'s, Self::Item>>) -> Result<DeviceVec<usize>>
    where
        Self::Item: Ordered,
    {
        gpu.call("upper_bounds", self.into_source(), search(sorted, Less, true), |gpu, needles, search| {
            collect(gpu, needles.map(search))
        })
    }

    /// Writes the lower bounds in the order `less` to the front of `output`.
    fn lower_bounds_by_into<'s>(
        self,
        gpu: &Gpu,
        sorted: impl Into<Slice<'s, Self::Item>>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = usize>,
    ) -> Result<()> {
        gpu.call(
            "lower_bounds_by_into",
            self.into_source(),
            (search(sorted, less, false), output.into_sink()),
            |gpu, needles, (search, output)| copy(gpu, needles.map(search), output, Some(Tally::CHECK)),
        )
    }

    /// Writes the upper bounds in the order `less` to the front of `output`.
    fn upper_bounds_by_into<'s>(
        self,
        gpu: &Gpu,
        sorted: impl Into<Slice<'s, Self::Item>>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = usize>,
    ) -> Result<()> {
        gpu.call(
            "upper_bounds_by_into",
            self.into_source(),
            (search(sorted, less, true), output.into_sink()),
            |gpu, needles, (search, output)| copy(gpu, needles.map(search), output, Some(Tally::CHECK)),
        )
    }
}

impl<S: IntoSource<Item: Item>> Bounds for S {}

fn search<'s, T: Item, C>(sorted: impl Into<Slice<'s, T>>, less: C, is_upper: bool) -> Search<'s, T, C> {
    Search { sorted: sorted.into().lend(), less, is_upper }
}
