//! Wrappers that observe or replace algorithms.

use crate::support::{Outcome, assert_fails_saying, gpu, upload};
use std::sync::{Arc, Mutex};
use warpfold::{Call, Dispatch, prelude::*};

#[derive(Default)]
struct Log(Mutex<Vec<&'static str>>);

impl Dispatch for Log {
    fn dispatch(&self, call: Call<'_>) -> Outcome {
        self.0.lock().unwrap().push(call.algorithm());
        call.proceed()
    }
}

/// Finds everything at 13, scans by copying, answers a sum with the wrong type, and drops all else.
struct Impostor;

impl Dispatch for Impostor {
    fn dispatch(&self, mut call: Call<'_>) -> Outcome {
        let gpu = call.gpu();
        match call.algorithm() {
            "position" => call.answer(Scalar::from_option(gpu, Some(13usize))?),
            "inclusive_scan_into" => {
                assert!(
                    call.source::<u8>().is_none() && call.output::<u8>(0).is_none() && call.input::<u32>(1).is_none()
                );
                let items = call.source::<u32>().unwrap();
                items.collect_into(gpu, call.output(0).unwrap())?;
                assert!(call.output::<u32>(0).is_none());
                call.answer(items.reduce(gpu, Max)?)
            }
            "sum" => {
                assert!(call.source::<u32>().is_none() && call.input::<u32>(0).is_some());
                call.answer(0u8)
            }
            _ => Ok(()),
        }
    }
}

#[test]
fn a_wrapper_observes_each_call_once() -> Outcome {
    let (plain, log) = (gpu(), Arc::new(Log::default()));
    let gpu = plain.with_dispatch(log.clone());
    let mut items = upload(&gpu, &[2u32, 2, 1]);
    assert_eq!(items.unique(&gpu)?.offsets(&gpu)?.sum(&gpu)?.get()?, 5);
    items.sequence(&gpu)?;
    items.sum(&plain)?;
    assert_eq!(items.rebind(log.clone()).as_slice().slice(1..).max_element(&plain)?.get()?, Some((1, 2)));
    assert_eq!(*log.0.lock().unwrap(), ["unique", "offsets", "sum", "sequence", "max_element"]);
    Ok(())
}

#[test]
fn a_wrapper_replaces_an_algorithm_whether_passed_or_rebound() -> Outcome {
    let plain = gpu();
    let items = upload(&plain, &[5u32, 6]);
    let rebound = items.rebind(Arc::new(Impostor));
    for (gpu, view) in [(&plain.with_dispatch(Arc::new(Impostor)), items.as_slice()), (&plain, rebound.as_slice())] {
        let mut output = DeviceVec::zeroed(gpu, 2)?;
        assert_eq!(view.position(gpu, equal_to(6))?.get()?, Some(13));
        assert_eq!((view.inclusive_scan_into(gpu, Sum, &mut output)?.get()?, output.to_vec()?), (Some(6), vec![5, 6]));
        assert_fails_saying(view.widen::<u64>().sum(gpu), &["`sum` returns", "Scalar<u64>", "not a `u8`"]);
        assert_fails_saying(view.collect(gpu), &["neither ran nor answered `collect`"]);
    }
    assert_eq!(
        rebound.as_slice().position(&plain.with_dispatch(Arc::new(Log::default())), equal_to(6))?.get()?,
        Some(1)
    );
    Ok(())
}
