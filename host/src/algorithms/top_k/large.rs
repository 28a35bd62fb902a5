//! A top-k that is too large for one block: the same tournament with one level, and a radix sort to pick the winners.

use super::tournament::{delegate, groups_log2};
use crate::{
    Error, Gpu, IntoSink, Kernel, Order, Result, Shape, Slice, SliceMut, Source,
    algorithms::{
        select,
        sharing::{is_plain, recast_mut, view_as},
        sort::plan::{Input, Plan},
    },
    gpu::{Batch, Needs},
    ops::RadixKey,
    source::{Enumerate, Map, reading_len},
};
use warpfold_kernels::device::{
    Tally,
    segments::Cuts,
    sort::{Digits, Raw, Score},
    top_k::{Award, Contest, Enlist, FindBar, Podium, Qualifies},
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
        // That makes about as many delegates as members of the field.
        let group_log2 = ((len / k).ilog2() / 2).clamp(*sizes.start(), *sizes.end());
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
        return gpu.queue(ranking.needs(Needs::default()), |batch| unsafe {
            let slots = ranking.rank(batch, Input::View(view_as(&contest.source)), INDICES)?;
            award(batch, slots.take(0), slots)
        });
    }
    // SAFETY: the rows have been checked already, with their padding.
    let cuts = (!contest.layout.is_whole).then(|| unsafe { Cuts::rows(rows, len, 0) });
    let ranking = Ranking::<B>::new(gpu, rows * len, by_score, cuts)?;
    // SAFETY: the batch has its needs.
    gpu.queue(ranking.needs(Needs::default().and::<u32>(0)), |batch| unsafe {
        let groups = batch.temporary(0).alias();
        let enlist = &mut |batch: &mut Batch<'_>, scores: SliceMut<'_, B>, tally: Tally<'_>| {
            batch.launch(gpu.covering(rows * len), Enlist { contest, groups, group_log2: 0, scores, tally })
        };
        let slots = ranking.rank(batch, Input::Computed(enlist), INDICES)?;
        award(batch, groups, slots)
    })
}

/// Finds the best k groups, and sorts only those of their members that clear the same bar.
fn after_heats<S: Source<Item: RadixKey>, B: Score>(
    gpu: &Gpu,
    contest: Contest<S>,
    by_score: Digits,
    group_log2: u32,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    let (k, delegates, field) = (podium.k, contest.layout.columns >> group_log2, (podium.k + 1) << group_log2);
    check_slots(delegates.max(field))?;
    let finals = Ranking::<B>::new(gpu, field, by_score, None)?;
    let (winning, qualifying) = (Cutoff::new::<B>(gpu, delegates, k)?, Cutoff::new::<B>(gpu, field, field)?);
    let bar = Needs::default().and::<u32>(FindBar::<B>::COUNTS).and::<B>(1).and::<u32>(1);
    let own = bar.and::<B>(delegates).and::<B>(field).and_count().and_count();
    let needs = finals.needs(qualifying.needs::<B>(winning.needs::<B>(own)));

    // SAFETY: the batch has its needs, and each step reads only what the one before it has counted.
    gpu.queue(needs, |batch| unsafe {
        let (mut scores, (tally, count)) = (batch.temporary::<B>(delegates), batch.count());
        delegate(batch, contest, group_log2, scores.slice_mut(..), tally)?;
        let scores = scores.as_slice().take(count);
        let Qualifies { bar, last } = find_bar(batch, scores, by_score.end_bit, k)?;
        let (_, groups) = winning.keep(batch, scores, Qualifies { bar, last })?;

        let (mut scores, (tally, count)) = (batch.temporary::<B>(field), batch.count());
        batch
            .launch(gpu.covering(field), Enlist { contest, groups, group_log2, scores: scores.slice_mut(..), tally })?;
        let (scores, slots) =
            qualifying.keep(batch, scores.as_slice().take(count), Qualifies { bar, last: last.take(0) })?;
        let slots = finals.rank(batch, Input::View(scores), Input::View(view_as(&slots)))?;
        batch.launch(gpu.covering(k), Award { contest, groups, group_log2, slots, podium })
    })
}

/// # Safety
/// The batch needs its counts, a score and a slot, and control memory.
unsafe fn find_bar<'a, B: Score>(
    batch: &mut Batch<'a>,
    scores: Slice<'_, B>,
    score_bits: u32,
    k: usize,
) -> Result<Qualifies<'a, B>> {
    let threads = FindBar::<B>::MAX_THREADS;
    let blocks = scores
        .length()
        .most()
        .div_ceil(reading_len::<Slice<'_, B>>() * threads as usize)
        .min(batch.gpu().device().multiprocessors as usize);
    let shape = Shape::new(blocks as u32, threads).with_shared_bytes(FindBar::<B>::SHARED_BYTES);
    // SAFETY: the caller's promise, and the kernel writes them all.
    unsafe {
        let (counts, bar, last) = (batch.temporary(FindBar::<B>::COUNTS), batch.temporary(1), batch.temporary(1));
        let (rule, control) = (Qualifies { bar: bar.alias(), last: last.alias() }, batch.control());
        batch.launch(shape, FindBar { scores, score_bits, k: k as u32, counts, bar, last, control })?;
        Ok(rule)
    }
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

    fn needs(&self, others: Needs) -> Needs {
        self.0.needs(others.and::<u32>(self.0.len()).and_count(), false)
    }

    /// # Safety
    /// The batch has its needs.
    unsafe fn rank<'a>(
        &self,
        batch: &mut Batch<'a>,
        keys: Input<'_, K>,
        slots: Input<'_, Raw<u32>>,
    ) -> Result<Slice<'a, u32>> {
        // SAFETY: the caller's promise, and the sort writes as many slots as it counts.
        unsafe {
            let (mut ranked, (tally, count)) = (batch.temporary::<u32>(self.0.len()), batch.count());
            self.0.add(batch, (keys, None), (slots, Some(recast_mut(ranked.slice_mut(..)))), tally)?;
            Ok(ranked.alias().take(count))
        }
    }
}

/// A selection of the scores that qualify, with their slots.
struct Cutoff {
    plan: select::Plan,
    most_kept: usize,
}

impl Cutoff {
    fn new<B: Score>(gpu: &Gpu, len: usize, most_kept: usize) -> Result<Self> {
        let plan = select::Plan::new::<Map<Enumerate<Slice<'_, B>>, Qualifies<'_, B>>, _>(gpu, len)?;
        Ok(Self { plan, most_kept })
    }

    fn needs<B>(&self, others: Needs) -> Needs {
        self.plan.needs(others).and::<B>(self.most_kept).and::<u32>(self.most_kept).and_count()
    }

    /// # Safety
    /// The batch has its needs.
    unsafe fn keep<'a, B: Score>(
        &self,
        batch: &mut Batch<'a>,
        scores: Slice<'_, B>,
        rule: Qualifies<'_, B>,
    ) -> Result<(Slice<'a, B>, Slice<'a, u32>)> {
        // SAFETY: the caller's promise, and a selection writes the items that it counts.
        unsafe {
            let (mut kept, mut slots) = (batch.temporary::<B>(self.most_kept), batch.temporary::<u32>(self.most_kept));
            let ((tally, count), sink) = (batch.count(), (kept.slice_mut(..), slots.slice_mut(..)).into_sink());
            self.plan.add(batch, Map::new(Enumerate::new(scores), rule), sink, tally)?;
            Ok((kept.alias().take(count), slots.alias().take(count)))
        }
    }
}
