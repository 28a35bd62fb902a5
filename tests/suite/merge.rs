//! Merge sort, merge, set operations, and the collectives that sort.

use crate::support::{
    Case, Key, Outcome, SPREADS, argsort, assert_keys_are, assert_same, draw_keys, gpu, is_emulated, pick, samples,
    test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use warpfold::{
    Error, Length, Shape,
    block::Sorter,
    f16,
    ops::{Ordered, TotalOrder},
    prelude::*,
    tuning::{Tables, Tuning},
};
use warpfold_tests::{
    items::{ByKey, Large, Matrix, Sample},
    sorting::{SortTiles, Toss, sort_zipped},
};

/// Lengths around the tiles of a tiny tuning, and then up to many stretches under three tunings.
fn each_case<T>(check: impl Fn(&Case) -> Outcome) -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(size_of::<T>() as u64));
    let (tiny, odd) = (tiny_tiles(&gpu), Tuning { threads: 96, rows: 3, blocks: 1, lookahead_kib: 0 });
    for len in [1, 32, 96, 192, 384, 768].into_iter().flat_map(|len| [len - 1, len, len + 1]) {
        check(&Case::new(&tiny, len, len % 7))?;
    }
    let longest = (if is_emulated() { 100 << 10 } else { 32 << 20 }) / size_of::<T>().max(4);
    for gpu in [tiny, gpu.with_tables(Tables::uniform(odd))?, gpu] {
        for len in [random.usize(..longest / 16), random.usize(longest / 2..longest)] {
            check(&Case::new(&gpu, len, random.usize(..2) * 5))?;
        }
    }
    Ok(())
}

fn sorted<T: Sample>(mut items: Vec<T>) -> Vec<T> {
    items.sort_by_key(|item| item.key());
    items
}

test_each!(sorts: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32, sixteen_bytes = super::Matrix, large_struct = super::Large);
fn sorts<T: Sample>() -> Outcome {
    each_case::<T>(check_sort::<T>)
}

pub fn check_sort<T: Sample>(case: &Case) -> Outcome {
    let (gpu, mut random) = (&case.gpu, case.random());
    let (spare, count) = (random.usize(..2) * 900, Scalar::new(gpu, case.len)?);
    let (items, length) =
        (samples::<T>(&mut random, case.len + spare), if spare > 0 { (&count).into() } else { Length::from(case.len) });
    let (mut input, mut output, expected) =
        (case.input(&items), case.output(case.len), sorted(items[..case.len].to_vec()));
    if random.bool() {
        input.view().take(length).sort_by_into(gpu, ByKey, output.view_mut())?;
        output.assert_holds(&expected, case);
    } else {
        input.view_mut().take(length).sort_by_in_place(gpu, ByKey)?;
        input.assert_holds(&expected, case);
    }
    Ok(())
}

test_each!(merges: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32, sixteen_bytes = super::Matrix, large_struct = super::Large);
fn merges<T: Sample>() -> Outcome {
    each_case::<T>(check_merge::<T>)
}

pub fn check_merge<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let middle = [0, case.len, case.len / 2, random.usize(..=case.len), random.usize(..=case.len)][random.usize(..5)];
    let (left, right) = (sorted(items[..middle].to_vec()), sorted(items[middle..].to_vec()));
    let (inputs, count) = (
        (case.input(&left), case.input(&[right.clone(), samples(&mut random, 50)].concat())),
        Scalar::new(gpu, right.len())?,
    );
    let (this, other) = (inputs.0.view(), inputs.1.view().take(&count));
    let mut output = case.output(case.len);
    this.merge_into(gpu, other, ByKey, output.view_mut())?;
    output.assert_holds(&sorted([&left[..], &right].concat()), case);

    let operation = random.usize(..3);
    let expected = Vec::from_iter((0..=u8::MAX).flat_map(|key| {
        let [left, right] = [&left, &right].map(|side| {
            &side[side.partition_point(|item| item.key() < key)..side.partition_point(|item| item.key() <= key)]
        });
        let matches = left.len().min(right.len());
        [[left, &right[matches..]], [&left[..matches], &[]], [&left[matches..], &[]]][operation].concat()
    }));
    let mut output = case.output(expected.len());
    let count = match operation {
        0 => this.set_union_into(gpu, other, ByKey, output.view_mut()),
        1 => this.set_intersection_into(gpu, other, ByKey, output.view_mut()),
        _ => this.set_difference_into(gpu, other, ByKey, output.view_mut()),
    };
    assert_eq!(count?.get()?, expected.len(), "{case:?}");
    output.assert_holds(&expected, (case, operation));
    Ok(())
}

test_each!(standard_orders: u8 = u8, i16 = i16, i32 = i32, usize = usize, f16 = super::f16, f32 = f32, f64 = f64);
fn standard_orders<K: Key + Ordered>() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(1));
    for spread in SPREADS {
        let keys = draw_keys::<K>(&mut random, spread, if is_emulated() { 3000 } else { 300_000 });
        let (input, middle) = (upload(&gpu, &keys), random.usize(..keys.len()));
        let (left, right) =
            (input.slice(..middle).sort_by(&gpu, Greater)?, input.slice(middle..).sort_by(&gpu, Greater)?);
        let merged = left.merge(&gpu, &right, Greater)?;
        assert_keys_are(&merged.to_vec()?, &pick(&keys, &argsort(&keys, Order::DESCENDING)), spread);
        assert_keys_are(&input.sort_by(&gpu, Less)?.to_vec()?, &pick(&keys, &argsort(&keys, Order::ASCENDING)), spread);
        assert_eq!(merged.set_difference(&gpu, &left, Greater)?.len(), right.len(), "{spread}");
    }
    Ok(())
}

