//! Compiles a crate's warpfold kernels to PTX. This is all that its `build.rs` needs:
//!
//! ```no_run
//! warpfold_build::build();
//! ```
//!
//! It compiles the package's library a second time, for the GPU, and leaves the kernels where `warpfold::export!` finds
//! them. If that fails the build script still succeeds, and `export!` reports the cause. An editor can then show your
//! other errors too.

mod cache;
mod device_pass;
mod embed;
mod error;
mod package;
mod ptx;
mod workspace;
mod wrapper;

use cache::Cache;
use error::{Error, Result};
use package::Package;
use std::{
    collections::BTreeMap,
    env, fs,
    os::unix::process::parent_id,
    path::{Path, PathBuf},
};
use workspace::Workspace;
use wrapper::Wrapper;

const TARGET: &str = "nvptx64-nvidia-cuda";

/// A GPU architecture to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    /// Portable PTX, for Turing and everything later.
    Sm75,
    /// Tuned PTX, for Hopper and everything later.
    Sm90,
}

impl Arch {
    fn name(self) -> &'static str {
        match self {
            Self::Sm75 => "sm_75",
            Self::Sm90 => "sm_90",
        }
    }
}

/// Compiles this package's kernels for every architecture.
pub fn build() {
    Builder::new(".").build();
}

/// [`build`], with options.
#[must_use = "call `build`"]
pub struct Builder {
    package: PathBuf,
    archs: Vec<Arch>,
    host_features: Vec<String>,
    parts: usize,
    puts_off_for_checks: bool,
}

impl Builder {
    /// Builds the package in the folder `path`, which is the build script's own: `"."`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            package: path.as_ref().to_owned(),
            archs: Vec::new(),
            host_features: Vec::new(),
            parts: 1,
            puts_off_for_checks: false,
        }
    }

    /// Offers the kernels to `arch`, and only to those named this way.
    pub fn arch(mut self, arch: Arch) -> Self {
        self.archs.push(arch);
        self
    }

    /// Leaves one of the package's features off in the device pass. It must change nothing that runs on the GPU.
    pub fn host_feature(mut self, name: &str) -> Self {
        self.host_features.push(name.to_owned());
        self
    }

    /// Deals the exported functions out in turn to this many compilers, which run side by side. A kernel that several
    /// parts launch is compiled in each.
    pub fn parts(mut self, parts: usize) -> Self {
        self.parts = parts.max(1);
        self
    }

    /// Until the kernels are first built, has `cargo check` and `cargo doc` go without them, and so without any error
    /// that only the GPU's build finds.
    pub fn put_off_for_checks(mut self) -> Self {
        self.puts_off_for_checks = true;
        self
    }

    /// Compiles the kernels.
    ///
    /// # Panics
    /// Outside a build script, or if `OUT_DIR` cannot be written.
    pub fn build(self) {
        if cargo_variable("TARGET") == TARGET {
            // This is the device pass itself.
            println!("cargo::rerun-if-changed=build.rs");
            return;
        }
        let out = PathBuf::from(cargo_variable("OUT_DIR"));
        let source = self.compile(&out).unwrap_or_else(|error| {
            // The cure may be anywhere.
            run_again_next_time(&out);
            format!("compile_error!({:?})", format!("warpfold could not compile the GPU kernels: {error}"))
        });
        let path = out.join("warpfold_kernels.rs");
        fs::write(&path, source).expect("OUT_DIR should be writable");
        println!("cargo::rustc-env=WARPFOLD_KERNELS={}", path.display());
    }

    /// Returns the expression that `export!` includes.
    fn compile(&self, out: &Path) -> Result<String> {
        device_pass::check_toolchain()?;
        let package = Package::read(&self.package, &self.host_features)?;
        let workspace = Workspace::find(&package, out)?;
        let cache = Cache::open(out)?;
        let wrapper = Wrapper::write(&package, &workspace, self.parts, &cache)?;
        let archs = if self.archs.is_empty() { &[Arch::Sm75, Arch::Sm90] } else { &self.archs[..] };
        let built = wrapper.folder.join("built");
        if self.puts_off_for_checks && !built.exists() && cargo_only_checks() {
            // Cargo would give this run's output to a build too.
            run_again_next_time(out);
            return embed::pack(archs, &BTreeMap::new(), out);
        }
        workspace.check_agrees_with(&wrapper, &package)?;
        let parts = device_pass::run(&wrapper, &workspace, &cache)?;
        error::write(&built, "")?;
        drop(cache);

        let modules = ptx::split(&parts)?;
        if modules.is_empty() {
            return Err(Error::NoKernels);
        }
        embed::pack(archs, &modules, out)
    }
}

fn cargo_variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: call warpfold_build from a build script"))
}

/// Cargo does not tell a build script, so read its command line. Editors and clippy run `cargo check` too.
fn cargo_only_checks() -> bool {
    let arguments = fs::read(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    matches!(arguments.split(|&byte| byte == 0).nth(1), Some(b"check" | b"doc"))
}

/// A file that is missing always counts as changed.
fn run_again_next_time(out: &Path) {
    watch(&out.join("never-exists"));
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
