//! Runs cargo on the wrapper, for the GPU.

use crate::{
    TARGET,
    cache::Cache,
    cargo_variable,
    error::{Error, Result, at, files_under, read, write},
    watch,
    workspace::Workspace,
    wrapper::{Part, Wrapper},
};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const FLAGS: &[&str] = &[
    // One pass serves every architecture, so it uses only what the oldest has.
    "-Ctarget-cpu=sm_75",
    "-Ctarget-feature=+ptx70",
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
    // Dependencies then leave their functions to the wrapper, which compiles only those that the exports reach.
    "-Zcross-crate-inline-threshold=always",
    // Copying alias scopes at every inlined call takes about a sixth of the time.
    "-Cllvm-args=-enable-noalias-to-md-conversion=false",
    // Its comments say which registers are left undefined.
    "-Zverbose-asm",
    // These symbols spell out generic arguments, and number closures.
    "-Csymbol-mangling-version=v0",
    // The host pass has shown the warnings, and host code looks unused here.
    "-Awarnings",
];

/// What LLVM runs on the kernels before link-time optimisation.
///
/// Its own pipeline starts by flattening every `#[inline(always)]` call, and so simplifies each helper again in each
/// copy. This one inlines from the leaves up, with a few cheap passes at each level, and leaves it far less to do.
const PASSES: &[&str] = &[
    // No pass may see a function before it is convergent.
    "forceattrs,globaldce",
    "function(lower-expect,simplifycfg,sroa,early-cse)",
    "cgscc(inline,function(sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>",
    "loop(loop-rotate,loop-unroll-full)",
    "sroa<modify-cfg>,instsimplify,simplifycfg))",
    "globaldce,thinlto-pre-link<O3>",
];

/// Where cargo looks for the standard library's source, in place of the sysroot.
const SOURCE_VARIABLE: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

/// The releases of Rust that these flags are known to work with. Cargo itself refuses older ones.
const TESTED_RELEASES: [&str; 3] = ["1.95", "1.96", "1.100"];

pub fn check_toolchain() -> Result<()> {
    if let Some(warning) = untested_release(&output(Command::new(cargo_variable("RUSTC")).arg("--version"))?) {
        println!("cargo::warning={warning}");
    }
    let source = match env::var_os(SOURCE_VARIABLE) {
        Some(source) => PathBuf::from(source),
        None => {
            let sysroot = output(Command::new(cargo_variable("RUSTC")).arg("--print=sysroot"))?;
            Path::new(sysroot.trim_end()).join("lib/rustlib/src/rust/library")
        }
    };
    if source.join("Cargo.lock").is_file() { Ok(()) } else { Err(Error::NoRustSource(source)) }
}

fn untested_release(version: &str) -> Option<String> {
    let is_tested = TESTED_RELEASES.iter().any(|release| version.starts_with(&format!("rustc {release}.")));
    let (version, tested) = (version.trim_end(), TESTED_RELEASES.join(", "));
    (!is_tested)
        .then(|| format!("warpfold uses unstable compiler flags, and is tested with Rust {tested}, but not {version}"))
}

/// Returns the PTX of each part.
pub fn run(wrapper: &Wrapper, workspace: &Workspace, cache: &Cache) -> Result<Vec<String>> {
    let target_folder = cache.folder.join("device");
    let host_flags = cfg_flags(&cargo_variable("CARGO_ENCODED_RUSTFLAGS"));
    let flags = [FLAGS.join("\x1f")].into_iter().chain(host_flags).collect::<Vec<_>>();
    let inner_flags = ["-Cno-prepopulate-passes", &format!("-Cpasses={}", PASSES.join(","))];

    let mut build = cargo(workspace, "build", &wrapper.manifest());
    build
        .args(["--quiet", "--profile=device", "-Zbuild-std=core,alloc", "-Zprofile-rustflags", "--target", TARGET])
        .arg("--target-dir")
        .arg(&target_folder)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_BUILD_BUILD_DIR", &target_folder)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    for Part { outer, inner } in &wrapper.parts {
        build.arg(format!("--config=profile.device.package.{inner}.rustflags={inner_flags:?}"));
        build.arg(format!("--config=profile.device.package.{outer}.rustflags=['--emit=asm']"));
    }
    output(&mut build).map_err(|error| match error {
        Error::Command { output, .. } if output.contains("LLVM ERROR") => Error::UnsupportedOperation(output),
        Error::Command { output, .. } => Error::DevicePass(output),
        other => other,
    })?;

    let artifacts = target_folder.join(TARGET).join("device");
    // Where in there cargo keeps a package's files depends on its release.
    let files = files_under(&artifacts)?;
    watch_variables(&files);
    let collect = |Part { outer, .. }: &Part| {
        watch_files(outer, &artifacts, cache)?;
        let ptx = read(&current_assembly(outer, &artifacts, &files)?)?;
        // A copy under a steady name, for people to read.
        write(&target_folder.join(outer).with_extension("ptx"), &ptx)?;
        Ok(ptx)
    };
    wrapper.parts.iter().map(collect).collect()
}

