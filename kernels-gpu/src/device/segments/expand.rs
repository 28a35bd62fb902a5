//! Gives each item its segment, by a search.
//!
//! For many items, a launch first checks the offsets and notes the segment of every 32nd item, which leaves each search
//! a step or two. For few, that launch would take longer than the searches, and the kernel that reads them does the
//! check.

use super::{Cuts, Untyped};
use crate::{
    Argument, Buffer, Extent, Fault, Faults, Fingerprint, Item, Length, arch,
    block::Block,
    chunk,
    device::Offset,
    kernel::Kernel,
    ops::UnaryOp,
    sink::{Sink, SliceMut},
    source::{Footprint, Gathered, Map, Slice, Source, Stage, Take, Zip, repeat},
};

/// Items from one entry of an index to the next.
const SPACING: usize = 32;

/// Items that a thread searches for together.
const CHUNK_LEN: usize = 4;

/// Segments on either side of where an item would be, if all were equally long.
const GUESS_REACH: usize = 127;

/// An index pays from this many items on.
const FEWEST_INDEXED: usize = 2 << 20;

/// Without one, the reading kernel may have to check this many offsets more than it has items.
const SPARE_OFFSETS: usize = 1024;

/// Checks offsets, and writes the index for an [`Expand`].
#[derive(Argument)]
#[allow(missing_docs)]
pub struct IndexOffsets<'a> {
    pub cuts: Cuts<'a>,
    /// Has [`IndexOffsets::entries`].
    pub index: SliceMut<'a, usize>,
}

impl IndexOffsets<'_> {
    /// The length of the index for up to `capacity` items, if they need one.
    #[inline]
    pub fn entries(capacity: usize, segments: usize) -> Option<usize> {
        (capacity >= FEWEST_INDEXED || segments > capacity + SPARE_OFFSETS).then(|| capacity.div_ceil(SPACING) + 1)
    }
}

// SAFETY: it has no collectives, and each entry is written by one thread.
unsafe impl Kernel for IndexOffsets<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (cuts, items) = (&self.cuts, self.cuts.covered(isize::MAX as usize));
        let entries = if items.is_empty() { 0 } else { Sink::len(&self.index).min(items.len().div_ceil(SPACING) + 1) };
        for entry in block.share_of_launch(entries) {
            // SAFETY: with items there are segments.
            let segment = unsafe { cuts.first_after(items.start + entry * SPACING, 1..cuts.len() - 1) - 1 };
            self.index.set(block, entry, segment);
        }
        check(block, cuts);
    }
}

#[inline(always)]
fn check(block: Block<'_>, cuts: &Cuts<'_>) {
    cuts.check(block, isize::MAX as usize, block.global_thread()..cuts.len(), block.global_threads());
}

/// For each item of some segments, that segment and the item's rank in it.
#[derive(Clone, Copy)]
pub struct Expand<'a> {
    cuts: Cuts<'a>,
    index: Untyped<'a>,
    /// The capacity until it arrives, and then the items from the first offset on.
    len: Length<'a>,
    start: usize,
}

impl<'a> Expand<'a> {
    /// # Safety
    /// The cuts are at offsets. If there is an index, it has the entries for that capacity, and an [`IndexOffsets`] on
    /// these cuts has written them.
    #[doc(hidden)]
    pub unsafe fn new(cuts: Cuts<'a>, index: Option<Slice<'a, usize>>, capacity: Length<'a>) -> Self {
        Self { cuts, index: index.map_or(Untyped::absent(0), Untyped::reading), len: capacity, start: 0 }
    }

    /// The first and last segment that some items may lie in: those around a guess if they hold the items, or else all.
    ///
    /// # Safety
    /// Runs in a kernel, and the items exist.
    #[inline(always)]
    unsafe fn bracket(&self, item: usize, len: usize) -> [usize; 2] {
        let last = self.cuts.len() - 2;
        let guess = last.min((item as f32 / self.len.most() as f32 * last as f32) as usize);
        let near = [guess.saturating_sub(GUESS_REACH), last.min(guess + GUESS_REACH)];
        // SAFETY: those segments exist.
        let [start, end] = unsafe { self.cuts.get_all([near[0], near[1] + 1]) };
        if start <= self.start + item && self.start + item + len <= end { near } else { [0, last] }
    }

    /// Item `i` of `source`, once for each item of segment `i`.
    #[doc(hidden)]
    pub fn repeating<S: Source<Item: Item>>(self, source: S) -> impl Source<Item = S::Item> {
        // The pairing checks that there is one for each segment.
        let checked = Zip::new(source, Take::new(repeat(true, usize::MAX), self.cuts.segments()));
        Gathered::new(Map::new(checked, First), Map::new(self, First))
    }
}

// SAFETY: it reports all its views. They all arrive but the index, whose length it does not use.
unsafe impl Argument for Expand<'_> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<Cuts<'_>>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.cuts.visit(visitor);
        self.index.visit(visitor);
        self.len.visit(visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        // SAFETY: the caller's promise.
        unsafe {
            self.cuts.arrive(block, faults);
            self.len.arrive(block, faults);
            let (items, capacity) = (self.cuts.covered(isize::MAX as usize), self.len.most());
            if !self.index.exists() {
                check(block, &self.cuts);
            }
            if items.len() > capacity && block.global_thread() == 0 {
                faults.report(Fault::OutputTooShort { needed: items.len(), len: capacity });
            }
            block.warp().barrier();
            (self.start, self.len) = (items.start, arch::uniform(items.len().min(capacity)).into());
        }
    }
}

// SAFETY: it reads only the index and the offsets, within their lengths.
unsafe impl Source for Expand<'_> {
    type Item = (usize, usize);
    type Fetched = [Self::Item; CHUNK_LEN];
    const FOOTPRINT: Footprint = Footprint::computed(CHUNK_LEN);

    #[inline(always)]
    fn len(&self) -> usize {
        self.len.most()
    }

    fn extent(&self) -> Extent {
        Extent::AtMost
    }

    #[inline(always)]
    unsafe fn fetch<const N: usize>(
        &self,
        _: Option<Stage>,
        start: usize,
        offsets: [u32; N],
        len: usize,
    ) -> [Self::Fetched; N] {
        let mut chunks = [[(0, 0); CHUNK_LEN]; N];
        for row in 0..N {
            let item = start + offsets[row] as usize;
            // SAFETY: an index has an entry on either side of each item, and whatever the offsets are, each names a
            // segment.
            unsafe {
                let [first, last] = match self.index.exists() {
                    true => [item / SPACING, (item + len - 1) / SPACING + 1]
                        .map(|entry| chunk::read(self.index.address(entry))),
                    false => self.bracket(item, len),
                };
                let segments = self.cuts.segments_of::<CHUNK_LEN>(self.start + item, first, last);
                let starts = self.cuts.get_all(segments);
                for index in 0..len {
                    chunks[row][index] = (segments[index], (self.start + item + index).wrapping_sub(starts[index]));
                }
            }
        }
        chunks
    }

    #[inline(always)]
    unsafe fn item(&self, chunk: &Self::Fetched, _: usize, index: usize) -> (usize, usize) {
        chunk[index]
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
