//! Programs that would be unsound or wrong on the GPU do not compile.

use crate::fixture::{Fixture, run_with};

/// Each case stands on a line of its own, to which an error must point. One build checks them all.
#[track_caller]
fn assert_each_refused(name: &'static str, cases: &[String], messages: &[&str]) {
    let function = |(index, case)| format!("\npub fn case_{index}(gpu: &Gpu, xs: &mut DeviceVec<u32>) {{ {case} }}");
    let library = run_with("apply(gpu, gpu!(|x| x))") + &cases.iter().enumerate().map(function).collect::<String>();
    let fixture = Fixture::new(name, "", &library);
    let errors = fixture.assert_refused(&[], messages);
    let source = std::fs::read_to_string(fixture.root.join("src/lib.rs")).unwrap();
    for (line, case) in (source.lines().count() + 1 - cases.len()..).zip(cases) {
        assert!(errors.contains(&format!("src/lib.rs:{line}:")), "`{case}` compiles:\n{errors}");
    }
}

fn capturing(values: &[&str]) -> Vec<String> {
    let case = |value| format!("let n = 1u32; let v = {value}; apply(gpu, gpu!(move |x| {{ let _v = &v; x }}));");
    values.iter().map(case).collect()
}

#[test]
fn a_closure_may_not_capture_what_lasts_but_points_to_the_host() {
    let cases = capturing(&[
        "&1u32 as &'static u32",
        "\"text\"",
        "(1u8, [Some(&1u16)])",
        "{ #[derive(Clone, Copy)] struct P(*const u8); unsafe impl Send for P {} unsafe impl Sync for P {} P(&0) }",
        "u32::isqrt as fn(u32) -> u32",
        "(|x| *x) as for<'a> fn(&'a u32) -> u32",
        "{ extern \"C\" fn f(x: u32) -> u32 { x } f as extern \"C\" fn(u32) -> u32 }",
        "u32::unchecked_add as unsafe fn(u32, u32) -> u32",
    ]);
    assert_each_refused("captures-static", &cases, &["points to host memory"]);
}

#[test]
fn a_closure_may_not_capture_a_local_reference_a_pointer_or_a_view() {
    let mut cases = capturing(&["&n", "&raw const n", "core::ptr::null_mut::<u8>()", "xs.as_slice()"]);
    cases.push("let n = 1u64; apply(gpu, gpu!(|x| x + n as u32));".to_owned());
    assert_each_refused("captures-local", &cases, &["points to host memory"]);
}

#[test]
fn a_closure_must_be_in_the_macro() {
    let cases = ["apply(gpu, |x: u32| x);", "xs.as_slice().reduce(gpu, |a: u32, b: u32| a + b);"].map(str::to_owned);
    assert_each_refused("bare", &cases, &["wrap a closure in `gpu!(..)`"]);
}

#[test]
fn an_output_may_not_alias_an_input() {
    let cases = [
        "xs.as_slice().inclusive_scan_into(gpu, Sum, xs.as_slice_mut());",
        "xs.slice(1..).collect_into(gpu, xs.slice_mut(..));",
        "xs.as_slice().select_into(gpu, equal_to(1), &mut *xs);",
        "let view = xs.slice(1..); xs.slice_mut(..1).copy_from(gpu, view);",
        "let view = xs.as_slice(); gpu.deliver_to(xs.slice_mut(..1), |gpu| view.sum(gpu));",
        "gpu.launch_foreign((xs.slice_mut(..1), xs.slice_mut(..1)), |_| ());",
    ];
    assert_each_refused("aliased", &cases.map(str::to_owned), &["error[E0502]", "error[E0499]"]);
}

#[test]
fn nothing_may_be_used_after_what_it_borrows_is_dropped() {
    let cases = [
        "let ys = xs.collect(gpu).unwrap(); let view = ys.as_slice(); drop(ys); view.sum(gpu);",
        "let mut ys = xs.collect(gpu).unwrap(); let mut view = ys.as_slice_mut(); drop(ys); view.fill(gpu, 0);",
        "let count = Scalar::new(gpu, 1).unwrap(); let view = xs.slice(..).take(&count); drop(count); view.sum(gpu);",
        "let ys = PinnedVec::<u8>::zeroed(gpu, 1).unwrap(); let items = ys.items().unwrap(); drop(ys); drop(items);",
        "let ys = DeviceVec::zeroed(gpu, 1).unwrap(); let view = ys.as_slice(); gpu.with_scratch(ys); view.sum(gpu);",
    ];
    assert_each_refused("dropped", &cases.map(str::to_owned), &["error[E0505]"]);
}

#[test]
fn an_item_may_not_exceed_512_bytes() {
    let body = "Ok(DeviceVec::<[u8; 513]>::zeroed(gpu, 1)?.collect(gpu)?.len() as u32)";
    Fixture::new("large-item", "", &run_with(body)).assert_refused(&[], &["an item must have 1 to 512 bytes"]);
}
