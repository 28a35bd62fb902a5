//! Radix sort, against the standard library's stable sort.

use crate::support::{
    Case, Key, ORDERS, Outcome, SPREADS, argsort, assert_fails_saying, assert_keys_are, assert_same, draw_keys, gpu,
    is_emulated, pick, real_gpu, samples, sort_settings, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use warpfold::{Error, bf16, f16, prelude::*};
use warpfold_tests::{
    items::{Large, Matrix, Sample},
    sorting::{by_first_entry, misplaced_in_shuffle, squares},
};

test_each!(every_spread: u8 = u8, u16 = u16, u32 = u32, u64 = u64, usize = usize, i8 = i8, i16 = i16, i32 = i32,
    i64 = i64, isize = isize, i128 = i128, f16 = super::f16, bf16 = super::bf16, f32 = f32, f64 = f64, tuple = (i8, f32));
fn every_spread<K: Key>() -> Outcome {
    let (settings, mut random) = (sort_settings(), Rng::with_seed(K::from_bits(!1).bits() as u64));
    for (round, spread) in SPREADS.into_iter().enumerate() {
        for (setting, (gpu, longest)) in settings.iter().enumerate() {
            // The emulator is slow, so there each spread gets one long input.
            let is_long = !is_emulated() || (round + size_of::<K>()) % 3 == setting;
            let len = if is_long { random.usize(longest * 3 / 4..*longest) } else { random.usize(..700) };
            let (keys, order) = (draw_keys::<K>(&mut random, spread, len), ORDERS[random.usize(..2)]);
            let (input, expected) = (upload(gpu, &keys), argsort(&keys, order));
            let context = (spread, len, order, setting);
            if random.bool() {
                assert_keys_are(&input.sort(gpu, order)?.to_vec()?, &pick(&keys, &expected), context);
            } else {
                assert_same(&input.argsort(gpu, order)?.to_vec()?, &expected, context);
            }
        }
    }
    Ok(())
}

/// Draws one of the forms that write to guarded views, with the length on the host or the device.
pub fn check_some_form<K: Key + Sample, V: Sample>(case: &Case) -> Outcome {
    let (gpu, mut random, len) = (&case.gpu, case.random(), case.len);
    let (spread, order) =
        (SPREADS[random.usize(..2 * SPREADS.len()).saturating_sub(SPREADS.len())], ORDERS[random.usize(..2)]);
    let (spare, count) = (random.usize(..2) * random.usize(..7000), Scalar::new(gpu, len)?);
    let (mut keys, values) = (draw_keys::<K>(&mut random, spread, len), samples::<V>(&mut random, len + spare));
    let (expected, context) = (argsort(&keys, order), (case, spread, order, spare));
    keys.extend(samples::<K>(&mut random, spare));
    let (mut input, value_input, mut sorted) = (case.input(&keys), case.input(&values), case.output::<K>(len + 1));
    let length = if spare > 0 { (&count).into() } else { warpfold::Length::from(len) };

    match random.u8(..4) {
        0 => input.view().take(length).sort_into(gpu, order, sorted.view_mut())?,
        1 => {
            let mut output = case.output(len);
            input.view().take(length).sort_pairs_into(
                gpu,
                value_input.view().take(length),
                order,
                sorted.view_mut(),
                output.view_mut(),
            )?;
            output.assert_holds(&pick(&values, &expected), context);
        }
        2 => {
            let mut output = case.output::<u32>(len);
            input.view().take(length).argsort_into(gpu, order, output.view_mut())?;
            output.assert_holds(&Vec::from_iter(expected.iter().map(|&index| index as u32)), context);
            return Ok(());
        }
        _ => {
            input.view_mut().take(length).sort_in_place(gpu, order)?;
            input.assert_holds(&pick(&keys, &expected), context);
            return Ok(());
        }
    }
    sorted.assert_holds(&pick(&keys, &expected), context);
    input.assert_holds(&keys, context);
    Ok(())
}

/// Around a window, a tile, and the most keys that one digit is trusted to cut into buckets.
fn check_boundaries<K: Key + Sample, V: Sample>() -> Outcome {
    let most_buckets = if is_emulated() { 9000 } else { 4480 * 240 };
    let boundaries = [vec![1, 32, 1024, 28 * 240], vec![16, 320, 2048], vec![512, 4576, 5120, 8192, most_buckets]];
    for ((gpu, _), boundaries) in sort_settings().into_iter().zip(boundaries) {
        for len in boundaries.into_iter().flat_map(|len| [len - 1, len, len + 1]) {
            check_some_form::<K, V>(&Case::new(&gpu, len, len % 5))?;
        }
    }
    Ok(())
}

#[test]
fn every_boundary_of_narrow_keys() -> Outcome {
    check_boundaries::<u8, u64>().and(check_boundaries::<u16, u8>())
}

#[test]
fn every_boundary_of_wide_keys() -> Outcome {
    check_boundaries::<u32, u32>().and(check_boundaries::<u64, u16>())
}

#[test]
fn wide_values_and_computed_keys() -> Outcome {
    let mut random = Rng::with_seed(1);
    for (gpu, longest) in sort_settings() {
        for len in [0, 30, 2000, longest] {
            let (keys, items) = (draw_keys::<u32>(&mut random, "many ties", len), samples::<Matrix>(&mut random, len));
            let (input, expected) = (upload(&gpu, &keys), argsort(&keys, Order::ASCENDING));
            let large = samples::<Large>(&mut random, len.min(2000));
            let (_, sorted) = input.slice(..large.len()).sort_pairs(&gpu, &upload(&gpu, &large), Order::ASCENDING)?;
            assert_same(&sorted.to_vec()?, &pick(&large, &argsort(&keys[..large.len()], Order::ASCENDING)), len);
            let (sorted, values) = input.sort_pairs(&gpu, &upload(&gpu, &items), Order::ASCENDING)?;
            assert_same(&sorted.to_vec()?, &pick(&keys, &expected), len);
            assert_same(&values.to_vec()?, &pick(&items, &expected), len);

            let entries = Vec::from_iter(items.iter().map(|item| item.0[0] >> 12));
            let sorted = by_first_entry(&gpu, upload(&gpu, &items).as_slice(), Order::DESCENDING)?;
            assert_same(&sorted.to_vec()?, &pick(&items, &argsort(&entries, Order::DESCENDING)), len);

            let squared = Vec::from_iter(keys.iter().map(|key| key.wrapping_mul(*key)));
            let ((sorted, top), expected) =
                (squares(&gpu, input.as_slice(), 70)?, argsort(&squared, Order::DESCENDING));
            assert_same(&sorted.to_vec()?, &pick(&squared, &expected), len);
            assert_same(&top.to_vec()?, &expected[..len.min(70)], len);
        }
    }
    Ok(())
}

#[test]
fn a_range_of_bits() -> Outcome {
    let mut random = Rng::with_seed(2);
    for (gpu, _) in sort_settings() {
        for bits in [0..0, 5..6, 3..13, 8..32, 4..31, 29..32] {
            let (keys, order) = (draw_keys::<i32>(&mut random, "random", 5500), ORDERS[random.usize(..2)]);
            let mask = (1u64 << bits.end) - (1 << bits.start);
            let masked = Vec::from_iter(keys.iter().map(|&key| (key ^ i32::MIN) as u64 & mask));
            let sorted = upload(&gpu, &keys).sort(&gpu, order.by_bits(bits.clone()))?;
            assert_same(&sorted.to_vec()?, &pick(&keys, &argsort(&masked, order)), (bits, order));
        }
        let bytes = draw_keys::<u8>(&mut random, "random", 6000);
        let expected = argsort(&Vec::from_iter(bytes.iter().map(|byte| byte & 15)), Order::ASCENDING);
        assert_same(
            &upload(&gpu, &bytes).sort(&gpu, Order::ASCENDING.by_bits(0..4))?.to_vec()?,
            &pick(&bytes, &expected),
            "bytes",
        );
    }
    Ok(())
}

#[test]
fn nans_come_last_and_zeroes_tie() -> Outcome {
    let gpu = gpu();
    let indices = |keys: &[f32]| upload(&gpu, keys).argsort(&gpu, Order::ASCENDING)?.to_vec();
    assert_eq!(indices(&[1.0, -f32::NAN, f32::NEG_INFINITY, f32::NAN])?, [2, 0, 1, 3]);
    assert_eq!(indices(&[0.0, -0.0, 0.0])?, [0, 1, 2]);
    assert_eq!(upload(&gpu, &[true, false, true]).sort(&gpu, Order::ASCENDING)?.to_vec()?, [false, true, true]);
    Ok(())
}

#[test]
fn errors_name_the_numbers() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    for len in [9, 900] {
        let (keys, bytes) = (upload(&gpu, &vec![7u32; len]), upload(&gpu, &vec![7u8; len]));
        let (all, fewer, order) = (Scalar::new(&gpu, len)?, Scalar::new(&gpu, 8)?, Order::ASCENDING);
        let (mismatch, short) =
            (Error::LengthMismatch { left: len, right: 8 }, Error::OutputTooShort { needed: len, len: 8 });
        assert_eq!(keys.sort_pairs(&gpu, keys.slice(..8), order).err(), Some(mismatch.clone()));
        assert_eq!(keys.sort_pairs(&gpu, keys.take(&fewer), order)?.1.to_vec().err(), Some(mismatch.clone()));
        let wide = upload(&gpu, &samples::<Matrix>(&mut Rng::with_seed(0), len));
        assert_eq!(keys.sort_pairs(&gpu, wide.take(&fewer), order)?.1.to_vec().err(), Some(mismatch));

        let case = Case::new(&gpu, len, 1);
        let (mut output, mut byte_output) = (case.output::<u32>(8), case.output::<u8>(8));
        assert_eq!(keys.sort_into(&gpu, order, output.view_mut()), Err(short.clone()));
        assert_eq!(keys.take(&all).sort_into(&gpu, order, output.view_mut()).and(gpu.wait()), Err(short.clone()));
        assert_eq!(bytes.take(&all).sort_into(&gpu, order, byte_output.view_mut()).and(gpu.wait()), Err(short));
        output.assert_holds(&[], len);
        byte_output.assert_holds(&[], len);
        assert_fails_saying(keys.sort(&gpu, order.by_bits(8..33)), &["8..33", "32"]);
    }
    Ok(())
}

