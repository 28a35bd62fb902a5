//! The backend under test, behind one that counts its calls and can refuse memory.

use super::backend;
use std::sync::{
    Arc,
    atomic::{AtomicIsize, Ordering::Relaxed},
};
use warpfold::{
    Error, Faults, Gpu, Result,
    backend::{Backend, Command, Device, Event, Executable},
};

/// What all streams of a watched device have done.
#[derive(Default)]
pub struct Watched {
    /// Allocations that may still succeed. It goes negative as they fail.
    pub allocations_left: AtomicIsize,
    pub live_allocations: AtomicIsize,
    pub events: AtomicIsize,
    pub host_waits: AtomicIsize,
    pub launches: AtomicIsize,
}

pub fn watched() -> Result<(Arc<Watched>, Gpu)> {
    let counts = Arc::new(Watched { allocations_left: isize::MAX.into(), ..Watched::default() });
    Ok((counts.clone(), Gpu::with_backend(Arc::new(Watcher { inner: backend(), counts }))?))
}

struct Watcher {
    inner: Arc<dyn Backend>,
    counts: Arc<Watched>,
}

impl Watcher {
    fn attempt(&self, bytes: usize, allocate: impl FnOnce() -> Result<*mut u8>) -> Result<*mut u8> {
        if self.counts.allocations_left.fetch_sub(1, Relaxed) <= 0 {
            return Err(Error::OutOfMemory { bytes: bytes as u128 });
        }
        allocate().inspect(|_| _ = self.counts.live_allocations.fetch_add(1, Relaxed))
    }
}

// SAFETY: each call goes to a backend that keeps the promises. Each block below passes on its caller's promise.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Watcher {
    fn device(&self) -> &Device {
        self.inner.device()
    }

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self { inner: self.inner.new_stream()?, counts: self.counts.clone() }))
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.attempt(bytes, || self.inner.allocate(bytes))
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize) {
        self.counts.live_allocations.fetch_sub(1, Relaxed);
        unsafe { self.inner.free(start, bytes) }
    }

    fn reserved_bytes(&self) -> usize {
        self.inner.reserved_bytes()
    }

    fn trim(&self, keep_bytes: usize) -> Result<()> {
        self.inner.trim(keep_bytes)
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.attempt(bytes, || self.inner.allocate_mapped(bytes))
    }

    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize) {
        self.counts.live_allocations.fetch_sub(1, Relaxed);
        unsafe { self.inner.free_mapped(start, bytes) }
    }

    unsafe fn run(&self, command: &Command, faults: Faults) -> Result<()> {
        self.counts.launches.fetch_add(matches!(command, Command::Launch(_)).into(), Relaxed);
        unsafe { self.inner.run(command, faults) }
    }

    fn instantiate(&self, commands: &[Command], faults: Faults) -> Result<Box<dyn Executable>> {
        self.inner.instantiate(commands, faults)
    }

    fn record_event(&self) -> Result<Arc<dyn Event>> {
        self.counts.events.fetch_add(1, Relaxed);
        self.inner.record_event()
    }

    fn queue_wait(&self, event: &dyn Event) -> Result<()> {
        self.inner.queue_wait(event)
    }

    fn is_idle(&self) -> Result<bool> {
        self.inner.is_idle()
    }

    fn wait(&self) -> Result<()> {
        self.counts.host_waits.fetch_add(1, Relaxed);
        self.inner.wait()
    }
}
