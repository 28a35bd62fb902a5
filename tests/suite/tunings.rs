//! A tuning changes only how fast an integer result comes.

use crate::{
    concurrency::{check_sorts, check_waiting_kernels},
    support::{Outcome, assert_fails_saying, assert_same, gpu, running_totals, samples, tiny_tiles, upload},
};
use fastrand::Rng;
use warpfold::{
    prelude::*,
    tuning::{Tables, Tuning},
};
use warpfold_tests::items::{Large, Sample, Then};

fn tuned(gpu: &Gpu, [threads, rows, blocks, lookahead_kib]: [u32; 4]) -> warpfold::Result<Gpu> {
    gpu.with_tables(Tables::uniform(Tuning { threads, rows, blocks, lookahead_kib }))
}

#[test]
fn any_valid_tuning_gives_the_same() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(20));
    let extremes = [[1024, 1, 1, 0], [1024, 3, 65_535, u32::MAX], [32, 2, 65_535, 1], [32, 100, 1, 0]];
    let draws = [(); 12].map(|()| [32 * random.u32(1..=12), random.u32(1..=8), random.u32(1..=5), random.u32(..64)]);
    for (seed, tuning) in (0..).zip(extremes.into_iter().chain(draws)) {
        let (gpu, len) = (tuned(&gpu, tuning)?, random.usize(..30_000) * gpu.device().multiprocessors as usize);
        check_waiting_kernels(&gpu, seed, len)?;
        check_sorts(&gpu, seed, len / 8)?;
        let items = counting(0..len as u64).collect(&gpu)?;
        assert_eq!(items.sum(&gpu)?.get()?, (0..len as u64).sum(), "{tuning:?}");
        assert_eq!(items.max_element(&gpu)?.get()?, len.checked_sub(1).map(|last| (last, last as u64)), "{tuning:?}");
    }
    Ok(())
}

#[test]
fn a_bad_tuning_is_refused() {
    let gpu = gpu();
    for [threads, rows, blocks] in [[0, 1, 1], [48, 1, 1], [2048, 1, 1], [32, 0, 1], [32, 1, 0], [32, u32::MAX, 1]] {
        assert_fails_saying(tuned(&gpu, [threads, rows, blocks, 0]), &["multiple of 32 threads"]);
    }
}

/// The totals of 2,100 tiles of large items take more than the megabyte that a queue starts with.
#[test]
fn control_memory_grows_under_queued_work() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let items = samples::<Large>(&mut Rng::with_seed(21), 2100 * 32);
    let (input, expected) = (upload(&gpu, &items), running_totals(None, &items, Large::then));
    let scans = [100, items.len(), 100].map(|len| (len, input.slice(..len).inclusive_scan(&gpu, Then)));
    for (len, scan) in scans {
        assert_same(&scan?.to_vec()?, &expected[..len], len);
    }
    Ok(())
}
