//! Chooses a radix sort's kernels, from what the host knows. Each then sees on the device how much is left for it.

use crate::block::RADIX;
use warpfold_kernels::device::{segments::Cuts, sort::Digits};

/// Comparing each key with each is quickest up to this many comparisons for each multiprocessor.
const FEW_COMPARISONS: usize = 1 << 16;

/// What there is to sort.
pub(super) struct Job<'c> {
    pub len: usize,
    pub digits: Digits,
    pub cuts: Option<Cuts<'c>>,
    /// Whether the keys are whole bytes with no values, so that those of one value cannot be told apart.
    pub is_byte: bool,
}

/// The kernels that a sort may need, in their order.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// Whether one kernel for few keys can take the place of all others.
    pub is_few: bool,
    /// For a first sweep, how many top digits it may stop at.
    pub bucket_digits: Option<u32>,
    /// Whether that only counts, and the keys are written from the counts.
    pub only_counts: bool,
    pub finishes: bool,
    /// The most spans that a second sweep can get.
    pub spans: usize,
    /// How often random keys would move from one buffer to another. The finish alone can work in place.
    pub likely_trips: u32,
}

impl Route {
    /// For windows of `capacity` keys.
    pub fn choose(Job { len, digits, cuts, is_byte }: Job<'_>, capacity: u32, multiprocessors: u32) -> Self {
        let finish =
            Self { is_few: false, bucket_digits: None, only_counts: false, finishes: true, spans: 0, likely_trips: 0 };
        let (spans, windows) = (len / (capacity as usize + 1), len.div_ceil(bucket_len(capacity)));
        if spans == 0 {
            let work = len.saturating_mul(len.max(cuts.map_or(0, |cuts| cuts.segments().most())));
            let is_few = len > 0 && work <= FEW_COMPARISONS * multiprocessors as usize;
            return Self { is_few, likely_trips: is_few.into(), ..finish };
        }
        let likely_trips = digits.count().min(windows.next_power_of_two().ilog2().div_ceil(8) + 1);
        let sweep = |bucket_digits| Self { bucket_digits: Some(bucket_digits), likely_trips, ..finish };
        match cuts.map(|cuts| cuts.columns()) {
            Some(Some(columns)) => {
                Self { spans: if columns > capacity as usize { len / columns } else { 0 }, ..finish }
            }
            Some(None) => Self { spans, ..finish },
            None if is_byte => Self { only_counts: true, finishes: false, likely_trips: 0, ..sweep(0) },
            None if digits.count() < 3 => Self { finishes: false, ..sweep(0) },
            // The counts of one digit are the very sizes of its buckets, so none can turn out too large.
            None if windows <= (RADIX - RADIX / 16) as usize => sweep(1),
            None => Self { spans, ..sweep(digits.count()) },
        }
    }

    pub fn sweeps(self) -> bool {
        self.bucket_digits.is_some() || self.spans > 0
    }
}

/// The largest that a bucket should be expected to be. It leaves a window room for chance.
pub(super) fn bucket_len(capacity: u32) -> usize {
    (capacity - capacity / 8) as usize
}
