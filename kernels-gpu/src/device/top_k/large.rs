//! The steps around the radix sort that takes the place of one block, when k is too large for it.

use super::{Contest, Podium, Score, field::Field, select::is_better};
use crate::{
    Argument,
    block::Block,
    device::Tally,
    kernel::Kernel,
    ops::{RadixKey, UnaryOp},
    sink::{Sink, SliceMut},
    source::{Slice, Source},
};
use core::array;

/// Keys whose loads are under way together.
const BATCH: usize = 4;

/// Writes the scores of each row's field.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Enlist<'a, S, B> {
    pub contest: Contest<S>,
    /// The groups that won, in ascending order. Several rows have none.
    pub groups: Slice<'a, u32>,
    /// 0 if the keys have no delegates.
    pub group_log2: u32,
    pub scores: SliceMut<'a, B>,
    pub tally: Tally<'a>,
}

// SAFETY: it has no collectives, and each slot has one thread.
unsafe impl<S: Source<Item: RadixKey>, B: Score> Kernel for Enlist<'_, S, B> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { contest, groups, group_log2, .. } = self;
        let layout = contest.live_layout();
        let field = Field::new(layout.columns, *group_log2 == 0, Source::len(groups), *group_log2);
        let len = contest.layout.rows * field.len;
        // Rows that do not fit are for the podium to report.
        let (live, step) = (layout.rows * field.len, block.global_threads());
        for first in (block.global_thread()..len).step_by(BATCH * step.max(1)) {
            let mut scores = [B::zero(); BATCH];
            if first < live {
                // Past the end it reads its first key again, so that no branch comes between the loads.
                let places: [_; BATCH] =
                    array::from_fn(|turn| Some(first + turn * step).filter(|&place| place < live).unwrap_or(first));
                let rows = places.map(|place| if layout.is_whole { 0 } else { place / field.len.max(1) });
                // SAFETY: the groups are the source's, and so is each row.
                unsafe {
                    let columns: [_; BATCH] = array::from_fn(|turn| {
                        field.column(places[turn] - rows[turn] * field.len, |winner| groups.load(winner) as usize)
                    });
                    let keys: [_; BATCH] = array::from_fn(|turn| contest.key(rows[turn], columns[turn]));
                    scores = keys.map(|key| contest.judge.score(key));
                }
            }
            for turn in 0..BATCH {
                if first + turn * step < len {
                    self.scores.set(block, first + turn * step, scores[turn]);
                }
            }
        }
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(len, Sink::len(&self.scores)) };
        }
    }
}

/// Keeps a slot and its score unless they are worse than the bar.
#[derive(Argument, Clone, Copy)]
pub struct Qualifies<'a, B> {
    /// One score, which k delegates are no worse than.
    pub bar: Slice<'a, B>,
    /// The last slot that qualifies by a tie. Without one, all do.
    pub last: Slice<'a, u32>,
}

impl<B: Score> UnaryOp<(usize, B)> for Qualifies<'_, B> {
    type Output = Option<(B, u32)>;

    #[inline(always)]
    fn apply(&self, (slot, score): (usize, B)) -> Option<(B, u32)> {
        // SAFETY: each exists, and only kernels apply it.
        let bar = unsafe {
            let last = if Source::len(&self.last) > 0 { self.last.load(0) } else { u32::MAX };
            (self.bar.load(0), last)
        };
        Some((score, slot as u32)).filter(|&entry| !is_better(bar, entry))
    }
}

/// Fills the podium, given each row's slots from the best to the worst.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Award<'a, S: Source> {
    pub contest: Contest<S>,
    /// As they were enlisted.
    pub groups: Slice<'a, u32>,
    pub group_log2: u32,
    pub slots: Slice<'a, u32>,
    pub podium: Podium<'a, S::Item>,
}

// SAFETY: it has no collectives, and each place has one thread.
unsafe impl<S: Source<Item: RadixKey>> Kernel for Award<'_, S> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Self { contest, groups, group_log2, podium, .. } = self;
        let layout = contest.live_layout();
        let (field, width) =
            (Field::new(layout.columns, *group_log2 == 0, Source::len(groups), *group_log2), podium.width(layout));
        // SAFETY: it is the one kernel that has the podium. The field has at least a row's winners, and its slots are
        // sorted.
        unsafe {
            for place in block.share_of_launch(podium.open(block, contest.layout, contest.source.len()) * width) {
                let (row, rank) = (place / width.max(1), place % width.max(1));
                let slot = (rank < podium.winners(block, layout, row))
                    .then(|| self.slots.load(row * field.len + rank) as usize);
                let column = slot.map(|slot| field.column(slot, |winner| groups.load(winner) as usize));
                podium.set(block, place, column.map(|column| (column, contest.key(row, column))));
            }
        }
    }
}
