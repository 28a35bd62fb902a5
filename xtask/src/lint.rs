//! `cargo xtask lint`.

use crate::{driver, project::Project};
use anyhow::Result;

pub fn run(project: &Project) -> Result<()> {
    project.cargo(&["fmt", "--all", "--check"]).run()?;

    driver::set_up_checking(project)?;
    for features in ["--features=warpfold-bench/examples", "--no-default-features"] {
        let clippy = project.cargo(&["clippy", "--locked", "--keep-going", "--workspace", "--all-targets"]);
        clippy.arg(features).args(["--", "-Dwarnings"]).run()?;
    }
    clippy_on_device(project)?;

    project.cargo(&["doc", "--locked", "--workspace", "--no-deps"]).env("RUSTDOCFLAGS", "-Dwarnings").run()?;
    Ok(())
}

fn clippy_on_device(project: &Project) -> Result<()> {
    project
        .cargo(&["clippy", "--locked", "--package=warpfold-kernels", "--package=warpfold", "--no-default-features"])
        .args(["--features=warpfold/standard-kernels", "--target=nvptx64-nvidia-cuda", "-Zbuild-std=core,alloc"])
        // Build scripts react to `RUSTC_BOOTSTRAP`, and would keep invalidating the host's builds.
        .arg("--target-dir")
        .arg(project.target.join("device-lint"))
        .args(["--", "-Dwarnings"])
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=sm_75")
        .env("RUSTC_BOOTSTRAP", "1")
        .run()?;
    Ok(())
}
