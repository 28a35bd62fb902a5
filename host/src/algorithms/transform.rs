use super::{IntoSource, fill::copy};
use crate::{
    Argument, AsSliceMut, Gpu, Item, Result, SliceMut, Source,
    ops::{Replace, UnaryOp},
    tuning::max_threads,
};
use warpfold_kernels::{chunk::Chunk, device::Reverse};

/// Changes items where they lie. To write elsewhere, [`collect`](IntoSource::collect) an adaptor.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::from_slice(&gpu, &[3, -1, 4])?;
/// items.replace_in_place(&gpu, within(..0), 0)?;
/// items.reverse_in_place(&gpu)?;
/// assert_eq!(items.to_vec()?, [4, 0, 3]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Transform: AsSliceMut {
    /// Replaces each item with a function of it.
    fn transform_in_place(
        &mut self,
        gpu: &Gpu,
        function: impl UnaryOp<Self::Item, Output = Self::Item> + Argument,
    ) -> Result<()> {
        gpu.call("transform_in_place", self.as_slice_mut(), function, |gpu, items, function| {
            rewrite(gpu, items, |items| items.map(function))
        })
    }

    /// Replaces each item with a function of the pair of it and `other`'s. They must be equally many.
    fn transform_with_in_place<S: IntoSource>(
        &mut self,
        gpu: &Gpu,
        other: S,
        function: impl UnaryOp<(Self::Item, S::Item), Output = Self::Item> + Argument,
    ) -> Result<()> {
        gpu.call(
            "transform_with_in_place",
            self.as_slice_mut(),
            (other.into_source(), function),
            |gpu, items, (other, function)| rewrite(gpu, items, |items| items.zip(other).map(function)),
        )
    }

    /// Puts `item` in place of each that satisfies `predicate`.
    #[doc(alias = "replace_if")]
    fn replace_in_place(
        &mut self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
        item: Self::Item,
    ) -> Result<()> {
        gpu.call("replace_in_place", self.as_slice_mut(), Replace(predicate, item), |gpu, items, replace| {
            rewrite(gpu, items, |items| items.map(replace))
        })
    }

    /// Reverses the order of the items.
    fn reverse_in_place(&mut self, gpu: &Gpu) -> Result<()> {
        gpu.call("reverse_in_place", self.as_slice_mut(), (), |gpu, items, ()| {
            let (front, chunk_len) = (items.as_slice().take(items.length().most() / 2), Chunk::<Self::Item>::LEN);
            let plan = gpu.plan_spans(&gpu.tables().copy, &front, chunk_len, max_threads::<[Self::Item; 2]>() / 2)?;
            gpu.launch(plan.shape, Reverse { items, rows: plan.rows })
        })
    }
}

impl<B: AsSliceMut> Transform for B {}

/// `adapt` makes item `i` from item `i` of the view, and no other.
fn rewrite<'a, T: Item, S: Source<Item = T>>(
    gpu: &Gpu,
    items: SliceMut<'a, T>,
    adapt: impl FnOnce(crate::Slice<'a, T>) -> S,
) -> Result<()> {
    // SAFETY: the thread that reads an item is the one that then writes it.
    copy(gpu, adapt(unsafe { items.alias() }), items, None)
}