/// The host's `--cfg` flags, which choose code as features do.
fn cfg_flags(encoded: &str) -> Vec<String> {
    let flags = encoded.replace("--cfg\x1f", "--cfg=");
    flags.split('\x1f').filter(|flag| flag.starts_with("--cfg=")).map(str::to_owned).collect()
}

/// Cargo keeps a build for each set of dependencies and flags, and the newest need not be the one in use. That one's
/// archive is the one that cargo has put at the top.
fn current_assembly(name: &str, artifacts: &Path, files: &[PathBuf]) -> Result<PathBuf> {
    let archive = artifacts.join(format!("lib{name}.a"));
    let current = at(&archive, fs::read(&archive))?;
    let assembly = files.iter().find_map(|path| {
        let build = path.file_name()?.to_str()?.strip_prefix("lib")?.strip_suffix(".a")?;
        let is_current = build.starts_with(&format!("{name}-")) && fs::read(path).is_ok_and(|bytes| bytes == current);
        is_current.then(|| path.with_file_name(format!("{build}.s")))
    });
    assembly.ok_or_else(|| Error::UnknownPtx(format!("no assembly belongs to {}", archive.display())))
}

/// Asks to run again when any file that went into the PTX changes.
fn watch_files(name: &str, artifacts: &Path, cache: &Cache) -> Result<()> {
    let dep_info = read(&artifacts.join(format!("lib{name}.d")))?;
    let inputs = dep_info.split_once(": ").unwrap_or_default().1.trim_end().replace("\\ ", "\0");
    for input in inputs.split(' ').map(|input| PathBuf::from(input.replace('\0', " "))) {
        if !input.starts_with(&cache.folder) {
            watch(&input);
        }
    }
    Ok(())
}

/// Likewise for variables. rustc's dep-info names those of `env!`, and a build script's output those that it reads.
fn watch_variables(files: &[PathBuf]) {
    const PREFIXES: [&str; 3] = ["# env-dep:", "cargo:rerun-if-env-changed=", "cargo::rerun-if-env-changed="];
    let is_script_output = |path: &Path| path.ends_with("run/stdout") || path.ends_with("output");
    for path in files.iter().filter(|path| path.extension() == Some("d".as_ref()) || is_script_output(path)) {
        // A build script may leave any bytes under such a name.
        let text = read(path).unwrap_or_default();
        for variable in text.lines().filter_map(|line| PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix))) {
            let name = variable.split('=').next().unwrap_or_default();
            // Cargo sets these itself.
            if !name.starts_with("CARGO") && name != "OUT_DIR" {
                println!("cargo::rerun-if-env-changed={name}");
            }
        }
    }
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

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_untested_release_gets_a_warning() {
        assert_eq!(super::untested_release("rustc 1.100.1 (abc)\n"), None);
        let warning = super::untested_release("rustc 1.101.0 (abc)\n").unwrap();
        assert!(warning.ends_with("tested with Rust 1.95, 1.96, 1.100, but not rustc 1.101.0 (abc)"), "{warning}");
    }

    #[test]
    fn only_cfg_flags_reach_the_device_pass() {
        let host = ["-C", "target-cpu=native", "--cfg", "mode=\"a b\"", "--check-cfg=cfg(fast)", "--cfg=fast"];
        assert_eq!(super::cfg_flags(&host.join("\x1f")), ["--cfg=mode=\"a b\"", "--cfg=fast"]);
    }
}
