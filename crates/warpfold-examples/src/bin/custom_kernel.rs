//! Runs a row softmax that is written with the block collectives.

use clap::Parser;
use std::process::ExitCode;
use warpfold::{prelude::*, uniform};
use warpfold_examples::{program, softmax::softmax};

/// Takes the softmax of rows of random numbers, and prints each row's sum and its likeliest column.
#[derive(Parser)]
struct Arguments {
    /// How many rows there are
    #[arg(long, default_value_t = 8)]
    rows: u32,
    /// How many numbers a row has
    #[arg(long, default_value_t = 1000)]
    columns: u32,
    /// Chooses the numbers
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { rows, columns, seed } = Arguments::parse();
    let (rows, columns) = (rows as usize, columns as usize);
    program::run(|out| {
        let gpu = program::open_gpu()?;
        let logits = uniform(seed, -100.0..100.0, rows * columns)?.collect(&gpu)?;
        let shares = softmax(&gpu, logits.as_slice(), columns)?;
        let shares = shares.rows(rows, columns, columns)?;
        let (sums, peaks) = (shares.sum(&gpu)?.to_vec()?, shares.max_element(&gpu)?.to_vec()?);

        writeln!(out, "sum\tcolumn\tshare")?;
        for (sum, (column, share)) in sums.into_iter().zip(peaks.iter().filter_map(|peak| peak.get())) {
            writeln!(out, "{sum:.4}\t{column}\t{share:.4}")?;
        }
        Ok(())
    })
}
