mod path;
mod runs;
mod sets;
mod transfer;

pub(crate) use path::Pair;
pub use sets::SetOperation;

use super::Block;
use crate::{
    arch::{self, LANES, VECTOR_BYTES},
    chunk,
    ops::Compare,
};
use core::marker::PhantomData;
use runs::{Memory, Runs};

/// Each buffer starts with two words for each warp, in which the warps compare their parts of a merge.
const SEAM_BYTES: u32 = 8 * LANES;

/// Two runs may each start late in a vector and end early in one, and a store reads one vector more.
const MARGIN_BYTES: usize = 5 * VECTOR_BYTES;

/// The most items that a thread sorts in its registers.
const LONGEST_GROUP: usize = 9;

/// Items in shared memory, for a block to sort stably under a comparator. All threads call each method together.
///
/// It holds up to `run` items for each thread. Bank conflicts are fewest if a run is an odd number of items or, for
/// items of one or two bytes, of words. An inconsistent comparator leaves the items in some order.
#[doc(alias("BlockMergeSort", "BlockTopK"))]
pub struct Sorter<'k, T> {
    block: Block<'k>,
    run: u32,
    /// The offsets of two buffers. Each step reads the front one and writes the back one, and then they swap.
    front: u32,
    back: u32,
    /// The offset of the first item, which is in the front buffer, and their number.
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<'k, T: Copy> Sorter<'k, T> {
    const ITEM_BYTES: u32 = size_of::<T>() as u32;

    const GROUP: usize = match size_of::<T>() {
        ..=8 => LONGEST_GROUP,
        9..=16 => 5,
        17..=32 => 3,
        _ => 1,
    };

    /// The shared memory that a launch must ask for: a little over twice the items.
    #[inline(always)]
    pub const fn shared_bytes(threads: u32, run: u32) -> usize {
        // A set operation may take one item too many, and a merge reads one past its runs.
        let items = threads as usize * run as usize + 2;
        2 * (SEAM_BYTES as usize + items * size_of::<T>() + MARGIN_BYTES).next_multiple_of(128)
    }

    /// An empty one, `offset` bytes into the launch's shared memory.
    ///
    /// # Safety
    /// `offset` is a multiple of 16, `shared_bytes` from there on exist and are used for nothing else, and `run` is not
    /// 0.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, offset: u32, run: u32) -> Self {
        let back = offset + (Self::shared_bytes(block.threads(), run) / 2) as u32;
        Self { block, run, front: offset, back, start: offset + SEAM_BYTES, len: 0, item: PhantomData }
    }

    /// Takes the block that [`Block::afresh`] gave.
    #[inline(always)]
    pub(crate) fn afresh(&mut self, block: Block<'k>) {
        self.block = block;
    }

    /// Items in it when it is full.
    #[inline(always)]
    pub fn capacity(&self) -> u32 {
        self.block.threads() * self.run
    }

    /// Items in it now.
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// Whether it has none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The item at `index`, or `None` past the end. Any thread may ask at any time.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<T> {
        // SAFETY: the item exists.
        (index < self.len).then(|| unsafe { self.memory().get(self.start + index * Self::ITEM_BYTES) })
    }

    /// Replaces its items with those that the threads have, in thread order.
    ///
    /// # Panics
    /// If `N` is more than a run.
    #[inline(always)]
    pub fn fill<const N: usize>(&mut self, items: [Option<T>; N]) {
        assert!(N <= self.run as usize, "a thread has more items than a run");
        let ranked = self.block.rank_counts(items.iter().flatten().count() as u32);
        let mut to = self.spare() + ranked.before * Self::ITEM_BYTES;
        for item in items.into_iter().flatten() {
            // SAFETY: the threads' places are apart, and within the capacity.
            unsafe { self.memory().set(to, item) };
            to += Self::ITEM_BYTES;
        }
        self.len = ranked.total;
        self.swap();
    }

    /// Sorts the items. Those that tie keep their order.
    #[inline(always)]
    pub fn sort(&mut self, less: impl Compare<T>) {
        self.top_k(u32::MAX, less);
    }

    /// Keeps the `k` items that sorting would put first, in that order. Under [`Greater`](crate::ops::Greater) they are
    /// the largest.
    #[inline(always)]
    pub fn top_k(&mut self, k: u32, less: impl Compare<T>) {
        let (thread, run, len) = (self.block.thread(), self.run, self.len);

        // Each thread sorts its own run: groups of it in registers, and then by merging those.
        let own = len.min(thread * run)..len.min((thread + 1) * run);
        self.sort_groups(own.start, own.end, less);
        let mut width = Self::GROUP as u32;
        while width < run.min(len) {
            let mut first = own.start;
            while first < own.end {
                arch::keep_loop_rolled();
                let runs = self.neighbours(first, own.end, width, width);
                // SAFETY: all of the runs fit where they came from, in this thread's part of the other buffer.
                unsafe { runs.merge(runs.len(), self.spare() + first * Self::ITEM_BYTES, less) };
                first += 2 * width;
            }
            self.swap();
            width *= 2;
        }

        // Twice as many threads work on each merge as on the one before.
        let mut threads = 1;
        while threads * run < len {
            let leader = thread & !(2 * threads - 1);
            let runs = self.neighbours(len.min(leader * run), len, threads * run, k);
            self.merge_together(runs, (thread - leader) * run, runs.len().min(k), less);
            threads *= 2;
        }
        self.len = len.min(k);
    }

    /// Merges the two sorted runs that it has been given.
    #[inline(always)]
    pub(crate) fn merge(&mut self, runs: Runs<'k, T>, less: impl Compare<T>) {
        self.len = runs.len();
        self.merge_together(runs, self.block.thread() * self.run, self.len, less);
    }

    /// Has this thread write a run of the first `len` items of a merge, from `diagonal` on.
    ///
    /// Under an inconsistent comparator one thread may not end where the next starts, which would lose items. Then they
    /// all join the runs end to end instead.
    #[inline(always)]
    fn merge_together(&mut self, runs: Runs<'k, T>, diagonal: u32, len: u32, less: impl Compare<T>) {
        let (start, end) = (diagonal.min(len), (diagonal + self.run).min(len));
        let to = self.spare() + self.block.thread() * self.run * Self::ITEM_BYTES;
        // SAFETY: the diagonal is within the runs, and the items fit in this thread's part of the other buffer.
        unsafe {
            let taken_before = if start < end { runs.split(start, less) } else { 0 };
            let taken = runs.skip(taken_before, start - taken_before).merge(end - start, to, less);
            if !self.swap_if_joined(taken_before, if end < len { taken_before + taken } else { 0 }) {
                runs.concatenate(start..end, to);
                self.swap();
            }
        }
    }

    /// Swaps the buffers if each thread's `end` is the next one's `start`, and says whether it did.
    #[inline(always)]
    fn swap_if_joined(&mut self, start: u32, end: u32) -> bool {
        let (warp, seams) = (self.block.warp(), self.back);
        let seam = |warp: u32| self.block.shared_address(seams + 8 * warp);
        let is_torn = warp.ballot(warp.shuffle(start, warp.lane() + 1) != end) << 1 != 0;
        let first = if is_torn { u32::MAX } else { warp.shuffle(start, 0) };
        if warp.lane() == LANES - 1 {
            // SAFETY: a barrier has passed since this buffer's seams were last read.
            unsafe { chunk::write(seam(warp.index()), u64::from(end) << 32 | u64::from(first)) };
        }
        self.block.barrier();

        // SAFETY: each warp has written its own. The last one ends at 0, where the first one starts.
        let ends = unsafe { chunk::read::<u64>(seam(warp.lane().min(self.block.warps() - 1))) };
        let next = if warp.lane() + 1 < self.block.warps() { warp.lane() + 1 } else { 0 };
        let is_joined = warp.ballot(warp.shuffle(ends as u32, next) != (ends >> 32) as u32) == 0;
        if is_joined {
            self.turn();
        }
        is_joined
    }

    /// Sorts each group of the items `start..end` by insertion, into the other buffer.
    #[inline(always)]
    fn sort_groups(&mut self, mut start: u32, end: u32, less: impl Compare<T>) {
        while start < end {
            arch::keep_loop_rolled();
            let [from, to] = [self.start, self.spare()].map(|buffer| buffer + start * Self::ITEM_BYTES);
            // SAFETY: the items exist, and they and their places in the other buffer are this thread's.
            unsafe {
                if Self::GROUP > 1 && end - start >= Self::GROUP as u32 {
                    self.sort_group::<LONGEST_GROUP>(from, to, Self::GROUP as u32, less);
                } else if Self::GROUP > 1 {
                    self.sort_group::<LONGEST_GROUP>(from, to, end - start, less);
                } else {
                    self.sort_group::<1>(from, to, 1, less);
                }
            }
            start += Self::GROUP as u32;
        }
        self.swap();
    }

    #[inline(always)]
    unsafe fn sort_group<const N: usize>(&self, from: u32, to: u32, len: u32, less: impl Compare<T>) {
        let offset = |index: usize| index as u32 * Self::ITEM_BYTES;
        // SAFETY: the caller's promise, which covers `len` items and at least one.
        unsafe {
            let mut group = [self.memory().get(from); N];
            for index in 1..Self::GROUP.min(N) {
                if index < len as usize {
                    group[index] = self.memory().get(from + offset(index));
                    // Every bound is a constant, or LLVM would leave the loop rolled for wide items.
                    for later in (1..N).rev() {
                        let (left, right) = (group[later - 1], group[later]);
                        let swaps = later <= index && less.holds(right, left);
                        (group[later - 1], group[later]) = if swaps { (right, left) } else { (left, right) };
                    }
                }
            }
            for index in 0..Self::GROUP.min(N) {
                if index < len as usize {
                    self.memory().set(to + offset(index), group[index]);
                }
            }
        }
    }

    /// The two runs of `width` items from `first` on, each cut short at `end` and after `most` items.
    #[inline(always)]
    fn neighbours(&self, first: u32, end: u32, width: u32, most: u32) -> Runs<'k, T> {
        let run = |first: u32| (self.start + first * Self::ITEM_BYTES, (end - first).min(width).min(most));
        Runs::new(self.memory(), run(first), run(end.min(first + width)))
    }

    /// Where a step writes its first item.
    #[inline(always)]
    fn spare(&self) -> u32 {
        self.back + SEAM_BYTES
    }

    #[inline(always)]
    fn swap(&mut self) {
        self.block.barrier();
        self.turn();
    }

    #[inline(always)]
    fn turn(&mut self) {
        (self.start, self.front, self.back) = (self.spare(), self.back, self.front);
    }

    #[inline(always)]
    fn memory(&self) -> Memory<'k, T> {
        Memory::new(self.block)
    }
}
