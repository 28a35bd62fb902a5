//! The steps between the radix sorts that take the place of one block, when k is too large for it.

use super::{Contest, Podium, Score, field::Field};
use crate::{
    Argument,
    block::Block,
    device::Tally,
    kernel::Kernel,
    ops::RadixKey,
    sink::{Sink, SliceMut},
    source::{Slice, Source},
};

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
        for place in each_of(block, len) {
            let row = if layout.is_whole { 0 } else { place / field.len.max(1) };
            // SAFETY: the groups are the source's, and so is the row. Rows that do not fit are for the podium to
            // report.
            let key = (row < layout.rows).then(|| unsafe {
                contest.key(row, field.column(place - row * field.len, |winner| groups.load(winner) as usize))
            });
            self.scores.set(block, place, key.map_or(B::zero(), |key| contest.judge.score(key)));
        }
        if block.global_thread() == 0 {
            // SAFETY: only this thread comes here.
            unsafe { self.tally.set(len, Sink::len(&self.scores)) };
        }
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
            for place in each_of(block, podium.open(block, contest.layout, contest.source.len()) * width) {
                let (row, rank) = (place / width.max(1), place % width.max(1));
                let slot = (rank < podium.winners(block, layout, row))
                    .then(|| self.slots.load(row * field.len + rank) as usize);
                let column = slot.map(|slot| field.column(slot, |winner| groups.load(winner) as usize));
                podium.set(block, place, column.map(|column| (column, contest.key(row, column))));
            }
        }
    }
}

/// This thread's share of `0..len`.
#[inline(always)]
fn each_of(block: Block<'_>, len: usize) -> impl Iterator<Item = usize> {
    (block.global_thread()..len).step_by((block.blocks() as usize * block.threads() as usize).max(1))
}
