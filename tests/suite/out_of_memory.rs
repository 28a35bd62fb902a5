//! Fails each allocation in turn.

use crate::support::{Outcome, assert_same, backend, running_totals, tiny_tiles};
use std::sync::{
    Arc,
    atomic::{AtomicIsize, Ordering::Relaxed},
};
use warpfold::{
    Error, Result,
    backend::{Backend, Device, Launch},
    prelude::*,
};

/// The backend under test, but for one allocation that fails.
struct Failing {
    inner: Arc<dyn Backend>,
    /// Allocations that succeed before that one. It goes negative afterwards.
    successes_left: AtomicIsize,
    live_allocations: AtomicIsize,
}

impl Failing {
    fn attempt(&self, bytes: usize, allocate: impl FnOnce() -> Result<*mut u8>) -> Result<*mut u8> {
        if self.successes_left.fetch_sub(1, Relaxed) == 0 {
            return Err(Error::OutOfMemory { bytes: bytes as u128 });
        }
        allocate().inspect(|_| _ = self.live_allocations.fetch_add(1, Relaxed))
    }
}

// SAFETY: each call goes to a backend that keeps the promises. Each block below passes on its caller's promise.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Failing {
    fn device(&self) -> &Device {
        self.inner.device()
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.attempt(bytes, || self.inner.allocate(bytes))
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize) {
        self.live_allocations.fetch_sub(1, Relaxed);
        unsafe { self.inner.free(start, bytes) }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.attempt(bytes, || self.inner.allocate_mapped(bytes))
    }

    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize) {
        self.live_allocations.fetch_sub(1, Relaxed);
        unsafe { self.inner.free_mapped(start, bytes) }
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        unsafe { self.inner.zero(start, bytes) }
    }

    unsafe fn upload(&self, host: *const u8, device: *mut u8, bytes: usize) -> Result<()> {
        unsafe { self.inner.upload(host, device, bytes) }
    }

    unsafe fn download(&self, device: *const u8, host: *mut u8, bytes: usize) -> Result<()> {
        unsafe { self.inner.download(device, host, bytes) }
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        unsafe { self.inner.launch(launch) }
    }

    fn is_idle(&self) -> Result<bool> {
        self.inner.is_idle()
    }

    fn wait(&self) -> Result<()> {
        self.inner.wait()
    }
}

fn failing() -> (Arc<Failing>, Gpu) {
    let backend = Arc::new(Failing { inner: backend(), successes_left: (-1).into(), live_allocations: 0.into() });
    (backend.clone(), tiny_tiles(&Gpu::with_backend(backend)))
}

/// Each failure must be an error that keeps the input, leaks nothing, and lets a retry give `expected`.
fn check(items: &[u64], expected: &[u64], run: impl Fn(&Gpu, &mut DeviceVec<u64>) -> Result<Vec<u64>>) -> Outcome {
    for successes in 0..20 {
        let (backend, gpu) = failing();
        let mut input = DeviceVec::from_slice(&gpu, items)?;
        backend.successes_left.store(successes, Relaxed);
        let first_try = run(&gpu, &mut input);
        if backend.successes_left.load(Relaxed) >= 0 {
            assert!(successes > 0, "nothing was allocated");
            assert_same(&first_try?, expected, "with no failure");
            return Ok(());
        }
        assert!(matches!(first_try, Err(Error::OutOfMemory { .. })), "allocation {successes}: {first_try:?}");
        assert_same(&input.to_vec()?, items, ("the input", successes));
        assert_same(&run(&gpu, &mut input)?, expected, ("the retry", successes));
        drop((input, gpu));
        assert_eq!(backend.live_allocations.load(Relaxed), 0, "leaked after allocation {successes} failed");
    }
    panic!("it allocates 20 times or more")
}

#[test]
fn any_allocation_may_fail() -> Outcome {
    let items = Vec::from_iter(0..1000u64);
    let sums = running_totals(None, &items, u64::wrapping_add);
    check(&items, &[499_500], |gpu, input| Ok(vec![input.sum(gpu)?.get()?]))?;
    check(&items, &items[10..], |gpu, input| input.select(gpu, within(10..))?.to_vec())?;
    check(&items, &sums, |gpu, input| input.inclusive_scan(gpu, Sum)?.to_vec())?;
    check(&items, &sums, |gpu, input| input.inclusive_scan_in_place(gpu, Sum).and_then(|_| input.to_vec()))?;
    check(&[], &[0, 3, 6, 7], |gpu, _| warpfold::uniform_offsets(gpu, 0, 7, 3, 3)?.to_vec())
}

#[test]
fn a_warm_gpu_allocates_nothing() -> Outcome {
    let (backend, gpu) = failing();
    let (items, mut output) = (DeviceVec::<u64>::zeroed(&gpu, 100)?, DeviceVec::zeroed(&gpu, 99)?);
    // More rounds than the first allocations have room for results.
    for _ in 0..1500 {
        assert_eq!(items.unique_into(&gpu, &mut output)?.get()?, 1);
        backend.successes_left.store(0, Relaxed);
    }
    Ok(())
}
