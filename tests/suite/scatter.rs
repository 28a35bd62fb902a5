//! Writing items at indices.

use crate::support::{
    Case, Guarded, Outcome, assert_fails_saying, assert_same, gpu, samples, sweep, test_each, upload,
};
use warpfold::{Error, ops::UnorderedSum, prelude::*};
use warpfold_tests::items::Sample;

test_each!(the_first_item_for_an_index_wins: one_byte = u8, sixteen_bytes = warpfold_tests::items::Matrix);
fn the_first_item_for_an_index_wins<T: Sample>() -> Outcome {
    sweep::<u64>(|tables| tables.copy, check_scatter::<T>)
}

pub fn check_scatter<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let room = [1, 1 + case.len / 3, 1 + 20 * case.len.min(2000)][random.usize(..3)];
    let (indices, mut expected) =
        (Vec::from_iter((0..case.len).map(|_| random.u32(..room as u32))), samples::<T>(&mut random, room));
    let (input, mut output) = (case.input(&items), case.input(&expected));
    input.view().scatter_into(gpu, case.input(&indices).view(), output.view_mut())?;
    indices.iter().zip(&items).rev().for_each(|(&index, &item)| expected[index as usize] = item);
    output.assert_holds(&expected, case);

    let (mut order, mut output) = (Vec::from_iter(0..case.len as u32), DeviceVec::zeroed(gpu, case.len)?);
    random.shuffle(&mut order);
    // SAFETY: the indices are a permutation.
    unsafe { input.view().scatter_unique_into(gpu, &upload(gpu, &order), &mut output)? };
    let output = output.to_vec()?;
    assert_same(&Vec::from_iter(order.iter().map(|&index| output[index as usize])), &items, case);
    Ok(())
}

#[test]
fn items_combine_at_their_index() -> Outcome {
    sweep::<u64>(|tables| tables.copy, check_scatter_reduce)
}

pub fn check_scatter_reduce(case: &Case) -> Outcome {
    let (gpu, mut random) = (&case.gpu, case.random());
    let (items, indices): (Vec<i64>, Vec<usize>) = (0..case.len).map(|_| (random.i64(..), random.usize(..7))).unzip();
    let expected = |op: fn(i64, i64) -> i64| {
        indices.iter().zip(&items).fold(vec![5; 7], |mut cells, (&index, &item)| {
            cells[index] = op(cells[index], item);
            cells
        })
    };
    let (input, at, mut cells) = (upload(gpu, &items), upload(gpu, &indices), upload(gpu, &[5; 21]));
    input.scatter_reduce_into(gpu, &at, Sum, cells.slice_mut(..7))?;
    input.scatter_reduce_into(gpu, &at, Min, cells.slice_mut(7..14))?;
    input.scatter_reduce_into(gpu, &at, Max, cells.slice_mut(14..))?;
    assert_same(&cells.to_vec()?, &[i64::wrapping_add, i64::min, i64::max].map(expected).concat(), case);

    let mut counts = DeviceVec::zeroed(gpu, 7)?;
    upload(gpu, &vec![1f32; case.len]).scatter_reduce_into(gpu, &at, UnorderedSum, &mut counts)?;
    assert_eq!(counts.read(3)?, indices.iter().filter(|&&index| index == 3).count() as f32, "{case:?}");
    Ok(())
}

#[test]
fn bad_indices_are_errors_and_the_rest_is_written() -> Outcome {
    let gpu = gpu();
    let (items, mut output) = (upload(&gpu, &[1u8, 2, 3]), Guarded::holding(&gpu, &[0u8; 2], 1));
    items.scatter_into(&gpu, &upload(&gpu, &[1u32, 2, 0]), output.view_mut())?;
    assert_eq!(gpu.wait(), Err(Error::IndexOutOfRange { index: 2, len: 2 }));
    output.assert_holds(&[3, 1], "those in range");
    assert_fails_saying(items.scatter_into(&gpu, &upload(&gpu, &[0u32]), output.view_mut()), &["lengths 1 and 3"]);

    let mut sums = DeviceVec::zeroed(&gpu, 2)?;
    upload(&gpu, &[4u32, 5]).scatter_reduce_into(&gpu, &upload(&gpu, &[-7, 1]), Sum, &mut sums)?;
    assert_eq!((gpu.wait(), sums.to_vec()?), (Err(Error::NegativeIndex { index: -7 }), vec![0, 5]));
    Ok(())
}
