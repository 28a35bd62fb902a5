//! The order of floats, and that their sums repeat bit for bit.

use crate::support::{Outcome, assert_same, gpu, is_emulated, running_totals, tiny_tiles, upload};
use fastrand::Rng;
use warpfold::{Result, ops::TotalOrder, prelude::*};
use warpfold_emulator::Emulator;

const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

/// So different in size that any other grouping rounds differently.
fn uneven(len: usize) -> Vec<f32> {
    let mut random = Rng::with_seed(8);
    (0..len).map(|_| (random.f32() - 0.5) * 2f32.powi(random.i32(-8..8))).collect()
}

/// The bits of each running sum, of the scan's total, and of the sum.
fn sums(gpu: &Gpu, items: &[f32], input_offset: usize, output_offset: usize) -> Result<Vec<u32>> {
    let input = upload(gpu, &[&vec![NAN; input_offset], items].concat());
    let (input, mut output) = (input.slice(input_offset..), DeviceVec::zeroed(gpu, output_offset + items.len())?);
    let total = input.inclusive_scan_into(gpu, Sum, output.slice_mut(output_offset..))?.get()?;
    let mut sums = output.slice(output_offset..).to_vec()?;
    sums.extend([total.unwrap(), input.sum(gpu)?.get()?]);
    Ok(bits(&sums))
}

#[test]
fn a_scan_of_tenths_repeats() -> Outcome {
    let gpu = gpu();
    let tenths = upload(&gpu, &vec![0.1f32; 250_000]);
    let first = tenths.inclusive_scan(&gpu, Sum)?.to_vec()?;
    assert!((first[249_999] - 25_000.0).abs() < 0.1, "the total is {}", first[249_999]);
    for round in 1..100 {
        assert_same(&bits(&tenths.inclusive_scan(&gpu, Sum)?.to_vec()?), &bits(&first), round);
    }
    Ok(())
}

#[test]
fn sums_do_not_depend_on_addresses() -> Outcome {
    let (gpu, items) = (gpu(), uneven(if is_emulated() { 20_001 } else { 3_000_001 }));
    for gpu in [tiny_tiles(&gpu), gpu] {
        let aligned = sums(&gpu, &items, 0, 0)?;
        for offsets in [(0, 0), (1, 0), (2, 3), (3, 1), (0, 2), (4, 4)] {
            assert_same(&sums(&gpu, &items, offsets.0, offsets.1)?, &aligned, offsets);
        }
    }
    Ok(())
}

#[test]
fn sums_do_not_depend_on_the_order_of_blocks() -> Outcome {
    let items = uneven(80_001);
    let run = |seed, resident_blocks| {
        sums(&tiny_tiles(&Emulator { seed, resident_blocks, ..Emulator::default() }.gpu()), &items, 0, 0)
    };
    let one_at_a_time = run(0, 1)?;
    for (seed, resident_blocks) in [(1, 1), (2, 3), (3, 40), (4, 40)] {
        assert_same(&run(seed, resident_blocks)?, &one_at_a_time, (seed, resident_blocks));
    }
    Ok(())
}

#[test]
fn sums_that_need_no_rounding_are_exact() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(9));
    let items = Vec::from_iter((0..30_001).map(|_| f64::from(random.i32(..)) / 16.0));
    let (input, expected) = (upload(&gpu, &items), running_totals(None, &items, |a, b| a + b));
    assert_same(&input.inclusive_scan(&gpu, Sum)?.to_vec()?, &expected, "the scan");
    assert_eq!(input.sum(&gpu)?.get()?, expected[30_000]);
    Ok(())
}

#[test]
fn nans_are_greatest_and_zeros_tie() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let cases: [(&[f32], usize, usize); 6] = [
        (&[1.0, -NAN, -INFINITY, NAN], 2, 1),
        (&[NAN, INFINITY, -NAN], 1, 0),
        (&[INFINITY, NAN], 0, 1),
        (&[NAN, -NAN, NAN], 0, 0),
        (&[0.0, -0.0, 0.0], 0, 0),
        (&[-0.0, 0.0, -0.0], 0, 0),
    ];
    // Stretched, the rivals lie in different lanes and blocks.
    for ((items, least, greatest), stretch) in cases.into_iter().flat_map(|case| [(case, 1), (case, 7), (case, 700)]) {
        let input = upload(&gpu, &Vec::from_iter(items.iter().flat_map(|&item| vec![item; stretch])));
        for (element, value, at) in [
            (input.min_element(&gpu)?, input.reduce(&gpu, Min)?, least),
            (input.max_element(&gpu)?, input.reduce(&gpu, Max)?, greatest),
        ] {
            let ((index, item), value) = (element.get()?.unwrap(), value.get()?.unwrap());
            assert_eq!((index, bits(&[item, value])), (at * stretch, bits(&[items[at]; 2])), "{items:?} × {stretch}");
        }
    }
    Ok(())
}

#[test]
fn total_order_tells_signs_apart() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[0.0, -0.0, NAN, -INFINITY, -NAN]);
    let least = |view: Slice<f32>| Result::Ok(view.min_element_by(&gpu, TotalOrder)?.get()?.unwrap().0);
    assert_eq!([least(items.slice(..))?, least(items.slice(..3))?], [4, 1]);
    Ok(())
}

#[test]
fn ranges_and_unique_compare_as_rust_does() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[-0.0, 0.0, NAN, NAN, 1.0, 1.0, INFINITY]);
    assert_eq!(bits(&items.unique(&gpu)?.to_vec()?), bits(&[-0.0, NAN, NAN, 1.0, INFINITY]));
    assert_eq!(bits(&items.select(&gpu, within(0.0..1.0))?.to_vec()?), bits(&[-0.0, 0.0]));
    assert_eq!(bits(&items.select(&gpu, !within(..))?.to_vec()?), bits(&[NAN, NAN]));
    assert_eq!(items.select(&gpu, equal_to(NAN))?.len(), 0);
    Ok(())
}
