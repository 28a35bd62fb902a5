//! Top-k is the front of a stable sort.

use crate::support::{
    Guarded, Key, ORDERS, Outcome, SPREADS, argsort, assert_fails_saying, assert_keys_are, assert_same, draw_keys, gpu,
    is_emulated, pick, real_gpu, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use warpfold::{Error, bf16, prelude::*};

/// Also for `cargo xtask test-gpu --sanitize`.
pub fn check_whole<K: Key>(gpu: &Gpu, random: &mut Rng, spread: &str, len: usize, k: usize) -> Outcome {
    let (offset, spare, order) = (random.usize(..3), random.usize(..2) * 9000, ORDERS[random.usize(..2)]);
    let (all, count) = (draw_keys::<K>(random, spread, offset + len + spare), Scalar::new(gpu, len)?);
    let (keys, input) = (&all[offset..offset + len], upload(gpu, &all));
    let view = if spare > 0 { input.slice(offset..).take(&count) } else { input.slice(offset..) };
    let ((winners, indices), expected) = (view.top_k(gpu, k, order)?, &argsort(keys, order)[..k.min(len)]);
    assert_same(&indices.to_vec()?, expected, (spread, len, k, order, spare));
    assert_keys_are(&winners.to_vec()?, &pick(keys, expected), (spread, len, k, order));
    Ok(())
}

test_each!(every_spread: u8 = u8, i16 = i16, bf16 = super::bf16, u32 = u32, f32 = f32, i64 = i64, f64 = f64, i128 = i128,
    tuple = (i8, f32));
fn every_spread<K: Key>() -> Outcome {
    let (gpus, mut random) = ([gpu(), tiny_tiles(&gpu())], Rng::with_seed(K::from_bits(!1).bits() as u64));
    for spread in SPREADS {
        for longest in [40, 9000, if is_emulated() { 40_000 } else { 600_000 }] {
            let (len, k) =
                (random.usize(..longest), [0, 1, 50, 50, random.usize(..300), random.usize(..3000)][random.usize(..6)]);
            check_whole::<K>(&gpus[random.usize(..2)], &mut random, spread, len, k)?;
        }
    }
    Ok(())
}

#[test]
fn more_winners_than_a_block_holds() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(1));
    check_whole::<f32>(&gpu, &mut random, "many ties", 22_000, 15_000)?;
    check_whole::<i8>(&gpu, &mut random, "random", 16_000, usize::MAX)
}

#[test]
#[ignore = "needs a GPU"]
fn several_levels_of_delegates_and_many_winners() -> Outcome {
    let (gpu, mut random) = (real_gpu(), Rng::with_seed(2));
    for (spread, k) in [("random", 50), ("reversed", 1000), ("few values", 20_000), ("random", 100_000)] {
        check_whole::<u32>(&gpu, &mut random, spread, (1 << 23) + 77, k)?;
    }
    for spread in SPREADS {
        check_whole::<u32>(&gpu, &mut random, spread, 1 << 22, 33_333)?;
    }
    check_whole::<i64>(&gpu, &mut random, "random", 1 << 22, 40_000)?;
    check_whole::<i128>(&gpu, &mut random, "few values", 1 << 22, 40_000)?;
    check_whole::<bf16>(&gpu, &mut random, "random", 1 << 22, 40_000)?;
    check_whole::<u8>(&gpu, &mut random, "random", 1 << 22, 40_000)?;
    Ok(())
}

/// The room makes it look for a bar. The live keys may have fewer delegates than winners, or be fewer themselves.
#[test]
fn many_winners_of_few_keys_in_much_room() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(4));
    let mut input = DeviceVec::zeroed(&gpu, 1 << 22)?;
    for (spread, len) in
        [("random", 0), ("random", 600), ("many ties", 9000), ("few values", 40_000), ("random", 40_000)]
    {
        let (keys, count) = (draw_keys::<u32>(&mut random, spread, len), Scalar::new(&gpu, len)?);
        input.slice_mut(..len).upload(&keys)?;
        let indices = input.take(&count).top_k(&gpu, 700, Order::ASCENDING)?.1.to_vec()?;
        assert_same(&indices, &argsort(&keys, Order::ASCENDING)[..len.min(700)], (spread, len));
    }
    Ok(())
}

