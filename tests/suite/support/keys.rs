//! Keys to sort, and the standard library's answer.

use super::{assert_same, gpu, is_emulated, tiny_tiles};
use fastrand::Rng;
use std::{cmp::Ordering, fmt::Debug};
use warpfold::{
    Gpu, Order, bf16, f16,
    ops::RadixKey,
    tuning::{Tables, Tuning},
};

pub const ORDERS: [Order; 2] = [Order::ASCENDING, Order::DESCENDING];

pub trait Key: RadixKey + Debug {
    /// From as many low bits as it has.
    fn from_bits(bits: u128) -> Self;
    fn bits(self) -> u128;
    fn order(&self, other: &Self) -> Ordering;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Key for $integer {
            fn from_bits(bits: u128) -> Self {
                bits as Self
            }

            fn bits(self) -> u128 {
                self as u128
            }

            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize i128);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Key for $float {
            fn from_bits(bits: u128) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u128 {
                self.to_bits().into()
            }

            fn order(&self, other: &Self) -> Ordering {
                self.partial_cmp(other).unwrap_or(self.is_nan().cmp(&other.is_nan()))
            }
        }
    )*};
}
floats!(f16 bf16 f32 f64);

impl Key for (i8, f32) {
    fn from_bits(bits: u128) -> Self {
        ((bits >> 56) as i8 >> 5, Key::from_bits(bits))
    }

    fn bits(self) -> u128 {
        self.0.bits() << 32 | self.1.bits()
    }

    fn order(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0).then(self.1.order(&other.1))
    }
}

pub const SPREADS: [&str; 10] = [
    "random",
    "sorted",
    "reversed",
    "constant",
    "few values",
    "many ties",
    "lowest bits",
    "NaNs and zeroes",
    "equal top bytes",
    "one outlier",
];

pub fn draw_keys<K: Key>(random: &mut Rng, spread: &str, len: usize) -> Vec<K> {
    let (width, base) = (8 * size_of::<K>(), random.u128(..));
    let sign = 1 << (width - 1);
    let values = match spread {
        "constant" => vec![base],
        "few values" => Vec::from_iter((0..random.usize(2..9)).map(|_| random.u128(..))),
        "many ties" => Vec::from_iter((0..len / 40 + 1).map(|_| random.u128(..))),
        // As floats, the last four are NaNs.
        "NaNs and zeroes" => vec![0, sign, 1, sign + 1, base, sign - 1, sign - 2, !0, !1],
        _ => vec![],
    };
    let mut draw = |index: usize| match spread {
        _ if !values.is_empty() => values[random.usize(..values.len())],
        "lowest bits" => base ^ random.u128(..8),
        "one outlier" if index != len / 2 => random.u128(..1 << (width / 2 + 3)),
        // The top two bytes look random, but always agree, so that their buckets are far larger than they promise.
        "equal top bytes" if width > 16 => {
            (random.u128(..256) * 0x101) << (width - 16) | random.u128(..1 << (width - 16))
        }
        _ => random.u128(..),
    };
    let mut keys = Vec::from_iter((0..len).map(|index| K::from_bits(draw(index))));
    match spread {
        "sorted" => keys.sort_by(K::order),
        "reversed" => keys.sort_by(|left, right| right.order(left)),
        _ => {}
    }
    keys
}

pub fn argsort<K: Key>(keys: &[K], order: Order) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..keys.len());
    indices.sort_by(|&left, &right| match order == Order::ASCENDING {
        true => keys[left].order(&keys[right]),
        false => keys[right].order(&keys[left]),
    });
    indices
}

pub fn pick<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

/// Compares bits, which tells NaNs and zeroes apart.
#[track_caller]
pub fn assert_keys_are<K: Key>(actual: &[K], expected: &[K], context: impl Debug) {
    let bits = |keys: &[K]| Vec::from_iter(keys.iter().map(|key| key.bits()));
    assert_same(&bits(actual), &bits(expected), context);
}

/// Tunings whose windows hold 32, 320 and the usual number of keys, each with the longest input to try.
pub fn sort_settings() -> [(Gpu, usize); 3] {
    let (gpu, small) = (gpu(), Tuning { threads: 64, rows: 5, blocks: 2, lookahead_kib: 0 });
    let longest = if is_emulated() { 20_000 } else { 1_500_000 };
    [(tiny_tiles(&gpu), 9000), (gpu.with_tables(Tables::uniform(small)).unwrap(), longest.min(200_000)), (gpu, longest)]
}
