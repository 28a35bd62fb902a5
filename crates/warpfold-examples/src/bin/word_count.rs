//! Prints the commonest words of a file.

use clap::Parser;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};
use warpfold::prelude::*;
use warpfold_examples::{program, words};

/// Prints the commonest words of FILE as `count<TAB>word` lines, with ties in byte order.
///
/// A word is a run of bytes between spaces, tabs, line ends and form feeds. A byte-order mark is not part of a word,
/// and a file that it marks as UTF-16 is read as UTF-8.
#[derive(Parser)]
struct Arguments {
    file: PathBuf,
    /// How many words to print
    #[arg(long, value_name = "K", default_value_t = 10)]
    top: usize,
}

fn main() -> ExitCode {
    let Arguments { file, top } = Arguments::parse();
    program::run(|out| {
        let text = read(&file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let gpu = program::open_gpu()?;
        for (count, place) in words::commonest(&gpu, DeviceVec::from_slice(&gpu, &text)?.as_slice(), top)? {
            write!(out, "{count}\t")?;
            out.write_all(&text[place])?;
            writeln!(out)?;
        }
        Ok(())
    })
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(file)?)
        .read_to_end(&mut text)?;
    Ok(text)
}
