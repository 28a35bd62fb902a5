//! Uniform random numbers.

use crate::support::{Outcome, assert_fails_saying, gpu};
use rand_xoshiro::{
    SplitMix64,
    rand_core::{Rng, SeedableRng},
};
use warpfold::{prelude::*, uniform};

/// Pearson's statistic for ten bins, which passes 40 once in a hundred thousand times.
fn chi_square(counts: &[usize]) -> f64 {
    let expected = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    counts.iter().map(|&count| (count as f64 - expected).powi(2) / expected).sum()
}

#[test]
fn the_numbers_are_those_of_splitmix() -> Outcome {
    let gpu = gpu();
    let mut counters = SplitMix64::seed_from_u64(SplitMix64::seed_from_u64(7).next_u64());
    for counter in 0..3 {
        let mut stream = SplitMix64::seed_from_u64(counters.next_u64());
        let expected = Vec::from_iter((0..100).map(|_| stream.next_u64()));
        assert_eq!(uniform::<u64>(7, .., 100)?.at(counter).collect(&gpu)?.to_vec()?, expected);
        let floats = Vec::from_iter(expected.iter().map(|bits| (bits >> 40) as f32 / (1 << 24) as f32));
        assert_eq!(uniform(7, 0f32..=1.0, 100)?.at(counter).collect(&gpu)?.to_vec()?, floats);
    }
    Ok(())
}

#[test]
fn each_replay_draws_anew_and_evenly() -> Outcome {
    const LEN: usize = 20_000;
    let gpu = gpu();
    let mut counter = Scalar::new(&gpu, 0)?;
    let (graph, counts) = gpu.capture(|gpu| {
        counter.increment(gpu)?;
        let integers = uniform(1, -3..7i32, LEN)?.at(&counter).collect(gpu)?.histogram_even(gpu, -3..7, 10)?;
        Ok([integers, uniform(2, -1f32..4.0, LEN)?.at(&counter).collect(gpu)?.histogram_even(gpu, -1.0..4.0, 10)?])
    })?;
    let mut seen = Vec::new();
    for _ in 0..3 {
        graph.replay(&gpu)?;
        for counts in &counts {
            let counts = counts.to_vec()?;
            assert!(
                counts.iter().sum::<usize>() == LEN && chi_square(&counts) < 40.0 && !seen.contains(&counts),
                "{counts:?}"
            );
            seen.push(counts);
        }
    }
    assert_eq!(counter.get()?, 3);
    Ok(())
}

#[test]
fn a_range_must_have_something_to_draw() -> Outcome {
    assert_fails_saying(uniform(0, 3..3, 1).map(drop), &["empty"]);
    assert_fails_saying(uniform(0, 0f32.., 1).map(drop), &["infinite"]);
    assert_eq!(uniform(0, 1f32..1f32.next_up(), 50)?.collect(&gpu())?.to_vec()?, [1.0; 50]);
    Ok(())
}
