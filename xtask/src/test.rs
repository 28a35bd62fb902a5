//! `cargo xtask test` and `cargo xtask test-gpu`.

use crate::{assemble, bundle::Bundle, driver, project::Project};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::cmd;

pub fn on_emulator(project: &Project) -> Result<()> {
    let test = ["test", "--locked", "--workspace", "--no-default-features"];
    let dump_ptx = project.executable(&[&test[..], &["--no-run"]].concat(), "dump_ptx")?;
    project.cargo(&test).arg("--no-fail-fast").env("WARPFOLD_BACKEND", "emulator").run()?;
    check_missing_gpu_is_explained(project)?;
    assemble::run(project, &dump_ptx)
}

fn check_missing_gpu_is_explained(project: &Project) -> Result<()> {
    let driver = driver::set_up_linking(project)?;
    let build = ["build", "--locked", "--package=warpfold-examples", "--bin=segment_offsets"];
    let example = project.executable(&build, "segment_offsets")?;
    let said = cmd!(project.shell, "{example} --seed 0 --total 1 --min 1 --max 1")
        .env("LD_LIBRARY_PATH", driver)
        // Where the library is a real driver's, this hides its GPUs.
        .env("CUDA_VISIBLE_DEVICES", "-1")
        .read_stderr()?;
    let explained = ["no usable GPU", "CUDA error", "nvidia-smi"].iter().all(|part| said.contains(part));
    ensure!(
        explained,
        "without a GPU, a `cuda` build should give the driver's error and what to try, but said: {said}"
    );
    eprintln!("Without a GPU, a `cuda` build says: {said}");
    Ok(())
}

pub fn on_gpu(project: &Project, folder: Option<PathBuf>, sanitize: bool, arguments: &[String]) -> Result<()> {
    let script = include_str!("../scripts/test-gpu.sh");
    let script = if sanitize { script.replacen("\nsanitize=\n", "\nsanitize=yes\n", 1) } else { script.to_owned() };
    let bundle = Bundle::new(project, folder, "test-gpu", &script)?;
    let build = ["test", "--package=warpfold-tests", "--test=suite", "--no-run"];
    bundle.add(&project.executable(&build, "suite")?, "suite")?;
    bundle.finish(arguments)
}
