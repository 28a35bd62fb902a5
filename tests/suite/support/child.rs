//! Runs a test in processes of its own.

use super::Outcome;
use std::{
    env,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

const IS_CHILD: &str = "WARPFOLD_SUITE_CHILD";

/// A child that has not finished by then is killed.
const PATIENCE: Duration = Duration::from_secs(120);

/// Starts `count` copies of the test with this full name, which is the caller, with more environment variables. Each of
/// those runs `body`.
pub fn in_children(test: &str, count: usize, variables: &[(&str, &str)], body: impl FnOnce() -> Outcome) -> Outcome {
    if env::var_os(IS_CHILD).is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([test, "--exact", "--include-ignored"]).env(IS_CHILD, "1").envs(variables.iter().copied());
    let mut children: Vec<_> = (0..count).map(|_| command.stdout(Stdio::piped()).spawn().unwrap()).collect();

    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline && children.iter_mut().any(|child| child.try_wait().unwrap().is_none()) {
        thread::sleep(Duration::from_millis(20));
    }
    children.iter_mut().for_each(|child| child.kill().unwrap());
    for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains(" 1 passed"), "a child's {}:\n{report}", output.status);
    }
    Ok(())
}
