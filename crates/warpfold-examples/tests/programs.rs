//! Runs the example programs as a user would.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Output, Stdio},
};

/// The example that the first word of `line` names, with the others as its arguments.
fn example(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_tour")).with_file_name(words.next().unwrap()));
    command.args(words);
    command
}

fn segment_offsets(arguments: &str) -> Command {
    example(&format!("segment_offsets {arguments}"))
}

/// The cells of each line after the heading.
fn table(line: &str) -> Vec<Vec<String>> {
    printed(&mut example(line)).lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

fn column_sum(table: &[Vec<String>], column: usize) -> f64 {
    table.iter().map(|row| row[column].parse::<f64>().unwrap()).sum()
}

fn assert_refused(mut command: Command, cause: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{command:?}: {status}");
    assert!(stderr.contains(cause), "{command:?}: {stderr}");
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
    let tour = printed(&mut example("tour"));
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
        assert_refused(segment_offsets(arguments), cause);
    }
    for (line, cause) in [
        ("word_count no-such-file", "cannot read no-such-file: No such file"),
        ("word_count .", "cannot read .: Is a directory"),
        ("sample_tokens --top-k 0", "a top-k of at least 1"),
        ("sample_tokens --top-p 1.5", "top_p: 1.5"),
        ("sample_tokens --vocabulary 0", "vocabulary: 0"),
        ("group_by --stores 0", "0 is not in 1.."),
        ("group_by --orders 1000000000000000", "out of GPU memory"),
        ("bfs --vertices 10 --root 10", "there is no vertex 10 among 10"),
        ("monte_carlo --samples 1", "at least 2 samples"),
        ("custom_kernel --columns 0", "no rows of 0"),
    ] {
        assert_refused(example(line), cause);
    }
}

#[test]
fn words_are_counted_however_the_file_was_saved() {
    let text = "é to be\tor not\nto be é\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("words.txt");
    for bytes in [text.into(), format!("\u{feff}{text}").into(), text.replace('\n', "\r\n").into(), utf16] {
        fs::write(&file, bytes).unwrap();
        assert_eq!(printed(example("word_count --top 4").arg(&file)), "2\tbe\n2\tto\n2\té\n1\tnot\n");
    }
}

#[test]
fn each_step_draws_other_tokens() {
    let steps = printed(&mut example("sample_tokens --rows 6 --vocabulary 500 --steps 2"));
    let steps: Vec<Vec<u32>> = steps.lines().map(|line| line.split(' ').flat_map(str::parse).collect()).collect();
    assert_eq!(steps.iter().map(Vec::len).collect::<Vec<_>>(), [6, 6]);
    assert!(steps[0] != steps[1] && steps.iter().flatten().all(|&token| token < 500), "{steps:?}");
}

#[test]
fn the_tables_account_for_all_of_their_input() {
    let groups = table("group_by --orders 5000 --stores 7 --days 365");
    assert_eq!((groups.len(), column_sum(&groups, 1)), (7, 5000.0));
    let levels = table("bfs --vertices 800");
    assert_eq!((levels[0].join(" "), column_sum(&levels, 1)), ("0 1".into(), 800.0));
    assert_eq!(column_sum(&table("custom_kernel --rows 3"), 0), 3.0);
    assert!(table("monte_carlo --samples 100000")[0][1].starts_with("3.1"));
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
