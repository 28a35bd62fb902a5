//! Sorts a window's words, whatever its segments are.
//!
//! Each key guesses its place by interpolating between the least key and the greatest, and goes to a bin for that.
//! Evenly spread keys are then within a few places of their own, and a few rounds of swapping neighbours in registers
//! finish the job. Keys that crowd into one bin go through a sorting network instead.
//!
//! A word has its guess, to a 64th of a place, above its index. Only words that guess alike need their keys compared.

use super::{
    BINS, INDEX_BITS, INDICES, Payload, RUN, Score, Window,
    marks::{Heads, mark_segments},
};
use crate::{
    arch::{self, LANES},
    chunk::Chunk,
    device::segments::Cuts,
    ops::RadixKey,
};
use core::sync::atomic::Ordering::Relaxed;

const FRACTION_BITS: u32 = u32::BITS - 2 * INDEX_BITS;

/// A bin is two places wide.
const BIN_SHIFT: u32 = INDEX_BITS + FRACTION_BITS + 1;

/// So many rounds of swapping are cheap enough not to be worth avoiding.
const FEW_ROUNDS: u32 = 16;

impl<K: RadixKey, V: Payload, B: Score> Window<'_, K, V, B> {
    /// Each warp has loaded its keys. It notes the heads if numbering `restarts`.
    #[inline(always)]
    pub(super) unsafe fn interpolate(&self, cuts: &Cuts<'_>, restarts: bool) {
        let (block, is_cut) = (self.block, self.is_cut(cuts));
        // SAFETY: barriers part the steps, each of which leaves a word for each key in some order.
        unsafe {
            self.bins.set_run(self.first / 2, 2, [0; BINS]);
            let (least, greatest) = self.extremes();
            let mut marks = [self.len - 1; RUN];
            if is_cut {
                marks = mark_segments(block, cuts, self.cuts.clone(), self.items(), self.words);
            }
            if V::EXISTS && restarts {
                self.heads.set(block.thread(), Heads::of(&marks));
            }
            let words = self.guess(least, greatest - least, marks);
            // With two guesses for each value, keys that guess alike tie.
            let is_exact = !is_cut && greatest - least < B::truncating(((self.len - 1) << (FRACTION_BITS - 1)).into());

            // A network takes about as long as this many rounds.
            let fullest = self.afresh().place_bins();
            if fullest > 32 + self.len / 16 {
                return self.sort_crowd(words);
            }
            self.fill_bins(words);
            if fullest <= FEW_ROUNDS || !self.has_uniform_bins() {
                self.swap_neighbours(fullest);
                if !is_exact {
                    self.order_alike();
                }
            }
        }
    }

    /// The least score and the greatest.
    #[inline(always)]
    unsafe fn extremes(&self) -> (B, B) {
        let (mut own, widen) = ((B::max_value(), B::zero()), |a: (B, B), b: (B, B)| (a.0.min(b.0), a.1.max(b.1)));
        self.block.warp().barrier();
        if self.has_keys {
            for group in 0..RUN / 4 {
                // SAFETY: this warp has loaded the keys.
                let keys = unsafe { self.keys.skip(self.first).get_run::<4>(4 * group as u32, 4) };
                for step in 0..4 {
                    let score = self.judge.score(keys[step]);
                    own = widen(own, (score, score));
                }
            }
        }
        self.block.reduce_loosely(own, widen)
    }

    /// Whether it may have more than one segment.
    #[inline(always)]
    fn is_cut(&self, cuts: &Cuts<'_>) -> bool {
        let (warp, cut) = (self.block.warp(), self.cuts.start + self.block.warp().lane() as usize);
        // SAFETY: the cut exists.
        let is_within = || (self.start + 1..self.items().end).contains(&unsafe { cuts.get(cut) });
        self.cuts.len() > LANES as usize || warp.ballot(cut < cuts.len() && is_within()) != 0
    }

    /// This thread's words, which it counts in their bins.
    ///
    /// No guess is for a segment's last place, so that one segment's greatest keys share no bin with the next's least.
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

    /// Moves each word into its bin, in no order.
    #[inline(always)]
    unsafe fn fill_bins(&self, words: [u32; RUN]) {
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
        }
        self.block.barrier();
    }

    /// Whether each bin holds only copies of one key, with nothing else to tell them apart. Any order is then the right
    /// one.
    #[inline(always)]
    unsafe fn has_uniform_bins(&self) -> bool {
        if V::EXISTS || size_of::<K>() != K::DIGITS as usize {
            return false;
        }
        let mut differs = false;
        // SAFETY: each word has the index of a key, which has no padding and is no wider than its score.
        unsafe {
            let bits = |word: u32| Chunk::of(self.keys.get(word % INDICES)).cast::<B>().get(0);
            let (mut first, mut before) = (self.first, self.words.get(self.first.min(self.len).saturating_sub(1)));
            while first < self.len.min(self.first + RUN as u32) {
                arch::keep_loop_rolled();
                let words = self.words.get_run::<4>(first, 4);
                for step in 0..4 {
                    let is_other = (words[step] ^ before >= INDICES) | (bits(words[step]) != bits(before));
                    differs |= (words[step] ^ before < 1 << BIN_SHIFT) & is_other & (first + (step as u32) < self.len);
                    before = words[step];
                }
                first += 4;
            }
        }
        !self.block.any(differs)
    }

    /// Odd-even transposition, which sorts every bin in as many rounds as the fullest has words.
    #[inline(always)]
    unsafe fn swap_neighbours(&self, rounds: u32) {
        let (block, thread) = (self.block, self.block.thread());
        let has_next = self.first + (RUN as u32) < self.len;
        // SAFETY: the bins are free now. Threads pass on their ends through two pairs of arrays there, in turns.
        unsafe {
            let mut words = if self.has_keys { self.words.get_run(self.first, 4) } else { [0; RUN] };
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

    /// The same in shared memory, by their keys, among neighbours that guess alike, until none swap but lone pairs.
    #[inline(always)]
    unsafe fn order_alike(&self) {
        let (mut alike, mut chained) = (0u32, 0u32);
        // SAFETY: the words exist, and the pairs of one round are apart.
        unsafe {
            if self.first < self.len {
                let words = self.words.get_run::<RUN>(self.first, 4);
                let around = [self.first.saturating_sub(1), self.first + RUN as u32, self.first + RUN as u32 + 1];
                let [before, after, last] = around.map(|slot| self.words.get(slot.min(self.len - 1)));
                let are_alike = |left: u32, right: u32| u32::from(left ^ right < INDICES);
                for step in 0..RUN {
                    alike |= are_alike(words[step], if step + 1 < RUN { words[step + 1] } else { after }) << step;
                }
                alike &= (1 << (self.len - 1 - self.first).min(RUN as u32)) - 1;
                chained = alike << 1 | alike >> 1 | are_alike(before, words[0]) | are_alike(after, last) << (RUN - 1);
            }
            let mut goes_on = alike != 0;
            while self.block.any(goes_on) {
                goes_on = false;
                for parity in 0..arch::opaque(2) {
                    arch::keep_loop_rolled();
                    let mut pairs = alike & 0x5555_5555 << parity;
                    while pairs != 0 {
                        let (step, slot) = (pairs.trailing_zeros(), self.first + pairs.trailing_zeros());
                        let swaps = self.words.order(slot, slot + 1, &|left, right| self.precedes(left, right));
                        goes_on |= swaps & (chained >> step & 1 == 1);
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
