//! Why kernels could not be built, and file access that says which file failed.

use std::{
    fs, io,
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the standard library's source is not in {0}.\n\
         Run `rustup component add rust-src`, or add `components = [\"rust-src\"]` to your rust-toolchain.toml."
    )]
    NoRustSource(PathBuf),

    #[error("`{command}` failed.\n\n{output}")]
    Command { command: String, output: String },

    #[error(
        "the library does not compile for the GPU. It must be `#![no_std]` and call `warpfold::export!` at its root, and \
         dependencies that need `std` belong under [target.'cfg(not(target_os = \"cuda\"))'.dependencies].\n\n{0}"
    )]
    DevicePass(String),

    #[error(
        "a kernel needs an operation that the GPU lacks, such as a cast between a float and a 128-bit integer.\n\n{0}"
    )]
    UnsupportedOperation(String),

    #[error("the kernel `{kernel}` uses `{symbol}`, which does not exist on the GPU. Use Rust code in its place.")]
    HostSymbol { kernel: String, symbol: String },

    #[error("the functions in `warpfold::export!` launch no kernel. Name the ones that call warpfold's algorithms.")]
    NoKernels,

    #[error(
        "two different kernels cannot be told apart:\n  {0}\n  {1}\n\
         Wrap each closure in its own `gpu!(..)`, and give types in one function different names."
    )]
    SameKey(String, String),

    #[error("rustc's PTX has a shape that this builder does not know: {0}. Use the Rust version that warpfold names.")]
    UnknownPtx(String),

    #[error("no Cargo.lock lists {0}. Run cargo from inside the workspace that builds it.")]
    NoWorkspace(String),

    #[error(
        "the GPU would run {0}, which the host's Cargo.lock does not have.\n\
         Move any `[patch]`, `[replace]` or `--config` override of it into `[patch]` in the workspace's Cargo.toml."
    )]
    OtherVersion(String),

    #[error(
        "the workspace turns on the feature `{feature}` of `{dependency}`, but the GPU would run that crate without it.\n\
         Turn it on in the dependencies of `{package}` too, so that both run the same code."
    )]
    OtherFeatures { package: String, dependency: String, feature: String },

    #[error("{0}: {1}")]
    Io(PathBuf, io::Error),

    #[error("{0}: {1}")]
    Toml(PathBuf, Box<toml::de::Error>),
}

/// Names the file in an I/O error.
pub fn at<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|error| Error::Io(path.to_owned(), error))
}

pub fn read(path: &Path) -> Result<String> {
    at(path, fs::read_to_string(path))
}

pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    at(folder, WalkDir::new(folder).into_iter().map(|entry| Ok(entry?.into_path())).collect())
}

pub fn read_toml(path: &Path) -> Result<toml::Table> {
    read(path)?.parse().map_err(|error| Error::Toml(path.to_owned(), Box::new(error)))
}

/// Leaves a file alone if it is already right, so that cargo sees no change.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) { Ok(()) } else { at(path, fs::write(path, contents)) }
}
