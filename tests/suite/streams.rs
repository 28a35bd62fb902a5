//! Buffers that move between streams. In each test the stream that must go first is late.

use crate::support::{Outcome, assert_fails_saying, deferred_gpu, delay, gpu, pools, tiny_tiles, upload, watched};
use std::{mem, sync::atomic::Ordering::Relaxed, thread};
use warpfold::{Error, prelude::*};

const LEN: usize = 3000;

fn two_streams() -> warpfold::Result<(Gpu, Gpu)> {
    let first = deferred_gpu();
    let second = first.new_stream()?;
    // Loading a kernel would give the late stream time to catch up.
    repeat(0u32, LEN).collect(&second)?.inclusive_scan(&second, Sum)?.sum(&second)?.get()?;
    Ok((first, second))
}

#[test]
fn a_read_waits_for_another_streams_write() -> Outcome {
    let (a, b) = two_streams()?;
    delay(&a)?;
    let items = repeat(1u32, LEN).collect(&a)?;
    assert_eq!(items.sum(&b)?.get()?, LEN as u32);
    Ok(())
}

#[test]
fn a_write_waits_for_every_streams_reads_and_writes() -> Outcome {
    let (a, b) = two_streams()?;
    let (c, mut items) = (a.new_stream()?, repeat(1u32, LEN).collect(&a)?);
    delay(&b).and(delay(&c))?;
    let sums = [items.sum(&b)?, items.sum(&c)?];
    items.fill(&a, 2)?;
    a.wait()?;
    assert_eq!((sums[0].get()?, sums[1].get()?), (LEN as u32, LEN as u32));

    delay(&b)?;
    items.fill(&b, 3)?;
    items.fill(&a, 4)?;
    a.wait().and(b.wait())?;
    assert_eq!(items.to_vec()?, [4; LEN]);
    Ok(())
}

#[test]
fn memory_is_not_reused_under_another_streams_work() -> Outcome {
    let (a, b) = two_streams()?;
    for (name, pool) in pools(&a, 1 << 20) {
        for reads_last_on_a in [false, true] {
            let a = a.with_memory(pool.clone());
            let ones = repeat(1u32, LEN).collect(&a)?;
            delay(&b)?;
            let sum = ones.sum(&b)?;
            if reads_last_on_a {
                ones.sum(&a)?;
            }
            thread::spawn(move || drop(ones)).join().unwrap();
            let twos = repeat(2u32, LEN).collect(&a)?;
            assert_eq!((twos.sum(&a)?.get()?, sum.get()?), (2 * LEN as u32, LEN as u32), "{name}");
        }
    }
    Ok(())
}

#[test]
fn results_cross_streams_and_their_slots_wait_for_that() -> Outcome {
    let (a, b) = two_streams()?;
    let items = upload(&a, &[5u32, 6, 7]);
    delay(&a)?;
    let (total, kept) = (items.sum(&a)?, items.select(&a, within(6..))?);
    delay(&b)?;
    let answer = kept.fold(&b, &total, Sum)?;
    drop((total, kept));
    let reusers = [items.fold(&a, 100, Sum)?, items.fold(&a, 200, Sum)?];
    assert_eq!((reusers[1].get()?, answer.get()?), (218, 18 + 13));
    Ok(())
}

#[test]
fn transfers_wait_for_whichever_stream_has_the_buffer() -> Outcome {
    let (a, b) = two_streams()?;
    let mut items = upload(&a, &[1u32; 4]);
    delay(&b)?;
    let sum = items.sum(&b)?;
    items.sum(&a)?;
    items.upload(&[2; 4])?;
    delay(&b)?;
    items.inclusive_scan_in_place(&b, Sum)?;
    assert_eq!((items.to_vec()?, sum.get()?), (vec![2, 4, 6, 8], 4));
    Ok(())
}

#[test]
fn forgetting_a_view_or_a_result_frees_nothing_early() -> Outcome {
    let (a, b) = two_streams()?;
    let mut items = upload(&a, &[1u32; 4]);
    delay(&b)?;
    let mut view = items.as_slice_mut();
    mem::forget(view.inclusive_scan_in_place(&b, Sum)?);
    let copy = items.collect(&b)?;
    drop((items, b));
    assert_eq!((upload(&a, &[9u32; 4]).sum(&a)?.get()?, copy.to_vec()?), (36, vec![1, 2, 3, 4]));
    Ok(())
}

