//! Reductions and scans by key, run-length coding, and `expand`.

use crate::support::{
    Case, Guarded, Outcome, assert_fails_saying, assert_same, gpu, random_offsets, real_gpu, samples, scan_each, sweep,
    test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use std::fmt::Debug;
use warpfold::{Error, algorithms::PrimitiveKey, expand, ops::Equal, prelude::*};
use warpfold_tests::{
    items::{Large, Matrix, Sample, Then},
    segments::{encode_quotients, sum_by_tens, sum_of_products},
};

/// Keys in runs of a random shape. Neighbouring runs differ in one bit, which may be in any byte.
fn random_keys<K: Sample>(random: &mut Rng, len: usize) -> Vec<K> {
    let (mut keys, mut bits) = (Vec::new(), random.u64(..));
    for pair in random_offsets(random, len).1.windows(2) {
        bits ^= 1 << random.usize(1..8 * size_of::<K>());
        keys.resize(pair[1], K::from_bits(bits));
    }
    keys
}

/// Each run's first key, and its items.
fn runs<'a, K: Copy + PartialEq, T>(keys: &[K], mut items: &'a [T]) -> (Vec<K>, Vec<&'a [T]>) {
    keys.chunk_by(K::eq).map(|run| (run[0], items.split_off(..run.len()).unwrap())).unzip()
}

fn totals<T: Sample>(runs: &[&[T]]) -> Vec<T> {
    runs.iter().filter_map(|run| run.iter().copied().reduce(T::then)).collect()
}

test_each!(by_key: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32,
    sixteen_bytes = super::Matrix, large_struct = super::Large);
fn by_key<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.by_key,
        |case| match case.random().fork().u8(..4) {
            0 => check_some_form::<u8, T>(case),
            1 => check_some_form::<u16, T>(case),
            2 => check_some_form::<u32, T>(case),
            _ => check_some_form::<u64, T>(case),
        },
    )
}

/// One kernel serves every form, so each case draws one.
fn check_some_form<K: Sample + PrimitiveKey, T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let (keys, spare) = (random_keys::<K>(&mut random, case.len), random.usize(..2) * 3000);
    let (input, len) =
        (case.input(&[items.clone(), samples(&mut random, spare)].concat()), Scalar::new(gpu, case.len)?);
    let key_input = Guarded::holding(gpu, &[keys.clone(), samples(&mut random, spare)].concat(), random.usize(..17));
    let keyed = match spare {
        0 => input.view().by_key(key_input.view()),
        _ => input.view().take(&len).by_key(key_input.view().take(&len)),
    };
    let (first_keys, runs) = runs(&keys, &items);
    if random.bool() {
        let (mut key_output, mut output) = (case.output(runs.len() + 1), case.output(runs.len()));
        assert_eq!(
            keyed.reduce_into(gpu, Then, key_output.view_mut(), output.view_mut())?.get()?,
            runs.len(),
            "{case:?}"
        );
        key_output.assert_holds(&first_keys, case);
        output.assert_holds(&totals(&runs), case);
    } else {
        let (initial, mut output) = (random.bool().then(|| T::from_bits(random.u64(..))), case.output(case.len));
        match initial {
            None => keyed.inclusive_scan_into(gpu, Then, output.view_mut())?,
            Some(initial) => keyed.exclusive_scan_into(gpu, initial, Then, output.view_mut())?,
        }
        output.assert_holds(&scan_each(runs.into_iter(), initial, T::then), (case, initial));
    }
    Ok(())
}

#[test]
fn keys_of_any_type_and_their_run_lengths() -> Outcome {
    sweep::<u32>(
        |tables| tables.by_key,
        |case| {
            let (gpu, items, keys) =
                (&case.gpu, case.items::<u32>(), random_keys::<[u8; 3]>(&mut case.random(), case.len));
            let (first_keys, reduced) =
                case.input(&items).view().by_key(case.input(&keys).view().keys_by(Equal)).reduce(gpu, Then)?;
            let (expected_keys, runs) = runs(&keys, &items);
            assert_same(&first_keys.to_vec()?, &expected_keys, case);
            assert_same(&reduced.to_vec()?, &totals(&runs), case);

            let (lengths, mut output) =
                (Vec::from_iter(runs.iter().map(|run| run.len() as u32)), case.output(case.len));
            assert_eq!(
                first_keys.run_length_decode_into(gpu, &upload(gpu, &lengths), output.view_mut())?.get()?,
                case.len
            );
            output.assert_holds(&keys, case);
            Ok(())
        },
    )
}

#[test]
fn a_run_keeps_its_first_key() -> Outcome {
    let gpu = gpu();
    let (keys, sums) = sum_by_tens(&gpu, upload(&gpu, &[10, 11, 20]).as_slice(), upload(&gpu, &[1, 2, 3]).as_slice())?;
    assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![10, 20], vec![3, 3]));
    Ok(())
}

