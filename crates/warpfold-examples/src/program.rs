//! What the example programs share: choosing a backend, and printing results and errors.

use std::{
    boxed::Box,
    eprintln,
    io::{self, BufWriter, ErrorKind, Write},
    process::ExitCode,
};
use warpfold::{Error, Gpu};

/// How an example ends.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Opens the first GPU, or the emulator if there is none, and says which on standard error.
pub fn open_gpu() -> warpfold::Result<Gpu> {
    Ok(open_gpu_with_size((), ())?.0)
}

/// Also picks the size of a job that the user has not sized. The emulator is thousands of times slower than a GPU.
pub fn open_gpu_with_size<T>(on_gpu: T, on_emulator: T) -> warpfold::Result<(Gpu, T)> {
    match Gpu::new(0) {
        Ok(gpu) => {
            eprintln!("Running on the GPU: {}", gpu.device().name);
            Ok((gpu, on_gpu))
        }
        Err(reason @ Error::NoGpu { .. }) => {
            eprintln!("Running on the CPU emulator ({reason})");
            Ok((warpfold_emulator::gpu(), on_emulator))
        }
        Err(other) => Err(other),
    }
}

/// Runs `example` with a buffered standard output. A reader that stops early, as `head` does, is no failure.
pub fn run(example: impl FnOnce(&mut dyn Write) -> Outcome) -> ExitCode {
    let mut out = BufWriter::new(io::stdout().lock());
    match example(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error) if error.downcast_ref().map(io::Error::kind) != Some(ErrorKind::BrokenPipe) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
