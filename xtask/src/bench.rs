//! `cargo xtask bench`.

use crate::{bundle::Bundle, project::Project, tools};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::cmd;

const PEER_FOLDER: &str = "crates/warpfold-bench/peer";
const PEER_FLAGS: [&str; 5] = ["-std=c++17", "-O3", "-arch=sm_90", "--extended-lambda", "--cudart=static"];

pub fn run(project: &Project, folder: Option<PathBuf>, arguments: &[String]) -> Result<()> {
    let mut arguments = arguments.strip_prefix(&["compare".to_owned()]).unwrap_or(arguments).to_vec();
    let command = arguments.first().filter(|first| matches!(first.as_str(), "sweep" | "runtime" | "examples")).cloned();
    ensure!(!arguments.iter().any(|argument| argument.starts_with("--bundle")), "`--bundle DIR` must come first");
    ensure!(
        folder.is_none() || arguments.len() == usize::from(command.is_some()),
        "a bundle takes only `sweep`, `runtime` or `examples`; give other arguments to its `run` script"
    );

    let bundle = Bundle::new(project, folder, "bench", include_str!("../scripts/bench.sh"))?;
    let mut build = vec!["build", "--release", "--package=warpfold-bench"];
    if command.as_deref() == Some("examples") {
        build.push("--features=examples");
        bundle.add(&peer(project, "examples")?, "examples-peer")?;
    }
    bundle.add(&project.executable(&build, "warpfold-bench")?, "warpfold-bench")?;
    if command.is_none() {
        bundle.add(&peer(project, "peer")?, "peer")?;
        if !arguments.iter().any(|argument| argument.starts_with("--out")) {
            // A few rows must not replace the whole table.
            let folder = if arguments.is_empty() { project.shell.create_dir("docs")? } else { project.target.clone() };
            arguments.splice(..0, ["--out".to_owned(), folder.join("benchmarks.csv").display().to_string()]);
        }
    }
    bundle.finish(&arguments)
}

/// Builds a CUB program, which takes minutes, unless nothing has changed since the last time.
fn peer(project: &Project, name: &str) -> Result<PathBuf> {
    let shell = &project.shell;
    let folder = shell.create_dir(project.target.join("peers").join(name))?;
    let (peer, built_from) = (folder.join("peer"), folder.join("built-from.txt"));
    let mut inputs = format!("{:?}\n{PEER_FLAGS:?}\n", tools::PEER_PACKAGES);
    for source in shell.read_dir(PEER_FOLDER)? {
        inputs += &shell.read_file(source)?;
    }
    if !peer.is_file() || shell.read_file(&built_from).ok().as_ref() != Some(&inputs) {
        let toolkit = tools::peer_toolkit(project)?;
        let (nvcc, cccl, lib) = (toolkit.join("bin/nvcc"), toolkit.join("include/cccl"), toolkit.join("lib"));
        shell.remove_path(&built_from)?;
        cmd!(shell, "{nvcc} {PEER_FLAGS...} -I {cccl} -L {lib} -o {peer} {PEER_FOLDER}/{name}.cu").run()?;
        shell.write_file(&built_from, inputs)?;
    }
    Ok(peer)
}
