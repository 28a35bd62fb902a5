//! Prints the offsets of random segments.

use clap::{Parser, ValueEnum};
use std::{any::type_name, fmt::Display, io::Write, process::ExitCode};
use warpfold::{AsSlice, Offset, uniform_offsets};
use warpfold_examples::program::{self, Outcome};

/// Cuts TOTAL items into segments of random sizes, and prints their offsets, one on each line.
// The numbers are parsed as `i128`, so that one outside its type gets a message that says so.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Arguments {
    /// One seed gives the same offsets on every GPU, and on the emulator
    #[arg(long)]
    seed: i128,
    /// How many items there are, which is the last offset
    #[arg(long)]
    total: i128,
    /// The least size of a segment other than the last
    #[arg(long)]
    min: i128,
    /// The greatest size of a segment
    #[arg(long)]
    max: i128,
    /// The type of the offsets
    #[arg(long, value_enum, default_value = "u64")]
    r#type: Type,
}

#[derive(Clone, Copy, ValueEnum)]
enum Type {
    I32,
    U32,
    I64,
    U64,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    program::run(|out| match arguments.r#type {
        Type::I32 => print_offsets::<i32>(&arguments, out),
        Type::U32 => print_offsets::<u32>(&arguments, out),
        Type::I64 => print_offsets::<i64>(&arguments, out),
        Type::U64 => print_offsets::<u64>(&arguments, out),
    })
}

fn print_offsets<T: Offset + TryFrom<i128> + Display>(arguments: &Arguments, out: &mut dyn Write) -> Outcome {
    let (seed, total) = (narrow("seed", arguments.seed)?, narrow::<T>("total", arguments.total)?);
    let (min, max) = (narrow("min", arguments.min)?, narrow("max", arguments.max)?);
    for offset in uniform_offsets(&program::open_gpu()?, seed, total, min, max)?.to_vec()? {
        writeln!(out, "{offset}")?;
    }
    Ok(())
}

fn narrow<T: TryFrom<i128>>(name: &str, value: i128) -> Result<T, String> {
    if value < 0 {
        return Err(format!("{name} must not be negative, but is {value}"));
    }
    T::try_from(value).map_err(|_| format!("{name} ({value}) is too large for {}", type_name::<T>()))
}
