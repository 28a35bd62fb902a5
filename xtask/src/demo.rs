//! `cargo xtask demo`.

use crate::{driver, project::Project};
use anyhow::Result;
use std::{os::unix::process::CommandExt, process::Command};

pub fn run(project: &Project, arguments: &[String]) -> Result<()> {
    let (example, arguments) = arguments.split_first().map_or(("tour", arguments), |(name, rest)| (name, rest));
    let mut build = vec!["build", "--package=warpfold-examples", "--bin", example];
    match driver::find_gpu() {
        Ok(()) => drop(driver::set_up_linking(project)?),
        Err(reason) => {
            eprintln!("Building without the `cuda` feature, since {reason}.");
            build.push("--no-default-features");
        }
    }
    // The example takes this process's place, so its output and exit status are its own.
    Err(Command::new(project.executable(&build, example)?).args(arguments).exec().into())
}
