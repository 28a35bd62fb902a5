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
    fn at(text: Table<u8>, start: usize) -> Self {
        let len = (start..text.len()).take_while(|&index| !text.get(index).is_ascii_whitespace()).count();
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
    let mut starts = counting(0..text.len()).select(
        gpu,
        gpu!(with(text) move |index| {
            !text.get(index).is_ascii_whitespace() && (index == 0 || text.get(index - 1).is_ascii_whitespace())
        }),
    )?;
    // One wait here sizes all that follows by the words, and not by the bytes.
    starts.settle()?;
    let mut words = starts.map(gpu!(with(text) move |start| Word::at(text, start))).collect(gpu)?;
    drop(starts);

    words.sort_by_in_place(gpu, gpu!(with(text) move |a, b| a.compare(b, text).is_lt()))?;
    let runs = words.keys_by(gpu!(with(text) move |a, b| a.compare(b, text).is_eq()));
    let (distinct, counts) = runs.run_length_encode::<u64>(gpu)?;

    // Of counts that tie, top-k takes the earlier, and the words are in byte order.
    let (counts, ranking) = counts.top_k(gpu, k, Order::DESCENDING)?;
    let places = distinct.gather(&ranking).collect(gpu)?.to_vec()?.into_iter();
    Ok(counts.to_vec()?.into_iter().zip(places.map(|word| word.start..word.start + word.len)).collect())
}
