use super::IntoSource;
use crate::{
    Argument, Gpu, Item, Result, Scalar, Source,
    ops::{Compare, Less, Ordered, Reversed},
    source::reading_len,
    tuning::Bounds,
};
use warpfold_kernels::device::{Extremum, Gather, MinMax};

/// An index and the item there, or `None` for an empty source.
type Element<T> = Scalar<Option<(usize, T)>>;

type Ends<T> = Scalar<Option<[(usize, T); 2]>>;

/// Finds the least or the greatest item, as `(index, item)`. Among ties the lowest index wins.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[3, 5, 1, 2, 5, 1])?;
/// assert_eq!(items.max_element(&gpu)?.get()?, Some((1, 5)));
/// assert_eq!(items.max_element_by(&gpu, Greater)?.get()?, Some((2, 1)));
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Extrema: IntoSource<Item: Item> {
    /// The least item in the standard order, in which NaN is greatest.
    #[doc(alias("ArgMin", "argmin"))]
    fn min_element(self, gpu: &Gpu) -> Result<Element<Self::Item>>
    where
        Self::Item: Ordered,
    {
        gpu.call("min_element", self.into_source(), Less, first)
    }

    /// The greatest item in the standard order, in which NaN is greatest.
    #[doc(alias("ArgMax", "argmax"))]
    fn max_element(self, gpu: &Gpu) -> Result<Element<Self::Item>>
    where
        Self::Item: Ordered,
    {
        gpu.call("max_element", self.into_source(), Reversed(Less), first)
    }

    /// The least item, where `less` says whether its first argument is less than its second.
    fn min_element_by(self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<Element<Self::Item>> {
        gpu.call("min_element_by", self.into_source(), less, first)
    }

    /// The greatest item, where `less` says whether its first argument is less than its second.
    fn max_element_by(self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<Element<Self::Item>> {
        gpu.call("max_element_by", self.into_source(), Reversed(less), first)
    }

    /// The least and the greatest item in the standard order, in one pass.
    fn minmax_element(self, gpu: &Gpu) -> Result<Ends<Self::Item>>
    where
        Self::Item: Ordered,
    {
        gpu.call("minmax_element", self.into_source(), Less, ends)
    }

    /// The least and the greatest item under `less`, in one pass.
    fn minmax_element_by(self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<Ends<Self::Item>> {
        gpu.call("minmax_element_by", self.into_source(), less, ends)
    }
}

impl<S: IntoSource<Item: Item>> Extrema for S {}

fn first<S: Source<Item: Item>>(
    gpu: &Gpu,
    source: S,
    order: impl Compare<S::Item> + Argument,
) -> Result<Element<S::Item>> {
    let max_threads = Bounds::extremum::<S::Item>().max_threads;
    let plan = gpu.plan_spans(&gpu.tables().extremum, &source, reading_len::<S>(), max_threads)?;
    let (words, rows) = (Gather::<(usize, S::Item)>::control_words(plan.shape.blocks), plan.rows);
    Scalar::optional(gpu, |first| {
        gpu.launch_with_control(plan.shape, words, |control| Extremum { source, order, first, rows, control })
    })
}

fn ends<S: Source<Item: Item>>(gpu: &Gpu, source: S, order: impl Compare<S::Item> + Argument) -> Result<Ends<S::Item>> {
    let plan =
        gpu.plan_spans(&gpu.tables().extremum, &source, reading_len::<S>(), Bounds::min_max::<S::Item>().max_threads)?;
    let (words, rows) = (Gather::<([usize; 2], [S::Item; 2])>::control_words(plan.shape.blocks), plan.rows);
    Scalar::optional(gpu, |ends| {
        gpu.launch_with_control(plan.shape, words, |control| MinMax { source, order, ends, rows, control })
    })
}
