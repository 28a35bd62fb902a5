use super::{Cuts, Finish};
use crate::{
    Argument, Item,
    block::Block,
    device::{Initial, Tally},
    ops::BinaryOp,
    sink::Sink,
    source::Source,
};

/// What every kernel has that reduces or scans by offsets or rows.
///
/// A reduction writes a result for each segment, which is made from its total. A scan writes the running totals, with
/// no padding between rows, and with an initial value they are exclusive.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Job<'a, S: Source, K, Op> {
    pub source: S,
    pub cuts: Cuts<'a>,
    pub sink: K,
    pub op: Op,
    pub initial: Initial<'a, S::Item>,
    /// Without one, the host has seen that the rows and the results fit.
    pub tally: Option<Tally<'a>>,
}

impl<'a, S: Source<Item: Item>, K: Sink, Op: BinaryOp<S::Item>> Job<'a, S, K, Op> {
    /// Returns the cuts and the initial value.
    ///
    /// # Safety
    /// Each thread opens the job once.
    #[inline(always)]
    pub(super) unsafe fn open_scan(&self, block: Block<'_>) -> (Cuts<'a>, Option<S::Item>) {
        // SAFETY: the caller's promise.
        unsafe { self.open(block, |cuts| cuts.items(self.source.len())) }
    }

    /// Returns the cuts, and a way to write the result of the segment that one of them ends.
    ///
    /// # Safety
    /// Each thread opens the job once, and the cuts that it writes for exist.
    #[inline(always)]
    pub(super) unsafe fn open_reduction(&self, block: Block<'_>) -> (Cuts<'a>, impl Fn(usize, Option<S::Item>))
    where
        K::Item: Finish<S::Item>,
    {
        // SAFETY: the caller's promise.
        let (cuts, initial) = unsafe { self.open(block, |cuts| cuts.segments().most()) };
        (cuts, move |cut: usize, total| {
            // SAFETY: the cut exists, and has one before it or is the first.
            let start = if K::Item::IS_INDEXED { unsafe { cuts.get(cut.saturating_sub(1)) } } else { 0 };
            let start = cuts.place(cut, start);
            // Cut 0 ends no segment, and its index wraps to one that no sink has.
            self.sink.set(block, cut.wrapping_sub(1), Finish::finish(initial, total, self.op, start));
        })
    }

    /// Checks the rows, and gives the tally.
    #[inline(always)]
    unsafe fn open(&self, block: Block<'_>, results: impl Fn(&Cuts<'a>) -> usize) -> (Cuts<'a>, Option<S::Item>) {
        let (mut cuts, initial) = (self.cuts, self.initial.get(block));
        if let Some(tally) = &self.tally {
            cuts = cuts.fitting(block, self.source.len());
            if block.global_thread() == 0 {
                // SAFETY: only this thread comes here.
                unsafe { tally.set(results(&cuts), self.sink.len()) };
            }
        }
        block.warp().barrier();
        (cuts, initial)
    }
}
