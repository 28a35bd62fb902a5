//! Bad input gets an error that names the cause, and leaves the GPU usable.

use crate::support::{Guarded, Outcome, assert_fails_saying, gpu, upload};
use warpfold::{Error, Shape, prelude::*};
use warpfold_tests::atomics::SharedHistogram;

fn assert_usable(gpu: &Gpu) -> Outcome {
    assert_eq!(upload(gpu, &[1u32, 2, 3]).sum(gpu)?.get()?, 6);
    gpu.wait()
}

#[test]
fn an_output_known_to_be_short_is_refused() -> Outcome {
    let gpu = gpu();
    let (items, mut output) = (upload(&gpu, &[1u32; 10]), Guarded::with_room(&gpu, 9, 1));
    let short = Some(Error::OutputTooShort { needed: 10, len: 9 });
    assert_eq!(items.inclusive_scan_into(&gpu, Sum, output.view_mut()).err(), short);
    assert_eq!(items.exclusive_scan_into(&gpu, 0, Sum, output.view_mut()).err(), short);
    assert_eq!(items.slice(1..).offsets_into(&gpu, output.view_mut()).err(), short);
    assert_fails_saying(items.collect_into(&gpu, output.view_mut()), &["room for 9", "10 are needed"]);
    output.assert_holds(&[], "nothing is written");
    assert_usable(&gpu)
}

#[test]
fn an_error_on_the_device_reaches_whatever_waits_next() -> Outcome {
    let gpu = gpu();
    let (items, short) =
        (upload(&gpu, &Vec::from_iter(0..9000u64)), Err(Error::OutputTooShort { needed: 8000, len: 5 }));
    let waits: [&dyn Fn() -> Outcome; 5] =
        [&|| gpu.wait(), &|| gpu.clone().wait(), &|| items.to_vec().map(drop), &|| items.read(0).map(drop), &|| {
            items.sum(&gpu)?.get().map(drop)
        }];
    for wait in waits {
        let mut output = Guarded::with_room(&gpu, 5, 1);
        drop(items.select_into(&gpu, within(1000..), output.view_mut())?);
        assert_eq!(wait(), short);
        wait()?;
        output.assert_holds(&[1000, 1001, 1002, 1003, 1004], "those that fit");
    }
    assert_usable(&gpu)
}

#[test]
fn a_failed_count_stays_failed() -> Outcome {
    let gpu = gpu();
    let (items, mut output) = (upload(&gpu, &[1u64, 2, 3]), DeviceVec::zeroed(&gpu, 1)?);
    let short = Error::OutputTooShort { needed: 3, len: 1 };
    let count = items.unique_into(&gpu, &mut output)?;
    assert_eq!(gpu.wait(), Err(short.clone()));
    assert_eq!((count.get(), count.get()), (Err(short.clone()), Err(short)));
    assert_usable(&gpu)
}

#[test]
fn the_first_of_several_errors_comes_first() -> Outcome {
    let gpu = gpu();
    let (items, mut output) = (upload(&gpu, &[1u64, 2, 3]), DeviceVec::zeroed(&gpu, 2)?);
    items.unique_into(&gpu, output.slice_mut(..1))?;
    let second = items.unique_into(&gpu, &mut output)?;
    assert_eq!(gpu.wait(), Err(Error::OutputTooShort { needed: 3, len: 1 }));
    assert_eq!(second.get(), Err(Error::OutputTooShort { needed: 3, len: 2 }));
    assert_usable(&gpu)
}

#[test]
fn mismatched_lengths_are_refused() -> Outcome {
    let gpu = gpu();
    let (items, flags) = (upload(&gpu, &[1u8, 2, 3]), upload(&gpu, &[true; 2]));
    assert_eq!(items.select_flagged(&gpu, &flags).err(), Some(Error::LengthMismatch { left: 3, right: 2 }));
    assert_fails_saying(items.zip(&upload(&gpu, &[0u64; 4])).collect(&gpu), &["lengths 3 and 4"]);
    assert_usable(&gpu)
}

