//! The NVIDIA driver: whether it has a GPU, and how builds with the `cuda` feature link against it.

use crate::{project::Project, tools};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::{
    ffi::{c_int, c_uint},
    os::unix::fs::symlink,
    path::PathBuf,
};

/// Fails, with the reason, unless there is a GPU. It is asked before a build, which takes minutes.
pub fn find_gpu() -> Result<()> {
    // SAFETY: this is the driver's library, and that is the signature of `cuInit`.
    let status = unsafe {
        let driver = Library::new("libcuda.so.1").context("the NVIDIA driver is not installed")?;
        let status = driver.get::<unsafe extern "C" fn(c_uint) -> c_int>(b"cuInit")?(0);
        // A driver that has started keeps threads, so it must stay loaded.
        std::mem::forget(driver);
        status
    };
    ensure!(status == 0, "the NVIDIA driver finds no GPU that it can use (CUDA error {status})");
    Ok(())
}

/// Lets `cust`'s build script run, which is all that a check needs. Returns the folder that it gives the linker.
pub fn set_up_checking(project: &Project) -> Result<PathBuf> {
    let root = project.target.join("tools/cuda");
    project.shell.set_var("CUDA_LIBRARY_PATH", &root);
    Ok(project.shell.create_dir(root.join("lib64"))?)
}

/// Lets binaries link. Returns a folder from which they can load the same library, which may be a stub.
pub fn set_up_linking(project: &Project) -> Result<PathBuf> {
    let (library, linking) = (tools::libcuda(project)?.canonicalize()?, set_up_checking(project)?);
    let loading = project.shell.create_dir(linking.with_file_name("loader"))?;
    for link in [linking.join("libcuda.so"), loading.join("libcuda.so.1")] {
        // Not `remove_path`, which follows a link, and so would leave one that dangles.
        if link.is_symlink() {
            std::fs::remove_file(&link)?;
        }
        symlink(&library, &link).with_context(|| format!("could not create {}", link.display()))?;
    }
    Ok(loading)
}
