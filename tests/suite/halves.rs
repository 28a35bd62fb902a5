//! `f16` and `bf16`, and the other items that are not plain numbers.

use crate::support::{Outcome, assert_same, gpu, upload};
use warpfold::{bf16, f16, prelude::*};

#[test]
fn sums_accumulate_in_f32() -> Outcome {
    let gpu = gpu();
    let (ones, large) = (upload(&gpu, &[bf16::ONE; 5000]), upload(&gpu, &[f16::MAX; 3]));
    assert_eq!((ones.sum(&gpu)?.get()?, large.sum(&gpu)?.get()?), (5000.0, 3.0 * 65504.0));
    assert_same(&ones.exclusive_sum(&gpu)?.to_vec()?, &Vec::from_iter((0..5000).map(|sum| sum as f32)), "the scan");
    assert_eq!(ones.inner_product(&gpu, &ones)?.get()?, 5000.0);
    Ok(())
}

#[test]
fn every_f16_compares_as_its_value() -> Outcome {
    let gpu = gpu();
    let all = Vec::from_iter((0..=u16::MAX).map(f16::from_bits));
    let items = upload(&gpu, &all);
    assert_eq!(items.max_element(&gpu)?.get()?.map(|(index, _)| index), all.iter().position(|item| item.is_nan()));
    assert_eq!(items.min_element(&gpu)?.get()?, Some((0xfc00, f16::NEG_INFINITY)));
    for (start, end) in [
        (f16::NEG_ONE, f16::ZERO),
        (f16::NEG_ZERO, f16::MIN_POSITIVE_SUBNORMAL),
        (f16::ONE, f16::INFINITY),
        (f16::ONE, f16::ONE),
    ] {
        let inside = all.iter().filter(|item| (start..end).contains(*item)).count();
        assert_eq!(
            (items.count_if(&gpu, within(start..end))?.get()?, items.count_if(&gpu, !within(start..end))?.get()?),
            (inside, all.len() - inside)
        );
    }
    Ok(())
}

#[test]
fn wide_integers_are_items() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1 << 100, -3, i128::MIN]);
    assert_eq!(
        (items.sum(&gpu)?.get()?, items.max_element(&gpu)?.get()?),
        (i128::MIN + (1 << 100) - 3, Some((0, 1 << 100)))
    );
    Ok(())
}
