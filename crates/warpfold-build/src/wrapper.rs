//! The generated workspace that the device pass builds. It has a package for each part of the exports, which owns what
//! only a final crate may.
//!
//! That reaches the user's package through an inner one, in which rustc instantiates the kernels. The inner one can have
//! LLVM passes of its own, which in the final crate would turn off link-time optimisation.

use crate::{
    cache::Cache,
    error::{Result, at, read, write},
    package::Package,
    workspace::Workspace,
};
use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
};
use toml::{Table, toml};

pub struct Wrapper {
    pub name: String,
    pub parts: Vec<Part>,
    pub folder: PathBuf,
}

/// The names of one part's packages.
pub struct Part {
    pub outer: String,
    pub inner: String,
}

impl Wrapper {
    pub fn write(package: &Package, workspace: &Workspace, parts: usize, cache: &Cache) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        (package, &workspace.root).hash(&mut hasher);
        let name = format!("{}_kernels_{:08x}", package.name.replace('-', "_"), hasher.finish() as u32);
        let folder = cache.folder.join(&name);

        let write_part = |index: usize| {
            let part = Part { outer: format!("{name}_{index}"), inner: format!("{name}_{index}_inner") };
            let (outer, inner) = (folder.join(&part.outer), folder.join(&part.outer).join("inner"));
            at(&inner, fs::create_dir_all(&inner))?;
            let source = include_str!("wrapper/inner.rs.in").replace("{part}", &index.to_string());
            write(&inner.join("lib.rs"), source.replace("{parts}", &parts.to_string()))?;
            write(&inner.join("Cargo.toml"), inner_manifest(&part.inner, package).to_string())?;
            write(&outer.join("lib.rs"), include_str!("wrapper/lib.rs.in"))?;
            write(&outer.join("Cargo.toml"), outer_manifest(&part).to_string())?;
            Ok(part)
        };
        let parts = (0..parts).map(write_part).collect::<Result<Vec<_>>>()?;
        write(&folder.join("Cargo.toml"), workspace_manifest(&parts, workspace.patches()?).to_string())?;
        write(&folder.join("Cargo.lock"), read(&workspace.root.join("Cargo.lock"))?)?;
        Ok(Self { name, parts, folder })
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }
}

fn workspace_manifest(parts: &[Part], patches: Table) -> Table {
    let members = Vec::from_iter(parts.iter().map(|part| &*part.outer));
    let default_members = members.clone();
    toml! {
        patch = patches

        [workspace]
        resolver = "3"
        members = members
        default-members = default_members

        [profile.device]
        inherits = "release"
        lto = "fat"
        codegen-units = 1
        debug = false
        panic = "abort"
    }
}

fn outer_manifest(part: &Part) -> Table {
    let (name, inner_name) = (&*part.outer, &*part.inner);
    toml! {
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
