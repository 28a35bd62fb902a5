//! Times cases under every combination of some tuning values.

use crate::timer::Timer;
use anyhow::{Result, ensure};
use clap::Args;
use warpfold::{
    Error,
    tuning::{Tables, Tuning},
};
use warpfold_bench::cases::Case;

#[derive(Args)]
pub struct Candidates {
    /// Threads in a block.
    #[arg(long, value_delimiter = ',', default_value = "128,256,512")]
    threads: Vec<u32>,
    /// Chunks for each thread at a time.
    #[arg(long, value_delimiter = ',', default_value = "3,4,7,8,11,15")]
    rows: Vec<u32>,
    /// Threads on each multiprocessor, which gives the number of blocks.
    #[arg(long, value_delimiter = ',', default_value = "512,1024,2048")]
    occupancy: Vec<u32>,
    /// How far ahead to prefetch, in KiB.
    #[arg(long, value_delimiter = ',', default_value = "0,4096")]
    lookahead: Vec<u32>,
    /// How many of the best to print.
    #[arg(long, default_value_t = 5)]
    top: usize,
}

impl Candidates {
    fn tunings(&self) -> Vec<Tuning> {
        let mut tunings = Vec::new();
        for &threads in &self.threads {
            for &rows in &self.rows {
                for blocks in self
                    .occupancy
                    .iter()
                    .filter_map(|occupancy| occupancy.checked_div(threads))
                    .filter(|&blocks| blocks > 0)
                {
                    tunings.extend(self.lookahead.iter().map(|&lookahead_kib| Tuning {
                        threads,
                        rows,
                        blocks,
                        lookahead_kib,
                    }));
                }
            }
        }
        tunings.sort_by_key(|tuning| (tuning.threads, tuning.rows, tuning.blocks, tuning.lookahead_kib));
        tunings.dedup();
        tunings
    }
}

pub fn run(cases: &[Case], lens: &[usize], candidates: &Candidates) -> Result<()> {
    let timer = Timer::new()?;
    println!("case, n, the tables' time; then the best, as device µs (threads × rows × blocks, lookahead)");
    for case in cases {
        for &len in case.lens.unwrap_or(lens) {
            let repeats = if len > 1 << 24 { 3 } else { 31 };
            let mut work = case.prepare(&timer.gpu, case.layout(len))?;
            let (expected, current) = (work.check(&timer.gpu)?, timer.time(&timer.gpu, repeats, &mut *work)?.device);

            let mut times = Vec::new();
            for tuning in candidates.tunings() {
                let gpu = timer.gpu.with_tables(Tables::uniform(tuning))?;
                match work.check(&gpu) {
                    // It needs more shared memory than a block can have.
                    Err(Error::InvalidArgument(_)) => continue,
                    result => ensure!(result? == expected, "{} gives another result under {tuning:?}", case.name),
                }
                times.push((timer.time(&gpu, repeats, &mut *work)?.device, tuning));
            }

            times.sort_by(|a, b| a.0.total_cmp(&b.0));
            print!("{} {len} {current:.1};", case.name);
            for (time, Tuning { threads, rows, blocks, lookahead_kib }) in times.iter().take(candidates.top) {
                print!(" {time:.1} ({threads}x{rows}x{blocks},{lookahead_kib})");
            }
            println!();
        }
    }
    Ok(())
}
