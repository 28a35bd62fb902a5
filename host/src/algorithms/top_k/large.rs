//! A top-k that is too large for one block: the same tournament with one level, and radix sorts to pick the winners.

use super::tournament::{delegate, groups_log2};
use crate::{
    Error, Gpu, IntoSink, Order, Result, Slice, SliceMut, Source,
    algorithms::{
        sharing::{is_plain, recast_mut, view_as},
        sort::plan::{Input, Plan},
    },
    block::Tile,
    gpu::{Batch, Needs, TilePlan},
    ops::RadixKey,
    source::{Enumerate, Map},
    tuning::Bounds,
};
use core::marker::PhantomData;
use warpfold_kernels::device::{
    Chain, Select, Tally,
    segments::Cuts,
    sort::{Digits, Raw, Score},
    top_k::{Award, Contest, Enlist, Podium, Qualifies},
};

/// Below this many keys for each winner, delegates save less than their further launches cost.
const FEWEST_KEYS_PER_WINNER: usize = 16;
const FEWEST_KEYS: usize = 1 << 22;

pub(super) fn hold<S: Source<Item: RadixKey>, B: Score>(
    gpu: &Gpu,
    contest: Contest<S>,
    digits: Digits,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    let (len, k, sizes) = (contest.layout.columns, podium.k.min(contest.layout.columns), groups_log2::<S, B>());
    let by_score = Order::ASCENDING.by_bits(0..8 * S::Item::DIGITS).digits::<B>()?;
    let is_few = len / k.max(1) >= FEWEST_KEYS_PER_WINNER.max(4 << sizes.start());
    if contest.layout.is_whole && len >= FEWEST_KEYS && is_few && k > 0 {
        // A delegate is sorted, and so costs several times what a member of the field does.
        let group_log2 = ((len / k).ilog2() / 2 + 1).clamp(*sizes.start(), *sizes.end());
        return after_heats::<S, B>(gpu, contest, by_score, group_log2, podium);
    }

    check_slots(len)?;
    let rows = contest.layout.rows;
    let award = |batch: &mut Batch<'_>, groups: Slice<'_, u32>, slots: Slice<'_, u32>| {
        batch.launch(gpu.covering(rows * k), Award { contest, groups, group_log2: 0, slots, podium })
    };
    if const { is_plain::<S>() } && contest.layout.is_whole {
        let ranking = Ranking::<<S::Item as RadixKey>::Stored>::new(gpu, len, digits, None)?;
        // SAFETY: the batch has its needs, and a key is laid out as its stored type.
        return gpu.queue(ranking.needs(Needs::default(), false), |batch| unsafe {
            let slots = ranking.rank(batch, Input::View(view_as(&contest.source)), None, INDICES)?;
            award(batch, slots.take(0), slots)
        });
    }
    // SAFETY: the rows have been checked already, with their padding.
    let cuts = (!contest.layout.is_whole).then(|| unsafe { Cuts::rows(rows, len, 0) });
    let ranking = Ranking::<B>::new(gpu, rows * len, by_score, cuts)?;
    // SAFETY: the batch has its needs.
    gpu.queue(ranking.needs(Needs::default().and::<u32>(0), false), |batch| unsafe {
        let groups = batch.temporary(0).alias();
        let enlist = &mut |batch: &mut Batch<'_>, scores: SliceMut<'_, B>, tally: Tally<'_>| {
            batch.launch(gpu.covering(rows * len), Enlist { contest, groups, group_log2: 0, scores, tally })
        };
        let slots = ranking.rank(batch, Input::Computed(enlist), None, INDICES)?;
        award(batch, groups, slots)
    })
}

