//! Assembles every shipped kernel with `ptxas`, and fails if one keeps anything in local memory.

use crate::{ARCHS, project::Project, tools};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};
use xshell::cmd;

const NO_LOCAL_MEMORY: &str = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";

/// `dump_ptx` is the example of that name.
pub fn run(project: &Project, dump_ptx: &Path) -> Result<()> {
    let (shell, program) = (&project.shell, tools::ptxas(project)?);
    let version = cmd!(shell, "{program} --version").read()?;
    let ptxas = Ptxas { program, version, reports: shell.create_dir(project.target.join("ptxas-reports"))? };
    let folder = project.target.join("ptx");
    shell.remove_path(&folder)?;
    cmd!(shell, "{dump_ptx} {folder}").run()?;

    let mut problems = Vec::new();
    for arch in ARCHS {
        let modules = shell.read_dir(folder.join(arch))?;
        ensure!(!modules.is_empty(), "no kernel ships for {arch}");
        let found: Vec<_> = modules.par_iter().map(|module| ptxas.check(module, arch)).collect::<Result<_>>()?;
        problems.extend(found.into_iter().flatten());
        eprintln!("Assembled {} kernels for {arch}.", modules.len());
    }
    problems.sort();
    ensure!(problems.is_empty(), "{} kernels have a stack frame or spill:\n{}", problems.len(), problems.join("\n"));
    Ok(())
}

struct Ptxas {
    program: PathBuf,
    version: String,
    /// What it has said of each module so far, since few change between runs.
    reports: PathBuf,
}

impl Ptxas {
    /// Describes the module's use of local memory, if it has any.
    fn check(&self, module: &Path, arch: &str) -> Result<Option<String>> {
        let ptx = fs::read_to_string(module)?;
        let mut hasher = DefaultHasher::new();
        (&self.version, arch, &ptx).hash(&mut hasher);
        let saved = self.reports.join(format!("{:016x}.txt", hasher.finish()));
        let report = fs::read_to_string(&saved).or_else(|_| self.assemble(module, arch, &saved))?;

        let kernel = without_paths(ptx.lines().next().unwrap_or_default().trim_start_matches("// "));
        let usage = local_memory(&report).with_context(|| format!("cannot read {}", saved.display()))?;
        Ok(usage.map(|usage| format!("{arch} {kernel}\n    {usage} in {}", module.display())))
    }

    fn assemble(&self, module: &Path, arch: &str, saved: &Path) -> Result<String> {
        let mut ptxas = Command::new(&self.program);
        let output = ptxas.args(["--verbose", "--gpu-name", arch, "--output-file=/dev/null"]).arg(module).output()?;
        let report = String::from_utf8(output.stderr)?;
        ensure!(output.status.success(), "ptxas refused {}:\n{report}", module.display());
        fs::write(saved, &report)?;
        Ok(report)
    }
}

/// `Scan<Slice<u8>>` for `a::Scan<b::Slice<u8>>`.
fn without_paths(type_name: &str) -> String {
    type_name.split_inclusive(['<', '(', ' ']).filter_map(|part| part.rsplit("::").next()).collect()
}

/// The first line in which `ptxas --verbose` says that a function uses local memory.
fn local_memory(report: &str) -> Result<Option<&str>> {
    let mut functions = report.lines().map(str::trim).filter(|line| line.contains("bytes stack frame")).peekable();
    ensure!(functions.peek().is_some(), "ptxas did not report on stack frames");
    Ok(functions.find(|&line| line != NO_LOCAL_MEMORY))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(functions: &[&str]) -> String {
        functions.iter().map(|usage| format!("ptxas info    : Function properties for f\n    {usage}\n")).collect()
    }

    #[test]
    fn finds_a_frame_or_a_spill_in_any_function() {
        assert_eq!(local_memory(&report(&[NO_LOCAL_MEMORY])).unwrap(), None);
        for usage in [
            "80 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads",
            "0 bytes stack frame, 20 bytes spill stores, 20 bytes spill loads",
        ] {
            assert_eq!(local_memory(&report(&[NO_LOCAL_MEMORY, usage])).unwrap(), Some(usage));
        }
    }

    #[test]
    fn names_a_kernel_briefly() {
        assert_eq!(without_paths("a::b::Scan<c::Slice<(u8, d::P)>, e::Sum>"), "Scan<Slice<(u8, P)>, Sum>");
    }

    #[test]
    fn a_report_in_another_form_is_no_pass() {
        assert!(local_memory(&report(&["stack: 0"])).is_err());
    }
}