#[test]
fn ties_go_to_the_lowest_indices() -> Outcome {
    let gpu = gpu();
    for order in ORDERS {
        assert_eq!(upload(&gpu, &[f32::NAN; 8]).top_k(&gpu, 3, order)?.1.to_vec()?, [0, 1, 2]);
        assert_eq!(upload(&gpu, &[4u32; 100_000]).top_k(&gpu, 3, order)?.1.to_vec()?, [0, 1, 2]);
    }
    Ok(())
}

/// Also for `cargo xtask test-gpu --sanitize`.
pub fn check_rows(gpu: &Gpu, random: &mut Rng, (rows, columns, pitch): (usize, usize, usize), most: usize) -> Outcome {
    let (keys, order) = (draw_keys::<bf16>(random, "random", rows * pitch), ORDERS[random.usize(..2)]);
    let (input, ks) = (upload(gpu, &keys), Vec::from_iter((0..rows).map(|_| random.u32(..=most as u32))));
    let (cut, width) = (input.rows(rows, columns, pitch)?, most.min(columns));
    let ((winners, indices), mut own) = (cut.top_k(gpu, most, order)?, Guarded::<u32>::with_room(gpu, rows * width, 1));
    cut.top_ks_into(gpu, &upload(gpu, &ks), most, order, &mut DeviceVec::zeroed(gpu, rows * width)?, own.view_mut())?;

    let (mut expected, mut expected_keys, mut expected_own) = (vec![], vec![], vec![]);
    for (row, k) in ks.into_iter().enumerate() {
        let keys = &keys[row * pitch..][..columns];
        let best = &argsort(keys, order)[..width];
        expected.extend(best);
        expected_keys.extend(pick(keys, best));
        expected_own.extend((0..width).map(|place| if place < k as usize { best[place] as u32 } else { u32::MAX }));
    }
    assert_same(&indices.to_vec()?, &expected, (rows, columns, most));
    assert_keys_are(&winners.to_vec()?, &expected_keys, (rows, columns, most));
    own.assert_holds(&expected_own, (rows, columns, most));
    Ok(())
}

#[test]
fn each_row_has_its_own() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(3));
    let cases = [
        ((0, 9, 9), 3),
        ((3, 0, 2), 3),
        ((150, 7, 8), 9),
        ((5, 1000, 1003), 50),
        ((3, 20_001, 20_001), 50),
        ((2, 15_000, 15_001), 14_000),
    ];
    cases.into_iter().try_for_each(|(rows, most)| check_rows(&gpu, &mut random, rows, most))
}

#[test]
fn errors_name_the_numbers() -> Outcome {
    let (gpu, order) = (gpu(), Order::ASCENDING);
    let (keys, ks, five) = (upload(&gpu, &[3u32; 12]), upload(&gpu, &[1u32, 4]), Scalar::new(&gpu, 5)?);
    let (mut short, mut indices) = (upload(&gpu, &[0u32; 2]), upload(&gpu, &[0u32; 9]));
    assert_eq!(
        keys.top_k_into(&gpu, 3, order, &mut short, &mut indices),
        Err(Error::OutputTooShort { needed: 3, len: 2 })
    );
    assert_eq!(
        keys.rows(3, 4, 4)?.top_ks(&gpu, &ks, 4, order).err(),
        Some(Error::LengthMismatch { left: 3, right: 2 })
    );
    assert_eq!(
        keys.rows(2, 6, 6)?.top_ks(&gpu, &ks, 3, order)?.0.to_vec(),
        Err(Error::OutputTooShort { needed: 4, len: 3 })
    );
    assert_eq!(
        keys.take(&five).rows(2, 6, 6)?.top_k(&gpu, 1, order)?.0.to_vec(),
        Err(Error::RowsOutOfRange { needed: 12, len: 5 })
    );
    assert_fails_saying(keys.segments(&ks).top_k(&gpu, 1, order), &["takes rows"]);
    Ok(())
}
