//! A launch finds its own kernel or none, whatever else has a similar name.

use crate::fixture::{Fixture, run_with};

/// An operator `Op` with these fields, which computes `constant`.
fn operator(fields: &str, constant: u32) -> String {
    format!(
        "#[derive(Clone, Copy, warpfold::Item)]
        pub struct Op {{ {fields} }}
        impl warpfold::ops::UnaryOp<u32> for Op {{
            type Output = u32;
            fn apply(&self, x: u32) -> u32 {{ x ^ {constant} }}
        }}"
    )
}

#[test]
fn two_closures_in_one_function_are_two_kernels() {
    let body = "Ok(apply(gpu, gpu!(|x| x ^ 1000001))? + apply(gpu, gpu!(|x| x ^ 2000002))?)";
    let run = Fixture::new("closures", "", &run_with(body)).run(&[]);
    assert_eq!(run.result, "Ok(3000003)");
    assert_eq!((run.kernels.len(), run.kernels_with(1000001), run.kernels_with(2000002)), (2, 1, 1));
}

#[test]
fn a_closure_that_only_a_debug_build_chooses_is_not_swapped_for_another() {
    let body =
        "if cfg!(debug_assertions) { apply(gpu, gpu!(|x| x ^ 1000001)) } else { apply(gpu, gpu!(|x| x ^ 1000002)) }";
    let run = Fixture::new("debug-only", "", &run_with(body)).run(&[]);
    assert_eq!((run.kernels.len(), run.kernels_with(1000002)), (1, 1));
    run.assert_not_compiled();
}

#[test]
fn an_item_whose_size_differs_between_the_passes_finds_no_kernel() {
    let body = "let items = DeviceVec::<Cell>::zeroed(gpu, 3)?; Ok(items.collect(gpu)?.len() as u32)";
    let item = "#[derive(Clone, Copy, Item)] pub struct Cell([u32; if cfg!(feature = \"wide\") { 4 } else { 1 }]);";
    let fixture = Fixture::new("item-size", "[features]\nwide = []", &(run_with(body) + item));
    assert_eq!(fixture.run(&["--features=wide"]).result, "Ok(3)");

    fixture.edit("build.rs", ".build()", ".host_feature(\"wide\").build()");
    fixture.run(&["--features=wide"]).assert_not_compiled();
}

#[test]
fn a_struct_in_main_does_not_get_the_kernel_of_its_namesake_in_the_library() {
    // The program has the library's name, so both structs are `app::Op`.
    let fixture = Fixture::new("app", "", &(run_with("apply(gpu, Op { a: 0 })") + &operator("a: u32", 1000001)));
    let both = "(std::any::type_name::<Op>(), app::run(&gpu), app::apply(&gpu, Op { b: 0 }))";
    fixture.program(&operator("b: u32", 1000002), both);
    let run = fixture.run(&[]);
    assert!(run.result.starts_with("(\"app::Op\", Ok(1000001), Err("), "{}", run.result);
    run.assert_not_compiled();
}

#[test]
fn two_kernels_with_one_key_fail_the_build() {
    let [first, second] = [1000001, 1000002].map(|constant| operator("", constant) + " apply(gpu, Op {})");
    let fixture = Fixture::new("same-key", "", &run_with(&format!("{{ {first} }}?; {{ {second} }}")));
    fixture.assert_refused(&[], &["two different kernels cannot be told apart", "app::run::Op"]);
}

#[test]
fn a_crate_of_closures_may_build_on_another() {
    let body = "Ok(inner::run(gpu)? + inner::twice(gpu, gpu!(|x: u32| x ^ 2000002))?)";
    let fixture = Fixture::new("chained", "inner = { package = 'chained-inner', path = 'inner' }", &run_with(body));
    let twice = "pub fn twice(gpu: &Gpu, f: impl UnaryOp<u32, Output = u32> + Argument) -> Result<u32> {
        Ok(DeviceVec::from_slice(gpu, &[0])?.map(f).map(gpu!(|x| x * 2)).collect(gpu)?.to_vec()?[0])
    }";
    fixture.exporter("inner", "chained-inner", "", &(run_with("apply(gpu, gpu!(|x| x ^ 1000001))") + twice));
    let run = fixture.run(&[]);
    assert_eq!(run.result, "Ok(5000005)");
    // Both crates ship the inner one's kernel.
    assert_eq!((run.kernels.len(), run.kernels_with(1000001)), (3, 2));
}
