use super::IntoSource;
use crate::{
    Argument, Gpu, Initial, Item, Result, Scalar, Shape, Source,
    ops::{Additive, BinaryOp, Sum},
    source::{Summand, reading_len},
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{self, Gather, Outcome},
};

/// In order, each block takes one stretch of the input. Short ones keep the blocks that run together close in memory,
/// which is faster, until there are so many that combining them costs more.
const STRETCH_BYTES: usize = 256 << 10;
const MAX_STRETCHES: usize = 4096;

/// Combines all items into one.
///
/// The operator must be associative, and gets its operands in order unless it declares itself commutative. The same
/// input gives the same bits on the same model of GPU, floats included.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let bytes = DeviceVec::from_slice(&gpu, &[200u8, 100, 7])?;
/// assert_eq!(bytes.sum(&gpu)?.get()?, 51);
/// assert_eq!(bytes.widen::<u32>().sum(&gpu)?.get()?, 307);
/// assert_eq!(bytes.reduce(&gpu, Min)?.get()?, Some(7));
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceReduce", "transform_reduce"))]
pub trait Reduce: IntoSource<Item: Item> {
    /// Adds the items. Integers wrap, so [`widen`](IntoSource::widen) them first if they might. The sum of none is 0,
    /// and that of `f16` or `bf16` is an `f32`.
    fn sum(self, gpu: &Gpu) -> Result<Scalar<<Self::Item as Summand>::Total>>
    where
        Self::Item: Summand,
    {
        gpu.call("sum", self.into_source(), (), |gpu, source, ()| sum(gpu, Summand::terms(source)))
    }

    /// Combines `initial` and then the items. `initial` is a value, or a reference to an earlier result.
    fn fold<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, Self::Item>>,
        op: impl BinaryOp<Self::Item> + Argument,
    ) -> Result<Scalar<Self::Item>> {
        gpu.call("fold", self.into_source(), (), |gpu, source, ()| {
            Scalar::required(gpu, |total| reduce(gpu, source, initial.into(), op, total))
        })
    }

    /// Combines the items, if there are any.
    fn reduce(self, gpu: &Gpu, op: impl BinaryOp<Self::Item> + Argument) -> Result<Scalar<Option<Self::Item>>> {
        gpu.call("reduce", self.into_source(), (), |gpu, source, ()| {
            Scalar::optional(gpu, |total| reduce(gpu, source, Initial::NONE, op, total))
        })
    }
}

impl<S: IntoSource<Item: Item>> Reduce for S {}

pub(super) fn sum<S: Source<Item: Additive>>(gpu: &Gpu, source: S) -> Result<Scalar<S::Item>> {
    Scalar::required(gpu, |total| reduce(gpu, source, S::Item::ZERO.into(), Sum, total))
}

fn reduce<S: Source<Item: Item>, Op: BinaryOp<S::Item> + Argument>(
    gpu: &Gpu,
    source: S,
    initial: Initial<'_, S::Item>,
    op: Op,
    total: Outcome<'_, S::Item>,
) -> Result<()> {
    let max_threads = Bounds::reduce::<S::Item, Op>().max_threads;
    let (shape, rows) = if Op::COMMUTATIVE {
        let plan = gpu.plan_spans(&gpu.tables().reduce, &source, reading_len::<S>(), max_threads)?;
        (plan.shape, plan.rows)
    } else {
        let plan = gpu.plan_tiles::<S, S::Item>(&gpu.tables().ordered_reduce, &source, max_threads)?;
        let sure_len = if source.extent() == Extent::Exact { source.len() } else { 0 };
        let stretches = (sure_len / (STRETCH_BYTES / size_of::<S::Item>())).min(MAX_STRETCHES) as u32;
        (Shape { blocks: plan.shape.blocks.max(stretches).min(plan.tiles), ..plan.shape }, plan.rows)
    };
    let words = Gather::<S::Item>::control_words(shape.blocks);
    gpu.launch_with_control(shape, words, |control| device::Reduce { source, op, initial, total, rows, control })
}
