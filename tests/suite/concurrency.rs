//! Queued work, threads, and processes that share a GPU.

use crate::support::{
    Outcome, assert_same, draw_keys, gpu, in_children, is_emulated, running_totals, samples, tiny_tiles, upload,
};
use fastrand::Rng;
use std::{mem, process, thread};
use warpfold::prelude::*;
use warpfold_emulator::Emulator;
use warpfold_tests::items::{KeyBelow, Sample, Then};

/// Runs each kind of kernel whose blocks wait for each other, and checks only once all are queued.
pub fn check_waiting_kernels(gpu: &Gpu, seed: u64, len: usize) -> Outcome {
    let items = samples::<u32>(&mut Rng::with_seed(seed), len);
    let input = upload(gpu, &items);
    let (scanned, total) = (input.inclusive_scan(gpu, Then)?, input.reduce(gpu, Then)?);
    let (kept, position) = (input.select(gpu, KeyBelow(100))?, input.position(gpu, KeyBelow(1))?);

    let totals = running_totals(None, &items, u32::then);
    assert_eq!(position.get()?, items.iter().position(|item| item.key() < 1));
    assert_eq!(total.get()?, totals.last().copied());
    assert_same(&scanned.to_vec()?, &totals, seed);
    assert_same(&kept.to_vec()?, &Vec::from_iter(items.into_iter().filter(|item| item.key() < 100)), seed);
    Ok(())
}

/// The same for the sorts, whose blocks also wait for whole phases.
pub fn check_sorts(gpu: &Gpu, seed: u64, len: usize) -> Outcome {
    let spread = ["random", "equal top bytes"][seed as usize % 2];
    let mut keys = draw_keys::<u32>(&mut Rng::with_seed(seed), spread, len);
    let input = upload(gpu, &keys);
    let (by_radix, by_merging) = (input.sort(gpu, Order::ASCENDING)?, input.sort_by(gpu, Less)?);
    let (top, common) = (input.top_k(gpu, 20, Order::ASCENDING)?.0, by_radix.set_intersection(gpu, &by_merging, Less)?);

    keys.sort_unstable();
    assert_same(&by_radix.to_vec()?, &keys, seed);
    assert_same(&common.to_vec()?, &keys, seed);
    assert_same(&top.to_vec()?, &keys[..len.min(20)], seed);
    Ok(())
}

#[test]
fn no_kernel_needs_its_blocks_to_run_together() -> Outcome {
    for (seed, resident_blocks) in [(0, 1), (1, 2), (2, 7), (3, 1000)] {
        let emulator = Emulator { seed, resident_blocks, multiprocessors: 5, ..Emulator::default() };
        check_waiting_kernels(&tiny_tiles(&emulator.gpu()), seed, 20_001)?;
        check_sorts(&tiny_tiles(&emulator.gpu()), seed, 7001)?;
    }
    Ok(())
}

#[test]
fn threads_share_a_gpu() {
    let gpu = gpu();
    thread::scope(|scope| {
        for seed in 0..4 {
            let gpu = if seed % 2 == 0 { gpu.clone() } else { tiny_tiles(&gpu) };
            scope.spawn(move || (0..8).for_each(|round| check_waiting_kernels(&gpu, seed, 1 + 900 * round).unwrap()));
        }
    });
}

#[test]
fn eight_processes_scan_and_sort_at_once() -> Outcome {
    in_children("concurrency::eight_processes_scan_and_sort_at_once", 8, &[], || {
        let (gpu, (len, rounds)) = (gpu(), if is_emulated() { (5001, 2) } else { (1 << 22, 200) });
        let items = samples::<u32>(&mut Rng::with_seed(process::id().into()), len);
        let (input, expected) = (upload(&gpu, &items), running_totals(None, &items, u32::then));
        let mut output = DeviceVec::zeroed(&gpu, len)?;
        for gpu in [tiny_tiles(&gpu), gpu] {
            let totals = Vec::from_iter((0..rounds).map(|_| input.inclusive_scan_into(&gpu, Then, &mut output)));
            for total in totals {
                assert_eq!(total?.get()?, expected.last().copied());
            }
            assert_same(&output.to_vec()?, &expected, process::id());
            check_sorts(&gpu, process::id().into(), len / 8)?;
        }
        Ok(())
    })
}

#[test]
fn a_buffer_may_be_dropped_under_queued_work() -> Outcome {
    let (gpu, len) = (gpu(), if is_emulated() { 5000 } else { 1 << 24 });
    let mut sums = Vec::new();
    for value in 1..=8u32 {
        // The next buffer is likely to get the same memory.
        let items = repeat(value, len).collect(&gpu)?;
        sums.push((value, items.sum(&gpu)?));
        if value % 2 == 0 {
            thread::spawn(move || drop(items)).join().unwrap();
        }
    }
    sums.into_iter().try_for_each(|(value, sum)| sum.get().map(|sum| assert_eq!(sum, value * len as u32)))
}

#[test]
fn many_results_may_be_pending_dropped_or_forgotten() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1u32, 2]);
    let mut kept = Vec::new();
    for initial in 0..4000 {
        let sum = items.fold(&gpu, initial, Sum)?;
        match initial % 4 {
            0 => drop(sum),
            1 => mem::forget(sum),
            _ => kept.push((initial, sum)),
        }
    }
    kept.into_iter().rev().try_for_each(|(initial, sum)| sum.get().map(|sum| assert_eq!(sum, initial + 3)))
}

#[test]
fn buffers_and_results_outlive_their_gpu_and_thread() -> Outcome {
    let make = || {
        let gpu = gpu();
        let items = upload(&gpu, &[4u32, 5]);
        (items.sum(&gpu), items)
    };
    let (sum, items) = thread::spawn(make).join().unwrap();
    assert_eq!((sum?.get()?, items.to_vec()?), (9, vec![4, 5]));
    Ok(())
}
