use super::{IntoSource, check_room};
use crate::{
    Argument, AsSliceMut, Gpu, Item, Result, SliceMut, Source, counting,
    ops::{Progression, UnaryOp},
    repeat, sequence,
    source::moving_len,
    tuning::max_threads,
};
use warpfold_kernels::device::Copy;

/// Overwrites every item of a buffer.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::<i32>::zeroed(&gpu, 5)?;
/// items.sequence_by(&gpu, 10, -2)?;
/// items.slice_mut(3..).fill(&gpu, 1)?;
/// assert_eq!(items.to_vec()?, [10, 8, 6, 1, 1]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Fill: AsSliceMut {
    /// Sets each item to `item`.
    fn fill(&mut self, gpu: &Gpu, item: Self::Item) -> Result<()> {
        let output = self.as_slice_mut();
        copy(gpu, repeat(item, output.len()), output)
    }

    /// Sets item `i` to `function(i)`.
    fn tabulate(&mut self, gpu: &Gpu, function: impl UnaryOp<usize, Output = Self::Item> + Argument) -> Result<()> {
        let output = self.as_slice_mut();
        copy(gpu, counting(0..output.len()).map(function), output)
    }

    /// Sets the items to 0, 1, 2 and so on.
    #[doc(alias = "iota")]
    fn sequence(&mut self, gpu: &Gpu) -> Result<()>
    where
        Self::Item: Progression,
    {
        self.sequence_from(gpu, Progression::START)
    }

    /// Sets item `i` to `start + i`.
    fn sequence_from(&mut self, gpu: &Gpu, start: Self::Item) -> Result<()>
    where
        Self::Item: Progression,
    {
        self.sequence_by(gpu, start, Progression::STEP)
    }

    /// Sets item `i` to `start + step * i`.
    fn sequence_by(&mut self, gpu: &Gpu, start: Self::Item, step: Self::Item) -> Result<()>
    where
        Self::Item: Progression,
    {
        let output = self.as_slice_mut();
        copy(gpu, sequence(start, step, output.len()), output)
    }
}

impl<B: AsSliceMut> Fill for B {}

pub(super) fn copy<S: Source<Item: Item>>(gpu: &Gpu, source: S, output: SliceMut<'_, S::Item>) -> Result<()> {
    let plan = gpu.plan_spans(&gpu.tables().copy, &source, moving_len::<S, S::Item>(), max_threads::<S::Item>())?;
    check_room(source.len(), output.len())?;
    // SAFETY: the output has room.
    gpu.launch(plan.shape, unsafe { Copy::new(source, output, plan.rows) })
}
