//! A generated workspace. All share one target folder, so `core` and warpfold are compiled once.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

pub const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// `apply` runs a function on the item 0, so `|x| x ^ 1000001` shows its constant both in the result and in the PTX.
const PRELUDE: &str = "
    #![no_std]
    #![allow(unused)]
    use warpfold::{Argument, Result, ops::UnaryOp, prelude::*};

    pub fn apply(gpu: &Gpu, function: impl UnaryOp<u32, Output = u32> + Argument) -> Result<u32> {
        Ok(DeviceVec::from_slice(gpu, &[0])?.map(function).collect(gpu)?.to_vec()?[0])
    }
";

pub struct Fixture {
    name: &'static str,
    pub root: PathBuf,
    variables: Vec<(&'static str, String)>,
}

/// What a fixture's program printed.
pub struct Run {
    /// What the emulator computed, with the host's code.
    pub result: String,
    /// The modules that the GPU would run.
    pub kernels: Vec<String>,
}

impl Fixture {
    /// A package whose library is `app`, and whose program prints `app::run`. `manifest` continues its
    /// `[dependencies]`.
    pub fn new(name: &'static str, manifest: &str, library: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream fixtures").join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let fixture = Self { name, root, variables: Vec::new() };
        let emulator = format!("warpfold-emulator.path = '{REPOSITORY}/crates/warpfold-emulator'");
        let rest = "[lib]\nname = 'app'\n[profile.dev]\ndebug = false\nincremental = false\n[workspace]";
        fixture.exporter(".", name, &format!("{emulator}\n{manifest}\n{rest}"), library);
        fixture.write("Cargo.lock", &fs::read_to_string(format!("{REPOSITORY}/Cargo.lock")).unwrap());
        fixture.program("", "app::run(&gpu)");
        fixture
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "{path} has no `{old}`");
        self.write(path, &text.replace(old, new));
    }

    /// A `no_std` library. Its name must be no other fixture's, or cargo would mix up their builds.
    pub fn library(&self, folder: &str, name: &str, manifest: &str, source: &str) {
        let package = format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n{manifest}");
        self.write(&format!("{folder}/Cargo.toml"), &package);
        self.write(&format!("{folder}/src/lib.rs"), &format!("#![no_std]\n{source}"));
    }

    /// A library with kernels. One architecture halves the time.
    pub fn exporter(&self, folder: &str, name: &str, manifest: &str, source: &str) {
        let manifest = format!(
            "[build-dependencies]\nwarpfold-build.path = '{REPOSITORY}/crates/warpfold-build'\n\
             [dependencies]\nwarpfold = {{ path = '{REPOSITORY}/host', default-features = false }}\n{manifest}"
        );
        self.library(folder, name, &manifest, "");
        self.write(&format!("{folder}/src/lib.rs"), &[PRELUDE, source].concat());
        let build = "fn main() { warpfold_build::Builder::new(\".\").arch(warpfold_build::Arch::Sm90).build() }";
        self.write(&format!("{folder}/build.rs"), build);
    }

    /// Makes the program print `expression`, and then its kernels.
    pub fn program(&self, items: &str, expression: &str) {
        let main = format!(
            r#"{items}
            fn main() {{
                let gpu = warpfold_emulator::gpu();
                print!("{{:?}}", {expression});
                warpfold::registry::images(warpfold::tuning::Arch::Sm90).for_each(|image| print!("\0{{}}", image.ptx()));
            }}"#
        );
        self.write("src/main.rs", &main);
    }

    /// Sets a variable for later builds.
    pub fn set(&mut self, variable: &'static str, value: &str) {
        self.variables.push((variable, value.to_owned()));
    }

    pub fn unset_all(&mut self) {
        self.variables.clear();
    }

    pub fn cargo(&self, arguments: &[&str]) -> (bool, String, String) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments).arg("--color=never").current_dir(&self.root).envs(self.variables.iter().cloned());
        cargo.env("CARGO_TARGET_DIR", self.root.with_file_name("target"));
        let Output { status, stdout, stderr } = cargo.output().unwrap();
        (status.success(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    #[track_caller]
    pub fn run(&self, options: &[&str]) -> Run {
        let (succeeded, stdout, stderr) = self.cargo(&[&["run", "--bin", self.name], options].concat());
        assert!(succeeded, "{stderr}");
        let mut parts = stdout.split('\0').map(str::to_owned);
        Run { result: parts.next().unwrap(), kernels: parts.collect() }
    }

    /// The build must fail, and say each of `messages`. Returns all that it said.
    #[track_caller]
    pub fn assert_refused(&self, options: &[&str], messages: &[&str]) -> String {
        let (succeeded, _, stderr) = self.cargo(&[&["build"], options].concat());
        assert!(!succeeded, "it should not build:\n{stderr}");
        for message in messages {
            assert!(stderr.contains(message), "`{message}` is not in:\n{stderr}");
        }
        stderr
    }
}

impl Run {
    pub fn kernels_with(&self, text: impl ToString) -> usize {
        self.kernels.iter().filter(|ptx| ptx.contains(&text.to_string())).count()
    }

    /// The host computed `constant`, and so would the one kernel.
    #[track_caller]
    pub fn assert_both_compute(&self, constant: u32) {
        assert_eq!(self.result, format!("Ok({constant})"));
        assert_eq!((self.kernels.len(), self.kernels_with(constant)), (1, 1), "the GPU would not compute {constant}");
    }

    #[track_caller]
    pub fn assert_not_compiled(&self) {
        let explained = self.result.contains("was never compiled") && self.result.contains("warpfold::export!");
        assert!(explained, "{}", self.result);
    }
}

/// A library whose exported `run` has this body.
pub fn run_with(body: &str) -> String {
    format!("pub fn run(gpu: &Gpu) -> Result<u32> {{ {body} }}\nwarpfold::export!(run);\n")
}
