//! Sorting each segment or row.

use crate::support::{
    Case, Key, ORDERS, Outcome, SPREADS, argsort, assert_fails_saying, assert_keys_are, assert_same, draw_keys, gpu,
    is_emulated, pick, random_offsets, samples, sort_settings, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use std::ops::Range;
use warpfold::{Error, algorithms::Segmented, prelude::*};
use warpfold_tests::items::Matrix;

/// The places of the items once each segment is sorted, in the source and in their segments.
fn expected<K: Key>(
    keys: &[K],
    segments: impl Iterator<Item = Range<usize>>,
    order: Order,
) -> (Vec<usize>, Vec<usize>) {
    segments
        .flat_map(|range| {
            argsort(&keys[range.clone()], order).into_iter().map(move |index| (range.start + index, index))
        })
        .unzip()
}

fn check_some_form<K: Key>(
    gpu: &Gpu,
    random: &mut Rng,
    cut: Segmented<Slice<K>>,
    keys: &[K],
    segments: Vec<Range<usize>>,
) -> Outcome {
    let order = ORDERS[random.usize(..2)];
    let (places, ranks) = expected(keys, segments.iter().cloned(), order);
    let context = (keys.len(), segments.len(), order, random.get_seed());
    match random.u8(..3) {
        0 => assert_keys_are(&cut.sort(gpu, order)?.to_vec()?, &pick(keys, &places), context),
        1 => assert_same(&cut.argsort(gpu, order)?.to_vec()?, &ranks, context),
        _ => {
            let values = samples::<u32>(random, keys.len());
            let (sorted, moved) = cut.sort_pairs(gpu, &upload(gpu, &values), order)?;
            assert_keys_are(&sorted.to_vec()?, &pick(keys, &places), context);
            assert_same(&moved.to_vec()?, &pick(&values, &places), context);
        }
    }
    Ok(())
}

/// Also for `cargo xtask test-gpu --sanitize`.
pub fn check_offsets<K: Key>(gpu: &Gpu, random: &mut Rng, len: usize) -> Outcome {
    let spread = SPREADS[random.usize(..SPREADS.len())];
    let (keys, (_, all)) = (draw_keys::<K>(random, spread, len), random_offsets(random, len));
    // Items may lie before the first offset and after the last.
    let offsets = &all[random.usize(..2).min(all.len() - 1)..all.len() - random.usize(..2)];
    let borders = [&[0], offsets, &[len]].concat();
    let (input, offsets) =
        (upload(gpu, &keys), upload(gpu, &Vec::from_iter(offsets.iter().map(|&offset| offset as i64))));
    check_some_form(
        gpu,
        random,
        input.segments(&offsets),
        &keys,
        borders.windows(2).map(|pair| pair[0]..pair[1]).collect(),
    )
}

test_each!(by_offsets: u8 = u8, i32 = i32, f32 = f32, u64 = u64);
fn by_offsets<K: Key>() -> Outcome {
    let mut random = Rng::with_seed(K::from_bits(!1).bits() as u64);
    for (gpu, longest) in sort_settings() {
        for round in 0..12 {
            let len = random.usize(..if round < 4 { longest * if is_emulated() { 1 } else { 2 } / 2 } else { 1500 });
            check_offsets::<K>(&gpu, &mut random, len)?;
        }
    }
    Ok(())
}

/// Sorts segments of the given sizes in several forms.
fn check_sizes<K: Key>(gpu: &Gpu, random: &mut Rng, keys: &[K], size: impl Fn(&mut Rng) -> usize) -> Outcome {
    let mut borders = vec![0];
    while borders[borders.len() - 1] < keys.len() {
        borders.push(keys.len().min(borders[borders.len() - 1] + size(random)));
    }
    let (input, offsets) =
        (upload(gpu, keys), upload(gpu, &Vec::from_iter(borders.iter().map(|&border| border as u32))));
    let segments = Vec::from_iter(borders.windows(2).map(|pair| pair[0]..pair[1]));
    let places = expected(keys, segments.iter().cloned(), Order::ASCENDING).0;
    let sorted = input.segments(&offsets).sort(gpu, Order::ASCENDING)?.to_vec()?;
    assert_keys_are(&sorted, &pick(keys, &places), segments.len());
    (0..3).try_for_each(|_| check_some_form(gpu, random, input.segments(&offsets), keys, segments.clone()))
}

test_each!(short_segments: u8 = u8, f32 = f32, u64 = u64);
pub fn short_segments<K: Key>() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(4));
    for (spread, sizes) in [("random", 0..17), ("NaNs and zeroes", 16..17), ("few values", 2..6), ("random", 9..18)] {
        let keys = draw_keys::<K>(&mut random, spread, 6000);
        check_sizes(&gpu, &mut random, &keys, |random| random.usize(sizes.clone()))?;
    }
    Ok(())
}

