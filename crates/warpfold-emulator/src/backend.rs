//! The emulator as a backend. Each call does its work before it returns.

use crate::{Emulator, memory, schedule};
use std::{
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};
use warpfold::{
    Error, Result,
    backend::{Backend, Device, Launch},
    tuning::Arch,
};

pub struct Emulated {
    device: Device,
    resident_blocks: usize,
    /// Held through each call, which is what puts the calls of several threads in one order.
    state: Mutex<State>,
}

struct State {
    random: fastrand::Rng,
    free_bytes: usize,
}

impl Emulated {
    pub fn new(settings: &Emulator) -> Self {
        let &Emulator { seed, arch, multiprocessors, resident_blocks, memory_bytes } = settings;
        let shared_bytes = if arch == Arch::Sm75 { 64 << 10 } else { 227 << 10 };
        Self {
            device: Device {
                name: "the CPU emulator".to_owned(),
                arch,
                multiprocessors: multiprocessors.clamp(1, 1024),
                shared_bytes,
            },
            resident_blocks: resident_blocks.max(1),
            state: Mutex::new(State { random: fastrand::Rng::with_seed(seed), free_bytes: memory_bytes }),
        }
    }

    fn turn(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        let _turn = self.turn();
        // SAFETY: the promise of `upload` and `download`.
        unsafe { ptr::copy_nonoverlapping(from, to, bytes) };
        Ok(())
    }
}

// SAFETY: calls take turns, and finish before they return. Each block below passes on its caller's promise.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Emulated {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let mut state = self.turn();
        let start = (bytes <= state.free_bytes).then(|| memory::allocate(bytes, memory::POISON)).flatten();
        start.inspect(|_| state.free_bytes -= bytes).ok_or(Error::OutOfMemory { bytes: bytes as u128 })
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize) {
        self.turn().free_bytes += bytes;
        unsafe { memory::free(start, bytes) }
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        memory::allocate(bytes, 0).ok_or(Error::OutOfMemory { bytes: bytes as u128 })
    }

    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize) {
        unsafe { memory::free(start, bytes) }
    }

    unsafe fn zero(&self, start: *mut u8, bytes: usize) -> Result<()> {
        let _turn = self.turn();
        unsafe { start.write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn upload(&self, host: *const u8, device: *mut u8, bytes: usize) -> Result<()> {
        unsafe { self.copy(host, device, bytes) }
    }

    unsafe fn download(&self, device: *const u8, host: *mut u8, bytes: usize) -> Result<()> {
        unsafe { self.copy(device, host, bytes) }
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        launch.image(self.device.arch)?;
        unsafe { schedule::run(launch, self.resident_blocks, &mut self.turn().random) }
    }

    fn is_idle(&self) -> Result<bool> {
        self.wait().map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        drop(self.turn());
        Ok(())
    }
}