#[test]
fn page_locked_buffers_make_a_pipeline() -> Outcome {
    let (up, work) = two_streams()?;
    let down = up.new_stream()?;
    let (mut input, mut output) = (PinnedVec::zeroed(&up, 8 * LEN)?, PinnedVec::zeroed(&up, 8 * LEN)?);
    let mut buffers = [DeviceVec::zeroed(&up, LEN)?, DeviceVec::zeroed(&up, LEN)?];
    for round in 1..=2u32 {
        input.items_mut()?.iter_mut().enumerate().for_each(|(index, item)| *item = round + (index / LEN) as u32);
        delay(&up)?;
        for chunk in 0..8 {
            let (buffer, range) = (&mut buffers[chunk % 2], chunk * LEN..(chunk + 1) * LEN);
            buffer.copy_from(&up, input.as_slice().slice(range.clone()))?;
            buffer.inclusive_scan_in_place(&work, Sum)?;
            output.as_slice_mut().slice_mut(range).copy_from(&down, &*buffer)?;
        }
        // The uploads must not see this.
        input.items_mut()?.fill(0);
        let expected = (0..8 * LEN).map(|index| (round + (index / LEN) as u32) * (1 + index % LEN) as u32);
        assert!(output.items()?.iter().copied().eq(expected));
    }
    assert_eq!(output.as_slice().slice(..3).sum(&work)?.get()?, 2 + 4 + 6);
    assert_fails_saying(buffers[0].copy_from(&up, &input), &["lengths 3000 and 24000"]);
    Ok(())
}

#[test]
fn an_error_stays_on_its_stream_and_follows_its_output() -> Outcome {
    let (a, b) = two_streams()?;
    let (items, mut output) = (upload(&a, &[1u32, 2, 3]), DeviceVec::zeroed(&a, 1)?);
    items.unique_into(&b, &mut output)?;
    a.wait()?;
    assert_eq!(output.to_vec(), Err(Error::OutputTooShort { needed: 3, len: 1 }));
    b.wait()
}

#[test]
fn one_stream_records_no_event_and_algorithms_never_wait() -> Outcome {
    let (counts, gpu) = watched()?;
    let (other, items) = (gpu.new_stream()?, upload(&gpu, &[1u32; 100]));
    counts.host_waits.store(0, Relaxed);
    let chain = |gpu| items.select(gpu, within(..))?.inclusive_scan(gpu, Sum)?.sum(gpu);
    let sums = Vec::from_iter((0..10).map(|_| chain(&gpu)));
    assert_eq!((counts.events.load(Relaxed), counts.launches.load(Relaxed)), (0, 30));
    let last = chain(&other);
    assert_eq!(counts.host_waits.load(Relaxed), 0);
    sums.into_iter().chain([last]).try_for_each(|sum| sum?.get().map(|sum| assert_eq!(sum, 5050)))
}

#[test]
fn a_result_that_could_overtake_a_fault_waits_for_its_kernel() -> Outcome {
    let (counts, gpu) = watched()?;
    let (items, flags, two) = (upload(&gpu, &[1u32, 2]), upload(&gpu, &[true; 2]), Scalar::new(&gpu, 2)?);
    let mut output = DeviceVec::zeroed(&gpu, 3)?;
    let waits = |get: &dyn Fn() -> bool| {
        counts.host_waits.store(0, Relaxed);
        assert!(get());
        counts.host_waits.load(Relaxed) > 0
    };
    let decoded = items.run_length_decode_into(&gpu, &items, &mut output)?;
    assert!(waits(&|| decoded.get() == Ok(3)), "offsets are checked by any thread");
    let counted = items.take(&two).select_flagged_into(&gpu, &flags, &mut output)?;
    assert!(waits(&|| counted.get() == Ok(2)), "and so are lengths on the device");
    let exact = items.select_flagged_into(&gpu, &flags, &mut output)?;
    assert!(!waits(&|| exact.get() == Ok(2)));
    let product = items.take(&two).inner_product(&gpu, &items)?;
    assert!(!waits(&|| product.get() == Ok(5)), "a reduction has heard from every block");
    Ok(())
}

#[test]
fn tags_start_afresh_before_they_wrap() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let check = |seed| crate::concurrency::check_waiting_kernels(&gpu, seed, 2000 + 500 * (seed as usize % 3));
    for launches_left in 0..6 {
        check(0)?;
        gpu.age(launches_left)?;
        (1..4).try_for_each(check)?;
    }
    Ok(())
}

#[test]
fn the_debug_switch_names_the_kernel_that_failed() -> Outcome {
    let gpu = deferred_gpu().with_debug(true);
    let (items, mut output) = (upload(&gpu, &[1u32, 2, 3]), DeviceVec::zeroed(&gpu, 1)?);
    assert_fails_saying(items.unique_into(&gpu, &mut output), &["the kernel `", "Select<", "3 are needed"]);
    let (graph, _) = gpu.capture(|gpu| items.sum(gpu).and(items.unique_into(gpu, &mut output)))?;
    assert_fails_saying(graph.replay(&gpu), &["Select<", "3 are needed"]);
    assert_eq!(items.sum(&gpu)?.get()?, 6);
    Ok(())
}

#[test]
fn the_environment_sets_the_debug_switch() -> Outcome {
    crate::support::in_children("streams::the_environment_sets_the_debug_switch", 1, &[("WARPFOLD_DEBUG", "1")], || {
        let gpu = gpu();
        assert_fails_saying(upload(&gpu, &[1u32]).unique_into(&gpu, &mut DeviceVec::zeroed(&gpu, 0)?), &["Select<"]);
        Ok(())
    })
}
