//! Estimates π from random samples that no buffer holds.

use clap::Parser;
use std::process::ExitCode;
use warpfold_examples::{monte_carlo::estimate_pi, program};

/// Samples 4 / (1 + x²) from 0 to 1, where its mean is π, and prints the samples' statistics.
#[derive(Parser)]
struct Arguments {
    /// How many samples to take [default: 10000000000, or 1000000 on the emulator]
    #[arg(long)]
    samples: Option<usize>,
    /// Chooses the samples
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { samples, seed } = Arguments::parse();
    program::run(|out| {
        let (gpu, usual) = program::open_gpu_with_size(10_000_000_000, 1_000_000)?;
        let samples = samples.unwrap_or(usual);
        let statistics = estimate_pi(&gpu, seed, samples)?.get()?.filter(|statistics| statistics.count > 1);
        let statistics = statistics.ok_or("a standard error takes at least 2 samples")?;

        writeln!(out, "samples\t{}", statistics.count)?;
        writeln!(out, "mean\t{:.8}\nerror\t{:.8}", statistics.mean(), statistics.standard_error())?;
        writeln!(out, "min\t{:.8}\nmax\t{:.8}", statistics.min, statistics.max)?;
        Ok(())
    })
}
