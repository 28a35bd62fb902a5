//! The project's commands. Each uses the tools that are installed, and fetches the others into `target/tools`.

mod assemble;
mod bench;
mod bundle;
mod chart;
mod demo;
mod driver;
mod install;
mod lint;
mod project;
mod test;
mod tools;

use anyhow::Result;
use clap::Parser;
use project::Project;
use std::{
    path::{self, PathBuf},
    process::ExitCode,
};

/// The architectures that kernels ship for.
const ARCHS: [&str; 2] = ["sm_75", "sm_90"];

/// Runs, tests and measures warpfold. Missing tools are fetched into target/tools.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run an example, on the GPU if there is one and otherwise on the emulator
    Demo {
        /// `tour` (the default), `word_count`, `sample_tokens`, `group_by`, `bfs`, `monte_carlo`, `custom_kernel`,
        /// `segment_offsets` or `dump_ptx`, and then its arguments
        #[arg(value_name = "EXAMPLE [ARGS]", trailing_var_arg = true)]
        arguments: Vec<String>,
    },
    /// Run every test on the emulator, and assemble every shipped kernel
    Test,
    /// Run the suite and the huge cases on the GPU, with the portable and the tuned PTX
    TestGpu {
        #[command(flatten)]
        bundle: BundleOption,
        /// Run only the `sanitized::` tests, under each tool of compute-sanitizer. A bundle's `run` takes it too
        #[arg(long)]
        sanitize: bool,
        /// Passed to the test binary, such as a name to filter by
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, conflicts_with = "bundle")]
        arguments: Vec<String>,
    },
    /// Time warpfold beside CUB, and write docs/benchmarks.csv
    Bench {
        #[command(flatten)]
        bundle: BundleOption,
        /// `[--out FILE] [FILTER]...` compares with CUB, `sweep [FILTER]...` times other tunings, `runtime` pools and
        /// graphs, and `examples` two of the examples beside CUB
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Build and run a project outside the checkout, from the package archives and from a git URL
    Install,
    /// Draw docs/benchmarks.csv as docs/benchmarks.svg
    Chart,
    /// Check formatting, clippy and rustdoc, on host and device code
    Lint,
    /// Only assemble every shipped kernel, and fail on stack frames and spills
    Assemble,
}

#[derive(clap::Args)]
struct BundleOption {
    /// Run nothing, but write the binaries and a `run` script for a GPU machine that has no Rust
    #[arg(long, value_name = "DIR", value_parser = |folder: &str| path::absolute(folder))]
    bundle: Option<PathBuf>,
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(task: Task) -> Result<()> {
    let project = Project::open()?;
    match task {
        Task::Demo { arguments } => demo::run(&project, &arguments),
        Task::Test => test::on_emulator(&project),
        Task::TestGpu { bundle, sanitize, arguments } => test::on_gpu(&project, bundle.bundle, sanitize, &arguments),
        Task::Bench { bundle, arguments } => bench::run(&project, bundle.bundle, &arguments),
        Task::Chart => chart::run(&project),
        Task::Install => install::run(&project),
        Task::Lint => lint::run(&project),
        Task::Assemble => {
            let build = ["build", "--package=warpfold-examples", "--no-default-features"];
            assemble::run(&project, &project.executable(&build, "dump_ptx")?)
        }
    }
}