#[test]
fn unique_keeps_each_first_item() -> Outcome {
    sweep::<u32>(
        |tables| tables.by_key,
        |case| {
            let (items, keys) = (case.items::<u32>(), random_keys::<u16>(&mut case.random(), case.len));
            let floats = upload(&case.gpu, &Vec::from_iter(items.iter().copied().map(f32::from_bits)));
            let (first_keys, firsts) = floats.by_key(case.input(&keys).view()).unique(&case.gpu)?;
            let (expected_keys, runs) = runs(&keys, &items);
            assert_same(&first_keys.to_vec()?, &expected_keys, case);
            let bits = Vec::from_iter(firsts.to_vec()?.into_iter().map(f32::to_bits));
            assert_same(&bits, &Vec::from_iter(runs.iter().map(|run| run[0])), case);
            Ok(())
        },
    )
}

#[test]
fn float_keys_compare_as_floats() -> Outcome {
    fn check<F: PrimitiveKey + Debug>(keys: [F; 6]) -> Outcome {
        let gpu = gpu();
        let (keys, lengths) = upload(&gpu, &keys).run_length_encode::<i64>(&gpu)?;
        assert_eq!(
            (format!("{:?}", keys.to_vec()?), lengths.to_vec()?),
            ("[-0.0, NaN, NaN, 1.0]".into(), vec![2, 1, 1, 2])
        );
        Ok(())
    }
    let keys = [-0.0, 0.0, f32::NAN, f32::NAN, 1.0, 1.0];
    check(keys).and(check(keys.map(f64::from)))
}

#[test]
fn errors_name_the_numbers() -> Outcome {
    let gpu = gpu();
    let (keys, items, three) = (upload(&gpu, &[1u32, 1, 2, 3]), upload(&gpu, &[1u32, 2, 3, 4]), Scalar::new(&gpu, 3)?);
    let mismatch = Some(Error::LengthMismatch { left: 4, right: 3 });
    assert_eq!(items.by_key(keys.slice(..3)).sum(&gpu).err(), mismatch);
    assert_eq!(items.by_key(keys.take(&three)).inclusive_scan(&gpu, Sum)?.to_vec().err(), mismatch);
    assert_eq!(items.run_length_decode(&gpu, keys.slice(..3), 9).err(), mismatch);
    assert_eq!(items.run_length_decode(&gpu, keys.take(&three), 9)?.to_vec().err(), mismatch);

    for (key_room, room) in [(2, 3), (3, 2), (0, 3)] {
        let (mut first_keys, mut sums) = (Guarded::with_room(&gpu, key_room, 1), Guarded::with_room(&gpu, room, 1));
        let count = items.by_key(&keys).reduce_into(&gpu, Sum, first_keys.view_mut(), sums.view_mut())?;
        assert_eq!(count.get(), Err(Error::OutputTooShort { needed: 3, len: key_room.min(room) }));
        first_keys.assert_holds(&[1, 2, 3][..key_room], "the keys");
        sums.assert_holds(&[3, 3, 4][..room], "the sums");
    }
    assert_eq!(items.run_length_decode(&gpu, &keys, 6)?.to_vec(), Err(Error::OutputTooShort { needed: 7, len: 6 }));
    let wrapping = upload(&gpu, &[u32::MAX, 2, 0, 0]);
    assert_fails_saying(items.run_length_decode(&gpu, &wrapping, 6)?.to_vec(), &["4294967297"]);
    assert_fails_saying(
        items.run_length_decode(&gpu, &upload(&gpu, &[3, -2, 0, 1]), 6)?.to_vec(),
        &["index 2 is 1, after 3"],
    );

    let expanded = |offsets: &[i32]| expand(&gpu, &upload(&gpu, offsets), 5)?.collect(&gpu)?.to_vec();
    assert_eq!(expanded(&[0, 4, 0]), Err(Error::OffsetDecreases { index: 2, offset: 0, previous: 4 }));
    assert_eq!(expanded(&[1, 4, 7]), Err(Error::OutputTooShort { needed: 6, len: 5 }));
    assert_fails_saying(expanded(&[-3, -2]), &["index 0 is -3"]);
    assert_eq!((expanded(&[])?, expanded(&[4])?), (vec![], vec![]));
    Ok(())
}

