//! Integer math, and the hardware's floating-point functions.

use crate::support::{Outcome, assert_same, gpu, test_each, upload};
use fastrand::Rng;
use num_traits::{AsPrimitive, CheckedRem, PrimInt, float::FloatCore};
use std::fmt::Debug;
use warpfold::{int, math::Real, prelude::*};
use warpfold_tests::math::{IntegerAnswers, exp_and_ln, flagged, integer_answers, sqrt_and_fma};

/// From the definitions, in a type so wide that nothing overflows.
fn reference<T: PrimInt>(x: i128, y: i128) -> IntegerAnswers<T> {
    let bits = 8 * size_of::<T>() as u32;
    let fitted = |answer: &dyn Fn() -> i128| flagged((y != 0).then(answer).and_then(T::from));
    let ceiling = |x: i128, positive: i128| -(-x).div_euclid(positive);
    IntegerAnswers {
        leading_zeros: (0..bits).rev().take_while(|bit| x >> bit & 1 == 0).count() as u32,
        is_power_of_two: (0..bits).any(|power| x == 1 << power),
        is_odd: x % 2 != 0,
        log2_floor: flagged((0..bits).rfind(|power| 1 << power <= x)),
        log2_ceil: flagged((0..=bits).find(|power| x > 0 && 1 << power >= x)),
        div_toward_zero: fitted(&|| x / y),
        div_up: fitted(&|| ceiling(x * y.signum(), y.abs())),
        round_toward_zero: fitted(&|| x / y * y),
        round_up: fitted(&|| ceiling(x, y.abs()) * y.abs()),
    }
}

test_each!(integers_on_host_and_device: i8 u8 i16 u16 i32 u32 i64 u64);
fn integers_on_host_and_device<T: Item + PrimInt + CheckedRem + Into<i128> + Debug>() -> Outcome
where
    i128: AsPrimitive<T>,
{
    // Every byte, or else the numbers next to each eighth power of two and a few random ones.
    let (gpu, mut random, bits) = (gpu(), Rng::with_seed(11), 8 * size_of::<T>());
    let near_powers =
        (0..=bits).filter(|power| matches!(power % 8, 0 | 7)).flat_map(|power| [1i128 << power, -1 << power]);
    let edges = near_powers.flat_map(|edge| edge - 2..=edge + 2).chain((0..20).map(|_| random.i128(..)));
    let values: Vec<T> = if bits == 8 { (0..256).map(i128::as_).collect() } else { edges.map(i128::as_).collect() };

    let pairs = Vec::from_iter(values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))));
    let on_device = integer_answers(&gpu, upload(&gpu, &pairs).as_slice())?.to_vec()?;
    assert_eq!(on_device.len(), pairs.len());
    for ((x, y), on_device) in pairs.into_iter().zip(on_device) {
        let expected = reference(x.into(), y.into());
        assert_eq!(IntegerAnswers::of(x, y), expected, "{x:?} and {y:?} on the host");
        assert_eq!(on_device, expected, "{x:?} and {y:?} on the device");
    }
    Ok(())
}

#[test]
fn integer_edges() {
    assert_eq!([int::leading_zeros(1u8), int::leading_zeros(1u16), int::leading_zeros(1u64)], [7, 15, 63]);
    assert!(!int::is_power_of_two(0u32) && !int::is_power_of_two(i32::MIN));
    assert_eq!(int::div_up(u32::MAX, 2), Some(1 << 31));
    assert_eq!((int::div_up(-7, 2), int::div_toward_zero(-7, 2)), (Some(-3), Some(-3)));
    assert_eq!((int::round_up(-7, 4), int::round_toward_zero(-7, 4)), (Some(-4), Some(-4)));
    assert_eq!((int::log2_floor(0u32), int::log2_ceil(0u32), int::round_up(u32::MAX, 2)), (None, None, None));
    assert_eq!((int::log2_floor(u128::MAX), int::log2_ceil(u128::MAX)), (Some(127), Some(128)));
}

#[test]
fn sqrt_and_fma_round_once() -> Outcome {
    check_sqrt_and_fma::<f32>(|[a, b, c]| [a.sqrt(), a.mul_add(b, c)])?;
    check_sqrt_and_fma::<f64>(|[a, b, c]| [a.sqrt(), a.mul_add(b, c)])
}

fn check_sqrt_and_fma<T: Item + Real + FloatCore>(reference: fn([T; 3]) -> [T; 2]) -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(12));
    let mut draw = || T::from((random.f64() - 0.2) * 2f64.powi(random.i32(-40..40))).unwrap();
    // With this addend, all that is left is what a separate multiplication would round away.
    let mut operands = Vec::from_iter((0..5000).map(|_| (draw(), draw())).map(|(a, b)| [a, b, -(a * b)]));
    let subnormal = T::min_positive_value() / T::from(8).unwrap();
    operands.extend([T::zero(), T::neg_zero(), T::infinity(), T::nan(), subnormal].map(|a| [a, T::one(), a]));

    let exact = |floats: [T; 2]| floats.map(|float| (!float.is_nan()).then(|| float.integer_decode()));
    let results = sqrt_and_fma(&gpu, upload(&gpu, &operands).as_slice())?.to_vec()?;
    let expected = operands.into_iter().map(reference).map(exact);
    assert_same(&Vec::from_iter(results.into_iter().map(exact)), &Vec::from_iter(expected), "[sqrt, fma]");
    Ok(())
}

/// The gap between the `f32`s around `exact`.
fn ulp(exact: f64) -> f64 {
    let near = exact.abs() as f32;
    f64::from(near.next_up() - near)
}

#[test]
fn exp_and_ln_are_as_accurate_as_documented() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(13));
    let mut draws = |draw: fn(&mut Rng) -> f32| Vec::from_iter((0..20_000).map(|_| draw(&mut random)));
    let exponents = [draws(|random| random.f32() * 188.0 - 100.0), draws(|random| random.f32() * 2.0 - 1.0)].concat();
    let positives =
        [draws(|random| f32::from_bits(random.u32(1..0x7f80_0000))), draws(|random| random.f32() * 4.0 + 0.1)].concat();
    let results = |items: &[f32]| exp_and_ln(&gpu, upload(&gpu, items).as_slice())?.to_vec();

    for (&x, [exp, _]) in exponents.iter().zip(results(&exponents)?) {
        let (exact, ulps) = (f64::from(x).exp(), 3.0 + 1.2 * f64::from(x).abs());
        assert!((f64::from(exp) - exact).abs() <= ulps * ulp(exact), "exp({x:e}) is {exact:e}, not {exp:e}");
    }
    for (&x, [_, ln]) in positives.iter().zip(results(&positives)?) {
        let exact = f64::from(x).ln();
        let allowed = if (0.5..=2.0).contains(&x) { 2f64.powi(-21) } else { 4.0 * ulp(exact) };
        assert!((f64::from(ln) - exact).abs() <= allowed, "ln({x:e}) is {exact:e}, not {ln:e}");
    }
    let edges = results(&[0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])?;
    assert_eq!(format!("{edges:?}"), "[[1.0, -inf], [inf, inf], [0.0, NaN], [NaN, NaN]]");
    Ok(())
}
