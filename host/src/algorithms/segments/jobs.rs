//! Launches the kernels that take offsets or rows.

use super::{
    MaybeElement, MaybeIndex,
    plan::{self, BlockPlan, WalkPlan},
    sharing::{
        Combine, has_integers, is_range, is_standard_order, is_view, order_as, output_as, range_as, share, view_as,
    },
};
use crate::{
    Argument, Error, Gpu, Initial, Item, Result, Sink, Source,
    algorithms::check_room,
    gpu::bound,
    ops::{BinaryOp, Compare, Min, UnaryOp},
    source::{Enumerate, Map},
};
use alloc::format;
use warpfold_kernels::{
    Extent,
    device::{
        Tally, Tiling,
        segments::{
            Cuts, Finish, FirstBy, IndexIf, Job, ReduceInBlocks, ReduceInTeams, ScanInTeams, SegmentedReduce,
            SegmentedScan, Walk,
        },
    },
};

/// A reduction of each segment.
pub(super) struct Fold<'a> {
    pub gpu: &'a Gpu,
    pub cuts: Cuts<'a>,
    pub tally: Tally<'a>,
}

impl Fold<'_> {
    pub fn first_by<S: Source<Item = T>, T: Item, C: Compare<T> + Argument, K: Sink<Item = MaybeElement<T>>>(
        self,
        source: S,
        order: C,
        mut output: K,
    ) -> Result<()> {
        share!(if has_integers::<S>() && is_view::<K>() && is_standard_order::<C>(), T as U => {
            // SAFETY: they are integers of one size.
            let (source, output) = unsafe { (view_as::<U, S>(&source), output_as::<MaybeElement<U>, _>(&mut output)) };
            self.reduce(Enumerate::new(source), Initial::NONE, FirstBy(order_as::<U, T, C>()), output)
        }, else self.reduce(Enumerate::new(source), Initial::NONE, FirstBy(order), output))
    }

    pub fn position<S: Source<Item = T>, T: Item, P: UnaryOp<T, Output = bool> + Argument>(
        self,
        source: S,
        predicate: P,
        output: impl Sink<Item = MaybeIndex>,
    ) -> Result<()> {
        share!(if has_integers::<S>() && is_range::<T, P>(), T as U => {
            // SAFETY: they are integers of one size, and it is a range.
            let (source, span) = unsafe { (view_as::<U, S>(&source), range_as::<U, T, P>(&predicate)) };
            self.reduce(Map::new(Enumerate::new(source), IndexIf(span)), Initial::NONE, Min, output)
        }, else self.reduce(Map::new(Enumerate::new(source), IndexIf(predicate)), Initial::NONE, Min, output))
    }

    fn reduce<S: Source<Item = T>, T: Item, Op: BinaryOp<T> + Argument>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: Op,
        sink: impl Sink<Item: Finish<T>>,
    ) -> Result<()> {
        let Self { gpu, cuts, tally } = self;
        let tally = unsettled(tally, count(&cuts, bound(&source)?)?.segments, &sink)?;
        let job = Job { source, cuts, sink, op, initial, tally };
        if let Some((teams, shape)) =
            plan::reducing_teams(gpu, &cuts, source.len(), S::FOOTPRINT.item_bytes, Op::COMMUTATIVE)
        {
            return gpu.launch(shape, ReduceInTeams { job, teams });
        }
        if let Some(BlockPlan { shape, sweepers, rows, longest }) =
            BlockPlan::new(gpu, &source, &cuts, Op::COMMUTATIVE)?
        {
            return gpu.launch_with_control(shape, Walk::<S>::control_words(sweepers), |control| ReduceInBlocks {
                job,
                sweepers: Tiling { rows, tiles: sweepers, lookahead: 0, control },
                longest,
            });
        }
        let plan = WalkPlan::new(gpu, &source, &cuts)?;
        gpu.launch_with_control(plan.shape, Walk::<S>::control_words(plan.shape.blocks), |control| SegmentedReduce {
            job,
            stretches: plan.stretches(control),
        })
    }
}

impl Combine for Fold<'_> {
    fn run<S: Source<Item = T>, T: Item>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        output: impl Sink<Item = T>,
    ) -> Result<()> {
        self.reduce(source, initial, op, output)
    }
}

/// A scan of each segment.
pub(super) struct Scan<'a> {
    pub gpu: &'a Gpu,
    pub cuts: Cuts<'a>,
    pub tally: Tally<'a>,
}

impl Combine for Scan<'_> {
    fn run<S: Source<Item = T>, T: Item>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        sink: impl Sink<Item = T>,
    ) -> Result<()> {
        let Self { gpu, cuts, tally } = self;
        let tally = unsettled(tally, count(&cuts, bound(&source)?)?.items, &sink)?;
        let job = Job { source, cuts, sink, op, initial, tally };
        if let Some((teams, shape)) = plan::scanning_teams(gpu, &cuts, source.len()) {
            return gpu.launch(shape, ScanInTeams { job, teams });
        }
        let mut plan = WalkPlan::new(gpu, &source, &cuts)?;
        let deal = plan.allow_deal(gpu, &source, &cuts)?;
        gpu.launch_with_control(plan.shape, Walk::<S>::control_words(plan.shape.blocks), |control| SegmentedScan {
            job,
            deal,
            stretches: plan.stretches(control),
        })
    }
}

/// Checks for room. Gives the tally back only if that leaves the kernel anything to do with it.
fn unsettled<'a>(tally: Tally<'a>, results: (usize, Extent), sink: &impl Sink) -> Result<Option<Tally<'a>>> {
    check_room(results, sink)?;
    Ok((tally.has_count() || results.1.and(sink.extent()) != Extent::Exact).then_some(tally))
}

/// How many segments and items there are, or at most.
pub(super) struct Counts {
    segments: (usize, Extent),
    items: (usize, Extent),
}

impl Counts {
    pub fn segments(self) -> (usize, Extent) {
        self.segments
    }

    pub fn items(self) -> (usize, Extent) {
        self.items
    }
}

#[inline(never)]
pub(super) fn count(cuts: &Cuts<'_>, (len, extent): (usize, Extent)) -> Result<Counts> {
    if cuts.reach() > len && extent == Extent::Exact {
        return Err(Error::RowsOutOfRange { needed: cuts.reach(), len });
    }
    // Rows that turn out not to fit are no segments at all.
    let rows = if cuts.reach() > 0 { extent } else { Extent::Exact };
    Ok(Counts {
        segments: (cuts.segments().most(), Extent::of(cuts.segments()).and(rows)),
        items: (cuts.items(len), extent),
    })
}

#[inline(never)]
pub(super) fn rows(rows: usize, columns: usize, pitch: usize) -> Result<Cuts<'static>> {
    let limit = isize::MAX as usize / 2;
    if pitch < columns {
        return Err(Error::InvalidArgument(format!(
            "the pitch ({pitch}) must not be less than the columns ({columns})"
        )));
    } else if rows.saturating_add(1).saturating_mul(pitch.saturating_add(1)) > limit {
        return Err(Error::TooLong { len: rows.saturating_mul(pitch).max(rows).max(pitch), limit });
    }
    // SAFETY: that has just been checked.
    Ok(unsafe { Cuts::rows(rows, columns, pitch - columns) })
}
