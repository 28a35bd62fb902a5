//! Runs cargo on the wrapper, for the GPU.

use crate::{
    Arch, TARGET, cargo_variable,
    error::{Error, Result, at, read},
    watch,
    workspace::Workspace,
    wrapper::Wrapper,
};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const FLAGS: &[&str] = &[
    // rustc marks no function convergent, so LLVM would copy a call that holds a barrier into both arms of a branch.
    "-Cllvm-args=-force-attribute=convergent",
    // So would MIR jump threading (rust-lang/rust#137086).
    "-Zmir-enable-passes=-JumpThreading",
    // Rust has no unroll pragma, and a loop left rolled moves its register array to local memory.
    "-Cllvm-args=-unroll-threshold=2000",
    // ptxas unrolls and vectorises what else is worth it. Here that would only swell the PTX.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cno-vectorize-slp",
    "-Cno-vectorize-loops",
    // Its comments say which registers are left undefined.
    "-Zverbose-asm",
    // These symbols spell out generic arguments, and number closures.
    "-Csymbol-mangling-version=v0",
    // The host pass has shown the warnings, and host code looks unused here.
    "-Awarnings",
];

/// Where cargo looks for the standard library's source, in place of the sysroot.
const SOURCE_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

pub fn check_toolchain() -> Result<()> {
    let source = match env::var_os(SOURCE_VARIABLE) {
        Some(source) => PathBuf::from(source),
        None => {
            let sysroot = output(Command::new(cargo_variable("RUSTC")).arg("--print=sysroot"))?;
            Path::new(sysroot.trim_end()).join("lib/rustlib/src/rust/library")
        }
    };
    if source.join("Cargo.lock").is_file() { Ok(()) } else { Err(Error::NoRustSource(source)) }
}

/// Returns the PTX of the whole wrapper.
pub fn run(wrapper: &Wrapper, workspace: &Workspace, arch: Arch) -> Result<String> {
    // The oldest PTX that has what each build uses, so that older drivers take it.
    let ptx_version = if arch == Arch::Sm75 { "ptx70" } else { "ptx80" };
    let target_flags = format!("-Ctarget-cpu={}\x1f-Ctarget-feature=+{ptx_version}", arch.name());
    // A folder each, or the architectures would wait for each other's lock.
    let target_folder = wrapper.cache.join(arch.name());
    let ptx = target_folder.join(&wrapper.name).with_extension("ptx");

    let mut rustc = cargo(workspace, "rustc", &wrapper.manifest());
    rustc
        .args(["--quiet", "--lib", "--profile=device", "-Zbuild-std=core,alloc", "--target", TARGET, "--target-dir"])
        .arg(&target_folder)
        .args(["--", &format!("--emit=asm={}", ptx.display())])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_BUILD_BUILD_DIR", &target_folder)
        .env("CARGO_ENCODED_RUSTFLAGS", format!("{target_flags}\x1f{}", FLAGS.join("\x1f")));
    output(&mut rustc).map_err(|error| match error {
        Error::Command { output, .. } => Error::DevicePass(output),
        other => other,
    })?;
    watch_inputs(wrapper, &target_folder.join(TARGET).join("device"))?;
    read(&ptx)
}

/// Asks to run again when any file or `env!` variable that went into the PTX changes.
fn watch_inputs(wrapper: &Wrapper, artifacts: &Path) -> Result<()> {
    let dep_info = read(&artifacts.join(format!("lib{}.d", wrapper.name)))?;
    let inputs = dep_info.split_once(": ").unwrap_or_default().1.trim_end().replace("\\ ", "\0");
    for input in inputs.split(' ').map(|input| PathBuf::from(input.replace('\0', " "))) {
        if !input.starts_with(&wrapper.cache) {
            watch(&input);
        }
    }

    // Only rustc's own dep-info names variables. Cargo sets those that are skipped here.
    let crates = artifacts.join("deps");
    for entry in at(&crates, fs::read_dir(&crates))? {
        let path = at(&crates, entry)?.path();
        if path.extension().is_some_and(|extension| extension == "d") {
            // Another package's build may be replacing it.
            for variable in read(&path).unwrap_or_default().lines().filter_map(|line| line.strip_prefix("# env-dep:")) {
                let name = variable.split('=').next().unwrap_or_default();
                if !name.starts_with("CARGO") && name != "OUT_DIR" {
                    println!("cargo::rerun-if-env-changed={name}");
                }
            }
        }
    }
    Ok(())
}

/// A cargo command that sees the workspace's configuration, and nothing that was meant for this build script.
pub fn cargo(workspace: &Workspace, subcommand: &str, manifest: &Path) -> Command {
    const HOST_ONLY: [&str; 6] =
        ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PROFILE_", "CLIPPY_", "DEP_", "RUSTC_WORKSPACE_WRAPPER"];
    let mut cargo = Command::new(cargo_variable("CARGO"));
    cargo.current_dir(&workspace.root).args([subcommand, "--color=never", "--manifest-path"]).arg(manifest);
    for (name, _) in env::vars_os() {
        if HOST_ONLY.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a command, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    let output = at(&program, command.output())?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let command = format!("{} {}", program.display(), command.get_args().next().unwrap_or_default().display());
    Err(Error::Command { command, output: String::from_utf8_lossy(&output.stderr).into_owned() })
}
