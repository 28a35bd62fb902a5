//! Finds the tools that Rust does not bring, or fetches them from conda-forge and PyPI.

use crate::project::Project;
use anyhow::{Context, Result, ensure};
use std::{
    env, io,
    path::{Path, PathBuf},
    process::Command,
};
use xshell::{Cmd, cmd};

const NVCC: &str = "nvidia-cuda-nvcc==13.0.88";

/// The peer's compiler, and CCCL 3.5.0. They are pinned, since a toolkit's own CUB is older and slower.
pub const PEER_PACKAGES: [&str; 5] = [
    NVCC,
    "nvidia-cuda-cccl==13.3.5.0.6",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-nvvm==13.0.*",
];

/// Makes sure that cargo finds the standard library's source, which the device pass compiles.
pub fn set_up_rust_source(project: &Project) -> Result<()> {
    const VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let shell = &project.shell;
    let sysroot = cmd!(shell, "rustc --print=sysroot").read()?;
    let installed = env::var_os(VARIABLE).map_or_else(|| Path::new(&sysroot).join(LIBRARY), PathBuf::from);
    if !installed.join("Cargo.lock").is_file() {
        let version = cmd!(shell, "rustc --version").read()?;
        let version = version.split(' ').nth(1).context("rustc gave no version")?;
        let fetched = conda(project, "rust-src", &format!("rust-src={version}"))
            .context("the standard library's source is missing; `rustup component add rust-src` installs it")?;
        shell.set_var(VARIABLE, fetched.join(LIBRARY));
    }
    Ok(())
}

/// A `libcuda.so` to link against: the driver's, or a stub.
pub fn libcuda(project: &Project) -> Result<PathBuf> {
    // The compiler prints the bare name if it has no such library.
    let driver = cmd!(project.shell, "cc -print-file-name=libcuda.so.1").read()?;
    let in_toolkits = toolkits().flat_map(|root| ["lib64", "lib64/stubs"].map(|lib| root.join(lib).join("libcuda.so")));
    if let Some(installed) = in_toolkits.chain([driver.into()]).find(|path| path.is_absolute() && path.is_file()) {
        return Ok(installed);
    }
    let fetched = conda(project, "driver-stub", "cuda-driver-dev_linux-64=13.0")
        .context("there is no libcuda.so to link against; the NVIDIA driver or the CUDA toolkit provides one")?;
    Ok(fetched.join("targets/x86_64-linux/lib/stubs/libcuda.so"))
}

pub fn ptxas(project: &Project) -> Result<PathBuf> {
    let in_toolkit = || toolkits().map(|root| root.join("bin/ptxas")).find(|path| path.is_file());
    match on_path("ptxas").or_else(in_toolkit) {
        Some(installed) => Ok(installed),
        None => Ok(pip(project, "ptxas", &[NVCC])?.join("bin/ptxas")),
    }
}

/// The root of the toolkit that builds the peer.
pub fn peer_toolkit(project: &Project) -> Result<PathBuf> {
    pip(project, "peer-toolkit", &PEER_PACKAGES)
}

fn toolkits() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_LIBRARY_PATH", "CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os);
    named.map(PathBuf::from).chain(["/usr/local/cuda".into(), "/opt/cuda".into()])
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn conda(project: &Project, name: &str, package: &str) -> Result<PathBuf> {
    fetch(project, name, package, |folder| {
        let client = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
        let client = client.with_context(|| format!("fetching {package} needs micromamba, mamba or conda"))?;
        let options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel=conda-forge"];
        Ok(cmd!(project.shell, "{client} create {options...} --prefix {folder} {package}"))
    })
}

/// Returns the root of the toolkit that NVIDIA's wheels make up.
fn pip(project: &Project, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = fetch(project, name, &packages.join(" "), |folder| {
        Ok(cmd!(project.shell, "python3 -m pip install --quiet --no-deps --target {folder} {packages...}"))
    })?;
    Ok(folder.join("nvidia/cu13"))
}

/// Installs `packages` in a folder of their own, unless an earlier run has finished doing so.
fn fetch<'a>(
    project: &Project,
    name: &str,
    packages: &str,
    installer: impl FnOnce(&Path) -> Result<Cmd<'a>>,
) -> Result<PathBuf> {
    let folder = project.shell.create_dir(project.target.join("tools"))?.join(name);
    let receipt = folder.join("installed.txt");
    if project.shell.read_file(&receipt).ok().as_deref() != Some(packages) {
        let mut installer = Command::from(installer(&folder)?);
        eprintln!("Fetching {packages} into {}", folder.display());
        project.shell.remove_path(&folder)?;
        // Standard output belongs to the example that `demo` runs.
        let status = installer.stdout(io::stderr()).status();
        let status = status.with_context(|| format!("could not run {}", installer.get_program().display()))?;
        ensure!(status.success(), "could not fetch {packages}");
        project.shell.write_file(&receipt, packages)?;
    }
    Ok(folder)
}
