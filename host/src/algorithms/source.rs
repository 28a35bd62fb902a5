use super::{
    IntoSink,
    fill::{collect, copy},
    scatter::apply,
};
use crate::{
    Argument, AsSlice, DeviceVec, Gpu, Index, Item, Length, Result, Slice, Source,
    ops::{Adjacent, BinaryOp, Difference, Primitive, Replace, UnaryOp, Widen},
    source::{Enumerate, Gathered, Map, Neighbours, Rev, StepBy, Take, Zip},
};
use warpfold_kernels::device::Tally;

/// What algorithms read: a `&DeviceVec`, a [`Slice`], a computed source such as [`counting`](crate::counting), or an
/// adaptor of those.
///
/// Adaptors are lazy. They take no memory and no launch, but become part of the kernel that reads them.
pub trait IntoSource: Sized {
    /// What it yields.
    type Item: Copy;

    /// Its form on the device.
    type Source: Source<Item = Self::Item>;

    /// Converts it.
    fn into_source(self) -> Self::Source;

    /// Applies a function to each item. It may run more than once for an item, or not at all.
    #[doc(alias = "transform_iterator")]
    fn map<F: UnaryOp<Self::Item> + Argument>(self, function: F) -> Map<Self::Source, F> {
        Map::new(self.into_source(), function)
    }

    /// Converts each item to a type that holds all its values, so that a sum of them does not wrap.
    fn widen<U: From<Self::Item> + Item>(self) -> Map<Self::Source, Widen<U>> {
        self.map(Widen::default())
    }

    /// Pairs each item with that of another source. An algorithm refuses the pair if their lengths differ.
    #[doc(alias = "zip_iterator")]
    fn zip<S: IntoSource>(self, other: S) -> Zip<Self::Source, S::Source> {
        Zip::new(self.into_source(), other.into_source())
    }

    /// The first `len` items, or all if there are fewer. `len` may be a count on the device.
    fn take<'a>(self, len: impl Into<Length<'a>>) -> Take<'a, Self::Source> {
        Take::new(self.into_source(), len.into())
    }

    /// Pairs each item with its index, which comes first.
    fn enumerate(self) -> Enumerate<Self::Source> {
        Enumerate::new(self.into_source())
    }

    /// The items from the last to the first.
    #[doc(alias("reverse_iterator", "reverse_copy"))]
    fn rev(self) -> Rev<Self::Source> {
        Rev::new(self.into_source())
    }

    /// Items 0, `step`, `2 * step` and so on.
    ///
    /// # Panics
    /// If `step` is 0.
    #[doc(alias("strided_iterator", "stride"))]
    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self::Source> {
        StepBy::new(self.into_source(), step)
    }

    /// The items at `indices`. One out of range is an error, and gives an item of zero bytes.
    #[doc(alias = "permutation_iterator")]
    fn gather<I: IntoSource<Item: Index>>(self, indices: I) -> Gathered<Self::Source, I::Source>
    where
        Self::Item: Item,
    {
        Gathered::new(self.into_source(), indices.into_source())
    }

    /// Gives `item` in place of each that satisfies `predicate`.
    #[doc(alias = "replace_copy_if")]
    fn replace<P: UnaryOp<Self::Item, Output = bool> + Argument>(
        self,
        predicate: P,
        item: Self::Item,
    ) -> Map<Self::Source, Replace<P, Self::Item>>
    where
        Self::Item: Item,
    {
        self.map(Replace(predicate, item))
    }

    /// The first number, and then each less the one before it. Integers wrap.
    #[doc(alias = "SubtractLeft")]
    fn adjacent_difference(self) -> Neighbours<Self::Source, Difference>
    where
        Self::Item: Primitive,
    {
        Neighbours::new(self.into_source(), Difference)
    }

    /// The first item, and then `function(previous, item)` for each other.
    fn adjacent_difference_by<F: BinaryOp<Self::Item> + Argument>(
        self,
        function: F,
    ) -> Neighbours<Self::Source, Adjacent<F>> {
        Neighbours::new(self.into_source(), Adjacent(function))
    }

    /// Calls `function` exactly once for each item, in no particular order. It acts through atomics that it is lent.
    fn for_each(self, gpu: &Gpu, function: impl UnaryOp<Self::Item, Output = ()> + Argument) -> Result<()> {
        gpu.call("for_each", self.into_source(), function, apply)
    }

    /// Writes the items to a new buffer.
    #[doc(alias("copy", "transform"))]
    fn collect(self, gpu: &Gpu) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: Item,
    {
        gpu.call("collect", self.into_source(), (), |gpu, source, ()| collect(gpu, source))
    }

    /// Writes the items to the front of `output`.
    fn collect_into(self, gpu: &Gpu, output: impl IntoSink<Item = Self::Item>) -> Result<()> {
        gpu.call("collect_into", self.into_source(), output.into_sink(), |gpu, source, output| {
            copy(gpu, source, output, Some(Tally::CHECK))
        })
    }
}

impl<S: Source> IntoSource for S {
    type Item = S::Item;
    type Source = S;

    fn into_source(self) -> S {
        self
    }
}

impl<'a, T: Item> IntoSource for &'a DeviceVec<T> {
    type Item = T;
    type Source = Slice<'a, T>;

    fn into_source(self) -> Slice<'a, T> {
        self.as_slice()
    }
}
