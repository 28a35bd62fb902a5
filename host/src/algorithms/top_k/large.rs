//! A top-k that is too large for one block: the same tournament with one level, and radix sorts to pick the winners.

use super::tournament::{delegate, groups_log2};
use crate::{
    Error, Gpu, Order, Result, Shape, Slice, Source,
    algorithms::{
        sharing::recast_mut,
        sort::plan::{Input, Plan, Write},
    },
    gpu::{Batch, Needs},
    ops::RadixKey,
};
use warpfold_kernels::device::{
    segments::Cuts,
    sort::{Digits, Nothing, Raw, Score},
    top_k::{Award, Contest, Enlist, Podium},
};

/// Below this many keys for each winner, delegates save less than their two more sorts cost.
const FEWEST_KEYS_PER_WINNER: usize = 16;
const FEWEST_KEYS: usize = 1 << 22;

pub(super) fn hold<S: Source<Item: RadixKey>, B: Score>(
    gpu: &Gpu,
    contest: Contest<S>,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    let (len, k, sizes) = (contest.layout.columns, podium.k.min(contest.layout.columns), groups_log2::<S, B>());
    let (rows, is_whole) = (contest.layout.rows, contest.layout.is_whole);
    // SAFETY: the rows have been checked already, with their padding.
    let cuts = (!is_whole).then(|| unsafe { Cuts::rows(rows, len, 0) });
    // The two large sorts are then about equally long.
    let has_groups = is_whole && len >= FEWEST_KEYS && len / k.max(1) >= FEWEST_KEYS_PER_WINNER.max(4 << sizes.start());
    let group_log2 =
        if has_groups { (len / k.max(1)).ilog2().div_ceil(2).clamp(*sizes.start(), *sizes.end()) } else { 0 };
    let (delegates, winners, field) =
        if has_groups { (len >> group_log2, k, (k + 1) << group_log2) } else { (0, 0, len) };
    if delegates.max(field) > u32::MAX as usize {
        return Err(Error::TooLong { len: delegates.max(field), limit: u32::MAX as usize });
    }

    let by_score = Order::ASCENDING.by_bits(0..8 * S::Item::DIGITS).digits::<B>()?;
    let by_number = Order::ASCENDING.by_bits(0..usize::BITS - delegates.leading_zeros()).digits::<u32>()?;
    let (heats, final_round) =
        (Ranking::<B>::new(gpu, delegates, by_score, None)?, Ranking::<B>::new(gpu, rows * field, by_score, cuts)?);
    let tidying = Plan::<u32, Nothing>::new(gpu, winners, by_number, None)?;
    let needs = final_round.needs(tidying.needs(heats.needs(Needs::default().and::<u32>(winners).and_count()), true));

    // SAFETY: the batch has its needs, and each step reads only what the one before it has counted.
    gpu.queue(needs, |batch| unsafe {
        let (mut groups, (tally, count)) = (batch.temporary::<u32>(winners), batch.count());
        if has_groups {
            let best =
                heats.rank(batch, &mut |batch, scores, tally| delegate(batch, contest, group_log2, scores, tally))?;
            tidying.add(batch, (Input::View(best.take(k)), Some(groups.slice_mut(..))), (Input::NONE, None), tally)?;
        }
        let groups = if has_groups { groups.as_slice().take(count) } else { groups.as_slice() };
        let slots = final_round.rank(batch, &mut |batch, scores, tally| {
            batch.launch(covering(gpu, rows * field), Enlist { contest, groups, group_log2, scores, tally })
        })?;
        batch.launch(covering(gpu, rows * k), Award { contest, groups, group_log2, slots, podium })
    })
}

/// An argsort of scores that a kernel writes.
struct Ranking<B>(Plan<'static, B, Raw<u32>>);

impl<B: Score> Ranking<B> {
    fn new(gpu: &Gpu, len: usize, digits: Digits, cuts: Option<Cuts<'static>>) -> Result<Self> {
        Plan::new(gpu, len, digits, cuts).map(Self)
    }

    fn needs(&self, others: Needs) -> Needs {
        self.0.needs(others.and::<u32>(self.0.len()).and_count(), false)
    }

    /// # Safety
    /// The batch has its needs.
    unsafe fn rank<'a>(&self, batch: &mut Batch<'a>, write: Write<'_, B>) -> Result<Slice<'a, u32>> {
        // SAFETY: the caller's promise, and the sort writes as many indices as it counts.
        unsafe {
            let (mut indices, (tally, count)) = (batch.temporary::<u32>(self.0.len()), batch.count());
            self.0.add(
                batch,
                (Input::Computed(write), None),
                (Input::Indices { restart: true }, Some(recast_mut(indices.slice_mut(..)))),
                tally,
            )?;
            Ok(indices.alias().take(count))
        }
    }
}

/// A launch whose threads share `len` items.
fn covering(gpu: &Gpu, len: usize) -> Shape {
    Shape::new(len.div_ceil(256).clamp(1, 16 * gpu.device().multiprocessors as usize) as u32, 256)
}
