//! Counts, comparisons, and searches of sorted items.

use crate::support::{Case, Outcome, assert_fails_saying, assert_same, gpu, sweep, upload};
use warpfold::prelude::*;

#[test]
fn queries_agree_with_iterators() -> Outcome {
    sweep::<u16>(|tables| tables.find, check_queries)
}

pub fn check_queries(case: &Case) -> Outcome {
    let (gpu, mut random) = (&case.gpu, case.random());
    let mut sorted = Vec::from_iter((0..case.len).map(|_| random.u16(100..400)));
    sorted.sort();
    // At most one item is out of place, and is the only one below 100.
    let (mut items, planted) = (sorted.clone(), random.usize(..=2 * case.len));
    items.get_mut(planted).into_iter().for_each(|item| *item = 7);
    let (input, table) = (case.input(&items), upload(gpu, &sorted));
    let (view, is_planted) = (input.view(), planted < case.len);

    assert_eq!(
        view.count_if(gpu, within(150..))?.get()?,
        items.iter().filter(|&&item| item >= 150).count(),
        "{case:?}"
    );
    assert_eq!(
        (view.any(gpu, equal_to(7))?.get()?, view.all(gpu, within(100..))?.get()?),
        (is_planted, !is_planted),
        "{case:?}"
    );
    assert_eq!(
        (view.equal(gpu, &table)?.get()?, view.mismatch(gpu, &table)?.get()?),
        (!is_planted, is_planted.then_some(planted)),
        "{case:?}"
    );
    assert_eq!(view.is_sorted(gpu)?.get()?, items.is_sorted(), "{case:?}");
    let product = items.iter().zip(&sorted).fold(0u16, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)));
    assert_eq!(view.inner_product(gpu, &table)?.get()?, product, "{case:?}");

    random.shuffle(&mut items);
    let (needles, indexed) = (case.input(&items), || items.iter().copied().enumerate());
    let ends = indexed().min_by_key(|end| end.1).zip(indexed().min_by_key(|end| !end.1));
    assert_eq!(needles.view().minmax_element(gpu)?.get()?, ends.map(<[_; 2]>::from), "{case:?}");

    let bounds = |is_before: fn(&u16, &u16) -> bool| {
        Vec::from_iter(items.iter().map(|needle| sorted.partition_point(|item| is_before(item, needle))))
    };
    assert_same(&needles.view().lower_bounds(gpu, &table)?.to_vec()?, &bounds(u16::lt), case);
    assert_same(&needles.view().upper_bounds(gpu, &table)?.to_vec()?, &bounds(u16::le), case);
    Ok(())
}

#[test]
fn ranges_of_narrow_integers_and_their_opposites() -> Outcome {
    let (gpu, all) = (gpu(), Vec::from_iter(i8::MIN..=i8::MAX));
    let (items, edges) = (upload(&gpu, &all), [i8::MIN, -127, -1, 0, 126, i8::MAX]);
    for range in edges.into_iter().flat_map(|least| edges.map(|greatest| least..=greatest)) {
        let (inside, outside): (Vec<i8>, Vec<i8>) = all.iter().partition(|item| range.contains(item));
        assert_eq!(items.select(&gpu, within(range.clone()))?.to_vec()?, inside, "{range:?}");
        assert_eq!(items.select(&gpu, !within(range.clone()))?.to_vec()?, outside, "{range:?}");
    }
    Ok(())
}

#[test]
fn floats_follow_the_standard_order() -> Outcome {
    let gpu = gpu();
    let sorted = upload(&gpu, &[f32::NEG_INFINITY, 0.0, -0.0, 1.0, -f32::NAN, f32::NAN]);
    let needles = upload(&gpu, &[f32::NAN, -0.0, f32::INFINITY]);
    assert!(sorted.is_sorted(&gpu)?.get()? && !sorted.equal(&gpu, &sorted)?.get()?);
    assert_eq!(
        (needles.lower_bounds(&gpu, &sorted)?.to_vec()?, needles.upper_bounds(&gpu, &sorted)?.to_vec()?),
        (vec![4, 1, 4], vec![6, 3, 4])
    );
    assert_eq!(sorted.slice(1..).minmax_element(&gpu)?.get()?.map(|ends| ends.map(|(index, _)| index)), Some([0, 3]));
    Ok(())
}

#[test]
fn a_verdict_is_a_bool_on_the_device() -> Outcome {
    let gpu = gpu();
    let (items, mut flags) = (upload(&gpu, &[1u16, 2]), upload(&gpu, &[false, true, false]));
    gpu.deliver_to(flags.slice_mut(..1), |gpu| items.is_sorted(gpu))?;
    assert_eq!((flags.to_vec()?, items.any(&gpu, equal_to(3))?.to_vec()?), (vec![true, true, false], vec![false]));
    assert_fails_saying(items.equal(&gpu, items.slice(1..)), &["lengths 2 and 1"]);
    Ok(())
}

#[test]
fn lower_bounds_are_offsets_of_segments() -> Outcome {
    let gpu = gpu();
    let sorted = upload(&gpu, &[1, 3, 3, 12, 15, 31]);
    let offsets = upload(&gpu, &[0, 10, 20, 30, 40]).lower_bounds(&gpu, &sorted)?;
    assert_eq!(sorted.segments(&offsets).sum(&gpu)?.to_vec()?, [7, 27, 0, 31]);
    Ok(())
}
