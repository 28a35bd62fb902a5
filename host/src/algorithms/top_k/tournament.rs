//! Chooses the groups and levels of a top-k whose last rounds fit in one block.

use super::large;
use crate::{
    Gpu, Result, Shape, Slice, SliceMut, Source,
    gpu::{Batch, Needs},
    ops::RadixKey,
    source::reading_len,
};
use core::ops::RangeInclusive;
use warpfold_kernels::{
    arch::{LANES, SCRATCH_BYTES},
    device::{
        Tally,
        sort::{Digits, Judge, Score},
        top_k::{Contest, Delegate, Descend, Podium},
    },
    kernel::Kernel,
};

/// With more winners, sorts are quicker than one block.
const MOST_WINNERS: usize = 512;

/// A level takes a block about as long as this many more slots do.
const LEVEL_SLOTS: usize = 16384;

/// Levels of delegates, and the most entries that a block meets on any.
#[derive(Clone, Copy)]
struct Bracket {
    group_log2: u32,
    levels: u32,
    slots: usize,
}

impl Bracket {
    /// The quickest of those that fit.
    #[inline(never)]
    fn choose(columns: usize, k: usize, groups_log2: RangeInclusive<u32>, most_slots: usize) -> Option<Self> {
        let with_groups = |group_log2: u32| {
            let (field, mut levels) = ((k + 1).saturating_mul(1 << group_log2), 0);
            while columns >> (levels * group_log2) > field.max(most_slots) {
                levels += 1;
            }
            Self {
                group_log2,
                levels,
                slots: (columns >> (levels * group_log2)).max(if levels > 0 { field } else { 0 }),
            }
        };
        let fitting = groups_log2.map(with_groups).filter(|bracket| bracket.slots <= most_slots);
        fitting.min_by_key(|bracket| (bracket.levels as usize + 1) * (LEVEL_SLOTS + bracket.slots))
    }
}

pub(super) fn hold<S: Source<Item: RadixKey>, B: Score>(
    gpu: &Gpu,
    contest: Contest<S>,
    digits: Digits,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    let (layout, device) = (contest.layout, gpu.device());
    let width = podium.k.min(layout.columns);
    let most_threads = Descend::<S, B>::MAX_THREADS as usize;
    let shape_for = |slots: usize| {
        // Many rows are quicker in small blocks, several to a multiprocessor.
        let each = if layout.rows > device.multiprocessors as usize { Descend::<S, B>::ROWS } else { 1 };
        let threads = slots.div_ceil(each).max(2 * width).clamp(LANES as usize, most_threads).next_power_of_two();
        Shape::new(layout.rows.clamp(1, 64 * device.multiprocessors as usize) as u32, threads as u32)
            .with_shared_bytes(Descend::<S, B>::shared_bytes(threads, width, slots))
    };
    let mut most_slots = if width <= MOST_WINNERS.min(most_threads) { most_threads * Descend::<S, B>::ROWS } else { 0 };
    while most_slots > 0 && shape_for(most_slots).shared_bytes > device.shared_bytes - SCRATCH_BYTES {
        most_slots /= 2;
    }
    let Some(Bracket { group_log2, levels, slots }) =
        Bracket::choose(layout.columns, width, groups_log2::<S, B>(), most_slots)
    else {
        return large::hold::<S, B>(gpu, contest, digits, podium);
    };
    let level_len = |level: u32| layout.rows * (layout.columns >> (level * group_log2));
    let len = (1..=levels).map(level_len).sum();

    let needs = (0..=levels).fold(Needs::default().and::<B>(len), |needs, _| needs.and_count());
    // SAFETY: the batch has its needs, and each level is read only as far as it was written.
    gpu.queue(needs, |batch| unsafe {
        let mut free = batch.temporary::<B>(len);
        let (delegates, mut below) = (free.alias(), None::<Contest<Slice<'_, B>>>);
        for level in 1..=levels {
            let (own, (tally, count));
            ((own, free), (tally, count)) = (free.split_at(level_len(level)), batch.count());
            let source = own.alias().take(count);
            match below {
                None => delegate(batch, contest, group_log2, own, tally)?,
                Some(below) => delegate(batch, below, group_log2, own, tally)?,
            }
            let layout = below.map_or(layout, |below| below.layout).delegates(group_log2);
            below = Some(Contest { source, layout, judge: Judge::AS_THEY_ARE });
        }
        batch.launch(shape_for(slots), Descend { contest, delegates, levels, group_log2, podium })
    })
}

/// The sizes of group that a warp can form, of keys and of their scores.
pub(super) fn groups_log2<S: Source, B: Score>() -> RangeInclusive<u32> {
    let (keys, scores) = (reading_len::<S>().ilog2(), reading_len::<Slice<'_, B>>().ilog2());
    keys.max(scores).max(2)..=keys.min(scores) + LANES.ilog2()
}

pub(super) fn delegate<S: Source<Item: RadixKey>, B: Score>(
    batch: &mut Batch<'_>,
    contest: Contest<S>,
    group_log2: u32,
    delegates: SliceMut<'_, B>,
    tally: Tally<'_>,
) -> Result<()> {
    let (gpu, layout) = (batch.gpu(), contest.layout);
    let bound = (layout.rows * layout.columns, contest.source.extent());
    let plan = gpu.plan_spans_over(&gpu.tables().top_k, bound, reading_len::<S>(), Delegate::<S, B>::MAX_THREADS);
    batch.launch(plan.shape, Delegate { contest, group_log2, rows: plan.rows, delegates, tally })
}
