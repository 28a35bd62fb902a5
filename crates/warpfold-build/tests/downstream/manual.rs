//! Builds and runs the Rust in the README and `docs/`.
//!
//! Each file in `manual/` is a library, in which a line `// manual: TEXT` stands for the block of code that has `TEXT`.

use crate::fixture::{Fixture, REPOSITORY};
use std::fs;

const README: &str = include_str!("manual/readme.rs.in");
const LIBRARY: &str = include_str!("manual/library.rs.in");
const FRAGMENTS: &str = include_str!("manual/fragments.rs.in");
const BUILD_SCRIPT: &str = "// manual: warpfold_build::build()";

fn blocks() -> Vec<String> {
    let docs = fs::read_dir(format!("{REPOSITORY}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension() == Some("md".as_ref()));
    let mut blocks = Vec::new();
    for page in pages.chain([format!("{REPOSITORY}/README.md").into()]) {
        for block in fs::read_to_string(page).unwrap().split("```rust").skip(1) {
            blocks.push(block[block.find('\n').unwrap()..block.find("```").unwrap()].to_owned());
        }
    }
    blocks
}

fn fill_in(template: &str) -> String {
    let blocks = blocks();
    let lines = template.lines().map(|line| {
        let Some(text) = line.trim_start().strip_prefix("// manual: ") else { return line };
        match Vec::from_iter(blocks.iter().filter(|block| block.contains(text)))[..] {
            [block] => block,
            ref found => panic!("{} blocks have `{text}`", found.len()),
        }
    });
    Vec::from_iter(lines).join("\n")
}

fn run(name: &'static str, library: &str) {
    let fixture = Fixture::new(name, "", "");
    fixture.write("build.rs", &fill_in(BUILD_SCRIPT));
    fixture.write("src/lib.rs", &fill_in(library));
    assert_eq!(fixture.run(&[]).result, "Ok(())");
}

#[test]
fn no_block_is_left_out() {
    let tested = [README, LIBRARY, FRAGMENTS, BUILD_SCRIPT].map(fill_in).concat();
    for block in blocks() {
        assert!(tested.contains(&block), "no file in `manual/` has a place for:{block}");
    }
}

#[test]
fn the_readmes_closure() {
    run("manual-readme", README);
}

#[test]
fn the_whole_library() {
    run("manual-library", LIBRARY);
}

#[test]
fn the_fragments() {
    run("manual-fragments", FRAGMENTS);
}
