//! Runs the example programs as a user would.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    process::{Command, Output, Stdio},
};

fn segment_offsets(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_segment_offsets"));
    command.args(arguments.split(' '));
    command
}

/// What a run printed. It must have succeeded, and named its backend.
fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(status.success(), "{stderr}");
    let backend = if cfg!(feature = "cuda") { "Running on the " } else { "Running on the CPU emulator" };
    assert!(stderr.starts_with(backend), "{stderr}");
    String::from_utf8(stdout).unwrap()
}

fn offsets(arguments: &str) -> Vec<u64> {
    printed(&mut segment_offsets(arguments)).lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn the_tour_shows_the_right_answers() {
    let tour = printed(&mut Command::new(env!("CARGO_BIN_EXE_tour")));
    let lines: Vec<_> = tour.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let random = format!("{:?}", offsets("--seed 7 --total 30 --min 2 --max 6"));
    for expected in [
        "sum 27",
        "least (index, item) Some((3, 1))",
        "running sum [3, 8, 13, 14, 16, 18, 26, 27]",
        "running maximum [3, 5, 5, 5, 5, 5, 8, 8]",
        "sizes to offsets [0, 3, 8, 13, 14, 16, 18, 26, 27]",
        "those within 2..=3 [3, 2, 2]",
        "first of each run [3, 5, 1, 2, 8, 1]",
        "position of 8 Some(6)",
        "sum in two halves 27",
        &random,
        "revenue at 10 and up 72",
        "best sale Some((3, Sale { price: 20.0, units: 3 }))",
        "4 units or more [Sale { price: 2.5, units: 4 }, Sale { price: 0.5, units: 100 }]",
        "Some(25264)",
    ] {
        assert!(lines.iter().any(|line| line == expected), "`{expected}` is not in:\n{tour}");
    }
}

#[test]
fn segments_keep_their_bounds_in_every_type() {
    for offset_type in ["i32", "u32", "i64", "u64"] {
        let offsets = offsets(&format!("--seed 1 --total 10000 --min 3 --max 9 --type {offset_type}"));
        let sizes: Vec<_> = offsets.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let (last, others) = sizes.split_last().unwrap();
        assert_eq!((offsets[0], offsets[sizes.len()]), (0, 10_000));
        assert_eq!((others.iter().min(), others.iter().max()), (Some(&3), Some(&9)));
        assert!((1..=9).contains(last));
    }
}

#[test]
fn the_seed_chooses_the_offsets() {
    let with_seed = |seed: u64| offsets(&format!("--seed {seed} --total 500 --min 0 --max 20"));
    assert_eq!(with_seed(u64::MAX), with_seed(u64::MAX));
    assert_ne!(with_seed(1), with_seed(2));
}

#[test]
fn fixed_sizes_give_exact_offsets() {
    assert_eq!(offsets("--seed 0 --total 0 --min 0 --max 0"), [0]);
    assert_eq!(offsets("--seed 0 --total 10 --min 4 --max 4"), [0, 4, 8, 10]);
    let (total, size) = (u64::MAX, 1 << 63);
    assert_eq!(offsets(&format!("--seed 0 --total {total} --min {size} --max {size}")), [0, size, total]);
}

#[test]
fn bad_arguments_get_their_cause() {
    for (arguments, cause) in [
        ("--seed 1 --total -5 --min 1 --max 2", "total must not be negative, but is -5"),
        ("--seed 1 --total 5 --min -1 --max 2 --type i32", "min must not be negative, but is -1"),
        ("--seed 1 --total 5 --min 1 --max -2 --type u32", "max must not be negative, but is -2"),
        ("--seed -1 --total 5 --min 1 --max 2", "seed must not be negative, but is -1"),
        ("--seed 1 --total 2147483648 --min 1 --max 2 --type i32", "total (2147483648) is too large for i32"),
        ("--seed 1 --total 5 --min 3 --max 2", "min (3) must not be greater than max (2)"),
        ("--seed 1 --total 5 --min 0 --max 0", "max is 0"),
        ("--seed 1 --total 1000000000000000 --min 1 --max 1", "out of GPU memory"),
        ("--seed 1 --total five --min 1 --max 2", "invalid value 'five' for '--total"),
        ("--seed 1 --total 5 --min 1 --max 2 --type f32", "possible values: i32, u32, i64, u64"),
        ("--seed 1 --total 5 --min 1", "--max"),
    ] {
        let Output { status, stdout, stderr } = segment_offsets(arguments).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{arguments}: {status}");
        assert!(stderr.contains(cause), "{arguments}: {stderr}");
    }
}

#[test]
fn a_reader_may_stop_early() {
    // Far more output than a pipe holds.
    let mut command = segment_offsets("--seed 1 --total 100000 --min 1 --max 1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert_eq!((&*first, status.code()), ("0", Some(0)), "{}", String::from_utf8_lossy(&stderr));
}

#[test]
fn a_full_disk_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = segment_offsets("--seed 1 --total 5 --min 1 --max 2").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
}
