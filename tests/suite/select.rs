//! Selection by predicate, by flags, and of the first item of each run.

use crate::support::{Case, Outcome, assert_same, every_offset_pair, gpu, sweep, test_each, tiny_tiles, upload};
use std::iter::repeat_n;
use warpfold::{Error, prelude::*};
use warpfold_tests::{
    closures::{unique_by_tens, unique_within},
    items::{KeyBelow, Sample},
    probes::{CountedTest, Tally},
};

test_each!(by_predicate);
fn by_predicate<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.select, check_predicate::<T>)
}

test_each!(at_every_offset: u8 u16 u32 u64);
fn at_every_offset<T: Sample>() -> Outcome {
    every_offset_pair::<T>(check_predicate::<T>)
}

fn check_predicate<T: Sample>(case: &Case) -> Outcome {
    let (items, limit) = (case.items::<T>(), [0, 2, 128, 128, 250, 256][case.random().usize(..6)]);
    let kept = Vec::from_iter(items.iter().copied().filter(|item| u16::from(item.key()) < limit));
    let input = case.input(&items);
    check_kept(case, &kept, |output| input.view().select_into(&case.gpu, KeyBelow(limit), output))
}

/// Gives a selection room for the whole input, for exactly what it keeps, or for too few.
fn check_kept<T: Sample>(
    case: &Case,
    kept: &[T],
    select: impl FnOnce(SliceMut<T>) -> warpfold::Result<Scalar<usize>>,
) -> Outcome {
    let (mut random, needed) = (case.random().fork().fork(), kept.len());
    let len = [case.len, case.len, needed, needed, needed.saturating_sub(1), needed / 2][random.usize(..6)];
    let mut output = case.output(len);
    let expected = if needed <= len { Ok(needed) } else { Err(Error::OutputTooShort { needed, len }) };
    assert_eq!(select(output.view_mut())?.get(), expected, "{case:?}");
    output.assert_holds(&kept[..needed.min(len)], case);
    Ok(())
}

test_each!(by_flags: one_byte = u8, three_bytes = [u8; 3], eight_bytes = u64);
fn by_flags<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.select,
        |case| {
            let (items, mut random) = (case.items::<T>(), case.random());
            let skipped = random.usize(..16);
            let flags = Vec::from_iter((0..skipped + case.len).map(|_| random.bool()));
            let kept = Vec::from_iter(items.iter().zip(&flags[skipped..]).filter(|pair| *pair.1).map(|pair| *pair.0));
            let (input, flags) = (case.input(&items), upload(&case.gpu, &flags));
            check_kept(case, &kept, |output| {
                input.view().select_flagged_into(&case.gpu, flags.slice(skipped..), output)
            })
        },
    )
}

test_each!(unique);
fn unique<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.select,
        |case| {
            let mut random = case.random();
            let longest_run = [2, 5, 2000][random.usize(..3)];
            let runs = case.items::<T>().into_iter().flat_map(|item| repeat_n(item, random.usize(1..=longest_run)));
            let mut items = Vec::from_iter(runs.take(case.len));
            let input = case.input(&items);
            items.dedup();
            check_kept(case, &items, |output| input.view().unique_into(&case.gpu, output))
        },
    )
}

#[test]
fn forms_that_allocate() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[3u64, 3, 9, 1, 1, 3]);
    let small = items.select(&gpu, within(..5))?;
    assert_eq!((small.len(), small.to_vec()?), (5, vec![3, 3, 1, 1, 3]));
    assert_eq!(small.unique(&gpu)?.to_vec()?, [3, 1, 3]);
    assert_eq!(items.select(&gpu, !equal_to(3))?.to_vec()?, [9, 1, 1]);
    assert_eq!(items.select(&gpu, within(..0))?.len(), 0);
    let flags = upload(&gpu, &[false, true, true, false, false, true]);
    assert_eq!(items.select_flagged(&gpu, &flags)?.to_vec()?, [3, 9, 3]);
    assert_eq!(items.slice(..0).unique(&gpu)?.len(), 0);
    Ok(())
}

#[test]
fn a_predicate_runs_once_for_each_item() -> Outcome {
    let gpu = gpu();
    for gpu in [tiny_tiles(&gpu), gpu] {
        for (offset, len) in [(0, 0), (0, 1), (1, 3), (0, 127), (3, 129), (0, 1024), (2, 12_345)] {
            let items = upload(&gpu, &Vec::from_iter(0..len as u32 + 50));
            let calls = DeviceVec::zeroed(&gpu, items.len())?;
            // SAFETY: only this kernel gets it.
            let predicate = CountedTest(unsafe { Tally::new(calls.as_slice()) });
            let view = offset..offset + len;
            let kept = items.slice(view.clone()).select(&gpu, predicate)?.to_vec()?;
            assert_same(&kept, &Vec::from_iter(view.clone().filter(|item| item % 3 == 0).map(|item| item as u32)), len);
            let once = Vec::from_iter((0..items.len()).map(|item| u32::from(view.contains(&item))));
            assert_same(&calls.to_vec()?, &once, ("calls", len));
        }
    }
    Ok(())
}

#[test]
fn a_run_keeps_its_first_item() -> Outcome {
    let gpu = gpu();
    let mut output = DeviceVec::zeroed(&gpu, 3)?;
    assert_eq!(unique_by_tens(&gpu, upload(&gpu, &[10, 11, 20]).as_slice(), output.as_slice_mut())?, 2);
    assert_eq!(output.to_vec()?, [10, 20, 0]);
    Ok(())
}

#[test]
fn unique_compares_with_the_input_before() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let items = upload(&gpu, &Vec::from_iter((0..1000).chain([998, 999, 2000])));
    assert_eq!(unique_within(&gpu, items.as_slice(), 1)?.to_vec()?, [0, 998, 2000]);
    Ok(())
}
