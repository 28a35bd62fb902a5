//! The generated package that the device pass builds. It depends on the user's, and owns what only a final crate may.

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

const SOURCE: &str = include_str!("wrapper/lib.rs.in");

pub struct Wrapper {
    pub name: String,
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
        at(&folder, fs::create_dir_all(&folder))?;
        let lock = at(&folder, File::create(folder.join("lock")))?;
        at(&folder, lock.lock())?;

        let (package_name, path) = (package.name.clone(), package.folder.display().to_string());
        let (wrapper_name, features, patches) = (name.clone(), package.features.clone(), workspace.patches()?);
        let mut manifest = toml::toml! {
            [package]
            name = wrapper_name
            version = "0.0.0"
            edition = "2024"

            [lib]
            path = "lib.rs"
            crate-type = ["staticlib"]

            [dependencies.exporter]
            package = package_name
            path = path
            default-features = false
            features = features

            [profile.device]
            inherits = "release"
            lto = "fat"
            codegen-units = 1
            debug = false
            panic = "abort"

            [workspace]
        };
        manifest.insert("patch".to_owned(), patches.into());
        write(&folder.join("Cargo.toml"), manifest.to_string())?;
        write(&folder.join("lib.rs"), SOURCE)?;
        write(&folder.join("Cargo.lock"), read(&workspace.root.join("Cargo.lock"))?)?;
        Ok(Self { name, folder, cache, _lock: lock })
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }
}
