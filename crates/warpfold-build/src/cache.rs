//! The folder that all packages and profiles build their kernels in, so that `core` is compiled once, and a second
//! profile compiles nothing.

use crate::error::{Result, at};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

/// One build at a time has it.
pub struct Cache {
    pub folder: PathBuf,
    _lock: File,
}

impl Cache {
    pub fn open(out: &Path) -> Result<Self> {
        let folder = target_folder(out).join("warpfold");
        let lock = fs::create_dir_all(&folder).and_then(|()| lock(&folder.join("lock")));
        Ok(Self { _lock: at(&folder, lock)?, folder })
    }
}

/// `OUT_DIR` is two or three levels below `target/PROFILE/build`, depending on cargo's release.
fn target_folder(out: &Path) -> &Path {
    out.ancestors().skip_while(|folder| !folder.ends_with("build")).nth(2).unwrap_or(out)
}

/// Cargo counts a build script as a job. While this one waits, it lends its place to the build that it waits for.
fn lock(path: &Path) -> io::Result<File> {
    // SAFETY: cargo passes its jobserver's descriptors to a build script, and nothing here closes them.
    let jobs = unsafe { jobserver::Client::from_env() };
    let file = File::create(path)?;
    while file.try_lock().is_err() {
        jobs.iter().try_for_each(jobserver::Client::release_raw)?;
        // If cargo has been killed, the place never comes back. Waiting for it with the lock would stop all later builds.
        let waited = file.lock().and_then(|()| file.unlock());
        jobs.iter().try_for_each(jobserver::Client::acquire_raw)?;
        waited?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_target_folder_in_either_of_cargos_layouts() {
        for out in ["/build/target/debug/build/shop-1f/out", "/build/target/debug/build/shop/1f/out"] {
            assert_eq!(super::target_folder(out.as_ref()), "/build/target");
        }
    }
}
