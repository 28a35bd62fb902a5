//! The workspace, and how to run cargo in it.

use crate::tools;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use xshell::{Cmd, Shell};

pub struct Project {
    /// Runs commands in the workspace's root, with the environment that builds need.
    pub shell: Shell,
    pub target: PathBuf,
}

impl Project {
    /// Also sets up `rust-src`, without which nothing builds.
    pub fn open() -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask is in no workspace")?);
        // This program is `target/debug/xtask`.
        let target = env::current_exe()?.ancestors().nth(2).context("xtask is in no target folder")?.to_owned();
        let project = Self { shell, target };
        tools::set_up_rust_source(&project)?;
        Ok(project)
    }

    pub fn cargo(&self, arguments: &[&str]) -> Cmd<'_> {
        self.shell.cmd(env!("CARGO")).args(arguments)
    }

    /// Builds with these arguments to cargo, and returns the binary or integration test called `name`.
    pub fn executable(&self, arguments: &[&str], name: &str) -> Result<PathBuf> {
        let mut cargo = Command::from(self.cargo(arguments).arg("--message-format=json-render-diagnostics"));
        let output = cargo.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "`cargo {}` failed", arguments.join(" "));

        let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let is_unit_test = |built: &Value| built["profile"]["test"] == true && built["target"]["kind"][0] != "test";
        let path = messages.find_map(|built| {
            let wanted = built["target"]["name"] == name && !is_unit_test(&built);
            built["executable"].as_str().filter(|_| wanted).map(PathBuf::from)
        });
        path.with_context(|| format!("`cargo {}` built no `{name}`", arguments.join(" ")))
    }
}
