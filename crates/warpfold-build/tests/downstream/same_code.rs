//! The device pass compiles the code that the host pass does, or the build fails.

use crate::fixture::{Fixture, run_with};
use std::process::Command;

const BY_FEATURE: &str = "pub const VALUE: u32 = if cfg!(feature = \"other\") { 1000002 } else { 1000001 };";

/// A fixture whose kernel computes the `VALUE` of a local dependency, which has the feature `other`.
fn with_dependency(name: &'static str, manifest: &str, source: &str) -> Fixture {
    let manifest = format!("values = {{ package = '{name}-values', path = 'values' }}\n{manifest}");
    let fixture = Fixture::new(name, &manifest, &run_with("apply(gpu, gpu!(|x| x ^ values::VALUE))"));
    fixture.library("values", &format!("{name}-values"), "[features]\nother = []", source);
    fixture
}

#[test]
fn an_edited_dependency_is_compiled_again_and_nothing_else_is() {
    let fixture = with_dependency("edited", "", "mod inner; pub use inner::*;");
    fixture.write("values/src/inner.rs", "pub const VALUE: u32 = 1000001;");
    fixture.run(&[]).assert_both_compute(1000001);

    let (succeeded, _, log) = fixture.cargo(&["build", "--verbose"]);
    assert!(succeeded && !log.contains("Running"), "a second build should do nothing:\n{log}");

    fixture.edit("values/src/inner.rs", "1000001", "1000002");
    fixture.run(&[]).assert_both_compute(1000002);
}

#[test]
fn a_variable_that_a_dependency_or_its_build_script_reads_is_watched() {
    let source = "pub const VALUE: u32 = include!(concat!(env!(\"OUT_DIR\"), \"/value.rs\"))
        + option_env!(\"FIXTURE_ADDS_TEN\").is_some() as u32 * 10;";
    let mut fixture = with_dependency("variables", "", source);
    let script = r#"fn main() {
        println!("cargo::rerun-if-env-changed=FIXTURE_VALUE");
        let value = std::env::var("FIXTURE_VALUE").unwrap_or("1000001".into());
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/value.rs", value).unwrap();
    }"#;
    fixture.write("values/build.rs", script);
    fixture.run(&[]).assert_both_compute(1000001);
    fixture.set("FIXTURE_VALUE", "1000002");
    fixture.run(&[]).assert_both_compute(1000002);
    fixture.set("FIXTURE_ADDS_TEN", "yes");
    fixture.run(&[]).assert_both_compute(1000012);
}

#[test]
fn features_are_forwarded() {
    let fixture = with_dependency("features", "[features]\nother = ['values/other']", BY_FEATURE);
    fixture.run(&[]).assert_both_compute(1000001);
    fixture.run(&["--features=other"]).assert_both_compute(1000002);
}

#[test]
fn undoing_a_change_of_features_brings_back_the_earlier_kernel() {
    let fixture = with_dependency("undone", "", BY_FEATURE);
    let (plain, other) = ("path = 'values' }", "path = 'values', features = ['other'] }");
    fixture.run(&[]).assert_both_compute(1000001);
    fixture.edit("Cargo.toml", plain, other);
    fixture.run(&[]).assert_both_compute(1000002);
    fixture.edit("Cargo.toml", other, plain);
    fixture.run(&[]).assert_both_compute(1000001);
}

#[test]
fn a_feature_that_only_the_host_would_have_is_refused() {
    let fixture = with_dependency("unified", "sibling = { package = 'unified-sibling', path = 'sibling' }", BY_FEATURE);
    let on_host = "[target.'cfg(not(target_os = \"cuda\"))'.dependencies]
        unified-values = { path = '../values', features = ['other'] }";
    fixture.library("sibling", "unified-sibling", on_host, "");
    fixture.assert_refused(&[], &["turns on the feature `other` of `unified-values`"]);
}

/// A fixture whose kernel computes the `VALUE` of a dependency in a git repository. The folder `patch` has another.
fn with_git_dependency(name: &'static str) -> (Fixture, String) {
    let fixture = Fixture::new(name, "# values", &run_with("apply(gpu, gpu!(|x| x ^ values::VALUE))"));
    let (package, url) =
        (format!("{name}-values"), format!("file://{}/git", fixture.root.display()).replace(' ', "%20"));
    fixture.edit("Cargo.toml", "# values", &format!("values = {{ package = '{package}', git = '{url}' }}"));
    fixture.library("git", &package, "", "pub const VALUE: u32 = 1000001;");
    fixture.library("patch", &package, "", "pub const VALUE: u32 = 1000003;");
    commit(&fixture);
    (fixture, format!("patch.'{url}'.{package}.path = 'patch'"))
}

fn commit(fixture: &Fixture) {
    for arguments in ["init", "add .", "commit --no-gpg-sign --message=change"] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=fixture", "-c", "user.email=fixture@example.invalid"]).args(arguments.split(' '));
        let output = git.current_dir(fixture.root.join("git")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
fn locked_versions_are_forwarded() {
    let (fixture, _) = with_git_dependency("locked");
    assert!(fixture.cargo(&["tree"]).0);
    fixture.edit("git/src/lib.rs", "1000001", "1000002");
    commit(&fixture);
    fixture.run(&[]).assert_both_compute(1000001);

    assert!(fixture.cargo(&["update", "locked-values"]).0);
    fixture.run(&[]).assert_both_compute(1000002);
}

#[test]
fn a_patch_is_forwarded_from_the_manifest_and_refused_from_the_command_line() {
    let (fixture, patch) = with_git_dependency("patched");
    fixture.assert_refused(&["--config", &patch], &["the GPU would run patched-values 1.0.0 from git+", "`[patch]`"]);

    fixture.edit("Cargo.toml", "[package]", &format!("{patch}\n[package]"));
    fixture.run(&[]).assert_both_compute(1000003);
}
