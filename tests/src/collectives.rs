//! Kernels that call every collective, one straight after another, and write down what each thread got.

use crate::items::{KeyBelow, Sample, Then};
use warpfold::{Argument, Item, Kernel, Sink, Slice, SliceMut, Source, block::Block, ops::UnaryOp};

/// What one collective gave one thread: an item, a number, both or neither.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
pub struct Answer<T> {
    item: (bool, T),
    number: (bool, u32),
}

#[allow(missing_docs)]
impl<T: Sample> Answer<T> {
    #[inline(always)]
    pub fn item(item: impl Into<Option<T>>) -> Self {
        Self::both(None, item.into())
    }

    #[inline(always)]
    pub fn number(number: impl Into<Option<u32>>) -> Self {
        Self::both(number.into(), None)
    }

    #[inline(always)]
    pub fn found(found: Option<(u32, T)>) -> Self {
        Self::both(found.map(|found| found.0), found.map(|found| found.1))
    }

    #[inline(always)]
    fn both(number: Option<u32>, item: Option<T>) -> Self {
        Self {
            item: (item.is_some(), item.unwrap_or(T::from_bits(0))),
            number: (number.is_some(), number.unwrap_or(0)),
        }
    }
}

/// The inputs and the output of both kernels.
#[derive(Argument)]
pub struct Questions<'a, T> {
    /// Each thread's item, and whether it takes part in the partial collectives and votes yes.
    pub items: Slice<'a, (T, bool)>,
    /// Of the exclusive scans.
    pub initial: T,
    /// Of `find_if`.
    pub predicate: KeyBelow,
    /// Chooses whom to shuffle or broadcast from.
    pub partner: u32,
    /// All threads' first answers, then their second, and so on.
    pub answers: SliceMut<'a, Answer<T>>,
}

/// Writes one thread's answers in turn.
struct Pen<'a, 'k, T> {
    questions: &'a Questions<'a, T>,
    block: Block<'k>,
    index: usize,
}

impl<T: Sample> Pen<'_, '_, T> {
    #[inline(always)]
    fn write(&mut self, answer: Answer<T>) {
        self.questions.answers.set(self.block, self.index, answer);
        self.index += self.block.blocks() as usize * self.block.threads() as usize;
    }
}

/// Calls the collectives that warps and blocks both have, and gives the pen, the item and the vote.
macro_rules! ask_either {
    ($questions:expr, $block:expr, $group:expr) => {{
        let mut pen = Pen { questions: $questions, block: $block, index: $block.global_thread() };
        let (item, vote) = $questions.items.get($block, pen.index).expect("each thread has an item");
        let partial = vote.then_some(item);
        pen.write(Answer::item($group.reduce(item, Then)));
        pen.write(Answer::item($group.reduce_partial(partial, |left: T, right| left.then(right))));
        pen.write(Answer::item($group.inclusive_scan(item, Then)));
        pen.write(Answer::item($group.exclusive_scan(item, $questions.initial, Then)));
        let scanned = $group.scan_partial(partial, Then);
        pen.write(Answer::item(scanned.exclusive));
        pen.write(Answer::item(scanned.inclusive));
        pen.write(Answer::item(scanned.total));
        let ranked = $group.rank(vote);
        pen.write(Answer::number(ranked.before));
        pen.write(Answer::number(ranked.total));
        pen.write(Answer::number($group.position(vote)));
        pen.write(Answer::found($group.find_if(partial, |item| $questions.predicate.apply(item))));
        (pen, item, vote)
    }};
}

/// Calls every warp collective. It needs shared memory for an item from each thread.
#[derive(Argument)]
pub struct WarpCollectives<'a, T>(pub Questions<'a, T>);

// SAFETY: no collective is under a condition, each thread writes its own answers, and a barrier guards the shared
// items.
unsafe impl<T: Sample> Kernel for WarpCollectives<'_, T> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let warp = block.warp();
        let (mut pen, item, vote) = ask_either!(&self.0, block, warp);
        let partner = warp.lane() * 7 + self.0.partner;
        pen.write(Answer::item(warp.select(vote.then_some(item))));
        pen.write(Answer::number(warp.ballot(vote)));
        pen.write(Answer::item(warp.shuffle(item, partner)));
        pen.write(Answer::item(warp.shuffle_partial(vote.then_some(item), partner)));
        pen.write(Answer::item(warp.segmented_reduce(item, vote, Then)));
        pen.write(Answer::item(warp.segmented_scan(item, vote, Then)));

        // SAFETY: a lane reads what its neighbour wrote before the barrier.
        let shared = unsafe { block.shared(0, block.threads()) };
        shared.set(warp.index() * 32 + warp.lane(), item);
        warp.barrier();
        pen.write(Answer::item(shared.get(block.thread() ^ 1)));
    }
}

/// Calls every block collective. It needs shared memory for 16 bytes and an item from each thread.
#[derive(Argument)]
pub struct BlockCollectives<'a, T>(pub Questions<'a, T>);

// SAFETY: no collective is under a condition, and each thread writes its own answers.
unsafe impl<T: Sample> Kernel for BlockCollectives<'_, T> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (mut pen, item, vote) = ask_either!(&self.0, block, block);
        // SAFETY: only the items that `select` counts are read.
        let kept = unsafe { block.shared(16, block.threads()) };
        let count = block.select(vote.then_some(item), kept);
        pen.write(Answer::item((block.thread() < count).then(|| kept.get(block.thread()))));
        pen.write(Answer::number(u32::from(block.any(vote))));
        pen.write(Answer::item(block.broadcast(item, self.0.partner % block.threads())));
        pen.write(Answer::item(block.broadcast_first(item)));
        pen.write(Answer::number(block.warps()));
    }
}