#[test]
fn buffers_of_another_device_are_refused() -> Outcome {
    let (gpu, other) = (gpu(), warpfold_emulator::gpu());
    let (own, mut foreign) = (upload(&gpu, &[1u8, 2]), upload(&other, &[3u8, 4]));
    let refused = Some(Error::OtherDevice);
    assert_eq!(foreign.sum(&gpu).err(), refused);
    assert_eq!(foreign.fill(&gpu, 0).err(), refused);
    assert_eq!(own.inclusive_scan_into(&gpu, Sum, &mut foreign).err(), refused);
    assert_eq!(own.fold(&gpu, &foreign.sum(&other)?, Sum).err(), refused);
    assert_eq!(own.select_flagged(&gpu, &upload(&other, &[true; 2])).err(), refused);
    assert_eq!(foreign.copy_from(&gpu, &own).err(), refused);
    assert_eq!(own.take(&Scalar::new(&other, 1)?).sum(&gpu).err(), refused);
    assert_eq!(gpu.capture(|gpu| foreign.sum(gpu)).err(), refused);
    assert_eq!(other.capture(|other| foreign.sum(other))?.0.replay(&gpu).err(), refused);
    assert_eq!(DeviceVec::<u8>::zeroed(&gpu.with_memory(other.memory().clone()), 1).err(), refused);
    assert_eq!(gpu.with_scratch(upload(&other, &[0])).err(), refused);
    assert_eq!((foreign.to_vec()?, own.sum(&gpu.clone())?.get()?), (vec![3, 4], 3));
    assert_usable(&gpu)
}

#[test]
fn sizes_that_overflow_are_refused() -> Outcome {
    let gpu = gpu();
    for len in [1 << 45, 1 << 60, 1 << 61, usize::MAX] {
        assert_eq!(DeviceVec::<u64>::zeroed(&gpu, len).err(), Some(Error::OutOfMemory { bytes: 8 * len as u128 }));
    }
    let bytes = gpu.device().memory_bytes + 1;
    assert_eq!(DeviceVec::<u8>::zeroed(&gpu, bytes).err(), Some(Error::OutOfMemory { bytes: bytes as u128 }));
    assert_fails_saying(PinnedVec::<u64>::zeroed(&gpu, usize::MAX), &["out of"]);
    assert_fails_saying(repeat(0u64, 1 << 61).collect(&gpu), &["out of GPU memory"]);
    assert_fails_saying(counting(0..1u64 << 61).select(&gpu, within(..)), &["out of GPU memory"]);
    let limit = isize::MAX as usize;
    assert_eq!(counting::<u64>(..).sum(&gpu).err(), Some(Error::TooLong { len: usize::MAX, limit }));
    assert_eq!(counting(0..1u64 << 63).max_element(&gpu).err(), Some(Error::TooLong { len: 1 << 63, limit }));

    // It has too many tiles to number.
    let mut output = DeviceVec::zeroed(&gpu, 1)?;
    assert_fails_saying(counting(1..1u64 << 63).select_into(&gpu, equal_to(0), &mut output), &["at most"]);
    assert_usable(&gpu)
}

#[test]
fn bad_shapes_are_refused() -> Outcome {
    let gpu = gpu();
    let (items, mut counts) = (upload(&gpu, &[7]), DeviceVec::zeroed(&gpu, 256)?);
    let mut launch = |blocks, threads, shared_bytes| {
        let kernel = SharedHistogram { items: items.as_slice(), counts: counts.as_slice_mut() };
        gpu.launch(Shape { blocks, threads, shared_bytes }, kernel)
    };
    for threads in [0, 1, 33, 1056] {
        assert_fails_saying(launch(1, threads, 1024), &["multiple of 32", &format!("not {threads}")]);
    }
    assert_fails_saying(launch(1 << 31, 32, 1024), &["blocks", "not 2147483648"]);
    assert_fails_saying(launch(1, 32, usize::MAX), &["shared memory"]);
    let most_shared_bytes = gpu.device().shared_bytes - 1024;
    assert_fails_saying(launch(1, 32, most_shared_bytes + 1), &[&format!("at most {most_shared_bytes} bytes")]);
    launch(0, 32, 1024)?;
    launch(1, 32, most_shared_bytes)?;
    assert_eq!(counts.read(7)?, 1);
    Ok(())
}
