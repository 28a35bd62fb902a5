//! `cargo xtask install`: builds and runs the project in `xtask/outside` away from the checkout, as its user would.

use crate::{driver, project::Project};
use anyhow::{Result, ensure};
use std::{
    env,
    fmt::Write,
    path::{Path, PathBuf},
};
use xshell::{Shell, cmd};

const PROJECT: &str = "xtask/outside";
const PUBLISHED: [&str; 5] = ["warpfold", "warpfold-build", "warpfold-derive", "warpfold-emulator", "warpfold-kernels"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run(project: &Project) -> Result<()> {
    let (shell, driver) = (&project.shell, driver::set_up_linking(project)?);
    let scratch = shell.create_temp_dir()?;
    let folder = scratch.path().join("project");
    let (archives, repository) = (unpack_archives(project, scratch.path())?, commit_sources(shell, scratch.path())?);
    copy_sources(shell, PROJECT, &folder)?;
    let manifest = shell.read_file(folder.join("Cargo.toml"))?;

    let _inside = shell.push_dir(&folder);
    let _variables =
        (shell.push_env("CARGO_TARGET_DIR", folder.join("target")), shell.push_env("LD_LIBRARY_PATH", driver));
    let from_git = manifest.replace("version = \"0.1\"", &repository);
    for manifest in [manifest + &archives, from_git] {
        shell.write_file("Cargo.toml", manifest)?;
        prints(project, &[], "72 2 1")?;
        prints(project, &["--features=cuda"], "72 2 1")?;
    }

    // The check leaves out the standard kernels, and the build after it must not.
    project.cargo(&["check", "--quiet", "--features=usual"]).run()?;
    let has_standard = |path: &PathBuf| path.to_string_lossy().contains("device/warpfold_kernels_");
    ensure!(!shell.read_dir("target/warpfold/device")?.iter().any(has_standard), "a check built the standard kernels");
    prints(project, &["--features=usual"], "72 2 1 [-1, 3, 7]")?;
    ensure!(shell.read_dir("target/warpfold/device")?.iter().any(has_standard), "the standard kernels have moved");

    edit(shell, "p >= floor", "p < floor")?;
    prints(project, &[], "60 2 1")?;
    edit(shell, "n as f32", "n")?;
    let errors = project.cargo(&["build"]).ignore_status().read_stderr()?;
    ensure!(errors.contains("--> shop/src/lib.rs:7:"), "an error in a closure should name its line:\n{errors}");
    Ok(())
}

/// Returns a `[patch]` that puts the contents of the archives in the registry's place.
fn unpack_archives(project: &Project, scratch: &Path) -> Result<String> {
    let packages = PUBLISHED.map(|name| format!("--package={name}"));
    project
        .cargo(&["package", "--quiet", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(scratch)
        .args(packages)
        .run()?;
    let mut patch = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        cmd!(project.shell, "tar -xf {scratch}/package/{name}-{VERSION}.crate -C {scratch}").quiet().run()?;
        writeln!(patch, "{name}.path = '../{name}-{VERSION}'")?;
    }
    Ok(patch)
}

/// Commits the working tree to a new repository, and returns a dependency's key for that.
fn commit_sources(shell: &Shell, scratch: &Path) -> Result<String> {
    let repository = scratch.join("repository");
    copy_sources(shell, ".", &repository)?;
    let _inside = shell.push_dir(&repository);
    cmd!(shell, "git init --quiet").quiet().run()?;
    cmd!(shell, "git add --all").quiet().run()?;
    cmd!(shell, "git -c user.name=xtask -c user.email= commit --quiet --no-gpg-sign --message=Sources")
        .quiet()
        .run()?;
    Ok(format!("git = 'file://{}'", repository.display()))
}

fn copy_sources(shell: &Shell, from: &str, to: &Path) -> Result<()> {
    let (to, options) = (shell.create_dir(to)?, ["--exclude=./target", "--exclude=./bundle", "--exclude=./.git"]);
    let archive = cmd!(shell, "tar -c {options...} -C {from} .").quiet().output()?.stdout;
    Ok(cmd!(shell, "tar -x -C {to}").quiet().stdin(archive).run()?)
}

fn prints(project: &Project, options: &[&str], expected: &str) -> Result<()> {
    let printed = project.cargo(&["run", "--quiet"]).args(options).read()?;
    ensure!(printed == expected, "the outside project printed `{printed}` and not `{expected}`");
    eprintln!("The outside project runs with {options:?}.");
    Ok(())
}

fn edit(shell: &Shell, old: &str, new: &str) -> Result<()> {
    const LIBRARY: &str = "shop/src/lib.rs";
    Ok(shell.write_file(LIBRARY, shell.read_file(LIBRARY)?.replace(old, new))?)
}
