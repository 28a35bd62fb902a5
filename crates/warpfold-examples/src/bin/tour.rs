//! The main algorithms at work.

use std::{io::Write, process::ExitCode};
use warpfold::{prelude::*, uniform_offsets};
use warpfold_examples::{
    program::{self, Outcome},
    sales::{Sale, best_sale, bulk_sales, first_square_ending_in, revenue},
};

fn main() -> ExitCode {
    program::run(|out| {
        let gpu = program::open_gpu()?;
        standard_operators(&gpu, out)?;
        closures_and_structs(&gpu, out)
    })
}

/// warpfold ships these kernels, so a program that uses only them needs no build.rs.
fn standard_operators(gpu: &Gpu, out: &mut dyn Write) -> Outcome {
    let xs = DeviceVec::from_slice(gpu, &[3, 5, 5, 1, 2, 2, 8, 1])?;
    writeln!(out, "Standard operators on {:?}", xs.to_vec()?)?;
    writeln!(out, "  sum                   {}", xs.sum(gpu)?.get()?)?;
    writeln!(out, "  least (index, item)   {:?}", xs.min_element(gpu)?.get()?)?;
    writeln!(out, "  running sum           {:?}", xs.inclusive_scan(gpu, Sum)?.to_vec()?)?;
    writeln!(out, "  running maximum       {:?}", xs.inclusive_scan(gpu, Max)?.to_vec()?)?;
    writeln!(out, "  sizes to offsets      {:?}", xs.offsets(gpu)?.to_vec()?)?;
    writeln!(out, "  those within 2..=3    {:?}", xs.select(gpu, within(2..=3))?.to_vec()?)?;
    writeln!(out, "  first of each run     {:?}", xs.unique(gpu)?.to_vec()?)?;
    writeln!(out, "  position of 8         {:?}", xs.position(gpu, equal_to(8))?.get()?)?;

    // The first sum stays on the device, and the second starts from it. Only `get` waits.
    let front = xs.slice(..4).sum(gpu)?;
    writeln!(out, "  sum in two halves     {}", xs.slice(4..).fold(gpu, &front, Sum)?.get()?)?;

    let offsets = uniform_offsets(gpu, 7, 30, 2, 6)?;
    writeln!(out, "\nOffsets that cut 30 items into random segments of 2 to 6\n  {:?}", offsets.to_vec()?)?;
    Ok(())
}

/// These kernels are in this package's library, and its build.rs compiles them.
fn closures_and_structs(gpu: &Gpu, out: &mut dyn Write) -> Outcome {
    let sales = [(2.5, 4), (12.0, 1), (0.5, 100), (20.0, 3)].map(|(price, units)| Sale { price, units });
    writeln!(out, "\nClosures on {} structs", sales.len())?;
    let sales = DeviceVec::from_slice(gpu, &sales)?;
    writeln!(out, "  revenue at 10 and up  {}", revenue(gpu, sales.as_slice(), 10.0)?.get()?)?;
    writeln!(out, "  best sale             {:?}", best_sale(gpu, sales.as_slice())?.get()?)?;
    writeln!(out, "  4 units or more       {:?}", bulk_sales(gpu, sales.as_slice(), 4)?.to_vec()?)?;

    let root = first_square_ending_in(gpu, 269_696, 1_000_000)?.get()?;
    writeln!(out, "\nThe first number whose square ends in 269696\n  {root:?}")?;
    Ok(())
}
