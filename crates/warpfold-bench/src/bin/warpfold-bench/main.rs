//! Times warpfold beside CUB and Thrust, and sweeps its tuning. `cargo xtask bench` builds and runs it.

mod compare;
#[cfg(feature = "examples")]
mod examples;
mod peer;
mod runtime;
mod sweep;
mod timer;

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use std::path::PathBuf;
use warpfold_bench::cases::{self, Case, MAX_LEN};

#[derive(Parser)]
enum Command {
    /// Checks and times each case beside the peer, and writes a CSV file.
    Compare {
        /// The peer's executable.
        #[arg(long)]
        peer: PathBuf,
        /// Where to write the figures.
        #[arg(long)]
        out: PathBuf,
        #[command(flatten)]
        cells: Cells,
    },
    /// Checks and times the `group_by` and `sample_tokens` examples beside their peer.
    #[cfg(feature = "examples")]
    Examples {
        /// The peer's executable.
        #[arg(long)]
        peer: PathBuf,
    },
    /// Times pools, graphs, lengths on the device, and copies beside work.
    Runtime,
    /// Times each case under many tunings, and prints the best.
    Sweep {
        #[command(flatten)]
        candidates: sweep::Candidates,
        #[command(flatten)]
        cells: Cells,
    },
}

#[derive(Args)]
struct Cells {
    /// The inputs' lengths, as powers of two. The default is the whole matrix, or 28 for a sweep.
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(4..=i64::from(MAX_LEN.ilog2())))]
    log2: Vec<u32>,
    /// Only the cases whose names contain one of these.
    filters: Vec<String>,
}

impl Cells {
    fn choose(self, default_log2: &[u32]) -> Result<(Vec<Case>, Vec<usize>)> {
        let mut cases = cases::all();
        cases.retain(|case| self.filters.is_empty() || self.filters.iter().any(|filter| case.name.contains(filter)));
        ensure!(!cases.is_empty(), "no case's name contains any of {:?}", self.filters);
        let log2 = if self.log2.is_empty() { default_log2 } else { &self.log2 };
        Ok((cases, log2.iter().map(|log2| 1 << log2).collect()))
    }
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Compare { peer, out, cells } => {
            let (cases, lens) = cells.choose(&[10, 17, 20, 24, 28])?;
            compare::run(&cases, &lens, &peer, &out)
        }
        #[cfg(feature = "examples")]
        Command::Examples { peer } => examples::run(&peer),
        Command::Runtime => runtime::run(),
        Command::Sweep { candidates, cells } => {
            let (cases, lens) = cells.choose(&[28])?;
            sweep::run(&cases, &lens, &candidates)
        }
    }
}
