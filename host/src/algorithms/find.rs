use super::IntoSource;
use crate::{
    Argument, Gpu, Result, Scalar, Source,
    ops::{Is, UnaryOp},
    source::reading_len,
    tuning::Bounds,
};
use warpfold_kernels::device::{self, Answer, Gather};

/// Searches from the front.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[3, 5, 1, 2])?;
/// assert_eq!(items.position(&gpu, within(..3))?.get()?, Some(2));
/// assert_eq!(items.position(&gpu, equal_to(4))?.get()?, None);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Find: IntoSource {
    /// The index of the first item that satisfies `predicate`. It stops soon after it, though it may test later items.
    #[doc(alias("find_if", "find", "FindIf"))]
    fn position(
        self,
        gpu: &Gpu,
        predicate: impl UnaryOp<Self::Item, Output = bool> + Argument,
    ) -> Result<Scalar<Option<usize>>> {
        gpu.call("position", self.into_source(), predicate, |gpu, source, predicate| {
            first_true(gpu, source.map(Is(predicate, true)))
        })
    }
}

impl<S: IntoSource> Find for S {}

pub(super) fn first_true(gpu: &Gpu, source: impl Source<Item = bool>) -> Result<Scalar<Option<usize>>> {
    Scalar::optional(gpu, |position| find(gpu, source, Answer::position(position)))
}

/// `if_found` if there is a `true`, and otherwise the opposite.
pub(super) fn verdict(gpu: &Gpu, source: impl Source<Item = bool>, if_found: bool) -> Result<Scalar<bool>> {
    Scalar::required(gpu, |verdict| find(gpu, source, Answer::verdict(verdict, if_found)))
}

fn find<S: Source<Item = bool>>(gpu: &Gpu, source: S, answer: Answer<'_>) -> Result<()> {
    let plan = gpu.plan_spans(&gpu.tables().find, &source, reading_len::<S>(), Bounds::find::<S>().max_threads)?;
    let (words, rows) = (Gather::<usize>::control_words(plan.shape.blocks), plan.rows);
    gpu.launch_with_control(plan.shape, words, |control| device::Find { source, answer, rows, control })
}
