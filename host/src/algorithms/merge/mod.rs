//! Algorithms that compare: merge sort, merge, and set operations.

mod plan;
mod sort;

pub use sort::{SortBy, SortByInPlace};

use super::{
    IntoSink, IntoSource, check_room,
    sharing::{has_integers, is_plain, is_standard_order, is_view, order_as, output_as, share, view_as},
};
use crate::{
    Argument, DeviceVec, Gpu, Item, Result, Scalar, Shape, Sink, Source,
    gpu::{Needs, bound},
    ops::Compare,
};
use plan::{Job, Plan};
use warpfold_kernels::{
    Extent,
    block::SetOperation,
    device::{Tally, Tiling, merge},
};

/// Merges two sources that are sorted under `less`, which is [`Less`](crate::ops::Less) for the standard order.
///
/// In a set operation the first item of some value here matches the first of that value in `other`, the second the
/// second, and so on. Of a match, this source's item is the one kept. Inputs that are not sorted give some of their
/// items.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let (left, right) = (DeviceVec::from_slice(&gpu, &[1, 3, 3, 7])?, DeviceVec::from_slice(&gpu, &[3, 4])?);
/// assert_eq!(left.merge(&gpu, &right, Less)?.to_vec()?, [1, 3, 3, 3, 4, 7]);
/// assert_eq!(left.set_union(&gpu, &right, Less)?.to_vec()?, [1, 3, 3, 4, 7]);
/// assert_eq!(left.set_intersection(&gpu, &right, Less)?.to_vec()?, [3]);
/// assert_eq!(left.set_difference(&gpu, &right, Less)?.to_vec()?, [1, 3, 7]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Merge: IntoSource<Item: Item> {
    /// All items of both, in order. Of items that tie, this source's come first.
    #[doc(alias("DeviceMerge", "merge_by_key"))]
    fn merge(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        gpu.call("merge", self.into_source(), (other.into_source(), less), |gpu, left, (right, less)| {
            // SAFETY: a merge writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, total(&left, &right)?, |output, tally| {
                    Merging { gpu, tally }.run_shared((left, right), less, output)
                })
            }
        })
    }

    /// Writes the merge to the front of `output`.
    fn merge_into(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<()> {
        let rest = (other.into_source(), less, output.into_sink());
        gpu.call("merge_into", self.into_source(), rest, |gpu, left, (right, less, output)| {
            check_room(total(&left, &right)?, &output)?;
            Merging { gpu, tally: Tally::CHECK }.run_shared((left, right), less, output)
        })
    }

    /// All items of this source, and those of `other` that have no match, in order.
    #[doc(alias = "union")]
    fn set_union(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        collect(gpu, "set_union", (self.into_source(), other.into_source()), less, SetOperation::UNION)
    }

    /// Writes the union to the front of `output`, and returns its length.
    fn set_union_into(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        count(
            gpu,
            "set_union_into",
            (self.into_source(), other.into_source()),
            less,
            SetOperation::UNION,
            output.into_sink(),
        )
    }

    /// The items that have a match in `other`.
    #[doc(alias = "intersection")]
    fn set_intersection(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        collect(gpu, "set_intersection", (self.into_source(), other.into_source()), less, SetOperation::INTERSECTION)
    }

    /// Writes the intersection to the front of `output`, and returns its length.
    fn set_intersection_into(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        count(
            gpu,
            "set_intersection_into",
            (self.into_source(), other.into_source()),
            less,
            SetOperation::INTERSECTION,
            output.into_sink(),
        )
    }

    /// The items that have no match in `other`.
    #[doc(alias = "difference")]
    fn set_difference(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
    ) -> Result<DeviceVec<Self::Item>> {
        collect(gpu, "set_difference", (self.into_source(), other.into_source()), less, SetOperation::DIFFERENCE)
    }

    /// Writes the difference to the front of `output`, and returns its length.
    fn set_difference_into(
        self,
        gpu: &Gpu,
        other: impl IntoSource<Item = Self::Item>,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<Scalar<usize>> {
        count(
            gpu,
            "set_difference_into",
            (self.into_source(), other.into_source()),
            less,
            SetOperation::DIFFERENCE,
            output.into_sink(),
        )
    }
}

impl<S: IntoSource<Item: Item>> Merge for S {}

/// How many items two sources have together, or at most.
fn total(left: &impl Source, right: &impl Source) -> Result<(usize, Extent)> {
    let (left, right) = (bound(left)?, bound(right)?);
    Ok((left.0 + right.0, left.1.and(right.1)))
}

fn collect<T: Item>(
    gpu: &Gpu,
    algorithm: &'static str,
    (left, right): (impl Source<Item = T>, impl Source<Item = T>),
    less: impl Compare<T> + Argument,
    operation: SetOperation,
) -> Result<DeviceVec<T>> {
    gpu.call(algorithm, left, (right, less), |gpu, left, (right, less)| {
        let most = operation.most(bound(&left)?.0, bound(&right)?.0);
        // SAFETY: it writes the items that it counts.
        unsafe {
            DeviceVec::written_by(gpu, (most, Extent::AtMost), |output, tally| {
                Combining { gpu, operation, tally }.run_shared((left, right), less, output)
            })
        }
    })
}

fn count<T: Item>(
    gpu: &Gpu,
    algorithm: &'static str,
    (left, right): (impl Source<Item = T>, impl Source<Item = T>),
    less: impl Compare<T> + Argument,
    operation: SetOperation,
    output: impl Sink<Item = T>,
) -> Result<Scalar<usize>> {
    gpu.call(algorithm, left, (right, less, output), |gpu, left, (right, less, output)| {
        Scalar::required(gpu, |count| {
            Combining { gpu, operation, tally: Tally::new(count) }.run_shared((left, right), less, output)
        })
    })
}

/// An algorithm on two sorted sources.
trait OnSorted: Sized {
    fn run<T: Item>(
        self,
        sources: (impl Source<Item = T>, impl Source<Item = T>),
        less: impl Compare<T> + Argument,
        sink: impl Sink<Item = T>,
    ) -> Result<()>;

    /// Runs it, in a shared kernel if there is one.
    fn run_shared<T: Item, A: Source<Item = T>, B: Source<Item = T>, C: Compare<T> + Argument, K: Sink<Item = T>>(
        self,
        (left, right): (A, B),
        less: C,
        mut sink: K,
    ) -> Result<()> {
        share!(if has_integers::<A>() && is_plain::<B>() && is_view::<K>() && is_standard_order::<C>(), T as U => {
            // SAFETY: they are integers of one size.
            let (sources, sink) = unsafe { ((view_as::<U, A>(&left), view_as::<U, B>(&right)), output_as(&mut sink)) };
            self.run(sources, order_as::<U, T, C>(), sink)
        }, else self.run((left, right), less, sink))
    }
}

struct Merging<'a> {
    gpu: &'a Gpu,
    tally: Tally<'a>,
}

