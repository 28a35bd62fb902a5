//! What a package needs in order to ship kernels, and what it is told when something is missing.

use crate::fixture::{Fixture, run_with};
use std::fs;

const SIMPLE: &str = "apply(gpu, gpu!(|x| x ^ 1000001))";

#[test]
fn an_export_must_launch_a_kernel() {
    Fixture::new("no-kernels", "", &run_with("Ok(0)")).assert_refused(&[], &["launch no kernel"]);
}

#[test]
fn a_missing_rust_source_says_how_to_get_it_and_the_build_then_recovers() {
    let mut fixture = Fixture::new("no-source", "", &run_with(SIMPLE));
    fixture.set("__CARGO_TESTS_ONLY_SRC_ROOT", &fixture.root.join("absent").display().to_string());
    fixture.assert_refused(&[], &["rustup component add rust-src"]);
    fixture.unset_all();
    fixture.run(&[]).assert_both_compute(1000001);
}

#[test]
fn a_missing_build_script_says_what_to_write() {
    let fixture = Fixture::new("no-script", "", &run_with(SIMPLE));
    fs::remove_file(fixture.root.join("build.rs")).unwrap();
    fixture.assert_refused(&[], &["needs a build.rs with `fn main() { warpfold_build::build() }`"]);
}

#[test]
fn a_library_that_needs_std_is_told_so() {
    let fixture = Fixture::new("needs-std", "", &run_with(SIMPLE));
    fixture.edit("src/lib.rs", "#![no_std]", "");
    fixture.assert_refused(&[], &["It must be `#![no_std]`"]);
}

#[test]
fn a_kernel_may_not_call_a_c_function() {
    let library = run_with("apply(gpu, gpu!(|x| x ^ getpid()))") + "unsafe extern \"C\" { safe fn getpid() -> u32; }";
    Fixture::new("calls-c", "", &library).assert_refused(&[], &["uses `getpid`, which does not exist on the GPU"]);
}

#[test]
fn a_kernel_takes_along_the_functions_and_tables_that_it_uses() {
    let body = "apply(gpu, gpu!(|x| x ^ 1))?; apply(gpu, gpu!(|x| look_up(x as usize)))";
    let items = "
        static NAMES: [&str; 2] = [\"three\", \"four\"];
        const ROWS: [[u32; 64]; 2] = [[7; 64], [8; 64]];
        #[inline(never)]
        fn look_up(i: usize) -> u32 { u32::from(NAMES[i].as_bytes()[i]) + u32::from(ROWS[i] == ROWS[i / 2]) }";
    let run = Fixture::new("tables", "", &(run_with(body) + items)).run(&[]);
    assert_eq!((&*run.result, run.kernels.len()), ("Ok(117)", 2));
    // The function, the bytes of "three", and the record for an index out of range.
    for part in ["look_up", "116, 104, 114, 101, 101", ".b64 warpfold_panic"] {
        assert_eq!(run.kernels_with(part), 1, "{part}");
    }
    assert_eq!(run.kernels_with(".extern .func"), 0);
}

#[test]
fn only_the_kernels_that_exports_reach_are_compiled_and_no_host_code() {
    // The GPU lacks this cast.
    let body = "core::hint::black_box(core::hint::black_box(1f64) as u128); reached(gpu)";
    let items = "
        #[inline(never)]
        pub fn reached(gpu: &Gpu) -> Result<u32> { apply(gpu, gpu!(|x| x ^ 1000001)) }
        pub fn unreached(gpu: &Gpu) -> Result<u32> { apply(gpu, gpu!(|x| x ^ 1000002)) }
        #[inline(never)]
        pub fn unreached_and_outlined(gpu: &Gpu) -> Result<u32> { apply(gpu, gpu!(|x| x ^ 1000003)) }";
    Fixture::new("reached", "", &(run_with(body) + items)).run(&[]).assert_both_compute(1000001);
}

#[test]
fn parts_have_every_kernel_once_between_them() {
    let library = "
        pub fn run(gpu: &Gpu) -> Result<u32> { Ok(first(gpu)? + second(gpu)? + third(gpu)?) }
        fn first(gpu: &Gpu) -> Result<u32> { apply(gpu, gpu!(|x| x ^ 1000001)) }
        fn second(gpu: &Gpu) -> Result<u32> { Ok(first(gpu)? + apply(gpu, gpu!(|x| x ^ 1000002))?) }
        fn third(gpu: &Gpu) -> Result<u32> { apply(gpu, gpu!(|x| x ^ 1000003)) }
        warpfold::export!(first, second, third);";
    let fixture = Fixture::new("parts", "", library);
    // With five, some have nothing to do.
    for options in [".parts(2).build()", ".parts(5).build()"] {
        fixture.edit("build.rs", ".build()", options);
        let run = fixture.run(&[]);
        assert_eq!((&*run.result, run.kernels.len()), ("Ok(4000007)", 3));
        assert_eq!([1000001, 1000002, 1000003].map(|constant| run.kernels_with(constant)), [1; 3]);
    }
}

#[test]
fn a_check_may_go_without_kernels_but_the_build_after_it_has_them() {
    let library =
        run_with(SIMPLE) + "#[cfg(all(target_os = \"cuda\", feature = \"broken\"))] compile_error!(\"it ran\");";
    let fixture = Fixture::new("put-off", "[features]\nbroken = []", &library);
    // The cache remembers what an earlier run of this test built.
    for wrapper in fs::read_dir(fixture.root.with_file_name("target/warpfold")).into_iter().flatten().flatten() {
        if wrapper.file_name().to_string_lossy().starts_with("put_off_kernels_") {
            fs::remove_dir_all(wrapper.path()).unwrap();
        }
    }
    fixture.edit("build.rs", ".build()", ".put_off_for_checks().build()");
    for options in [&["check", "--features=broken"][..], &["check"]] {
        let (succeeded, _, stderr) = fixture.cargo(options);
        assert!(succeeded, "{stderr}");
    }
    fixture.run(&[]).assert_both_compute(1000001);
    fixture.assert_refused(&["--features=broken"], &["it ran"]);
}
