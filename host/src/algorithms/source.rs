use super::fill::copy;
use crate::{
    Argument, AsSlice, DeviceVec, Gpu, Item, Length, Result, Slice, SliceMut, Source,
    gpu::bound,
    ops::{UnaryOp, Widen},
    source::{Map, Take, Zip},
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

    /// Writes the items to a new buffer.
    #[doc(alias("copy", "transform"))]
    fn collect(self, gpu: &Gpu) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: Item,
    {
        gpu.call("collect", self.into_source(), (), |gpu, source, ()| {
            // SAFETY: the copy writes every item.
            unsafe {
                DeviceVec::written_by(gpu, bound(&source)?, |output, tally| copy(gpu, source, output, Some(tally)))
            }
        })
    }

    /// Writes the items to the front of `output`.
    fn collect_into<'o>(self, gpu: &Gpu, output: impl Into<SliceMut<'o, Self::Item>>) -> Result<()>
    where
        Self::Item: Item,
    {
        gpu.call("collect_into", self.into_source(), output.into(), |gpu, source, output| {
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
