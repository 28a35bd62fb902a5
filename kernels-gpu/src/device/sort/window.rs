//! Sorts a few thousand keys in shared memory, in about the time of one radix pass however wide they are.
//!
//! The keys stay where they were loaded. What gets sorted is one *word* for each, with its index in the low bits.

mod interpolate;
mod marks;
mod short;

use super::{
    Cargo, Judge, Payload, Score,
    cargo::{Leg, Trip},
    finish::Border,
};
use crate::{
    arch::{self, LANES},
    block::{Block, Slots},
    chunk::Chunk,
    ops::RadixKey,
};
use core::{marker::PhantomData, ops::Range};
use marks::Heads;
use short::ShortSegments;

/// Each thread has this many consecutive keys. It is an odd number of vectors, which keeps the lanes in different
/// banks.
pub const RUN: usize = 20;
const STRETCH: u32 = RUN as u32 * LANES;

/// Rows of a warp's stretch whose loads are under way together.
const fn batch<K, T>() -> usize {
    if size_of::<K>() <= 4 && size_of::<T>() <= 4 { RUN } else { RUN / 2 }
}

const INDEX_BITS: u32 = 13;
const INDICES: u32 = 1 << INDEX_BITS;

/// Each thread has this many counters, for interpolating.
const BINS: usize = RUN / 2;

/// Whole buckets or segments, which all threads sort together.
pub(super) struct Window<'k, K, V, B> {
    block: Block<'k>,
    judge: Judge,
    start: usize,
    len: u32,
    /// Those that may end its segments. The last may be one past all cuts.
    cuts: Range<usize>,
    /// The index of this thread's first key. The last warp with any has made-up ones past the end, whose words stay
    /// there.
    first: u32,
    has_keys: bool,
    words: Slots<u32>,
    bins: Slots<u32>,
    heads: Slots<Heads>,
    /// In their first order. The values take their place in the end.
    keys: Slots<K>,
    values: Slots<V>,
    score: PhantomData<B>,
}

impl<'k, K: RadixKey, V: Payload, B: Score> Window<'k, K, V, B> {
    pub const fn bytes(threads: u32) -> usize {
        let item = if size_of::<K>() > size_of::<V>() { size_of::<K>() } else { size_of::<V>() };
        threads as usize * (4 * (RUN + BINS + 1) + RUN * item)
    }

