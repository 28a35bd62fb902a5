//! Lengths that are on the device.

use crate::support::{Case, Guarded, Outcome, assert_same, gpu, running_totals, samples, sweep, test_each, upload};
use warpfold::{Error, prelude::*};
use warpfold_tests::items::{ByKey, KeyBelow, Sample, Then};

test_each!(algorithms_take_only_the_live_items: one_byte = u8, three_bytes = [u8; 3], eight_bytes = u64);
fn algorithms_take_only_the_live_items<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.scan, check_live_items::<T>)
}

fn check_live_items<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let spare = [0, 1, 9 * case.len.min(500), 5000][random.usize(..4)];
    let (input, len) =
        (case.input(&[items.clone(), samples(&mut random, spare)].concat()), Scalar::new(gpu, case.len)?);
    let (live, totals) = (input.view().take(&len), running_totals(None, &items, T::then));
    match random.u8(..3) {
        0 => {
            assert_eq!(live.reduce(gpu, Then)?.get()?, totals.last().copied(), "{case:?}");
            let least = items.iter().copied().enumerate().min_by_key(|(_, item)| item.key());
            assert_eq!(live.min_element_by(gpu, ByKey)?.get()?, least, "{case:?}");
            assert_eq!(
                live.position(gpu, KeyBelow(1))?.get()?,
                items.iter().position(|item| item.key() < 1),
                "{case:?}"
            );
        }
        1 => {
            let kept = Vec::from_iter(items.iter().copied().filter(|item| item.key() < 100));
            assert_same(&live.select(gpu, KeyBelow(100))?.to_vec()?, &kept, case);
        }
        _ => assert_same(&live.collect(gpu)?.to_vec()?, &items, case),
    }
    let mut output = case.output(case.len);
    live.inclusive_scan_into(gpu, Then, output.view_mut())?;
    output.assert_holds(&totals, case);
    Ok(())
}

#[test]
fn a_selection_is_a_buffer_like_any_other() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[3u32, 9, 3, 1, 8, 1, 1]);
    let mut kept = items.select(&gpu, within(..5))?;
    assert_eq!((kept.len(), kept.length().most(), kept.length().is_on_device()), (5, 7, true));
    assert_eq!((kept.unique(&gpu)?.to_vec()?, kept.offsets(&gpu)?.to_vec()?), (vec![3, 1], vec![0, 3, 6, 7, 8, 9]));
    assert_eq!(
        (kept.slice(1..3).to_vec()?, kept.slice(3..).sum(&gpu)?.get()?, kept.slice(6..).len()),
        (vec![3, 1], 2, 0)
    );
    assert_eq!((kept.take(2).to_vec()?, items.take(kept.slice(2..).length()).to_vec()?), (vec![3, 3], vec![3, 9, 3]));
    assert_eq!(counting(0..100u64).take(kept.length()).sum(&gpu)?.get()?, 10);
    assert_eq!(kept.read(5), Err(Error::IndexOutOfRange { index: 5, len: 5 }));
    assert_eq!(kept.upload(&[0; 7]), Err(Error::LengthMismatch { left: 5, right: 7 }));

    kept.slice_mut(3..).fill(&gpu, 4)?;
    assert_eq!(kept.inclusive_scan_in_place(&gpu, Sum)?.get()?, Some(15));
    assert_eq!((kept.settle()?, kept.length().is_on_device(), kept.to_vec()?), (5, false, vec![3, 6, 7, 11, 15]));
    Ok(())
}

#[test]
fn an_output_keeps_its_length_when_the_count_changes() -> Outcome {
    let gpu = gpu();
    let (items, mut len) = (upload(&gpu, &[1u32; 4]), Scalar::new(&gpu, 2)?);
    let (copy, sums) = (items.take(&len).collect(&gpu)?, items.take(&len).inclusive_scan(&gpu, Sum)?);
    len.set(usize::MAX)?;
    assert_eq!((copy.to_vec()?, sums.to_vec()?, items.take(&len).to_vec()?), (vec![1, 1], vec![1, 2], vec![1; 4]));
    Ok(())
}

#[test]
fn the_device_checks_the_lengths_that_only_it_knows() -> Outcome {
    let gpu = gpu();
    let (items, flags, five) = (upload(&gpu, &[1u32; 9]), upload(&gpu, &[true; 6]), Scalar::new(&gpu, 5)?);
    let short = Err(Error::OutputTooShort { needed: 5, len: 4 });

    let mut output = Guarded::with_room(&gpu, 4, 1);
    assert_eq!(items.take(&five).collect_into(&gpu, output.view_mut()).and_then(|()| gpu.wait()), short);
    output.assert_holds(&[1; 4], "those that fit");
    assert_eq!(items.take(&five).inclusive_scan_into(&gpu, Sum, output.view_mut())?.get().map(drop), short);
    output.assert_holds(&[1, 2, 3, 4], "those that fit");

    let mut output = Guarded::with_room(&gpu, 9, 1);
    items.collect_into(&gpu, output.view_mut().take(&five))?;
    assert_eq!(gpu.wait(), Err(Error::OutputTooShort { needed: 9, len: 5 }));
    output.assert_holds(&[1; 5], "those that fit");

    assert_eq!(
        items.take(&five).select_flagged(&gpu, &flags)?.to_vec(),
        Err(Error::LengthMismatch { left: 5, right: 6 })
    );
    assert_eq!(items.take(&five).select_flagged(&gpu, flags.slice(1..))?.to_vec()?, [1; 5]);
    Ok(())
}
