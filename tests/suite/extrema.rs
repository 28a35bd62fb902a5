//! `min_element` and `max_element`.

use crate::support::{Outcome, gpu, samples, sweep, test_each, tiny_tiles, upload};
use fastrand::Rng;
use num_traits::AsPrimitive;
use std::fmt::Debug;
use warpfold::{ops::Primitive, prelude::*};
use warpfold_tests::{
    closures::{max_of_zeros_then_one, min_by_coin_toss, negated_maxima},
    items::{ByKey, Sample},
};

test_each!(the_lowest_index_wins);
fn the_lowest_index_wins<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.reduce,
        |case| {
            // Small keys are rare only if they are kept out of the front, which is sometimes all but the last item.
            let (mut items, mut random) = (case.items::<T>(), case.random());
            let front = if random.bool() { case.len.saturating_sub(1) } else { random.usize(..=case.len) };
            if let Some(greatest) = items.iter().copied().max_by_key(|item| item.key()) {
                items[..front].fill(greatest);
            }
            let least = case.input(&items).view().min_element_by(&case.gpu, ByKey)?.get()?;
            assert_eq!(least, items.into_iter().enumerate().min_by_key(|(_, item)| item.key()), "{case:?}");
            Ok(())
        },
    )
}

test_each!(primitives_agree_with_std: u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
fn primitives_agree_with_std<T: Primitive + Debug>() -> Outcome
where
    i64: AsPrimitive<T>,
{
    let (gpu, mut random) = (gpu(), Rng::with_seed(5));
    for (gpu, len, spread) in [(&gpu, 777, i64::MAX), (&gpu, 50_001, i64::MAX), (&tiny_tiles(&gpu), 9001, 1000)] {
        let items = Vec::from_iter((0..len).map(|_| random.i64(-spread..spread).as_()));
        let (input, items) = (upload(gpu, &items), items.into_iter().enumerate());
        let order = |left: &(usize, T), right: &(usize, T)| left.1.partial_cmp(&right.1).unwrap();
        assert_eq!(input.min_element(gpu)?.get()?, items.clone().min_by(order));
        // `max_by` gives the last of equals.
        assert_eq!(input.max_element(gpu)?.get()?, items.rev().max_by(order));
    }
    Ok(())
}

#[test]
fn with_a_comparator_and_through_a_map() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[3, 5, 1, 2, 5, 1]);
    assert_eq!(items.max_element(&gpu)?.get()?, Some((1, 5)));
    assert_eq!(items.max_element_by(&gpu, Greater)?.get()?, Some((2, 1)));
    assert_eq!(items.min_element(&gpu)?.get()?, Some((2, 1)));
    assert_eq!(items.min_element_by(&gpu, Greater)?.get()?, Some((1, 5)));
    assert_eq!(negated_maxima(&gpu, items.as_slice())?, [Some((2, -1)), Some((1, -5))]);
    Ok(())
}

#[test]
fn of_lazy_sources() -> Outcome {
    let gpu = gpu();
    assert_eq!(counting(1..=1u64 << 16).max_element(&gpu)?.get()?, Some(((1 << 16) - 1, 1 << 16)));
    assert_eq!(max_of_zeros_then_one(&gpu, 32_767)?, Some((32_766, 1)));
    assert_eq!(max_of_zeros_then_one(&gpu, 0)?, None);
    Ok(())
}

#[test]
fn no_sentinel_beats_the_data() -> Outcome {
    let gpu = gpu();
    for len in [1, 5000] {
        assert_eq!(upload(&gpu, &vec![f32::INFINITY; len]).min_element(&gpu)?.get()?, Some((0, f32::INFINITY)));
        assert_eq!(upload(&gpu, &vec![-f32::INFINITY; len]).max_element(&gpu)?.get()?, Some((0, -f32::INFINITY)));
        assert_eq!(upload(&gpu, &vec![i32::MAX; len]).min_element(&gpu)?.get()?, Some((0, i32::MAX)));
        assert_eq!(upload(&gpu, &vec![i32::MIN; len]).max_element(&gpu)?.get()?, Some((0, i32::MIN)));
    }
    Ok(())
}

#[test]
fn an_inconsistent_comparator_gives_some_item() -> Outcome {
    let gpu = gpu();
    let items = samples(&mut Rng::with_seed(6), 20_001);
    for gpu in [tiny_tiles(&gpu), gpu] {
        let (index, item) = min_by_coin_toss(&gpu, upload(&gpu, &items).as_slice())?.unwrap();
        assert_eq!(items[index], item);
    }
    Ok(())
}
