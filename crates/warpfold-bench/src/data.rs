//! The benchmarks' inputs, and digests of their outputs. The peer computes both by the same formulas.

use num_traits::AsPrimitive;
use warpfold::{Result, bf16, f16, ops::Primitive, prelude::*};

/// What the input holds.
#[derive(Clone, Copy, Debug)]
pub enum Data {
    /// Random values from 0 to 99.
    Random,
    /// The same, with one 100 a hundredth of the way in.
    Needle,
    /// Random values from −50 to 50, whose float sums are exact in any order.
    Centred,
    /// Each item's index.
    Ascending,
    /// From 0 to 99, in order.
    Sorted,
    /// All 7.
    Constant,
    /// Half are 0, a quarter 1, an eighth 2, and so on.
    Skewed,
    /// Random values below 2<sup>30</sup>.
    Wide,
    /// Random values over the item's whole range.
    Bits,
    /// Evenly spread 32-bit values, in order.
    Rising,
    /// The same backwards.
    Falling,
    /// Sixteen values from the whole range.
    Few,
    /// A bell curve from −510 to 510.
    Bell,
    /// The same, but a quarter are NaN, a quarter 0 and a quarter −0.
    Holes,
    /// Two sorted halves, with about half of their values in common.
    Halves,
    /// Two halves, each from 0 to 99 in order.
    CoarseHalves,
}

/// The values that stand for these two floats.
const NAN: i64 = i64::MIN;
const NEGATIVE_ZERO: i64 = i64::MIN + 1;

/// Where the copies of an input lie in their buffer. Timed calls take them in turn, so that none is still in the cache.
#[derive(Item, Clone, Copy)]
pub struct Layout {
    /// Items in each.
    pub len: usize,
    /// Items from one to the next.
    pub stride: usize,
    /// Items before the first.
    pub offset: usize,
}

/// An item that the benchmarks can make and digest.
pub trait Sample: Item {
    /// Its name in a case's.
    const NAME: &str;
    /// Makes one.
    fn from_value(value: i64) -> Self;
    /// Digests one.
    fn digest(self) -> u64;
}

/// A primitive sample.
pub trait Number: Sample + Primitive {}

macro_rules! numbers {
    ($($number:ident)*) => {$(
        impl Sample for $number {
            const NAME: &str = stringify!($number);

            fn from_value(value: i64) -> Self {
                match value {
                    NAN => f32::NAN.as_(),
                    NEGATIVE_ZERO => (-0f32).as_(),
                    _ => value.as_(),
                }
            }

            fn digest(self) -> u64 {
                AsPrimitive::<i64>::as_(self) as u64
            }
        }

        impl Number for $number {}
    )*};
}
numbers!(u8 i16 i32 u32 i64 f32 f64);

macro_rules! halves {
    ($($half:ident)*) => {$(
        impl Sample for $half {
            const NAME: &str = stringify!($half);

            fn from_value(value: i64) -> Self {
                Self::from_f32(value as f32)
            }

            fn digest(self) -> u64 {
                self.to_f32().digest()
            }
        }
    )*};
}
halves!(f16 bf16);

/// The map x ↦ scale·x + shift: 16 bytes, whose composition is not commutative.
#[derive(Item, Clone, Copy)]
pub struct Affine {
    scale: u64,
    pub(crate) shift: u64,
}

impl Affine {
    /// Leaves x alone.
    pub const IDENTITY: Self = Self { scale: 1, shift: 0 };

    /// This map, then `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(next.scale),
            shift: self.shift.wrapping_mul(next.scale).wrapping_add(next.shift),
        }
    }
}

impl Sample for Affine {
    const NAME: &str = "struct16";

    fn from_value(value: i64) -> Self {
        Self { scale: 2 * value as u64 + 1, shift: value as u64 }
    }

    fn digest(self) -> u64 {
        self.scale.wrapping_mul(3) ^ self.shift
    }
}

/// Fills a buffer with copies of an input, each with random values of its own.
pub fn generate<T: Sample>(gpu: &Gpu, buffer: &mut DeviceVec<T>, data: Data, layout: Layout) -> Result<()> {
    let data = data as u8;
    buffer.tabulate(gpu, gpu!(move |index| T::from_value(value(data, layout, index))))
}

fn value(data: u8, Layout { len, stride, offset }: Layout, index: usize) -> i64 {
    let place = (index + stride - offset) % stride;
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let (bits, random, half) = (mixed ^ mixed >> 32, (mixed >> 32) as u32, (len / 2).max(1));
    match data {
        _ if data == Data::Needle as u8 && place == len / 100 => 100,
        _ if data == Data::Centred as u8 => i64::from(random % 101) - 50,
        _ if data == Data::Ascending as u8 => place as i64,
        _ if data == Data::Sorted as u8 => (place * 100 / len) as i64,
        _ if data == Data::Constant as u8 => 7,
        _ if data == Data::Skewed as u8 => random.leading_zeros().into(),
        _ if data == Data::Wide as u8 => (random >> 2).into(),
        _ if data == Data::Bits as u8 => bits as i64,
        _ if data == Data::Rising as u8 => ((place << 32) / len) as i64,
        _ if data == Data::Falling as u8 => (((len - place % len) << 32) / len - 1) as i64,
        _ if data == Data::Few as u8 => u64::from(random % 16 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64,
        _ if data == Data::Holes as u8 && !bits.is_multiple_of(4) => {
            NAN * i64::from(bits % 4 > 1) + i64::from(bits % 4 == 3)
        }
        _ if data == Data::Bell as u8 || data == Data::Holes as u8 => {
            random.to_le_bytes().map(i64::from).iter().sum::<i64>() - 510
        }
        _ if data == Data::Halves as u8 => (place % half * 2 + random as usize % 2) as i64,
        _ if data == Data::CoarseHalves as u8 => (place % half * 100 / half) as i64,
        _ => (random % 100).into(),
    }
}

/// A hash of the items and their order.
pub fn digest<T: Sample>(gpu: &Gpu, items: Slice<T>) -> Result<u64> {
    let weighted =
        items.zip(counting(0..items.len() as u64)).map(gpu!(|(item, index)| item.digest().wrapping_mul(2 * index + 1)));
    weighted.sum(gpu)?.get()
}
