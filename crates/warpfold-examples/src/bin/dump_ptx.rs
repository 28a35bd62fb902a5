//! Writes out the PTX of the kernels that warpfold ships.

use clap::Parser;
use std::{fs, io, path::PathBuf, process::ExitCode};
use warpfold::{registry, tuning::Arch};

/// Writes each standard kernel to FOLDER/ARCH/ENTRY.ptx, with its Rust type on the first line.
#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
}

// It does not use this package's library, whose kernels would then be listed too.
fn main() -> ExitCode {
    let Arguments { folder } = Arguments::parse();
    if let Err(error) = Arch::ALL.into_iter().try_for_each(|arch| dump(arch, folder.join(arch.name()))) {
        eprintln!("error: cannot write to {}: {error}", folder.display());
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn dump(arch: Arch, folder: PathBuf) -> io::Result<()> {
    fs::create_dir_all(&folder)?;
    registry::images(arch).try_for_each(|image| {
        fs::write(folder.join(image.entry).with_extension("ptx"), format!("// {}\n{}", image.kernel, image.ptx()))
    })
}