    /// # Safety
    /// The launch has its shared memory, and at most 256 threads. They have room for the keys between the borders, of
    /// which there are some.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, judge: Judge, from: Border, to: Border) -> Self {
        let (len, items) = ((to.item - from.item) as u32, block.threads() * 4 * (RUN + BINS + 1) as u32);
        Self {
            block,
            judge,
            start: from.item,
            len,
            cuts: from.cut..to.cut.max(from.cut) + 1,
            first: block.thread() * RUN as u32,
            has_keys: block.warp().index() * STRETCH < len,
            words: Slots::at(block, 0),
            bins: Slots::at(block, block.threads() * 4 * RUN as u32),
            heads: Slots::at(block, items - 4 * block.threads()),
            keys: Slots::at(block, items),
            values: Slots::at(block, items),
            score: PhantomData,
        }
    }

    /// # Safety
    /// The keys exist, and there is room for them.
    #[inline(always)]
    pub unsafe fn sort(self, cargo: &Cargo<'_, K, V>, trip: Trip<K, V>) {
        let (block, restarts) = (self.block, cargo.numbering.restarts);
        // SAFETY: the caller's promise. Either way there is a word for each key, in their order, after a barrier.
        unsafe {
            if V::EXISTS && !trip.numbers_keys {
                trip.values.prefetch(block.warp(), self.start, self.len);
            }
            self.load(trip.keys, self.keys);
            let room = (self.bins, block.threads() * BINS as u32);
            let short = ShortSegments::find(block, &cargo.cuts, self.cuts.clone(), self.items(), room);
            match short {
                Some(segments) => self.sort_short(segments),
                None => self.afresh().interpolate(&cargo.cuts, restarts),
            }
            self.store(
                trip,
                #[inline(always)]
                |step| match (restarts, short, self.first + step) {
                    (false, _, index) => (index, self.start + index as usize),
                    (_, None, index) => (index, self.heads.get(block.thread()).rank(self.first, step) as usize),
                    (_, Some(_), slot) => (self.words.get(slot) % INDICES, (self.words.get(slot) / INDICES) as usize),
                },
            );
        }
        block.barrier();
    }

    /// See [`Block::afresh`].
    #[inline(always)]
    fn afresh(&self) -> Self {
        let block = self.block.afresh();
        Self { block, first: block.thread() * RUN as u32, cuts: self.cuts.clone(), ..*self }
    }

    /// Above its index, each word gets its key's rank in its segment.
    #[inline(always)]
    unsafe fn sort_short(&self, segments: ShortSegments<'_>) {
        // SAFETY: the segments cover the keys, and give each a place of its own.
        unsafe {
            segments.sort(
                #[inline(always)]
                |index| self.judge.score::<K, B>(self.keys.get(index)),
                #[inline(always)]
                |place, start, rank| self.words.set(place, rank * INDICES + start + rank),
            );
            let made_up = self.len.next_multiple_of(STRETCH) - self.len;
            self.block.share(made_up, |past| self.words.set(self.len + past, self.len + past));
        }
        self.block.barrier();
    }

    /// Fills this warp's stretch of `slots`, with copies of the first item past the end.
    #[inline(always)]
    unsafe fn load<T: Copy>(&self, leg: Leg<T>, slots: Slots<T>) {
        self.for_each_batch::<T>(
            #[inline(always)]
            // SAFETY: the items that it reads exist, and the slots are this warp's.
            |first| unsafe {
                let (leg, filler) = (leg.skip(self.start), leg.fetch(self.start, true, Chunk::empty()));
                let mut items = [filler; RUN];
                for row in 0..batch::<K, T>() {
                    let offset = row as u32 * LANES;
                    items[row] = leg.skip(first as usize).fetch(offset as usize, first + offset < self.len, filler);
                }
                arch::end_load_batch();
                for row in 0..batch::<K, T>() {
                    slots.skip(first).set(row as u32 * LANES, items[row].get(0));
                }
            },
        );
    }

    /// For each step of this thread's run, `numbered` gives some key's index and its number.
    #[inline(always)]
    unsafe fn store(&self, trip: Trip<K, V>, numbered: impl Fn(u32) -> (u32, usize)) {
        // SAFETY: the caller's promise. The values replace the keys between barriers.
        unsafe {
            if trip.writes_keys {
                self.gather(self.keys, trip.keys);
            }
            if V::EXISTS {
                self.block.barrier();
                if !trip.numbers_keys {
                    self.load(trip.values, self.values);
                } else if self.has_keys {
                    for step in 0..arch::opaque(RUN as u32) {
                        let (index, number) = numbered(step);
                        self.values.set(index, V::of_index(number));
                    }
                }
                self.block.barrier();
                self.gather(self.values, trip.values);
            }
        }
    }

    /// Writes the items that the words of this warp's stretch name.
    #[inline(always)]
    unsafe fn gather<T: Copy>(&self, slots: Slots<T>, leg: Leg<T>) {
        self.for_each_batch::<T>(
            #[inline(always)]
            // SAFETY: the whole stretch has words, each with the index of an item.
            |first| unsafe {
                let mut items = [slots.get(self.words.get(first) % INDICES); RUN];
                for row in 1..batch::<K, T>() {
                    items[row] = slots.get(self.words.skip(first).get(row as u32 * LANES) % INDICES);
                }
                for row in 0..batch::<K, T>() {
                    if first + row as u32 * LANES < self.len {
                        leg.skip(self.start + first as usize).write(row * LANES as usize, items[row]);
                    }
                }
            },
        );
    }

    /// Shows `visit` this lane's first index in each batch of rows of this warp's stretch.
    #[inline(always)]
    fn for_each_batch<T>(&self, mut visit: impl FnMut(u32)) {
        let warp = self.block.warp();
        for number in 0..if self.has_keys { arch::opaque((RUN / batch::<K, T>()) as u32) } else { 0 } {
            arch::keep_loop_rolled();
            visit(warp.index() * STRETCH + number * batch::<K, T>() as u32 * LANES + warp.lane());
        }
    }

    #[inline(always)]
    fn items(&self) -> Range<usize> {
        self.start..self.start + self.len as usize
    }
}
