//! Plans and launches the kernels that take offsets or rows.

use super::{
    MaybeElement, MaybeIndex,
    sharing::{
        Combine, has_integers, is_range, is_standard_order, is_view, order_as, output_as, range_as, share, view_as,
    },
};
use crate::{
    Argument, Error, Gpu, Initial, Item, Result, Shape, Sink, Source,
    algorithms::check_room,
    block::Tile,
    gpu::bound,
    ops::{BinaryOp, Compare, Min, UnaryOp},
    source::{Enumerate, Map},
    tuning::Bounds,
};
use alloc::format;
use warpfold_kernels::{
    Extent,
    arch::LANES,
    device::{
        Control, Tally, Tiling,
        segments::{Cuts, Finish, FirstBy, IndexIf, Path, SegmentedReduce, SegmentedScan, Stretches, Walk},
    },
};

/// A lane of a team should have about this many items, or twice that if it only reads, and may have up to that many.
const TEAM_ITEMS: usize = 8;
const MOST_TEAM_ITEMS: usize = 64;

/// Teams are quicker than a walk while each multiprocessor gets at most this many blocks of them.
const TEAM_BLOCKS: usize = 8;

/// Teams that only read stay quicker for this many times as many if each is a warp, and always if rows have padding.
const WHOLE_WARP_WAVES: usize = 8;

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

    fn reduce<S: Source<Item = T>, T: Item>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        sink: impl Sink<Item: Finish<T>>,
    ) -> Result<()> {
        let Self { gpu, cuts, tally } = self;
        check_room(count(&cuts, bound(&source)?)?.segments, &sink)?;
        let (shape, words, stretches) = plan(gpu, &source, &cuts, true)?;
        gpu.launch_with_control(shape, words, |control| SegmentedReduce {
            source,
            cuts,
            sink,
            op,
            initial,
            tally,
            stretches: stretches(control),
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
        check_room(count(&cuts, bound(&source)?)?.items, &sink)?;
        let (shape, words, stretches) = plan(gpu, &source, &cuts, false)?;
        gpu.launch_with_control(shape, words, |control| SegmentedScan {
            source,
            cuts,
            sink,
            op,
            initial,
            tally,
            stretches: stretches(control),
        })
    }
}

/// Plans as if the path were a source, and then gives each block one long tile of it. Returns the control words too.
fn plan<S: Source>(
    gpu: &Gpu,
    source: &S,
    cuts: &Cuts<'_>,
    only_reads: bool,
) -> Result<(Shape, usize, impl FnOnce(Control) -> Stretches + use<S>)> {
    let (items, max_threads) = (cuts.items(source.len()), Bounds::segments::<S::Item>().max_threads);
    let len = Path::len(items, cuts.segments().most() + 1);
    let plan = gpu.plan_marked_tiles::<S::Item>(&gpu.tables().segments, len, &Walk::<S>::shared_bytes, max_threads)?;
    let fewest_blocks = len.div_ceil(Path::MAX_STRETCH * (plan.shape.threads / LANES) as usize) as u32;
    let walk = Shape { blocks: plan.shape.blocks.max(fewest_blocks), ..plan.shape };
    let (team, shape) = teams(gpu, cuts, items, only_reads).unwrap_or((0, walk));
    let shortest = Tile::<S>::capacity(LANES, plan.rows);
    Ok((shape, Walk::<S>::control_words(walk.blocks), move |control| Stretches {
        tiling: Tiling { tiles: walk.blocks, lookahead: 0, ..plan.tiling(control) },
        shortest,
        team,
    }))
}

/// The lanes for each segment and their launch, if no segment can be too long for that. A team writes item by item, so
/// one that does more than read suits only a small input.
#[inline(never)]
fn teams(gpu: &Gpu, cuts: &Cuts<'_>, items: usize, only_reads: bool) -> Option<(u32, Shape)> {
    let (longest, each) = (cuts.columns().unwrap_or(items), if only_reads { 2 * TEAM_ITEMS } else { TEAM_ITEMS });
    let lanes = longest.div_ceil(each).min(LANES as usize).next_power_of_two();
    let threads = gpu.tables().segments.0[0].threads.min(128) as usize;
    let blocks = (cuts.segments().most() + 2).saturating_mul(lanes).div_ceil(threads);
    let most_blocks = TEAM_BLOCKS * gpu.device().multiprocessors as usize;
    let suits_rows = cuts.padding > 0 || (lanes == LANES as usize && blocks <= WHOLE_WARP_WAVES * most_blocks);
    (longest <= MOST_TEAM_ITEMS * lanes && (blocks <= most_blocks || (only_reads && suits_rows)))
        .then(|| (lanes as u32, Shape::new(blocks.min(most_blocks) as u32, threads as u32)))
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
