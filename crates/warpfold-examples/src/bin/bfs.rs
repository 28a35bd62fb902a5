//! Searches a generated power-law graph, breadth first.

use clap::{Parser, value_parser};
use std::process::ExitCode;
use warpfold::prelude::*;
use warpfold_examples::{
    bfs::{Csr, UNREACHED, power_law_edges},
    program,
};

/// Generates a directed graph, and prints how many vertices lie at each depth from the root.
#[derive(Parser)]
struct Arguments {
    /// How many vertices there are [default: 10000000, or 5000 on the emulator]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    vertices: Option<u32>,
    /// How many edges leave a vertex, on average
    #[arg(long, default_value_t = 8)]
    degree: u32,
    /// Where the search starts
    #[arg(long, default_value_t = 0)]
    root: u32,
    /// Chooses the edges
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { vertices, degree, root, seed } = Arguments::parse();
    program::run(|out| {
        let (gpu, usual) = program::open_gpu_with_size(10_000_000, 5000)?;
        let vertices = vertices.unwrap_or(usual);
        let (tails, heads) = power_law_edges(&gpu, seed, vertices, vertices as usize * degree as usize)?;
        let depths = Csr::from_edges(&gpu, vertices, tails.as_slice(), heads.as_slice())?.depths_from(&gpu, root)?;
        let (depths, counts) = depths.sort(&gpu, Order::ASCENDING)?.run_length_encode::<u64>(&gpu)?;

        writeln!(out, "depth\tvertices")?;
        for (depth, count) in depths.to_vec()?.into_iter().zip(counts.to_vec()?) {
            match depth {
                UNREACHED => writeln!(out, "none\t{count}")?,
                _ => writeln!(out, "{depth}\t{count}")?,
            }
        }
        Ok(())
    })
}
