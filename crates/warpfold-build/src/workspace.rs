//! The workspace that the host pass builds in. The device pass must use its versions, patches and features.

use crate::{
    TARGET, cargo_variable,
    device_pass::{cargo, output},
    error::{Error, Result, read_toml},
    package::Package,
    watch,
    wrapper::Wrapper,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
};
use toml::{Table, Value};

pub struct Workspace {
    pub root: PathBuf,
    locked: Vec<Locked>,
}

/// A package in a `Cargo.lock`. One at a local path has no source.
#[derive(PartialEq)]
struct Locked {
    name: String,
    version: String,
    source: Option<String>,
}

impl Workspace {
    /// Cargo does not tell a build script, so look above the target folder, the shell's folder, and the package.
    pub fn find(package: &Package, out: &Path) -> Result<Self> {
        let shell = env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
        for root in out.ancestors().chain(shell.ancestors()).chain(package.folder.ancestors()) {
            let (manifest, lock) = (root.join("Cargo.toml"), root.join("Cargo.lock"));
            if root.is_absolute() && manifest.is_file() && lock.is_file() {
                let locked = read_lock(&lock)?;
                if locked.iter().any(|locked| locked.name == package.name && locked.version == package.version) {
                    watch(&manifest);
                    watch(&lock);
                    return Ok(Self { root: root.to_owned(), locked });
                }
            }
        }
        Err(Error::NoWorkspace(format!("{} {}", package.name, package.version)))
    }

    /// The root manifest's `[patch]`, with paths that hold from anywhere.
    pub fn patches(&self) -> Result<Table> {
        let Some(Value::Table(mut patches)) = read_toml(&self.root.join("Cargo.toml"))?.remove("patch") else {
            return Ok(Table::new());
        };
        let sources = patches.iter_mut().filter_map(|(_, source)| source.as_table_mut());
        for (_, patch) in sources.flat_map(Table::iter_mut) {
            if let Some(Value::String(path)) = patch.get_mut("path") {
                *path = self.root.join(&path).display().to_string();
            }
        }
        Ok(patches)
    }

    /// Fails if the wrapper resolves to other code than the host runs.
    pub fn check_agrees_with(&self, wrapper: &Wrapper, package: &Package) -> Result<()> {
        let device = self.tree(wrapper, &wrapper.manifest(), &["--edges=normal,no-proc-macro", "--target", TARGET])?;
        let mut dependencies = read_lock(&wrapper.folder.join("Cargo.lock"))?;
        // The wrapper reaches the package, and so its siblings, by path, wherever the host got them.
        let host_has = |locked: &Locked| {
            let same = |host: &Locked| (&host.name, &host.version) == (&locked.name, &locked.version);
            self.locked.iter().any(|host| same(host) && (locked.source.is_none() || host.source == locked.source))
        };
        dependencies.retain(|locked| !locked.name.starts_with(&wrapper.name) && device.contains_key(&locked.name));
        if let Some(other) = dependencies.iter().find(|locked| !host_has(locked)) {
            let source = other.source.as_deref().unwrap_or("a local path");
            return Err(Error::OtherVersion(format!("{} {} from {source}", other.name, other.version)));
        }

        // Published crates keep features additive, and others routinely turn theirs on. Local ones promise nothing.
        dependencies.retain(|locked| {
            let published = locked.source.as_ref().is_some_and(|source| !source.starts_with("git+"));
            !published && locked.name != package.name && !matches!(&*locked.name, "warpfold" | "warpfold-kernels")
        });
        if dependencies.is_empty() {
            return Ok(());
        }
        let arguments = ["--workspace", "--locked", "--edges=normal,dev", "--target", &cargo_variable("TARGET")];
        let host = self.tree(wrapper, &self.root.join("Cargo.toml"), &arguments)?;
        for Locked { name, .. } in dependencies {
            let mut host_only = host.get(&name).into_iter().flat_map(|features| features.difference(&device[&name]));
            if let Some(feature) = host_only.find(|&feature| !matches!(&**feature, "default" | "std")) {
                return Err(Error::OtherFeatures {
                    package: package.name.clone(),
                    dependency: name,
                    feature: feature.clone(),
                });
            }
        }
        Ok(())
    }

    /// The features of each package that `cargo tree` lists. It watches the manifests of the local ones.
    fn tree(
        &self,
        wrapper: &Wrapper,
        manifest: &Path,
        arguments: &[&str],
    ) -> Result<BTreeMap<String, BTreeSet<String>>> {
        let mut tree = cargo(self, "tree", manifest);
        let mut features = BTreeMap::<_, BTreeSet<_>>::new();
        for line in output(tree.args(["--prefix=none", "--format=|{f}|{p}"]).args(arguments))?.lines() {
            let Some((enabled, package)) = line.strip_prefix('|').and_then(|line| line.split_once('|')) else {
                continue;
            };
            let name = package.split(' ').next().unwrap_or_default();
            features.entry(name.to_owned()).or_default().extend(enabled.split_terminator(',').map(str::to_owned));
            let place =
                package.trim_end_matches(" (*)").split_once(" (").and_then(|(_, place)| place.strip_suffix(')'));
            let local = place.map(|place| Path::new(place).join("Cargo.toml"));
            // The wrapper's own manifests are written while this script runs, so they would always seem changed.
            if let Some(local) = local.filter(|local| local.is_absolute() && !local.starts_with(&wrapper.folder)) {
                watch(&local);
            }
        }
        Ok(features)
    }
}

fn read_lock(path: &Path) -> Result<Vec<Locked>> {
    let lock = read_toml(path)?;
    let text = |package: &Value, key| package.get(key)?.as_str().map(str::to_owned);
    let packages = lock.get("package").and_then(Value::as_array).into_iter().flatten();
    let locked = |package| {
        Some(Locked {
            name: text(package, "name")?,
            version: text(package, "version")?,
            source: text(package, "source"),
        })
    };
    Ok(packages.filter_map(locked).collect())
}
