//! Lengths around 2<sup>31</sup> and beyond 2<sup>32</sup>.

use crate::support::{Outcome, assert_same, real_gpu};
use warpfold::{prelude::*, uniform_offsets};
use warpfold_tests::closures::{join_neighbours, max_of_zeros_then_one};

const TWO_TO_32: u64 = 1 << 32;

#[test]
#[ignore = "needs a GPU"]
fn the_last_item_just_below_2_to_31() -> Outcome {
    assert_eq!(max_of_zeros_then_one(&real_gpu(), (1 << 31) - 1)?, Some((2_147_483_646, 1)));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn counting_up_to_2_to_33() -> Outcome {
    let gpu = real_gpu();
    for last in (30..=33).map(|power| 1u64 << power) {
        assert_eq!(counting(1..=last).max_element(&gpu)?.get()?, Some((last as usize - 1, last)));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn lazy_items_beyond_2_to_32() -> Outcome {
    let (gpu, len) = (real_gpu(), TWO_TO_32 as usize + 5);
    let (items, last_three) = (counting(0..TWO_TO_32 + 5), within(TWO_TO_32 + 2..));
    assert_eq!(items.sum(&gpu)?.get()?, 9_223_372_056_182_128_650);
    assert_eq!(items.position(&gpu, last_three)?.get()?, Some(len - 3));
    assert_eq!(join_neighbours(&gpu, len)?, Some((0, len, true)));

    let mut output = DeviceVec::zeroed(&gpu, 4)?;
    assert_eq!(items.select_into(&gpu, last_three, &mut output)?.get()?, 3);
    assert_eq!(output.to_vec()?, [TWO_TO_32 + 2, TWO_TO_32 + 3, TWO_TO_32 + 4, 0]);
    Ok(())
}

/// Without the early exit it would still end, after some seconds.
#[test]
#[ignore = "needs a GPU"]
fn a_search_of_2_to_42_items() -> Outcome {
    assert_eq!(counting(0..1u64 << 42).position(&real_gpu(), equal_to(12_345_678))?.get()?, Some(12_345_678));
    Ok(())
}

/// Needs 9 GiB.
#[test]
#[ignore = "needs a GPU"]
fn a_buffer_beyond_2_to_32() -> Outcome {
    let (gpu, len) = (real_gpu(), (1 << 32) + (1 << 26) + 5);
    let check = |items: Slice<u8>, expected: fn(usize) -> u8, step: &str| {
        for start in [0, (1 << 31) - 5000, (1 << 32) - 5000, items.len() - 10_000] {
            let window = start..start + 10_000;
            assert_same(&items.slice(window.clone()).to_vec()?, &Vec::from_iter(window.map(expected)), (step, start));
        }
        Outcome::Ok(())
    };

    // The one odd item means that an index which wraps at 2^32 meets another value.
    let mut buffer = DeviceVec::<u8>::zeroed(&gpu, len + 2)?;
    let mut items = buffer.slice_mut(1..=len);
    items.fill(&gpu, 1)?;
    items.write(1 << 31, 2)?;
    assert_eq!(items.as_slice().widen::<u64>().sum(&gpu)?.get()?, len as u64 + 1);

    const fn running_sum(index: usize) -> u8 {
        (index + 1 + (index >= 1 << 31) as usize) as u8
    }
    assert_eq!(items.inclusive_scan_in_place(&gpu, Sum)?.get()?, Some(running_sum(len - 1)));
    check(items.as_slice(), running_sum, "scan")?;

    // Every 256th sum is a zero, and all the others are kept.
    let kept = items.as_slice().select(&gpu, !equal_to(0))?;
    assert_eq!(kept.len(), len - (len + 1) / 256);
    check(kept.as_slice(), |index| ((index + usize::from(index >= (1 << 31) / 256 * 255)) % 255 + 1) as u8, "select")?;
    assert_eq!((buffer.read(0)?, buffer.read(len + 1)?), (0, 0));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn offsets_up_to_the_greatest_u32() -> Outcome {
    let offsets = uniform_offsets(&real_gpu(), 1, u32::MAX, 100, 900)?.to_vec()?;
    crate::offsets::assert_valid(&offsets, u32::MAX, 100, 900);
    Ok(())
}