#[test]
fn total_order_and_pairs() -> Outcome {
    let (gpu, mut random) = (tiny_tiles(&gpu()), Rng::with_seed(2));
    let mut floats = draw_keys::<f32>(&mut random, "NaNs and zeroes", 500);
    let actual = upload(&gpu, &floats).sort_by(&gpu, TotalOrder)?.to_vec()?;
    floats.sort_by(f32::total_cmp);
    assert_keys_are(&actual, &floats, "total order");

    let (keys, values) = (draw_keys::<u16>(&mut random, "many ties", 999), samples::<u64>(&mut random, 999));
    let (case, expected) = (Case::new(&gpu, 999, 1), argsort(&keys, Order::DESCENDING));
    let (mut sorted, mut moved) = (case.output(999), case.output(999));
    sort_zipped(&gpu, case.input(&keys).view(), case.input(&values).view(), (sorted.view_mut(), moved.view_mut()))?;
    sorted.assert_holds(&pick(&keys, &expected), "the keys");
    moved.assert_holds(&pick(&values, &expected), "the values");
    Ok(())
}

#[test]
fn an_inconsistent_comparator_loses_nothing() -> Outcome {
    each_case::<u32>(|case| {
        let (gpu, mut items) = (&case.gpu, case.items::<u32>());
        let (input, toss) = (case.input(&items), Toss([0, 3, 128, 128, 250, 256][case.random().usize(..6)]));
        let mut shuffled = input.view().sort_by(gpu, toss)?.to_vec()?;
        shuffled.sort();
        items.sort();
        assert_same(&shuffled, &items, case);

        let (left, right) = (input.view().slice(..case.len / 3), input.view().slice(case.len / 3..));
        assert!(
            left.merge(gpu, right, toss)?.to_vec()?.iter().all(|item| items.binary_search(item).is_ok()),
            "{case:?}"
        );
        match left.set_union(gpu, right, toss)?.to_vec() {
            Err(Error::OutputTooShort { .. }) => {}
            union => assert!(union?.iter().all(|item| items.binary_search(item).is_ok()), "{case:?}"),
        }
        Ok(())
    })
}

#[test]
fn short_outputs_are_errors() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let (items, all, case) = (counting(0..900u32).collect(&gpu)?, Scalar::new(&gpu, 900)?, Case::new(&gpu, 900, 1));
    let (mut output, short) = (case.output::<u32>(3), |needed| Err(Error::OutputTooShort { needed, len: 3 }));
    assert_eq!(items.sort_by_into(&gpu, Less, output.view_mut()), short(900));
    assert_eq!(items.merge_into(&gpu, &items, Less, output.view_mut()), short(1800));
    assert_eq!(items.take(&all).sort_by_into(&gpu, Less, output.view_mut()).and(gpu.wait()), short(900));
    assert_eq!(items.set_union_into(&gpu, &items, Less, output.view_mut())?.get().map(drop), short(900));
    output.assert_holds(&[0, 1, 2], "what fitted");
    Ok(())
}

test_each!(collectives: two_bytes = u16, sixteen_bytes = super::Matrix);
pub fn collectives<T: Sample>() -> Outcome {
    let (gpu, mut random, run) = (gpu(), Rng::with_seed(3), SortTiles::<T>::RUN);
    for (threads, k) in [(32, 5), (96, 1000), (256, 0), (256, 100)] {
        let (tile, filler) = (threads * run, T::from_bits(0));
        let len = 2 * tile + random.usize(1..tile);
        let items =
            Vec::from_iter((0..len).map(|_| T::from_bits(if random.u8(..3) == 0 { 0 } else { random.u64(..) })));
        let [mut all, mut top, mut by_warps] = [len, len, 3 * threads].map(|len| upload(&gpu, &vec![filler; len]));
        let input = upload(&gpu, &items);
        let kernel = SortTiles {
            items: input.as_slice(),
            k: k as u32,
            sorted: all.as_slice_mut(),
            top: top.as_slice_mut(),
            by_warps: by_warps.as_slice_mut(),
        };
        gpu.launch(
            Shape::new(3, threads as u32).with_shared_bytes(Sorter::<T>::shared_bytes(threads as u32, run as u32)),
            kernel,
        )?;

        let first = |part: &[T], k: usize| {
            let present = sorted(part.iter().copied().filter(|item| item.key() > 0).collect());
            Vec::from_iter(present.into_iter().take(k).chain(std::iter::repeat(filler)).take(part.len()))
        };
        assert_same(
            &all.to_vec()?,
            &Vec::from_iter(items.chunks(tile).flat_map(|tile| sorted(tile.to_vec()))),
            threads,
        );
        assert_same(&top.to_vec()?, &Vec::from_iter(items.chunks(tile).flat_map(|tile| first(tile, k))), (threads, k));
        assert_same(
            &by_warps.to_vec()?,
            &Vec::from_iter(items[..3 * threads].chunks(32).flat_map(|warp| first(warp, 32))),
            threads,
        );
    }
    Ok(())
}
