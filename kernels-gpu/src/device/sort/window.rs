//! Sorts a few thousand keys in shared memory, in about the time of one radix pass however wide they are.
//!
//! Each key guesses its place by interpolating between the least key and the greatest, and goes to a bin for that.
//! Evenly spread keys are then within a few places of their own, and a few rounds of swapping neighbours in registers
//! finish the job. Keys that crowd into one bin go through a sorting network instead.
//!
//! What moves is one *word* for each key: its guess, to a 64th of a place, above its index. Only words that guess alike
//! need their keys compared.

use super::{
    Cargo, Judge, Payload, Score,
    cargo::{Leg, Trip},
    finish::Border,
    marks::{Heads, mark_segments},
};
use crate::{
    arch::{self, LANES},
    block::{Block, Slots},
    chunk::Chunk,
    ops::RadixKey,
};
use core::{marker::PhantomData, ops::Range, sync::atomic::Ordering::Relaxed};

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
const FRACTION_BITS: u32 = u32::BITS - 2 * INDEX_BITS;

/// A bin is two places wide.
const BIN_SHIFT: u32 = INDEX_BITS + FRACTION_BITS + 1;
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
        let (block, is_cut) = (self.block, cargo.cuts.len() > 0);
        // SAFETY: the caller's promise. Barriers part the steps, each of which leaves a word for each key in some
        // order.
        unsafe {
            if V::EXISTS && !trip.numbers_keys {
                trip.values.prefetch(block.warp(), self.start, self.len);
            }
            let (least, range) = self.load_keys(trip.keys);
            let mut marks = [self.len; RUN];
            if is_cut {
                marks = mark_segments(
                    block,
                    &cargo.cuts,
                    self.cuts.clone(),
                    self.start..self.start + self.len as usize,
                    self.words,
                );
            }
            if V::EXISTS && cargo.numbering.restarts {
                self.heads.set(block.thread(), Heads::of(&marks));
            }
            let words = self.guess(least, range, marks);

            // A network takes about as long as this many rounds.
            let fullest = self.place_bins();
            if fullest <= 32 + self.len / 16 {
                self.swap_neighbours(self.fill_bins(words), fullest);
                // With two guesses for each value, keys that guess alike tie.
                if is_cut || range >= B::truncating((self.len << (FRACTION_BITS - 1)).into()) {
                    self.order_alike();
                }
            } else {
                self.sort_crowd(words);
            }
            self.store(trip, cargo.numbering.restarts);
        }
        block.barrier();
    }

    /// Clears the bins too. Returns the least score, and how far above that the greatest is.
    #[inline(always)]
    unsafe fn load_keys(&self, leg: Leg<K>) -> (B, B) {
        let (mut least, mut greatest) = (B::max_value(), B::zero());
        // SAFETY: the caller's promise, and the bins are this thread's.
        unsafe {
            self.bins.set_run(self.first / 2, 2, [0; BINS]);
            self.load(
                leg,
                self.keys,
                #[inline(always)]
                |key| {
                    let score = self.judge.score(key);
                    (least, greatest) = (least.min(score), greatest.max(score));
                },
            );
        }
        (least, greatest) =
            self.block.reduce_loosely((least, greatest), |a: (B, B), b: (B, B)| (a.0.min(b.0), a.1.max(b.1)));
        (least, greatest - least)
    }

    /// Fills this warp's stretch of `slots`, with copies of the first item past the end.
    #[inline(always)]
    unsafe fn load<T: Copy>(&self, leg: Leg<T>, slots: Slots<T>, mut visit: impl FnMut(T)) {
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
                    visit(items[row].get(0));
                }
            },
        );
    }

    /// This thread's words, which it counts in their bins.
    #[inline(always)]
    unsafe fn guess(&self, least: B, range: B, mut words: [u32; RUN]) -> [u32; RUN] {
        // A key's fraction of the range is its distance from the least, shifted and scaled to 31 bits.
        let shift = (range | B::one()).leading_zeros() as usize;
        let scale = ((1 << 31) / ((((range | B::one()) << shift).top() >> 16) + 1)) << 16;
        let times = |number: u32, fraction: u32| ((u64::from(number) * u64::from(fraction)) >> 32) as u32;
        if self.has_keys {
            // SAFETY: this warp has loaded the keys. A guess lies within its segment, and so has a bin.
            unsafe {
                for group in 0..RUN / 4 {
                    let keys = self.keys.skip(self.first).get_run::<4>(4 * group as u32, 4);
                    for step in 0..4 {
                        let (word, index) = (&mut words[4 * group + step], self.first + (4 * group + step) as u32);
                        let fraction = times(((self.judge.score::<K, B>(keys[step]) - least) << shift).top(), scale);
                        let guess =
                            (*word >> 16 << FRACTION_BITS) + times((*word & 0xffff) << (FRACTION_BITS + 1), fraction);
                        *word = if index < self.len { guess } else { index << FRACTION_BITS } << INDEX_BITS | index;
                        self.bins.atomic(*word >> BIN_SHIFT).fetch_add(1, Relaxed);
                    }
                }
            }
        }
        self.block.barrier();
        words
    }

    /// Turns each bin's count into its start. Returns the greatest count.
    #[inline(always)]
    unsafe fn place_bins(&self) -> u32 {
        // SAFETY: the bins are this thread's.
        unsafe {
            let (mut bins, mut sum, mut fullest) = (self.bins.get_run::<BINS>(self.first / 2, 2), 0, 0);
            for bin in 0..BINS {
                (bins[bin], sum, fullest) = (sum, sum + bins[bin], fullest.max(bins[bin]));
            }
            // One scan adds the low halves, and keeps the greatest high half.
            let join = |left: u32, right: u32| left.max(right) & !0xffff | (left + right) & 0xffff;
            let (before, all) = self.block.scan_numbers(fullest << 16 | sum, 0, join);
            self.bins.set_run(self.first / 2, 2, bins.map(|start| start + (before & 0xffff)));
            self.block.barrier();
            all >> 16
        }
    }

    /// Moves each word into its bin, in no order. Returns those that are then in this thread's places.
    #[inline(always)]
    unsafe fn fill_bins(&self, mut words: [u32; RUN]) -> [u32; RUN] {
        // SAFETY: the bins have a slot for each word.
        unsafe {
            if self.has_keys {
                for group in 0..RUN / 4 {
                    let group: [u32; 4] = core::array::from_fn(|step| words[4 * group + step]);
                    let slots = group.map(|word| self.bins.atomic(word >> BIN_SHIFT).fetch_add(1, Relaxed));
                    for step in 0..4 {
                        self.words.set(slots[step], group[step]);
                    }
                }
            }
            self.block.barrier();
            if self.has_keys {
                words = self.words.get_run(self.first, 4);
            }
        }
        words
    }

    /// Odd-even transposition, which sorts every bin in as many rounds as the fullest has words.
    #[inline(always)]
    unsafe fn swap_neighbours(&self, mut words: [u32; RUN], rounds: u32) {
        let (block, thread) = (self.block, self.block.thread());
        let has_next = self.first + (RUN as u32) < self.len;
        // SAFETY: the bins are free now. Threads pass on their ends through two pairs of arrays there, in turns.
        unsafe {
            for turn in 0..rounds.div_ceil(2) {
                arch::keep_loop_rolled();
                let firsts = self.bins.skip(turn % 2 * 2 * block.threads());
                let lasts = firsts.skip(block.threads());
                if self.has_keys {
                    order_pairs(&mut words, 0);
                    firsts.set(thread, words[0]);
                    lasts.set(thread, words[RUN - 1]);
                }
                block.barrier();
                if self.has_keys {
                    let before = if thread > 0 { lasts.get(thread - 1) } else { 0 };
                    let after = if has_next { firsts.get(thread + 1) } else { u32::MAX };
                    order_pairs(&mut words, 1);
                    (words[0], words[RUN - 1]) = (words[0].max(before), words[RUN - 1].min(after));
                }
            }
            if self.has_keys {
                self.words.set_run(self.first, 4, words);
            }
        }
        block.barrier();
    }

    /// The same in shared memory, by their keys, among neighbours that guess alike, until none swap.
    #[inline(always)]
    unsafe fn order_alike(&self) {
        let mut alike = 0u32;
        // SAFETY: the words exist, and the pairs of one round are apart.
        unsafe {
            if self.first < self.len {
                let words = self.words.get_run::<RUN>(self.first, 4);
                let after = self.words.get((self.first + RUN as u32).min(self.len - 1));
                for step in 0..RUN {
                    alike |=
                        u32::from(words[step] ^ if step + 1 < RUN { words[step + 1] } else { after } < INDICES) << step;
                }
                alike &= (1 << (self.len - 1 - self.first).min(RUN as u32)) - 1;
            }
            let mut goes_on = alike != 0;
            while self.block.any(goes_on) {
                goes_on = false;
                for parity in 0..arch::opaque(2) {
                    arch::keep_loop_rolled();
                    let mut pairs = alike & 0x5555_5555 << parity;
                    while pairs != 0 {
                        let slot = self.first + pairs.trailing_zeros();
                        goes_on |= self.words.order(slot, slot + 1, &|left, right| self.precedes(left, right));
                        pairs &= pairs - 1;
                    }
                    self.block.barrier();
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn sort_crowd(&self, words: [u32; RUN]) {
        // SAFETY: each key has a word, and those are in a strict order.
        unsafe {
            if self.has_keys {
                self.words.set_run(self.first, 4, words);
            }
            self.block.barrier();
            let precedes =
                |left: u32, right: u32| if left ^ right < INDICES { self.precedes(left, right) } else { left < right };
            let mut descends = false;
            self.block.share(self.len - 1, |slot| descends |= precedes(self.words.get(slot + 1), self.words.get(slot)));
            if self.block.any(descends) {
                self.words.by_network(self.block, self.len, precedes);
            }
        }
    }

    /// If it `restarts`, numbers count from the start of their segments.
    #[inline(always)]
    unsafe fn store(&self, trip: Trip<K, V>, restarts: bool) {
        // SAFETY: the caller's promise. The values replace the keys between barriers.
        unsafe {
            if trip.writes_keys {
                self.gather(self.keys, trip.keys);
            }
            if V::EXISTS {
                self.block.barrier();
                if !trip.numbers_keys {
                    self.load(trip.values, self.values, drop);
                } else if self.has_keys {
                    for step in 0..arch::opaque(RUN as u32) {
                        let index = self.first + step;
                        let number = match restarts {
                            true => self.heads.get(self.block.thread()).rank(self.first, step) as usize,
                            false => self.start + index as usize,
                        };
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

    /// Orders words that guess alike by key, and then by index.
    #[inline(always)]
    unsafe fn precedes(&self, left: u32, right: u32) -> bool {
        // SAFETY: each word has the index of a key.
        let score = |word: u32| self.judge.score::<K, B>(unsafe { self.keys.get(word % INDICES) });
        (score(left), left) < (score(right), right)
    }
}

/// Puts each pair of neighbours from `first` on in order.
#[inline(always)]
fn order_pairs(words: &mut [u32; RUN], first: usize) {
    for pair in 0..(RUN - first) / 2 {
        let low = first + 2 * pair;
        (words[low], words[low + 1]) = (words[low].min(words[low + 1]), words[low].max(words[low + 1]));
    }
}