#[test]
pub fn copies_of_a_key_may_trade_places_but_zeroes_may_not() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(5));
    let integers = Vec::from_iter((0..9001).map(|_| random.i32(-15..15)));
    check_sizes(&gpu, &mut random, &integers, |random| random.usize(900..4000))?;
    // The scores of these floats are evenly spread, and those of the zeroes tie.
    let floats = integers.iter().map(|&key| f32::from_bits(key.unsigned_abs() << 26 | random.u32(..2) << 31));
    let floats = Vec::from_iter(floats);
    check_sizes(&gpu, &mut random, &floats, |random| random.usize(900..4000))
}

#[test]
fn by_rows() -> Outcome {
    let mut random = Rng::with_seed(1);
    for (gpu, _) in sort_settings() {
        for (rows, columns, pitch) in
            [(0, 5, 5), (4, 0, 3), (900, 1, 1), (700, 9, 9), (50, 32, 40), (9, 33, 33), (2, 5200, 5203)]
        {
            let keys = draw_keys::<u32>(&mut random, "many ties", rows * pitch + 7);
            let (input, segments) =
                (upload(&gpu, &keys), Vec::from_iter((0..rows).map(|row| row * pitch..row * pitch + columns)));
            let cut = input.rows(rows, columns, pitch)?;
            check_some_form(&gpu, &mut random, cut, &keys, segments.clone())?;

            let (values, places) =
                (samples::<Matrix>(&mut random, keys.len()), expected(&keys, segments.into_iter(), Order::ASCENDING).0);
            let case = Case::new(&gpu, places.len(), 1);
            let (mut sorted, mut moved) = (case.output(case.len), case.output(case.len));
            cut.sort_pairs_into(&gpu, &upload(&gpu, &values), Order::ASCENDING, sorted.view_mut(), moved.view_mut())?;
            sorted.assert_holds(&pick(&keys, &places), (rows, columns));
            moved.assert_holds(&pick(&values, &places), (rows, columns));
        }
    }
    Ok(())
}

#[test]
fn bad_offsets_are_errors_that_write_only_the_output() -> Outcome {
    let (gpu, mut random) = (tiny_tiles(&gpu()), Rng::with_seed(2));
    for len in [20, 3000] {
        let (keys, case) = (upload(&gpu, &samples::<u32>(&mut random, len)), Case::new(&gpu, len, 3));
        let wild = Vec::from_iter((0..200).map(|_| random.i32(..) % (len as i32 + 9)));
        for (offsets, phrase) in
            [(vec![0, 15, 2, 18], "is 2, after 15"), (vec![0, -1], "-1"), (vec![5, 99_999], "99999"), (wild, "offset")]
        {
            let mut output = case.output::<u32>(len);
            let queued = keys.segments(&upload(&gpu, &offsets)).sort_into(&gpu, Order::ASCENDING, output.view_mut());
            assert_fails_saying(queued.and(gpu.wait()), &[phrase]);
            let written = output.view().to_vec()?;
            let input = keys.to_vec()?;
            assert!(written.iter().all(|key| input.contains(key)));
            output.assert_holds(&written, phrase);
            // The next sort inherits no doubt.
            check_sizes(&gpu, &mut random, &input, |random| random.usize(..200))?;
        }
        let (zero, offsets) = (Scalar::new(&gpu, 0)?, upload(&gpu, &[0, 77]));
        let queued = keys.take(&zero).segments(&offsets).sort(&gpu, Order::ASCENDING).map(drop);
        assert_fails_saying(queued.and(gpu.wait()), &["77"]);
        check_sizes(&gpu, &mut random, &keys.to_vec()?, |random| random.usize(..200))?;

        let (fewer, short) = (Scalar::new(&gpu, 9)?, Error::RowsOutOfRange { needed: len, len: 9 });
        assert_eq!(keys.take(&fewer).rows(2, len / 2, len / 2)?.sort(&gpu, Order::ASCENDING)?.to_vec(), Err(short));
    }
    Ok(())
}

#[test]
fn a_graph_of_501_segments_replays_on_new_data() -> Outcome {
    let (gpu, mut random, len) = (gpu(), Rng::with_seed(3), 12_000);
    let (mut input, mut offsets) = (upload(&gpu, &vec![0f32; len]), upload(&gpu, &[0u32; 502]));
    let (graph, sorted) = gpu.capture(|gpu| input.segments(&offsets).sort(gpu, Order::DESCENDING))?;
    for reach in [len, len / 3, len] {
        let keys = draw_keys::<f32>(&mut random, "random", len);
        let mut cuts = Vec::from_iter((0..500).map(|_| random.usize(..reach)).chain([0, len]));
        cuts.sort();
        input.upload(&keys).and(offsets.upload(&Vec::from_iter(cuts.iter().map(|&cut| cut as u32))))?;
        graph.replay(&gpu)?;
        let places = expected(&keys, cuts.windows(2).map(|pair| pair[0]..pair[1]), Order::DESCENDING).0;
        assert_keys_are(&sorted.to_vec()?, &pick(&keys, &places), reach);
    }
    Ok(())
}
