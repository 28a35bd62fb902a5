//! The package whose kernels are built, as the host pass configures it.

use crate::{
    cargo_variable,
    error::{Result, at},
    watch,
};
use std::path::{self, Path, PathBuf};

#[derive(Hash)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    pub features: Vec<String>,
}

impl Package {
    pub fn read(folder: &Path, host_features: &[String]) -> Result<Self> {
        // Not `canonicalize`: cargo tells packages apart by their path as written, links and all.
        let folder: PathBuf = Path::new(&cargo_variable("CARGO_MANIFEST_DIR")).join(folder).components().collect();
        let folder = at(&folder, path::absolute(&folder))?;
        watch(&folder.join("Cargo.toml"));
        // `default` would only bring back features that are listed anyway, or that are meant for the host.
        let features = cargo_variable("CARGO_CFG_FEATURE")
            .split(',')
            .filter(|&feature| !matches!(feature, "" | "default") && !host_features.iter().any(|host| host == feature))
            .map(str::to_owned)
            .collect();
        Ok(Self {
            name: cargo_variable("CARGO_PKG_NAME"),
            version: cargo_variable("CARGO_PKG_VERSION"),
            folder,
            features,
        })
    }
}
