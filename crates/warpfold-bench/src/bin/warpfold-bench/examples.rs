//! Times the jobs of the `group_by` and `sample_tokens` examples, beside `peer/examples.cu`.

use crate::{peer::Peer, timer::Timer};
use anyhow::{Result, ensure};
use std::path::Path;
use warpfold::{Graph, prelude::*};
use warpfold_bench::cases::Work;
use warpfold_examples::{
    group_by::{Orders, Takings},
    sampling::{Sampler, random_logits},
};

const SEED: u64 = 1;
const DAYS: u16 = 90;
const SAMPLER: Sampler = Sampler { vocabulary: 1 << 17, top_k: 50, top_p: 0.9, seed: SEED };

/// A job of one size, as the peer is told of it.
#[derive(Clone, Copy)]
struct Cell {
    /// Orders and stores, or rows and logits in a row.
    len: usize,
    width: usize,
    /// Calls rotate through this many copies of the input, so that it is not in the cache.
    copies: usize,
    repeats: usize,
}

impl Cell {
    fn new(len: usize, width: usize, bytes: usize) -> Self {
        Self { len, width, copies: ((1 << 28) / bytes).clamp(1, 256), repeats: crate::compare::repeats(bytes / 8) }
    }
}

pub fn run(peer: &Path) -> Result<()> {
    let (timer, mut peer) = (Timer::new()?, Peer::start(peer)?);
    println!("{}, CCCL {}. Wall µs, and the peer's over ours.", timer.gpu.device().name, peer.cccl);
    let mut compare = |cell: Cell, work: &mut dyn Work, digest: u64, ways: [&str; 2]| {
        let Cell { len, width, copies, repeats } = cell;
        let ours = timer.time(&timer.gpu, repeats, work)?.wall;
        print!("{len:>10}{width:>12}{ours:>10.1}");
        for way in ways {
            let (theirs, expected) = peer.ask(&format!("{way} {len} {width} {copies} {repeats}"))?;
            ensure!(digest == expected, "the result differs from the peer's by {way}");
            print!("{:>10.1}{:>7.2}", theirs.wall, theirs.wall / ours);
        }
        println!();
        Ok(())
    };

    println!("group_by\n    orders      stores      ours   sorting      ×   atomics      ×");
    for stores in [12, 1000, 50_000] {
        for len in [1 << 10, 1 << 17, 1 << 20, 1 << 24, 1 << 28] {
            let cell = Cell::new(len, stores, 8 * len);
            let (mut work, digest) = GroupBy::prepare(&timer.gpu, cell)?;
            compare(cell, &mut work, digest, ["sorting", "atomics"])?;
        }
    }
    println!("sample_tokens\n      rows  vocabulary      ours      rows      ×    pieces      ×");
    for rows in [1, 8, 64, 1024] {
        let cell = Cell::new(rows, SAMPLER.vocabulary, 2 * rows * SAMPLER.vocabulary);
        let (mut work, digest) = Sampling::prepare(&timer.gpu, cell)?;
        compare(cell, &mut work, digest, ["rows", "pieces"])?;
    }
    Ok(())
}

fn digest(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, |digest, number| digest.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(number))
}

struct GroupBy {
    copies: Vec<Orders>,
    calls: usize,
    groups: DeviceVec<Takings>,
}

impl GroupBy {
    fn prepare(gpu: &Gpu, cell: Cell) -> Result<(Self, u64)> {
        let copies = (0..cell.copies).map(|_| Orders::generate(gpu, SEED, cell.len, cell.width as u16));
        let copies = copies.collect::<Result<Vec<_>, _>>()?;
        let groups = copies[0].by_store(gpu, 0..DAYS)?;
        let fields = |Takings { store, orders, cents, largest }| [store.into(), orders, cents, largest.into()];
        let digest = digest(groups.to_vec()?.into_iter().flat_map(fields));
        Ok((Self { copies, calls: 0, groups }, digest))
    }
}

impl Work for GroupBy {
    fn queue(&mut self, gpu: &Gpu) -> warpfold::Result<()> {
        self.calls += 1;
        self.groups = self.copies[self.calls % self.copies.len()].by_store(gpu, 0..DAYS)?;
        Ok(())
    }

    fn wait(&self, gpu: &Gpu) -> warpfold::Result<()> {
        gpu.wait()
    }
}

/// A graph for each copy of the logits.
struct Sampling {
    graphs: Vec<Graph>,
    calls: usize,
}

impl Sampling {
    /// Tokens whose logits tie may change places in the peer, so the digest is of the logits that the first step draws.
    fn prepare(gpu: &Gpu, cell: Cell) -> Result<(Self, u64)> {
        let (mut graphs, mut drawn, mut first_step) = (Vec::new(), DeviceVec::zeroed(gpu, cell.len)?, 0);
        for copy in 0..cell.copies {
            let logits = random_logits(gpu, SEED, cell.len * cell.width)?;
            let (graph, ()) = gpu.capture(|gpu| SAMPLER.draw(gpu, logits.as_slice(), drawn.slice_mut(..)))?;
            graph.replay(gpu)?;
            graphs.push(graph);
            if copy == 0 {
                let logits = logits.to_vec()?;
                let rows = logits.chunks(cell.width).zip(drawn.to_vec()?);
                first_step = digest(rows.map(|(row, drawn)| row[drawn.token].to_bits().into()));
            }
        }
        Ok((Self { graphs, calls: 0 }, first_step))
    }
}

impl Work for Sampling {
    fn queue(&mut self, gpu: &Gpu) -> warpfold::Result<()> {
        self.calls += 1;
        self.graphs[self.calls % self.graphs.len()].replay(gpu)
    }

    fn wait(&self, gpu: &Gpu) -> warpfold::Result<()> {
        gpu.wait()
    }
}
