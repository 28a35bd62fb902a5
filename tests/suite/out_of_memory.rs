//! Fails each allocation in turn.

use crate::support::{Outcome, assert_same, running_totals, tiny_tiles, watched};
use std::sync::atomic::Ordering::Relaxed;
use warpfold::{Error, Result, prelude::*};

/// Each failure must be an error that keeps the input, leaks nothing, and lets a retry give `expected`.
fn check(items: &[u64], expected: &[u64], run: impl Fn(&Gpu, &mut DeviceVec<u64>) -> Result<Vec<u64>>) -> Outcome {
    for successes in 0..20 {
        let (counts, gpu) = watched().map(|(counts, gpu)| (counts, tiny_tiles(&gpu)))?;
        let mut input = DeviceVec::from_slice(&gpu, items)?;
        counts.allocations_left.store(successes, Relaxed);
        let first_try = run(&gpu, &mut input);
        if counts.allocations_left.swap(isize::MAX, Relaxed) >= 0 {
            assert!(successes > 0, "nothing was allocated");
            assert_same(&first_try?, expected, "with no failure");
            return Ok(());
        }
        assert!(matches!(first_try, Err(Error::OutOfMemory { .. })), "allocation {successes}: {first_try:?}");
        assert_same(&input.to_vec()?, items, ("the input", successes));
        assert_same(&run(&gpu, &mut input)?, expected, ("the retry", successes));
        drop((input, gpu));
        assert_eq!(counts.live_allocations.load(Relaxed), 0, "leaked after allocation {successes} failed");
    }
    panic!("it allocates 20 times or more")
}

#[test]
fn any_allocation_may_fail() -> Outcome {
    let items = Vec::from_iter(0..1000u64);
    let sums = running_totals(None, &items, u64::wrapping_add);
    check(&items, &[499_500], |gpu, input| Ok(vec![input.sum(gpu)?.get()?]))?;
    check(&items, &items[10..], |gpu, input| input.select(gpu, within(10..))?.to_vec())?;
    check(&items, &sums, |gpu, input| input.inclusive_scan(gpu, Sum)?.to_vec())?;
    check(&items, &sums, |gpu, input| input.inclusive_scan_in_place(gpu, Sum).and_then(|_| input.to_vec()))?;
    let kept_sums = running_totals(None, &items[10..], u64::wrapping_add);
    let chain = |gpu: &Gpu, input: &DeviceVec<u64>| input.select(gpu, within(10..))?.inclusive_scan(gpu, Sum);
    check(&items, &kept_sums, |gpu, input| chain(&gpu.new_stream()?, input)?.to_vec())?;
    check(&items, &kept_sums, |gpu, input| {
        let (graph, sums) = gpu.capture(|gpu| chain(gpu, input))?;
        graph.replay(gpu).and_then(|()| sums.to_vec())
    })?;
    check(&items, &[&items[10..], &items[..10]].concat(), |gpu, input| {
        input.partition_in_place(gpu, within(10..)).and_then(|_| input.to_vec())
    })?;
    let reversed = Vec::from_iter(items.iter().rev().copied());
    check(&items, &reversed, |gpu, input| input.sort(gpu, Order::DESCENDING)?.to_vec())?;
    check(&items, &reversed, |gpu, input| input.sort_in_place(gpu, Order::DESCENDING).and_then(|()| input.to_vec()))?;
    check(&items, &reversed, |gpu, input| input.sort_pairs(gpu, &*input, Order::DESCENDING)?.1.to_vec())?;
    check(&items, &reversed, |gpu, input| input.sort_by_in_place(gpu, Greater).and_then(|()| input.to_vec()))?;
    check(&items, &reversed[..5], |gpu, input| input.top_k(gpu, 5, Order::DESCENDING)?.0.to_vec())?;
    check(&[], &[0, 3, 6, 7], |gpu, _| warpfold::uniform_offsets(gpu, 0, 7, 3, 3)?.to_vec())
}

#[test]
fn a_warm_gpu_allocates_nothing() -> Outcome {
    let (counts, gpu) = watched()?;
    let items = DeviceVec::<u64>::zeroed(&gpu, 100)?;
    // More rounds than the first allocations have room for results.
    for _ in 0..1500 {
        assert_eq!(items.unique(&gpu)?.inclusive_scan(&gpu, Sum)?.sum(&gpu)?.get()?, 0);
        counts.allocations_left.store(0, Relaxed);
    }
    Ok(())
}
