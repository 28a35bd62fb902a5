//! The benchmark matrix, beside the peer.

use crate::{
    peer::Peer,
    timer::{Timer, Times},
};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::{fmt::Write, fs, path::Path, time::Instant};
use warpfold::Gpu;
use warpfold_bench::{
    cases::{Case, Work},
    data::{Data, Layout},
};

/// A cell's ratio counts for at most this in the mean, so that the peer's worst cases cannot carry it.
const RATIO_CAP: f64 = 4.0;

pub fn run(cases: &[Case], lens: &[usize], peer: &Path, out: &Path) -> Result<()> {
    let (timer, mut peer) = (Timer::new()?, Peer::start(peer)?);
    let (gpu, mut log_ratios) = (&timer.gpu, Vec::new());
    let machine = format!("{},{}", gpu.device().name, peer.cccl);
    let mut csv = String::from("case,n,ours_us,peer_us,floor_us,ours_wall_us,peer_wall_us,gpu,cccl\n");
    let cells = cases.iter().map(|case| case.lens.unwrap_or(lens).len() as u64).sum();
    let progress =
        ProgressBar::new(cells).with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?);
    let mut record = |name: &str, len: usize, ours: Times, theirs: Times, floor: f64| {
        let (device, wall) = (theirs.device / ours.device, theirs.wall / ours.wall);
        let line = format!(
            "{name:<24}{len:>10}{:>9.1}{:>9.1}{device:>6.2}{:>9.1}{:>9.1}{wall:>6.2}",
            ours.device, theirs.device, ours.wall, theirs.wall
        );
        progress.suspend(|| println!("{line}"));
        writeln!(
            csv,
            "{name},{len},{:.2},{:.2},{floor:.2},{:.2},{:.2},{machine}",
            ours.device, theirs.device, ours.wall, theirs.wall
        )
    };
    println!(
        "{:<24}{:>10}{:>9}{:>9}{:>6}{:>9}{:>9}{:>6}",
        "case", "n", "ours µs", "peer µs", "×", "wall µs", "peer µs", "×"
    );

    let nothing = Layout { len: 0, stride: 256, offset: 0 };
    let (theirs, _) = peer.run(("empty", "i32"), Data::Random, nothing, repeats(0))?;
    record("empty_kernel", 0, timer.time(gpu, repeats(0), &mut EmptyKernel)?, theirs, 0.0)?;

    let (mut first_calls, mut wrong) = (Vec::new(), Vec::new());
    for case in cases {
        for &len in case.lens.unwrap_or(lens) {
            let layout = case.layout(len);
            let mut work = case.prepare(gpu, layout)?;
            gpu.wait()?;
            let clock = Instant::now();
            work.queue(gpu)?;
            first_calls.push((clock.elapsed(), &case.name));

            let (digest, written) = work.check(gpu)?;
            let (theirs, expected) = peer.run(case.peer, case.data, layout, repeats(len))?;
            if digest != expected {
                wrong.push(format!("{} of {} items", case.name, layout.len));
            }
            let ours = timer.time(gpu, repeats(len), &mut *work)?;
            record(&case.name, layout.len, ours, theirs, floor(case, layout.len, written))?;
            log_ratios.push((theirs.wall / ours.wall).min(RATIO_CAP).ln());
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    let mean = (log_ratios.iter().sum::<f64>() / log_ratios.len() as f64).exp();
    println!("geometric mean of {} wall-time ratios, each capped at {RATIO_CAP}: {mean:.2}", log_ratios.len());
    first_calls.sort();
    println!("slowest first calls, loading included: {:.0?}", first_calls.iter().rev().take(4).collect::<Vec<_>>());
    ensure!(wrong.is_empty(), "these differ from the peer's results: {}", wrong.join(", "));
    fs::write(out, csv).with_context(|| format!("could not write {}", out.display()))
}

pub fn repeats(len: usize) -> usize {
    match len {
        0..=0x10_0000 => 201,
        0x10_0001..=0x100_0000 => 51,
        _ => 11,
    }
}

/// The microseconds that an H100 80GB HBM3 needs just to move the bytes, at the best rates seen on one.
fn floor(case: &Case, len: usize, written: usize) -> f64 {
    let (read, written) =
        (case.reads * (len * case.item_bytes) as f64, case.writes * (written * case.item_bytes) as f64);
    let bytes_per_microsecond = match (read > 0.0, written > 0.0) {
        (true, true) => 3.0e6,
        (true, false) => 3.1e6,
        (false, _) => 3.25e6,
    };
    (read + written) / bytes_per_microsecond
}

struct EmptyKernel;

impl Work for EmptyKernel {
    fn queue(&mut self, gpu: &Gpu) -> warpfold::Result<()> {
        warpfold_bench::empty(gpu)
    }

    fn wait(&self, gpu: &Gpu) -> warpfold::Result<()> {
        gpu.wait()
    }
}
