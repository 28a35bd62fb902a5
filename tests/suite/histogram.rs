//! Counting items into bins.

use crate::support::{Case, Outcome, assert_fails_saying, assert_same, gpu, is_emulated, sweep, upload};
use std::ops::RangeInclusive;
use warpfold::{Error, algorithms::Binned, prelude::*};

fn counted(bins: usize, each: impl Iterator<Item = Option<usize>>) -> Vec<usize> {
    let mut counts = vec![0; bins];
    each.flatten().for_each(|bin| counts[bin] += 1);
    counts
}

fn check_even<T: Binned + Into<i128>>(
    gpu: &Gpu,
    view: Slice<T>,
    items: &[T],
    range: RangeInclusive<T>,
    bins: usize,
) -> Outcome {
    let (least, greatest) = ((*range.start()).into(), (*range.end()).into());
    let bin = |item: i128| {
        (least..=greatest).contains(&item).then(|| ((item - least) * bins as i128 / (greatest - least + 1)) as usize)
    };
    let expected = counted(bins, items.iter().map(|&item| bin(item.into())));
    assert_same(&view.histogram_even(gpu, range, bins)?.to_vec()?, &expected, (items.len(), least, greatest, bins));
    Ok(())
}

#[test]
fn even_bins_are_exact() -> Outcome {
    sweep::<u32>(|tables| tables.histogram, check_histograms)
}

pub fn check_histograms(case: &Case) -> Outcome {
    let (gpu, mut random) = (&case.gpu, case.random());
    // The last two are too many for shared memory.
    let bins = [1, 2, 100, 256, 4096, 60_000, if is_emulated() { 70_001 } else { 3_000_001 }][random.usize(..7)];
    let spread = 1 << random.u32(..31);
    let items = Vec::from_iter((0..case.len).map(|_| if random.bool() { 0 } else { random.i32(-spread..=spread) }));
    let input = upload(gpu, &items);
    match random.u8(..3) {
        0 => {
            let bytes = Vec::from_iter(items.iter().map(|&item| item as u8));
            check_even(gpu, case.input(&bytes).view(), &bytes, random.u8(..9)..=random.u8(200..), bins)
        }
        1 => check_even(gpu, input.as_slice(), &items, -random.i32(0..=spread)..=random.i32(0..=spread), bins),
        _ => {
            let mut edges = Vec::from_iter((0..=bins.min(60_000)).map(|_| random.i32(-spread..=spread)));
            edges.sort();
            let bin =
                |item| edges.partition_point(|edge| edge <= item).checked_sub(1).filter(|&bin| bin < edges.len() - 1);
            let mut counts = case.output::<u32>(edges.len() - 1);
            input.histogram_into(gpu, &upload(gpu, &edges), counts.view_mut())?;
            counts.assert_holds(
                &Vec::from_iter(counted(edges.len() - 1, items.iter().map(bin)).into_iter().map(|count| count as u32)),
                case,
            );
            Ok(())
        }
    }
}

#[test]
fn items_on_either_side_of_each_edge() -> Outcome {
    let gpu = gpu();
    for bins in [3, 7, 1000] {
        for (least, greatest) in [
            (i64::MIN, i64::MAX),
            (-5, i64::MAX - 2),
            (i32::MIN.into(), i32::MAX.into()),
            (-1, i64::from(i32::MAX) - 8),
            (0, 1),
        ] {
            let edge = |bin: i128| i128::from(least) + bin * (i128::from(greatest) - i128::from(least) + 1) / bins;
            let items = Vec::from_iter(
                (0..=bins).flat_map(|bin| (-1..=1).filter_map(move |step| i64::try_from(edge(bin) + step).ok())),
            );
            check_even(&gpu, upload(&gpu, &items).as_slice(), &items, least..=greatest, bins as usize)?;
            if let (Ok(least), Ok(greatest)) = (i32::try_from(least), i32::try_from(greatest)) {
                let items = Vec::from_iter(items.iter().filter_map(|&item| i32::try_from(item).ok()));
                check_even(&gpu, upload(&gpu, &items).as_slice(), &items, least..=greatest, bins as usize)?;
            }
        }
    }
    Ok(())
}

#[test]
fn floats_outside_the_range_are_left_out() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[-0.0, 0.25, 0.5, 1f32.next_down(), 1.0, -1e-40, f32::NAN, f32::INFINITY]);
    assert_eq!(items.histogram_even(&gpu, 0.0..1.0, 2)?.to_vec()?, [2, 2]);
    assert_eq!(items.histogram_even(&gpu, 0.0..=1.0, 2)?.to_vec()?, [2, 3]);
    assert_eq!(
        items.histogram(&gpu, &upload(&gpu, &[f32::NEG_INFINITY, 0.0, 1.0, f32::INFINITY]))?.to_vec()?,
        [1, 4, 1]
    );
    assert_fails_saying(items.histogram_even(&gpu, 0.0.., 2), &["infinite"]);
    Ok(())
}

#[test]
fn bad_bins_are_refused() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1, 2]);
    assert_fails_saying(items.histogram_even(&gpu, 0..4, 0), &["from 1 to", "not 0"]);
    assert_fails_saying(items.histogram_even(&gpu, 0..4, usize::MAX), &["from 1 to"]);
    assert_fails_saying(items.histogram_even(&gpu, 4..4, 1), &["empty"]);
    assert_fails_saying(items.histogram(&gpu, items.slice(..1)), &["not 0"]);
    assert_fails_saying(items.histogram(&gpu, &items.unique(&gpu)?), &["known on the host"]);
    assert_fails_saying(
        items.histogram_into(&gpu, &items, &mut DeviceVec::<u32>::zeroed(&gpu, 2)?),
        &["lengths 1 and 2"],
    );
    assert_eq!(items.histogram(&gpu, &upload(&gpu, &[0, 5, 4]))?.to_vec(), Err(Error::EdgeDecreases { index: 2 }));
    let too_many = counting(0..1u64 << 32).histogram_even_into(&gpu, 0..9, &mut DeviceVec::<u32>::zeroed(&gpu, 2)?);
    assert_eq!(too_many, Err(Error::TooLong { len: 1 << 32, limit: u32::MAX as usize }));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_bin_counts_past_32_bits() -> Outcome {
    let counts = counting(0..1u64 << 34).histogram_even(&crate::support::real_gpu(), 0..(1 << 33) + 10, 2)?;
    assert_eq!(counts.to_vec()?, [(1 << 32) + 5; 2]);
    Ok(())
}