#[test]
fn sorts_replay_and_fit_in_scratch() -> Outcome {
    let (gpu, mut random, len) = (tiny_tiles(&gpu()), Rng::with_seed(3), 7000);
    let [mut input, mut sorted, mut compared, mut top, mut indices] = [(); 5].map(|()| upload(&gpu, &vec![0u32; len]));
    let mut sort = |gpu: &Gpu, input: &DeviceVec<u32>, [sorted, compared, indices]: [&mut DeviceVec<u32>; 3]| {
        input.sort_into(gpu, Order::ASCENDING, sorted)?;
        input.sort_by_into(gpu, Less, compared)?;
        input.top_k_into(gpu, 9, Order::ASCENDING, &mut top, indices)
    };
    let bytes = gpu.scratch_bytes(|gpu| sort(gpu, &input, [&mut sorted, &mut compared, &mut indices]))?;
    let in_scratch = gpu.with_scratch(upload(&gpu, &vec![1; bytes]))?;
    let (graph, ()) = gpu.capture(|gpu| sort(gpu, &input, [&mut sorted, &mut compared, &mut indices]))?;
    for (round, spread) in
        ["random", "equal top bytes", "few values", "random", "equal top bytes"].into_iter().enumerate()
    {
        let keys = draw_keys::<u32>(&mut random, spread, len);
        input.upload(&keys)?;
        let allocations = gpu.memory().statistics().allocations;
        if round % 2 == 0 {
            graph.replay(&gpu)?
        } else {
            sort(&in_scratch, &input, [&mut sorted, &mut compared, &mut indices])?
        }
        assert_eq!(gpu.memory().statistics().allocations, allocations);
        let expected = argsort(&keys, Order::ASCENDING);
        assert_same(&sorted.to_vec()?, &pick(&keys, &expected), round);
        assert_same(&compared.to_vec()?, &pick(&keys, &expected), round);
        assert!(indices.to_vec()?.into_iter().zip(&expected[..9]).all(|(index, &expected)| index as usize == expected));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn more_than_2_to_32_keys() -> Outcome {
    assert_eq!(misplaced_in_shuffle(&real_gpu(), (1 << 32) + 12_345)?, 0);
    Ok(())
}
