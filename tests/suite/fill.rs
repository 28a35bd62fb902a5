//! `fill`, `sequence` and `collect`.

use crate::support::{Case, Outcome, assert_same, every_offset_pair, gpu, samples, sweep, test_each, upload};
use fastrand::Rng;
use warpfold::{Source, prelude::*};
use warpfold_tests::items::{Point, Sample};

test_each!(at_every_boundary);
fn at_every_boundary<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.copy, check_copy_and_fill::<T>)
}

test_each!(at_every_offset: one_byte = u8, two_bytes = u16, four_bytes = u32, four_unaligned_bytes = [u8; 4],
    eight_bytes = u64);
fn at_every_offset<T: Sample>() -> Outcome {
    every_offset_pair::<T>(check_copy_and_fill::<T>)
}

fn check_copy_and_fill<T: Sample>(case: &Case) -> Outcome {
    let (items, mut output) = (case.items::<T>(), case.output(case.len + 1));
    case.input(&items).view().collect_into(&case.gpu, output.view_mut())?;
    output.assert_holds(&items, case);

    let item = T::from_bits(case.random().u64(..));
    output.view_mut().slice_mut(..case.len).fill(&case.gpu, item)?;
    output.assert_holds(&vec![item; case.len], case);
    Ok(())
}

#[test]
fn an_integer_sequence_wraps() -> Outcome {
    sweep::<u16>(
        |tables| tables.copy,
        |case| {
            let mut output = case.output::<u16>(case.len);
            output.view_mut().sequence_by(&case.gpu, 65_000, 7)?;
            output.assert_holds(&Vec::from_iter((0..case.len).map(|index| (65_000 + 7 * index) as u16)), case);
            Ok(())
        },
    )
}

#[test]
fn a_float_sequence_is_not_accumulated() -> Outcome {
    let (gpu, len) = (gpu(), 50_001);
    let mut output = DeviceVec::<f32>::zeroed(&gpu, len)?;
    output.sequence_by(&gpu, 0.3, 0.1)?;
    assert_same(&output.to_vec()?, &Vec::from_iter((0..len).map(|index| 0.3 + 0.1 * index as f32)), "the sequence");
    Ok(())
}

#[test]
fn start_and_step_are_optional_for_a_users_type() -> Outcome {
    let gpu = gpu();
    let (mut output, start) = (DeviceVec::<Point>::zeroed(&gpu, 1001)?, Point { x: -5, y: 0.5 });
    let line = |point: fn(i16, f64) -> (i16, f64)| {
        Vec::from_iter((0..1001).map(|index| point(index, index.into())).map(|(x, y)| Point { x, y }))
    };
    output.sequence(&gpu)?;
    assert_same(&output.to_vec()?, &line(|x, y| (x, -y)), "neither");
    output.sequence_from(&gpu, start)?;
    assert_same(&output.to_vec()?, &line(|x, y| (x - 5, 0.5 - y)), "a start");
    output.sequence_by(&gpu, start, Point { x: 3, y: 0.25 })?;
    assert_same(&output.to_vec()?, &line(|x, y| (3 * x - 5, 0.5 + y / 4.0)), "both");
    Ok(())
}

#[test]
fn counting_reaches_the_ends_of_its_type() -> Outcome {
    let gpu = gpu();
    assert_eq!(counting::<i8>(..).collect(&gpu)?.to_vec()?, Vec::from_iter(i8::MIN..=i8::MAX));
    assert_eq!(counting(-100i8..100).collect(&gpu)?.to_vec()?, Vec::from_iter(-100..100));
    assert_eq!(counting(125i8..).collect(&gpu)?.to_vec()?, [125, 126, 127]);
    assert_eq!(counting(..i8::MIN).collect(&gpu)?.to_vec()?, []);
    assert_eq!(counting(u128::MAX - 2..).len(), 3);
    Ok(())
}

#[test]
fn zipped_views_need_not_share_a_width_or_an_offset() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(7));
    let (narrow, wide) = (samples::<u8>(&mut random, 3000), samples::<u64>(&mut random, 3000));
    let (left, right) = (upload(&gpu, &narrow), upload(&gpu, &wide));
    for (from, to) in [(0, 0), (1, 0), (0, 1), (7, 3)] {
        let pairs = left.slice(from..from + 2001).zip(right.slice(to..to + 2001)).collect(&gpu)?.to_vec()?;
        assert_same(&pairs, &Vec::from_iter((0..2001).map(|at| (narrow[from + at], wide[to + at]))), (from, to));
    }
    Ok(())
}
