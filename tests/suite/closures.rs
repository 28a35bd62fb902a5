//! Closures: captured values, generic functions, other crates' code, and panics.

use crate::support::{Guarded, Outcome, assert_fails_saying, gpu, in_children, is_emulated, upload};
use warpfold::{Error, prelude::*, registry, tuning::Arch};
use warpfold_tests::closures::{count_above, revenue, second_draw, sum_doubled_excess, sum_unless, tabulate_random};

#[test]
fn a_captured_value_is_passed_at_each_launch() -> Outcome {
    let gpu = gpu();
    let (price, units) = (upload(&gpu, &[2.5, 10.0, 4.0]), upload(&gpu, &[4, 3, 2]));
    for (floor, expected) in [(0.0, 48.0), (4.0, 38.0), (11.0, 0.0)] {
        assert_eq!(revenue(&gpu, price.as_slice(), units.as_slice(), floor)?, expected);
    }
    Ok(())
}

#[test]
fn a_closure_may_capture_another() -> Outcome {
    let gpu = gpu();
    assert_eq!(sum_doubled_excess(&gpu, upload(&gpu, &[5, 9, 1]).as_slice(), 3)?, 12);
    Ok(())
}

#[test]
fn a_generic_function_has_a_kernel_for_each_export() -> Outcome {
    let gpu = gpu();
    assert_eq!(count_above(&gpu, upload(&gpu, &[-3i16, 7, 0, 9]).as_slice(), -1)?, 3);
    assert_eq!(count_above(&gpu, upload(&gpu, &[0.5, f64::NAN, 2.0]).as_slice(), 1.0)?, 1);
    Ok(())
}

#[test]
fn a_kernel_that_was_never_compiled_says_what_to_do() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1u16, 2]);
    assert_fails_saying(count_above(&gpu, items.as_slice(), 1), &["never compiled", "count_above", "export!"]);
    let only_on_the_host = items.reduce(&gpu, gpu!(|a, b| a ^ b));
    assert!(matches!(only_on_the_host, Err(Error::KernelNotCompiled { .. })), "{only_on_the_host:?}");
    assert_eq!(items.sum(&gpu)?.get()?, 3);
    Ok(())
}

/// The emulator would run such a kernel, and only the driver refuse it. `==` on a long array calls `memcmp`, for one.
#[test]
fn no_kernel_calls_a_function_that_its_ptx_lacks() {
    for image in Arch::ALL.into_iter().flat_map(registry::images) {
        assert_eq!(image.ptx().lines().find(|line| line.starts_with(".extern .func")), None, "in {}", image.kernel);
    }
}

#[test]
fn rand_xoshiro_draws_as_on_the_host() -> Outcome {
    let gpu = gpu();
    let mut output = Guarded::with_room(&gpu, 5001, 1);
    tabulate_random(&gpu, output.view_mut(), 0xfeed)?;
    output.assert_holds(&Vec::from_iter((0..5001).map(|index| second_draw(0xfeed ^ index))), "the draws");
    Ok(())
}

/// In a process of its own, since a GPU's context does not survive it.
#[test]
fn a_panic_is_an_error() -> Outcome {
    in_children("closures::a_panic_is_an_error", 1, &[], || {
        let gpu = gpu();
        assert_eq!(sum_unless(&gpu, 50_000, 50_000)?, 1_249_975_000);

        let result = sum_unless(&gpu, 50_000, 43_210);
        assert!(
            matches!(result, Err(Error::Panicked { context_lost, .. }) if context_lost != is_emulated()),
            "{result:?}"
        );
        if is_emulated() {
            assert_fails_saying(result, &["panicked", "sum_unless", "a forbidden item", "context is not lost"]);
            assert_eq!(sum_unless(&gpu, 50_000, 50_000)?, 1_249_975_000);
        } else {
            assert_fails_saying(result, &["panicked", "sum_unless", "context is lost"]);
            assert_fails_saying(sum_unless(&gpu, 10, 10), &["context is lost"]);
            assert_fails_saying(gpu.wait(), &["context is lost"]);
        }
        Ok(())
    })
}
