//! The generated package that the device pass builds. It owns what only a final crate may.
//!
//! It reaches the user's package through an inner one, in which rustc instantiates the kernels. That one can have LLVM
//! passes of its own, which in the final crate would turn off link-time optimisation.

use crate::{
    error::{Result, at, read, write},
    package::Package,
    workspace::Workspace,
};
use std::{
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};
use toml::{Table, toml};

pub struct Wrapper {
    pub name: String,
    pub inner_name: String,
    pub folder: PathBuf,
    /// Shared by all packages and profiles, so that `core` is compiled once, and a second profile compiles nothing.
    pub cache: PathBuf,
    /// Keeps out an editor's build of the same package.
    _lock: File,
}

impl Wrapper {
    pub fn write(package: &Package, workspace: &Workspace, out: &Path) -> Result<Self> {
        // `OUT_DIR` is `target/PROFILE/build/PACKAGE/out`.
        let cache = out.ancestors().nth(4).unwrap_or(out).join("warpfold");
        let mut hasher = DefaultHasher::new();
        (package, &workspace.root).hash(&mut hasher);
        let name = format!("{}_kernels_{:08x}", package.name.replace('-', "_"), hasher.finish() as u32);
        let folder = cache.join(&name);
        let (inner_name, inner) = (format!("{name}_inner"), folder.join("inner"));
        at(&inner, fs::create_dir_all(&inner))?;
        let lock = at(&folder, File::create(folder.join("lock")))?;
        at(&folder, lock.lock())?;

        write(&inner.join("Cargo.toml"), inner_manifest(&inner_name, package).to_string())?;
        write(&inner.join("lib.rs"), include_str!("wrapper/inner.rs.in"))?;
        write(&folder.join("Cargo.toml"), manifest(&name, &inner_name, workspace.patches()?).to_string())?;
        write(&folder.join("lib.rs"), include_str!("wrapper/lib.rs.in"))?;
        write(&folder.join("Cargo.lock"), read(&workspace.root.join("Cargo.lock"))?)?;
        Ok(Self { name, inner_name, folder, cache, _lock: lock })
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }
}

fn manifest(name: &str, inner_name: &str, patches: Table) -> Table {
    toml! {
        patch = patches

        [package]
        name = name
        version = "0.0.0"
        edition = "2024"

        [lib]
        path = "lib.rs"
        crate-type = ["staticlib"]

        [dependencies.inner]
        package = inner_name
        path = "inner"

        [profile.device]
        inherits = "release"
        lto = "fat"
        codegen-units = 1
        debug = false
        panic = "abort"

        [workspace]
    }
}

fn inner_manifest(name: &str, package: &Package) -> Table {
    let (exporter, path, features) = (&*package.name, package.folder.display().to_string(), package.features.clone());
    toml! {
        [package]
        name = name
        version = "0.0.0"
        edition = "2024"

        [lib]
        path = "lib.rs"

        [dependencies.exporter]
        package = exporter
        path = path
        default-features = false
        features = features
    }
}
