//! Binaries and a `run` script, for a machine with a GPU. A run on this machine goes through one too.

use crate::{driver, project::Project};
use anyhow::{Context, Result};
use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};
use xshell::cmd;

pub struct Bundle<'a> {
    project: &'a Project,
    folder: PathBuf,
    script: &'a str,
    runs_here: bool,
}

impl<'a> Bundle<'a> {
    /// With no `folder` it is to run here, which needs a GPU.
    pub fn new(project: &'a Project, folder: Option<PathBuf>, task: &str, script: &'a str) -> Result<Self> {
        let runs_here = folder.is_none();
        if runs_here {
            driver::find_gpu()
                .with_context(|| format!("`{task}` needs a GPU (`--bundle DIR` packs it for another machine)"))?;
        }
        driver::set_up_linking(project)?;
        let folder = project.shell.create_dir(folder.unwrap_or_else(|| project.target.join("bundles").join(task)))?;
        Ok(Self { project, folder, script, runs_here })
    }

    pub fn add(&self, binary: &Path, name: &str) -> Result<()> {
        let stripped = self.folder.join(name);
        Ok(cmd!(self.project.shell, "strip -o {stripped} {binary}").quiet().run()?)
    }

    /// Writes the script. If it is to run here, it then takes this process's place.
    pub fn finish(self, arguments: &[String]) -> Result<()> {
        let script = self.folder.join("run");
        self.project.shell.write_file(&script, self.script)?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        if self.runs_here {
            return Err(Command::new(script).args(arguments).exec().into());
        }
        eprintln!("Copy {} to a machine with a GPU, and start its `run`.", self.folder.display());
        Ok(())
    }
}
