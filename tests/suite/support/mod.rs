//! What the tests share.

mod backend;
mod child;
mod guarded;
mod keys;
mod shapes;
mod sweep;
mod watched;

pub use backend::{backend, deferred_gpu, gpu, is_emulated, real_gpu, tiny_tiles};
pub use child::in_children;
pub use guarded::Guarded;
pub use keys::{Key, ORDERS, SPREADS, argsort, assert_keys_are, draw_keys, pick, sort_settings};
pub use shapes::{random_offsets, scan_each};
pub use sweep::{Case, every_offset_pair, sweep};
pub use watched::watched;

#[cfg(feature = "cuda")]
pub use backend::cuda;

use fastrand::Rng;
use std::{fmt::Debug, sync::Arc};
use warpfold::{
    DeviceVec, Gpu, Item,
    pool::{BuddyPool, CachingPool, DriverPool, MemoryResource},
};
use warpfold_tests::items::Sample;

/// What a test returns.
pub type Outcome = warpfold::Result<()>;

/// Uploads a test's input.
pub fn upload<T: Item>(gpu: &Gpu, items: &[T]) -> DeviceVec<T> {
    DeviceVec::from_slice(gpu, items).unwrap()
}

/// Random items.
pub fn samples<T: Sample>(random: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| T::from_bits(random.u64(..))).collect()
}

/// `initial`, if there is one, and then the total through each item.
pub fn running_totals<T: Copy>(initial: Option<T>, items: &[T], op: impl Fn(T, T) -> T) -> Vec<T> {
    let mut totals = Vec::from_iter(initial);
    for &item in items {
        totals.push(totals.last().map_or(item, |&before| op(before, item)));
    }
    totals
}

/// `assert_eq!` for long slices: it shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T], context: impl Debug) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ: {context:?}");
    if let Some(index) = actual.iter().zip(expected).position(|(actual, expected)| actual != expected) {
        panic!("item {index} is {:?}, not {:?}: {context:?}", actual[index], expected[index]);
    }
}

/// Checks that a call fails, with a message that holds each phrase.
#[track_caller]
pub fn assert_fails_saying<T: Debug>(result: warpfold::Result<T>, phrases: &[&str]) {
    let message = result.expect_err("it should fail").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
}

/// Makes a test of a generic function for each of some types, or else for each [`Sample`].
macro_rules! test_each {
    ($test:ident) => {
        test_each!($test: one_byte = u8, two_bytes = u16, three_bytes = [u8; 3], four_bytes = u32,
            four_unaligned_bytes = [u8; 4], eight_bytes = u64, padded_tuple = (u8, u32), twelve_bytes = [u32; 3],
            sixteen_bytes = warpfold_tests::items::Matrix, large_struct = warpfold_tests::items::Large);
    };
    ($test:ident: $($name:ident = $type:ty),+) => {
        mod $test {$(
            #[test]
            fn $name() -> $crate::support::Outcome {
                super::$test::<$type>()
            }
        )+}
    };
    ($test:ident: $($type:ident)+) => {
        test_each!($test: $($type = $type),+);
    };
}
pub(crate) use test_each;

/// Keeps a real GPU's stream busy for some milliseconds. The emulator needs no help to be late.
pub fn delay(gpu: &Gpu) -> Outcome {
    use warpfold::prelude::*;
    if is_emulated() { Ok(()) } else { counting(0..1u64 << 35).sum(gpu).map(drop) }
}

/// One of each pool.
pub fn pools(gpu: &Gpu, cap: usize) -> [(&'static str, Arc<dyn MemoryResource>); 3] {
    [
        ("caching", Arc::new(CachingPool::new(gpu).with_cap(cap))),
        ("buddy", Arc::new(BuddyPool::new(gpu, cap).unwrap())),
        ("driver", Arc::new(DriverPool::new(gpu).with_cap(cap))),
    ]
}
