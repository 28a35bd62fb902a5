//! `sum`, `fold` and `reduce`.

use crate::support::{Outcome, gpu, samples, sweep, test_each, tiny_tiles, upload};
use fastrand::Rng;
use warpfold::{
    ops::{Additive, Primitive},
    prelude::*,
};
use warpfold_tests::{
    closures::join_neighbours,
    items::{Point, Sample, Then},
    probes::{OnlyEights, Tally},
};

test_each!(operands_stay_in_order);
fn operands_stay_in_order<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.ordered_reduce,
        |case| {
            let (items, initial) = (case.items::<T>(), T::from_bits(case.random().u64(..)));
            let (input, items) = (case.input(&items), items.into_iter());
            if case.len > 0 && case.random().bool() {
                assert_eq!(
                    input.view().fold(&case.gpu, initial, Then)?.get()?,
                    items.fold(initial, T::then),
                    "{case:?}"
                );
            } else {
                assert_eq!(input.view().reduce(&case.gpu, Then)?.get()?, items.reduce(T::then), "{case:?}");
            }
            Ok(())
        },
    )
}

test_each!(sums_wrap: u8 u16 u32 u64);
fn sums_wrap<T: Sample + Primitive + num_traits::WrappingAdd>() -> Outcome {
    sweep::<T>(
        |tables| tables.reduce,
        |case| {
            let items = case.items::<T>();
            let expected = items.iter().fold(T::ZERO, |sum, item| sum.wrapping_add(item));
            assert_eq!(case.input(&items).view().sum(&case.gpu)?.get()?, expected, "{case:?}");
            Ok(())
        },
    )
}

#[test]
fn standard_operators() -> Outcome {
    let gpu = gpu();
    let items: Vec<i32> = samples::<u32>(&mut Rng::with_seed(1), 10_001).into_iter().map(u32::cast_signed).collect();
    let (input, items) = (upload(&gpu, &items), items.into_iter());
    assert_eq!(input.sum(&gpu)?.get()?, items.clone().fold(0, i32::wrapping_add));
    assert_eq!(input.reduce(&gpu, Product)?.get()?, items.clone().reduce(i32::wrapping_mul));
    assert_eq!(input.reduce(&gpu, Min)?.get()?, items.clone().min());
    assert_eq!(input.reduce(&gpu, Max)?.get()?, items.max());
    Ok(())
}

#[test]
fn no_items_give_zero_or_the_initial_value() -> Outcome {
    let gpu = gpu();
    let empty = upload::<u32>(&gpu, &[]);
    assert_eq!(empty.sum(&gpu)?.get()?, 0);
    assert_eq!(empty.reduce(&gpu, Sum)?.get()?, None);
    assert_eq!(empty.fold(&gpu, 7, Sum)?.get()?, 7);
    assert_eq!(empty.fold(&gpu, 7, Then)?.get()?, 7);
    Ok(())
}

#[test]
fn an_earlier_result_is_an_initial_value_applied_once() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let items = samples::<u32>(&mut Rng::with_seed(2), 3000);
    let input = upload(&gpu, &items);
    let mut total = input.slice(..0).fold(&gpu, 5, Then)?;
    for start in [0, 1000, 2000] {
        // The earlier result is dropped while the fold that reads it may still be queued.
        total = input.slice(start..start + 1000).fold(&gpu, &total, Then)?;
    }
    let expected = items.iter().copied().fold(5, u32::then);
    assert_eq!(input.fold(&gpu, &total, Sum)?.get()?, items.into_iter().fold(expected, u32::wrapping_add));
    assert_eq!((total.get()?, total.get()?, total.to_vec()?), (expected, expected, vec![expected]));
    Ok(())
}

#[test]
fn a_widened_sum_of_a_misaligned_view() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &Vec::from_iter(0..=1024i16));
    assert_eq!(items.slice(1..).widen::<i32>().sum(&gpu)?.get()?, 524_800);
    Ok(())
}

#[test]
fn a_struct_of_the_users_can_be_summed() -> Outcome {
    let gpu = gpu();
    let points = Vec::from_iter((0..3001).map(|x| Point { x, y: f64::from(x) / 4.0 }));
    let expected = points.iter().copied().fold(Point::ZERO, Point::plus);
    assert_eq!(upload(&gpu, &points).sum(&gpu)?.get()?, expected);
    Ok(())
}

#[test]
fn a_lazy_source_of_tuples_stays_in_order() -> Outcome {
    assert_eq!(join_neighbours(&gpu(), 20_001)?, Some((0, 20_001, true)));
    Ok(())
}

#[test]
fn an_operator_sees_only_items() -> Outcome {
    let gpu = gpu();
    for (gpu, len) in [(gpu.clone(), 1537), (tiny_tiles(&gpu), 1537), (tiny_tiles(&gpu), 20_001), (gpu, 2)] {
        // Leave other values in the scratch memory, and around the view.
        let mut items = upload(&gpu, &vec![0x55u8; len + 40]);
        items.inclusive_scan(&gpu, Then)?;
        items.sum(&gpu)?;
        items.slice_mut(3..3 + len).fill(&gpu, 8)?;

        let (eights, calls) = (items.slice(3..3 + len), DeviceVec::zeroed(&gpu, 2)?);
        // SAFETY: only these kernels get it.
        let tally = unsafe { Tally::new(calls.as_slice()) };
        assert_eq!(eights.reduce(&gpu, OnlyEights::<true>(tally))?.get()?, Some(8));
        assert_eq!(eights.reduce(&gpu, OnlyEights::<false>(tally))?.get()?, Some(8));
        assert_eq!(eights.inclusive_scan(&gpu, OnlyEights::<false>(tally))?.to_vec()?, vec![8; len]);
        assert!(calls.read(0)? as usize >= 3 * (len - 1));
        assert_eq!(calls.read(1)?, 0, "calls with something other than eights, on {len} items");
    }
    Ok(())
}
