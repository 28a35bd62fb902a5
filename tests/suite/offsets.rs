//! `uniform_offsets`.

use crate::support::{Guarded, Outcome, assert_fails_saying, assert_same, gpu, test_each, tiny_tiles};
use fastrand::Rng;
use rand_xoshiro::{
    SplitMix64,
    rand_core::{Rng as _, SeedableRng},
};
use std::fmt::Debug;
use warpfold::{Error, Offset, prelude::*, uniform_offsets, uniform_offsets_into};

/// Checks all that is promised of any offsets.
#[track_caller]
pub fn assert_valid<T: Offset + Debug>(offsets: &[T], total: T, min: T, max: T) {
    let context = format!("total {total:?}, sizes {min:?}..={max:?}");
    assert_eq!((offsets.first(), offsets.last()), (Some(&T::ZERO), Some(&total)), "{context}");
    for (index, pair) in offsets.windows(2).enumerate() {
        let least = if index + 2 == offsets.len() { T::one() } else { min };
        assert!(pair[0] <= pair[1] && (least..=max).contains(&(pair[1] - pair[0])), "{pair:?} at {index}: {context}");
    }
}

/// The same offsets, one at a time: SplitMix64's stream, scaled by Lemire's method.
fn reference(seed: u64, total: i128, min: i128, max: i128) -> Vec<i128> {
    let next = |seed| SplitMix64::seed_from_u64(seed).next_u64();
    let (mut stream, choices) = (SplitMix64::seed_from_u64(next(seed)), (max - min + 1) as u128);
    let (mut offsets, mut end) = (vec![0], 0);
    while end < total {
        let mut draw = stream.next_u64();
        while u128::from(draw) * choices % (1 << 64) < (1 << 64) % choices {
            draw = next(draw);
        }
        end += min + ((u128::from(draw) * choices) >> 64) as i128;
        offsets.push(end.min(total));
    }
    offsets
}

fn check<T: Offset + Debug + Into<i128>>(gpu: &Gpu, seed: u64, arguments: [i128; 3]) -> Outcome {
    let [total, min, max] = arguments.map(|argument| T::from(argument).unwrap());
    let offsets = uniform_offsets(gpu, seed, total, min, max)?.to_vec()?;
    assert_valid(&offsets, total, min, max);
    let expected = reference(seed, total.into(), min.into(), max.into());
    assert_same(&Vec::from_iter(offsets.into_iter().map(T::into)), &expected, (seed, arguments));
    Ok(())
}

test_each!(random_arguments: i32 u32 i64 u64);
fn random_arguments<T: Offset + Debug + Into<i128>>() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(10));
    for gpu in [tiny_tiles(&gpu), gpu] {
        for _ in 0..30 {
            let [max, segments] = [17, 14].map(|bits| random.u32(..bits)).map(|bits| random.i128(1..=1 << bits));
            let min = [0, 1, max, random.i128(0..=max)][random.usize(..4)];
            check::<T>(&gpu, random.u64(..), [random.i128(0..=segments * max), min, max])?;
        }
    }
    Ok(())
}

test_each!(edges: i32 u32 i64 u64);
fn edges<T: Offset + Debug + Into<i128>>() -> Outcome {
    let (gpu, top): (_, i128) = (tiny_tiles(&gpu()), T::max_value().into());
    let small = [[0, 0, 0], [0, 3, 9], [1, 0, 1], [1, 1, 1], [5, 9, 9], [128, 1, 1], [3000, 0, 1], [1, 0, top]];
    let large = [[top, 0, top], [top, 1, top], [top, top, top], [top, top - 1, top - 1], [top - 1, top, top]];
    let many =
        [[top, top / 2, top / 2 + 1], [top, 0, top / 3 * 2], [top, 0, top / 500], [top - 1, top / 999, top / 99]];
    for arguments in small.into_iter().chain(large).chain(many) {
        (0..3).try_for_each(|seed| check::<T>(&gpu, seed, arguments))?;
    }
    Ok(())
}

#[test]
fn sizes_are_uniform_and_follow_the_seed() -> Outcome {
    let gpu = gpu();
    let offsets = uniform_offsets(&gpu, 1, 200_000u32, 2, 6)?.to_vec()?;
    for size in 2..=6 {
        // The mean is 10,000, and the standard deviation about 100.
        let count = offsets.windows(2).filter(|pair| pair[1] - pair[0] == size).count();
        assert!((9500..10_500).contains(&count), "{count} segments have size {size}");
    }
    assert_ne!(uniform_offsets(&gpu, 2, 1000u32, 2, 6)?.to_vec()?[..100], offsets[..100]);
    Ok(())
}

#[test]
fn the_emulator_gives_the_same() -> Outcome {
    let offsets = |gpu: Gpu| uniform_offsets(&gpu, 77, 1_000_000i64, 0, 100)?.to_vec();
    assert_same(&offsets(gpu())?, &offsets(warpfold_emulator::gpu())?, "seed 77");
    Ok(())
}

#[test]
fn into_a_buffer_of_any_length() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    for (total, min, max) in [(0, 1, 1), (1000, 1, 1), (5000, 1, 9), (700, 0, 2)] {
        let expected =
            Vec::from_iter(reference(3, total.into(), min.into(), max.into()).into_iter().map(|at| at as u32));
        let needed = expected.len();
        for (offset, len) in [(0, needed), (1, needed + 9), (2, needed - 1), (0, needed / 2), (3, 0)] {
            let mut output = Guarded::with_room(&gpu, len, offset);
            let count = uniform_offsets_into(&gpu, 3, total, min, max, output.view_mut())?.get();
            assert_eq!(count, if len < needed { Err(Error::OutputTooShort { needed, len }) } else { Ok(needed) });
            output.assert_holds(&expected[..needed.min(len)], (total, min, max, len));
        }
        assert!(min == 0 || needed <= total as usize + 2);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let gpu = gpu();
    assert_fails_saying(uniform_offsets(&gpu, 0, -1, 1, 2), &["total", "negative", "-1"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, 9, -2, 2), &["min", "negative", "-2"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, 0, 0, i64::MIN), &["max", "negative"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, 9u32, 5, 4), &["min (5)", "max (4)"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, 0u32, 5, 4), &["min (5)", "max (4)"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, 9u64, 0, 0), &["max is 0", "9"]);
    assert_fails_saying(uniform_offsets(&gpu, 0, u64::MAX, 0, 1), &["out of GPU memory"]);
}