/// Also for `cargo xtask test-gpu --sanitize`: each buffer ends with its last item.
pub fn check_in_tight_buffers(gpu: &Gpu, len: usize, offset: usize) -> Outcome {
    let mut random = Rng::with_seed((len + offset) as u64);
    let keys = random_keys::<u16>(&mut random, offset + len);
    let (first_keys, lengths) = upload(gpu, &keys).slice(offset..).run_length_encode::<u32>(gpu)?;
    let expected = Vec::from_iter(keys[offset..].chunk_by(u16::eq).map(|run| run.len() as u32));
    assert_same(&lengths.to_vec()?, &expected, len);
    assert_same(&first_keys.run_length_decode(gpu, &lengths, len)?.to_vec()?, &keys[offset..], len);

    let (shape, cuts) = random_offsets(&mut random, len);
    let offsets = upload(gpu, &Vec::from_iter(cuts.iter().map(|&cut| (offset + cut) as u64)));
    let ranks = |(segment, pair): (usize, &[usize])| (0..pair[1] - pair[0]).map(move |rank| (segment, rank));
    let expected = Vec::from_iter(cuts.windows(2).enumerate().flat_map(ranks));
    assert_same(&expand(gpu, &offsets, len)?.collect(gpu)?.to_vec()?, &expected, (shape, len));
    let products = expected.iter().map(|(segment, rank)| segment * rank).sum::<usize>();
    assert_eq!(sum_of_products(gpu, offsets.as_slice(), 2 * len + 99)?, products, "{shape} in {len}");
    Ok(())
}

#[test]
fn run_lengths_and_expansions_of_every_shape() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(7));
    let lens = [0, 1, 31, 32, 33, 64].into_iter().chain((0..30).map(|_| random.usize(..5000)));
    lens.enumerate().try_for_each(|(round, len)| check_in_tight_buffers(&gpu, len, round % 3))
}

/// Segments of one length make each guess right. Lengths that grow make most wrong.
#[test]
pub fn expansions_with_and_without_an_index() -> Outcome {
    let gpu = gpu();
    for lengths in [vec![3u32; 2000], Vec::from_iter((0..2000).map(|segment| segment / 300))] {
        let ranks = |(segment, &len): (usize, &u32)| (0..len as usize).map(move |rank| (segment, rank));
        let (expected, offsets) =
            (Vec::from_iter(lengths.iter().enumerate().flat_map(ranks)), upload(&gpu, &lengths).offsets(&gpu)?);
        for capacity in [expected.len(), 1 << 21] {
            assert_same(&expand(&gpu, &offsets, capacity)?.collect(&gpu)?.to_vec()?, &expected, capacity);
        }
    }
    let decreasing = upload(&gpu, &[0, 4, 0]);
    let error = Error::OffsetDecreases { index: 2, offset: 0, previous: 4 };
    assert_eq!(expand(&gpu, &decreasing, 1 << 21)?.collect(&gpu)?.to_vec(), Err(error));
    Ok(())
}

#[test]
fn run_length_coding_replays_and_fits_in_scratch() -> Outcome {
    let (gpu, mut random, len) = (tiny_tiles(&gpu()), Rng::with_seed(8), 1500);
    let [mut input, mut keys, mut lengths, mut output] = [(); 4].map(|()| upload(&gpu, &vec![0u32; len]));
    let mut round_trip = |gpu: &Gpu, input: &DeviceVec<u32>, output: &mut DeviceVec<u32>| {
        let runs = input.run_length_encode_into(gpu, &mut keys, &mut lengths)?;
        keys.take(&runs).run_length_decode_into(gpu, lengths.take(&runs), output)
    };
    let bytes = gpu.scratch_bytes(|gpu| round_trip(gpu, &input, &mut output))?;
    let in_scratch = gpu.with_scratch(upload(&gpu, &vec![1; bytes]))?;
    let (graph, count) = gpu.capture(|gpu| round_trip(gpu, &input, &mut output))?;
    for round in 0..4 {
        let items = random_keys::<u32>(&mut random, len);
        input.upload(&items)?;
        let allocations = gpu.memory().statistics().allocations;
        let count = if round % 2 == 0 {
            graph.replay(&gpu).and(count.get())
        } else {
            round_trip(&in_scratch, &input, &mut output)?.get()
        };
        assert_eq!((count?, gpu.memory().statistics().allocations), (len, allocations));
        assert_same(&output.to_vec()?, &items, round);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_run_beyond_2_to_32() -> Outcome {
    let (gpu, run) = (real_gpu(), (1 << 32) + 3);
    let (mut keys, mut lengths) = (DeviceVec::zeroed(&gpu, 2)?, DeviceVec::zeroed(&gpu, 2)?);
    assert_eq!(encode_quotients(&gpu, run + 8, run, keys.as_slice_mut(), lengths.as_slice_mut())?, 2);
    assert_eq!((keys.to_vec()?, lengths.to_vec()?), (vec![0, 1], vec![run, 8]));
    let bytes = upload(&gpu, &[7u8, 9]).run_length_decode(&gpu, &lengths, run as usize + 8)?;
    assert_eq!(bytes.position(&gpu, equal_to(9))?.get()?, Some(run as usize));
    assert_fails_saying(bytes.run_length_encode::<u32>(&gpu), &["at most 4294967295"]);
    Ok(())
}
