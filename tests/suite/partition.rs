//! Partitions, and selections in place.

use crate::support::{Case, Guarded, Outcome, assert_same, gpu, sweep, test_each, upload};
use warpfold::{Error, prelude::*};
use warpfold_tests::items::{KeyBelow, Sample};

test_each!(both_halves_keep_their_order: one_byte = u8, four_bytes = u32, twelve_bytes = [u32; 3]);
fn both_halves_keep_their_order<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.partition, check_partition::<T>)
}

pub fn check_partition<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let limit = [0, 3, 128, 128, 250, 256][random.usize(..6)];
    let (kept, rejected): (Vec<T>, Vec<T>) = items.iter().partition(|item| u16::from(item.key()) < limit);
    let mut input = case.input(&items);
    let count = match random.u8(..4) {
        0 => {
            let (mut front, mut back) = (case.output(kept.len()), case.output(rejected.len()));
            let count = input.view().partition_into(gpu, KeyBelow(limit), front.view_mut(), back.view_mut())?;
            front.assert_holds(&kept, case);
            back.assert_holds(&rejected, case);
            count
        }
        1 => {
            let count = input.view_mut().partition_in_place(gpu, KeyBelow(limit))?;
            input.assert_holds(&[&kept[..], &rejected].concat(), case);
            count
        }
        2 => {
            let count = input.view_mut().remove_if_in_place(gpu, KeyBelow(limit))?;
            input.assert_holds(&rejected, case);
            Scalar::new(gpu, case.len - count.get()?)?
        }
        _ => {
            let (front, back) = input.view().partition(gpu, KeyBelow(limit))?;
            assert_same(&[front.to_vec()?, back.to_vec()?].concat(), &[&kept[..], &rejected].concat(), case);
            input.view_mut().select_in_place(gpu, KeyBelow(limit))?
        }
    };
    assert_eq!(count.get()?, kept.len(), "{case:?}");
    Ok(())
}

#[test]
fn runs_collapse_in_place() -> Outcome {
    sweep::<u32>(
        |tables| tables.select,
        |case| {
            let (mut random, mut item) = (case.random(), 0);
            let repeats = [2, 50, 100_000][random.usize(..3)];
            let mut items = Vec::from_iter((0..case.len).map(|_| {
                item += u32::from(random.u32(..repeats) > 0);
                item
            }));
            let mut buffer = case.input(&items);
            items.dedup();
            assert_eq!(buffer.view_mut().unique_in_place(&case.gpu)?.get()?, items.len(), "{case:?}");
            buffer.assert_holds(&items, case);
            Ok(())
        },
    )
}

#[test]
fn either_half_may_be_too_short() -> Outcome {
    let gpu = gpu();
    let (items, mut front, mut back) =
        (upload(&gpu, &[1u32, 8, 9, 7]), Guarded::with_room(&gpu, 4, 1), Guarded::with_room(&gpu, 2, 1));
    let count = items.partition_into(&gpu, within(..5), front.view_mut(), back.view_mut())?;
    assert_eq!(count.get(), Err(Error::OutputTooShort { needed: 3, len: 2 }));
    front.assert_holds(&[1], "the kept");
    back.assert_holds(&[8, 9], "the rejects that fit");
    Ok(())
}
