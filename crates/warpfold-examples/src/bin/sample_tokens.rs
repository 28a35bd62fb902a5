//! Samples tokens from rows of logits, as one replayed graph.

use clap::Parser;
use std::process::ExitCode;
use warpfold::prelude::*;
use warpfold_examples::{
    program,
    sampling::{Sampler, random_logits},
};

/// Draws a token from each row of random `bf16` logits, and prints one line of tokens for each step.
#[derive(Parser)]
struct Arguments {
    /// How many rows of logits there are
    #[arg(long, default_value_t = 8)]
    rows: u32,
    /// How many logits a row has [default: 131072, or 4096 on the emulator]
    #[arg(long)]
    vocabulary: Option<u32>,
    /// Only this many of the likeliest tokens are candidates
    #[arg(long, default_value_t = 50)]
    top_k: usize,
    /// Of those, only the fewest that together have this share of their probability
    #[arg(long, default_value_t = 0.9)]
    top_p: f32,
    /// How many times the graph is replayed
    #[arg(long, default_value_t = 10)]
    steps: u64,
    /// Chooses the logits and the draws
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { rows, vocabulary, top_k, top_p, steps, seed } = Arguments::parse();
    program::run(|out| {
        let (gpu, usual) = program::open_gpu_with_size(131_072, 4096)?;
        let vocabulary = vocabulary.unwrap_or(usual) as usize;
        let logits = random_logits(&gpu, seed, rows as usize * vocabulary)?;

        let sampler = Sampler { vocabulary, top_k, top_p, seed };
        let mut drawn = DeviceVec::zeroed(&gpu, rows as usize)?;
        let (graph, ()) = gpu.capture(|gpu| sampler.draw(gpu, logits.as_slice(), drawn.slice_mut(..)))?;
        for _ in 0..steps {
            graph.replay(&gpu)?;
            let tokens = Vec::from_iter(drawn.to_vec()?.iter().map(|drawn| drawn.token.to_string()));
            writeln!(out, "{}", tokens.join(" "))?;
        }
        Ok(())
    })
}
