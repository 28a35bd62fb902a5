use crate::{
    Argument, AsSliceMut, DeviceVec, Item, PinnedVec, Sink, SliceMut,
    ops::UnaryOp,
    sink::{Discard, MapSink},
};

/// What the `_into` algorithms write: a `&mut DeviceVec`, a [`SliceMut`], [`discard`](crate::discard), a pair of those,
/// which takes pairs, or one behind [`map_sink`](Self::map_sink).
///
/// ```
/// # use warpfold::prelude::*;
/// # fn unzip(gpu: &Gpu, pairs: Slice<(u8, f32)>, keys: &mut DeviceVec<u8>) -> warpfold::Result<()> {
/// pairs.collect_into(gpu, (keys, warpfold::discard()))
/// # }
/// ```
pub trait IntoSink: Sized {
    /// What it takes.
    type Item: Copy;

    /// Its form on the device.
    type Sink: Sink<Item = Self::Item>;

    /// Converts it.
    fn into_sink(self) -> Self::Sink;

    /// A sink that applies a function to each item that it gets, and writes the result here.
    #[doc(alias = "transform_output_iterator")]
    fn map_sink<T: Copy, F: UnaryOp<T, Output = Self::Item> + Argument>(
        self,
        function: F,
    ) -> MapSink<Self::Sink, F, T> {
        MapSink::new(self.into_sink(), function)
    }
}

macro_rules! sinks {
    ($([$($parameters:tt)*] $sink:ty;)*) => {$(
        impl<$($parameters)*> IntoSink for $sink {
            type Item = <Self as Sink>::Item;
            type Sink = Self;

            fn into_sink(self) -> Self {
                self
            }
        }
    )*};
}
sinks! {
    [T: Item] SliceMut<'_, T>;
    [T: Copy] Discard<T>;
    [K: Sink, F: UnaryOp<T, Output = K::Item> + Argument, T: Copy] MapSink<K, F, T>;
}

macro_rules! buffers {
    ($($buffer:ty),*) => {$(
        impl<'a, T: Item> IntoSink for &'a mut $buffer {
            type Item = T;
            type Sink = SliceMut<'a, T>;

            fn into_sink(self) -> SliceMut<'a, T> {
                self.as_slice_mut()
            }
        }
    )*};
}
buffers!(DeviceVec<T>, PinnedVec<T>, SliceMut<'_, T>);

impl<A: IntoSink, B: IntoSink> IntoSink for (A, B) {
    type Item = (A::Item, B::Item);
    type Sink = (A::Sink, B::Sink);

    fn into_sink(self) -> Self::Sink {
        (self.0.into_sink(), self.1.into_sink())
    }
}
