//! The bundle's `run --sanitize`, with a mock of the suite and one of compute-sanitizer.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

const SUITE: &str = r#"#!/bin/sh
echo "ran $WARPFOLD_BACKEND $*"
case "$*" in
    *absent*) echo "test result: ok. 0 passed; 0 failed" ;;
    *failing*) echo "test result: FAILED. 2 passed; 1 failed"; exit 101 ;;
    *) echo "test result: ok. 10 passed; 0 failed" ;;
esac
"#;

/// It finds `$FAULT` on sm_90. It first waits until all eight have started, and gives up if they never do.
const SANITIZER: &str = r#"#!/bin/sh
[ "$1 $3 $4" = "--tool --error-exitcode 1" ] || exit 2
tool=$2 && shift 4
touch "$STARTED/$WARPFOLD_BACKEND-$tool"
timeout 60 sh -c 'until [ $(ls "$STARTED" | wc -l) = 8 ]; do sleep 0.01; done' || exit 3
echo "========= COMPUTE-SANITIZER"
"$@"
status=$?
case "$WARPFOLD_BACKEND $tool $FAULT" in
    "cuda-sm_90 initcheck error") echo "========= ERROR SUMMARY: 1 error"; exit 1 ;;
    "cuda-sm_90 racecheck warning") echo "========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)" ;;
    "cuda-sm_90 synccheck silence") ;;
    *racecheck*) echo "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)" ;;
    *) echo "========= ERROR SUMMARY: 0 errors" ;;
esac
exit $status
"#;

// One test, since a script cannot be run while another thread's child still holds it open for writing.
#[test]
fn a_sanitized_run_passes_only_if_tests_ran_and_no_tool_reported_anything() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sanitize");
    fs::create_dir_all(&folder).unwrap();
    // The script must not find a real toolkit.
    let script = include_str!("../scripts/test-gpu.sh").replace(":/usr/local/cuda/bin", "");
    for (name, text) in [("run", &*script), ("suite", SUITE), ("compute-sanitizer", SANITIZER)] {
        fs::write(folder.join(name), text).unwrap();
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run = |path: &str, fault: &str, arguments: &[&str]| {
        let started = folder.join("started");
        fs::create_dir_all(&started).unwrap();
        let mut run = Command::new(folder.join("run"));
        run.arg("--sanitize").args(arguments).env("PATH", path).env("FAULT", fault).env("STARTED", &started);
        let output = run.output().unwrap();
        fs::remove_dir_all(started).unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());

    for (arguments, filter) in [(&[][..], "sanitized::"), (&["scan::", "find::"], "scan:: find::")] {
        let (passed, said) = run(&path, "", arguments);
        assert!(passed, "{said}");
        for backend in ["cuda-sm_75", "cuda-sm_90"] {
            for tool in ["memcheck", "racecheck", "initcheck", "synccheck"] {
                let ran = format!("ran {backend} --include-ignored --test-threads=1 {filter}");
                let log = format!("{tool}\n========= COMPUTE-SANITIZER\n{ran}\n");
                assert!(said.contains(&format!("== {backend} {log}")), "{said}");
            }
        }
    }

    for (path, fault, filter, message) in [
        (&*path, "error", "scan", "failed on cuda-sm_90/initcheck\n"),
        (&path, "warning", "scan", "failed on cuda-sm_90/racecheck\n"),
        (&path, "silence", "scan", "failed on cuda-sm_90/synccheck\n"),
        (&path, "", "absent", "no test ran"),
        (&path, "", "failing", "failed on cuda-sm_75/memcheck"),
        ("/absent", "", "scan", "compute-sanitizer is neither on PATH"),
    ] {
        let (passed, said) = run(path, fault, &[filter]);
        assert!(!passed && said.contains(message), "`{message}` is not in:\n{said}");
    }
}