impl OnSorted for Merging<'_> {
    fn run<T: Item>(
        self,
        (left, right): (impl Source<Item = T>, impl Source<Item = T>),
        less: impl Compare<T> + Argument,
        sink: impl Sink<Item = T>,
    ) -> Result<()> {
        let Self { gpu, tally } = self;
        let (len, extent) = total(&left, &right)?;
        let plan = Plan::new::<T>(gpu, &gpu.tables().merge, len, Job::Merge(extent))?;
        let (layout, shape) = (plan.layout, plan.shape(plan.tiles.div_ceil(1 << plan.layout.tiles_log2)));
        let Some(teams) = plan.scouts else {
            return gpu.launch(shape, merge::Merge { left, right, sink, less, tally, layout, cuts: None });
        };
        let cut_count = plan.tiles as usize + 1;
        gpu.queue(Needs::default().and::<usize>(cut_count), |batch| {
            // SAFETY: the batch needs them, and the search writes them all.
            let mut cuts = unsafe { batch.temporary(cut_count) };
            let scouts = Shape::new((cut_count << teams.lanes_log2).div_ceil(128) as u32, 128);
            batch.launch(scouts, merge::FindCuts { left, right, less, teams, cuts: cuts.slice_mut(..) })?;
            batch.launch(shape, merge::Merge { left, right, sink, less, tally, layout, cuts: Some(cuts.as_slice()) })
        })
    }
}

struct Combining<'a> {
    gpu: &'a Gpu,
    operation: SetOperation,
    tally: Tally<'a>,
}

impl OnSorted for Combining<'_> {
    fn run<T: Item>(
        self,
        (left, right): (impl Source<Item = T>, impl Source<Item = T>),
        less: impl Compare<T> + Argument,
        sink: impl Sink<Item = T>,
    ) -> Result<()> {
        let Self { gpu, operation, tally } = self;
        let plan @ Plan { layout, tiles, .. } =
            Plan::new::<T>(gpu, &gpu.tables().merge, total(&left, &right)?.0, Job::Sets)?;
        // A scout then has the time of a whole tile to search in.
        let lead = 2 * plan.resident;
        gpu.launch_with_control(plan.shape(plan.resident), merge::set_control_words(tiles, lead), |control| {
            let tiling = Tiling { rows: layout.run, tiles, lookahead: 0, control };
            merge::CombineSets { left, right, sink, less, operation, tally, layout, tiling, lead }
        })
    }
}
