//! Filters, groups and aggregates generated columns.

use clap::{Parser, value_parser};
use std::process::ExitCode;
use warpfold::prelude::*;
use warpfold_examples::{
    group_by::{Orders, Takings},
    program,
};

/// Generates a year of orders, and prints what each store took in the first days.
#[derive(Parser)]
struct Arguments {
    /// How many orders there are [default: 100000000, or 50000 on the emulator]
    #[arg(long)]
    orders: Option<usize>,
    /// How many stores there are
    #[arg(long, default_value_t = 12, value_parser = value_parser!(u16).range(1..))]
    stores: u16,
    /// How many days count
    #[arg(long, default_value_t = 90)]
    days: u16,
    /// Chooses the orders
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { orders, stores, days, seed } = Arguments::parse();
    program::run(|out| {
        let (gpu, usual) = program::open_gpu_with_size(100_000_000, 50_000)?;
        let orders = orders.unwrap_or(usual);
        let groups = Orders::generate(&gpu, seed, orders, stores)?.by_store(&gpu, 0..days)?;

        writeln!(out, "store\torders\tcents\tlargest")?;
        for Takings { store, orders, cents, largest } in groups.to_vec()? {
            writeln!(out, "{store}\t{orders}\t{cents}\t{largest}")?;
        }
        Ok(())
    })
}
