//! Counts the words of a text. Words are sorted by their own bytes and never hashed, so counts are exact.

use alloc::vec::Vec;
use core::{cmp::Ordering, ops::Range};
use warpfold::{Result, closure::Table, prelude::*};

const PREFIX_BYTES: usize = size_of::<u64>();

/// A word's place in the text.
#[derive(Item, Clone, Copy)]
struct Word {
    /// Its first bytes, big-endian and padded with zeroes. They settle most comparisons without the text.
    prefix: u64,
    start: usize,
    len: usize,
}

impl Word {
    fn between(text: Table<u8>, start: usize, end: usize) -> Self {
        let len = end - start;
        let byte = |index| if index < len { text.get(start + index) } else { 0 };
        let prefix = (0..PREFIX_BYTES).fold(0, |prefix, index| prefix << 8 | u64::from(byte(index)));
        Self { prefix, start, len }
    }

    fn compare(self, other: Self, text: Table<u8>) -> Ordering {
        let rest = |word: Self| (PREFIX_BYTES..word.len).map(move |index| text.get(word.start + index));
        self.prefix.cmp(&other.prefix).then_with(|| rest(self).cmp(rest(other))).then(self.len.cmp(&other.len))
    }
}

/// The `k` commonest words of `text`, as each one's count and one place where it stands. Ties are in byte order.
pub fn commonest(gpu: &Gpu, text: Slice<u8>, k: usize) -> Result<Vec<(u64, Range<usize>)>> {
    let is_border = gpu!(with(text) move |index| {
        let is_in_word = |index| index < text.len() && !text.get(index).is_ascii_whitespace();
        is_in_word(index) != (index > 0 && is_in_word(index - 1))
    });
    let mut borders = counting(0..text.len() + 1).select(gpu, is_border)?;
    // One wait here sizes all that follows by the words, and not by the bytes.
    let len = borders.settle()? / 2;
    let word = gpu!(with(text, borders = &borders) move |word| {
        Word::between(text, borders.get(2 * word), borders.get(2 * word + 1))
    });
    let mut words = counting(0..len).map(word).collect(gpu)?;
    drop(borders);

    words.sort_by_in_place(gpu, gpu!(with(text) move |a, b| a.compare(b, text).is_lt()))?;
    let runs = words.keys_by(gpu!(with(text) move |a, b| a.compare(b, text).is_eq()));
    let (distinct, counts) = runs.run_length_encode::<u64>(gpu)?;

    // Of counts that tie, top-k takes the earlier, and the words are in byte order.
    let (counts, ranking) = counts.top_k(gpu, k, Order::DESCENDING)?;
    let places = distinct.gather(&ranking).collect(gpu)?.to_vec()?.into_iter();
    Ok(counts.to_vec()?.into_iter().zip(places.map(|word| word.start..word.start + word.len)).collect())
}