/// Sorts the delegates, and then only those members of the best k groups that are no worse than the last of those.
fn after_heats<S: Source<Item: RadixKey>, B: Score>(
    gpu: &Gpu,
    contest: Contest<S>,
    by_score: Digits,
    group_log2: u32,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    let (k, delegates, field) = (podium.k, contest.layout.columns >> group_log2, (podium.k + 1) << group_log2);
    check_slots(delegates.max(field))?;
    let (heats, finals) =
        (Ranking::<B>::new(gpu, delegates, by_score, None)?, Ranking::<B>::new(gpu, field, by_score, None)?);
    let (winning, qualifying) = (Cutoff::<B>::new(gpu, delegates, k)?, Cutoff::<B>::new(gpu, field, field)?);
    let own = Needs::default().and::<B>(delegates).and::<B>(delegates).and::<B>(field).and_count().and_count();
    let needs = finals.needs(heats.needs(qualifying.needs(winning.needs(own)), true), false);

    // SAFETY: the batch has its needs, and each step reads only what the one before it has counted.
    gpu.queue(needs, |batch| unsafe {
        let (mut scores, mut sorted, (tally, count)) =
            (batch.temporary::<B>(delegates), batch.temporary::<B>(delegates), batch.count());
        delegate(batch, contest, group_log2, scores.slice_mut(..), tally)?;
        let scores = scores.as_slice().take(count);
        let best = heats.rank(batch, Input::View(scores), Some(sorted.slice_mut(..)), INDICES)?;
        let bar = sorted.as_slice().take(count).slice(k - 1..k);
        let (_, groups) = winning.keep(batch, scores, Qualifies { bar, last: best.slice(k - 1..k) })?;

        let (mut scores, (tally, count)) = (batch.temporary::<B>(field), batch.count());
        batch
            .launch(gpu.covering(field), Enlist { contest, groups, group_log2, scores: scores.slice_mut(..), tally })?;
        let (scores, slots) =
            qualifying.keep(batch, scores.as_slice().take(count), Qualifies { bar, last: best.take(0) })?;
        let slots = finals.rank(batch, Input::View(scores), None, Input::View(view_as(&slots)))?;
        batch.launch(gpu.covering(k), Award { contest, groups, group_log2, slots, podium })
    })
}

fn check_slots(len: usize) -> Result<()> {
    if len > u32::MAX as usize { Err(Error::TooLong { len, limit: u32::MAX as usize }) } else { Ok(()) }
}

const INDICES: Input<'static, Raw<u32>> = Input::Indices { restart: true };

/// A sort of slots by their keys.
struct Ranking<K>(Plan<'static, K, Raw<u32>>);

impl<K: RadixKey> Ranking<K> {
    fn new(gpu: &Gpu, len: usize, digits: Digits, cuts: Option<Cuts<'static>>) -> Result<Self> {
        Plan::new(gpu, len, digits, cuts).map(Self)
    }

    fn needs(&self, others: Needs, keeps_keys: bool) -> Needs {
        self.0.needs(others.and::<u32>(self.0.len()).and_count(), keeps_keys)
    }

    /// # Safety
    /// The batch has its needs.
    unsafe fn rank<'a>(
        &self,
        batch: &mut Batch<'a>,
        keys: Input<'_, K>,
        sorted: Option<SliceMut<'_, K>>,
        slots: Input<'_, Raw<u32>>,
    ) -> Result<Slice<'a, u32>> {
        // SAFETY: the caller's promise, and the sort writes as many slots as it counts.
        unsafe {
            let (mut ranked, (tally, count)) = (batch.temporary::<u32>(self.0.len()), batch.count());
            self.0.add(batch, (keys, sorted), (slots, Some(recast_mut(ranked.slice_mut(..)))), tally)?;
            Ok(ranked.alias().take(count))
        }
    }
}

/// A selection of the scores that qualify, with their slots.
struct Cutoff<B> {
    tiles: TilePlan,
    most_kept: usize,
    scores: PhantomData<B>,
}

impl<B: Score> Cutoff<B> {
    fn new(gpu: &Gpu, len: usize, most_kept: usize) -> Result<Self> {
        let bytes = &Tile::<Map<Enumerate<Slice<'_, B>>, Qualifies<'_, B>>, (B, u32)>::shared_bytes;
        let tiles =
            gpu.plan_tiles_of::<(B, u32)>(&gpu.tables().select, len, bytes, Bounds::chain::<(B, u32)>().max_threads)?;
        Ok(Self { tiles, most_kept, scores: PhantomData })
    }

    fn needs(&self, others: Needs) -> Needs {
        let control_words = others.control_words.max(Some(Chain::<u32>::control_words(self.tiles.tiles)));
        Needs { control_words, ..others }.and::<B>(self.most_kept).and::<u32>(self.most_kept).and_count()
    }

    /// # Safety
    /// The batch has its needs.
    unsafe fn keep<'a>(
        &self,
        batch: &mut Batch<'a>,
        scores: Slice<'_, B>,
        rule: Qualifies<'_, B>,
    ) -> Result<(Slice<'a, B>, Slice<'a, u32>)> {
        // SAFETY: the caller's promise, and a selection writes the items that it counts.
        unsafe {
            let (mut kept, mut slots) = (batch.temporary::<B>(self.most_kept), batch.temporary::<u32>(self.most_kept));
            let ((tally, count), tiling) = (batch.count(), self.tiles.tiling(batch.control()));
            let (source, sink) =
                (Map::new(Enumerate::new(scores), rule), (kept.slice_mut(..), slots.slice_mut(..)).into_sink());
            batch.launch(self.tiles.shape, Select { source, sink, tally, tiling })?;
            Ok((kept.alias().take(count), slots.alias().take(count)))
        }
    }
}
