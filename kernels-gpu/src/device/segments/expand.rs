//! Gives each item its segment. One launch checks the offsets and notes the segment of every 32nd item, which leaves a
//! search of a few steps for each of the rest.

use super::Cuts;
use crate::{
    Argument, Extent, Item, Length,
    block::Block,
    chunk,
    device::{Offset, Tally},
    kernel::Kernel,
    ops::UnaryOp,
    sink::{Sink, SliceMut},
    source::{Gathered, Map, Slice, Source, Take, Zip, fetch_nothing, repeat},
};

/// Items from one entry of an index to the next.
const SPACING: usize = 32;

/// Checks offsets, counts the items between the first and the last, and writes the index for an [`Expand`].
#[derive(Argument)]
#[allow(missing_docs)]
pub struct IndexOffsets<'a> {
    pub cuts: Cuts<'a>,
    /// Has [`IndexOffsets::entries`].
    pub index: SliceMut<'a, usize>,
    /// The most items.
    pub capacity: Length<'a>,
    pub tally: Tally<'a>,
}

impl IndexOffsets<'_> {
    /// The length of the index for `items` items.
    #[inline(always)]
    pub const fn entries(items: usize) -> usize {
        items.div_ceil(SPACING) + 1
    }
}

// SAFETY: it has no collectives, and each entry is written by one thread.
unsafe impl Kernel for IndexOffsets<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (cuts, items) = (&self.cuts, self.cuts.covered(isize::MAX as usize));
        let threads = block.blocks() as usize * block.threads() as usize;
        let entries = if items.is_empty() { 0 } else { Self::entries(items.len().min(self.capacity.most())) };
        // SAFETY: the cuts that it reads exist, and one thread tallies.
        unsafe {
            for entry in (block.global_thread()..entries).step_by(threads.max(1)) {
                self.index.set(block, entry, segment_of(cuts, items.start + entry * SPACING, 0, cuts.len() - 2));
            }
            cuts.check(block, isize::MAX as usize, block.global_thread()..cuts.len(), threads);
            if block.global_thread() == 0 {
                self.tally.set(items.len(), self.capacity.most());
            }
        }
    }
}

/// The last segment of `first..=last` that starts at or before `item`, or else the first.
///
/// # Safety
/// Runs in a kernel, and those segments exist.
#[inline(always)]
unsafe fn segment_of(cuts: &Cuts<'_>, item: usize, first: usize, last: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { cuts.first_after(item, first + 1..last + 1) - 1 }
}

/// For each item of some segments, that segment and the item's rank in it.
#[derive(Argument, Clone, Copy)]
pub struct Expand<'a> {
    cuts: Cuts<'a>,
    index: Slice<'a, usize>,
    len: Length<'a>,
}

impl<'a> Expand<'a> {
    /// # Safety
    /// An [`IndexOffsets`] on these cuts has written the index, and counted `len`.
    #[doc(hidden)]
    pub unsafe fn new(cuts: Cuts<'a>, index: Slice<'a, usize>, len: Length<'a>) -> Self {
        Self { cuts, index, len }
    }

    /// Item `i` of `source`, once for each item of segment `i`.
    #[doc(hidden)]
    pub fn repeating<S: Source<Item: Item>>(self, source: S) -> impl Source<Item = S::Item> {
        // The pairing checks that there is one for each segment.
        let checked = Zip::new(source, Take::new(repeat(true, usize::MAX), self.cuts.segments()));
        Gathered::new(Map::new(checked, First), Map::new(self, First))
    }
}

// SAFETY: it reads only the index and the offsets, within their lengths.
unsafe impl Source for Expand<'_> {
    type Item = (usize, usize);

    fetch_nothing!();

    #[inline(always)]
    fn len(&self) -> usize {
        self.len.most()
    }

    fn extent(&self) -> Extent {
        Extent::of(self.len)
    }

    #[inline(always)]
    unsafe fn item(&self, (): &(), start: usize, index: usize) -> (usize, usize) {
        // SAFETY: the index has an entry on either side of each item, and whatever the offsets are, each names a
        // segment.
        unsafe {
            let [first, last] = [0, 1].map(|side| chunk::read(self.index.address((start + index) / SPACING + side)));
            let item = self.cuts.get(0).wrapping_add(start + index);
            let segment = segment_of(&self.cuts, item, first, last);
            (segment, item.wrapping_sub(self.cuts.get(segment)))
        }
    }
}

/// The first of a pair.
#[derive(Item, Clone, Copy)]
struct First;

impl<A, B> UnaryOp<(A, B)> for First {
    type Output = A;

    #[inline(always)]
    fn apply(&self, (first, _): (A, B)) -> A {
        first
    }
}

/// Widens a size, so that a sum of them does not wrap. A negative one makes their offsets decrease.
#[derive(Item, Clone, Copy)]
pub struct Size;

impl<T: Offset> UnaryOp<T> for Size {
    type Output = i64;

    #[inline(always)]
    fn apply(&self, size: T) -> i64 {
        size.as_() as i64
    }
}
