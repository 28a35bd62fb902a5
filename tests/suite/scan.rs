//! Scans: inclusive, exclusive, in place, and to offsets.

use crate::support::{
    Case, Outcome, assert_same, every_offset_pair, gpu, running_totals, samples, sweep, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use warpfold::prelude::*;
use warpfold_tests::{
    closures::scan_affine_maps,
    items::{Sample, Then},
};

test_each!(at_every_boundary);
fn at_every_boundary<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.scan, check_some_form::<T>)
}

test_each!(at_every_offset: one_byte = u8, two_bytes = u16, four_bytes = u32, four_unaligned_bytes = [u8; 4],
    eight_bytes = u64);
fn at_every_offset<T: Sample>() -> Outcome {
    every_offset_pair::<T>(check_some_form::<T>)
}

/// One kernel serves every form, so each case draws one.
fn check_some_form<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let (initial, in_place) = (random.bool().then(|| T::from_bits(random.u64(..))), random.u8(..4) == 0);
    let mut input = case.input(&items);
    let (total, output) = if in_place {
        let total = match initial {
            None => input.view_mut().inclusive_scan_in_place(gpu, Then)?.get()?,
            Some(initial) => Some(input.view_mut().exclusive_scan_in_place(gpu, initial, Then)?.get()?),
        };
        (total, input)
    } else {
        let mut output = case.output(case.len + random.usize(..2));
        let total = match initial {
            None => input.view().inclusive_scan_into(gpu, Then, output.view_mut())?.get()?,
            Some(initial) => Some(input.view().exclusive_scan_into(gpu, initial, Then, output.view_mut())?.get()?),
        };
        (total, output)
    };
    let (totals, context) = (running_totals(initial, &items, T::then), (case, initial, in_place));
    output.assert_holds(&totals[..case.len], context);
    assert_eq!(total, totals.last().copied(), "{context:?}");
    Ok(())
}

#[test]
fn offsets_end_with_the_total() -> Outcome {
    sweep::<u32>(
        |tables| tables.scan,
        |case| {
            let (sizes, mut output) = (case.items::<u32>(), case.output(case.len + 1));
            let total = case.input(&sizes).view().offsets_into(&case.gpu, output.view_mut())?;
            let expected = running_totals(Some(0), &sizes, u32::wrapping_add);
            output.assert_holds(&expected, case);
            assert_eq!(total.get()?, expected[case.len], "{case:?}");
            Ok(())
        },
    )
}

#[test]
fn forms_that_allocate() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[3u32, 0, 4, 1]);
    assert_eq!(items.inclusive_scan(&gpu, Sum)?.to_vec()?, [3, 3, 7, 8]);
    assert_eq!(items.inclusive_scan(&gpu, Max)?.to_vec()?, [3, 3, 4, 4]);
    assert_eq!(items.exclusive_scan(&gpu, 10, Sum)?.to_vec()?, [10, 13, 13, 17]);
    assert_eq!(items.offsets(&gpu)?.to_vec()?, [0, 3, 3, 7, 8]);

    let empty = items.slice(..0);
    assert_eq!(empty.inclusive_scan(&gpu, Sum)?.to_vec()?, []);
    assert_eq!(empty.exclusive_scan(&gpu, 10, Sum)?.to_vec()?, []);
    assert_eq!(empty.offsets(&gpu)?.to_vec()?, [0]);
    Ok(())
}

#[test]
fn a_total_carries_into_the_next_scan() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let items = samples::<u64>(&mut Rng::with_seed(3), 3000);
    let mut buffer = upload(&gpu, &items);
    let mut carry = buffer.slice_mut(..1).exclusive_scan_in_place(&gpu, 9, Then)?;
    for part in [1..1, 1..1234, 1234..3000] {
        carry = buffer.slice_mut(part).exclusive_scan_in_place(&gpu, &carry, Then)?;
    }
    let expected = running_totals(Some(9), &items, u64::then);
    assert_same(&buffer.to_vec()?, &expected[..3000], "the parts");
    assert_eq!(carry.get()?, expected[3000]);
    Ok(())
}

#[test]
fn a_closure_gets_its_operands_in_order() -> Outcome {
    let maps = scan_affine_maps(&gpu(), 100_003)?.to_vec()?;
    assert_eq!(maps[..3], [(3, 0), (9, 1), (27, 5)]);
    assert_eq!(maps[100_002], (2_464_865_691, 3_837_391_893));
    let items = Vec::from_iter((0..100_003).map(|index| (3u32, index)));
    let compose = |(a, b): (u32, u32), (c, d)| (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d));
    assert_same(&maps, &running_totals(None, &items, compose), "the maps");
    Ok(())
}

#[test]
fn widening_comes_before_adding() -> Outcome {
    let gpu = gpu();
    assert_eq!(upload(&gpu, &[100i8, 28, 1]).widen::<i32>().inclusive_scan(&gpu, Sum)?.to_vec()?, [100, 128, 129]);

    let bytes = Vec::from_iter(samples::<u16>(&mut Rng::with_seed(4), 9001).into_iter().map(|bits| (bits >> 8) as i8));
    let input = upload(&gpu, &bytes);
    for offset in 0..4 {
        let wide = Vec::from_iter(bytes[offset..].iter().map(|&byte| i32::from(byte)));
        let totals = input.slice(offset..).widen::<i32>().inclusive_scan(&gpu, Sum)?.to_vec()?;
        assert_same(&totals, &running_totals(None, &wide, i32::wrapping_add), offset);
    }
    Ok(())
}
