//! Runs warpfold's kernels on the CPU, to test them without a GPU. It is for checking, not for speed.
//!
//! Each GPU thread is a fiber, with real barriers, shuffles and shared memory. A few blocks run at once, in a seeded
//! random order. Fresh memory is poisoned. A divergent barrier, a deadlock, a panic, or a kernel that is missing from
//! the PTX comes back from the launch as an error.
//!
//! It cannot show faults of memory ordering, since it runs one thread at a time. Closures follow the host's profile, so
//! an overflow that wraps on the GPU may panic here. A loop that polls memory must call `Warp::pause`, or no other
//! thread gets a turn.
// Empty in the device pass, so that a library of kernels may depend on it.
#![cfg_attr(target_os = "cuda", no_std)]
#![cfg(not(target_os = "cuda"))]

mod backend;
mod block;
mod device;
mod fiber;
mod memory;
mod schedule;

use std::sync::Arc;
use warpfold::{Gpu, backend::Backend, tuning::Arch};

/// An emulated GPU with the default settings.
pub fn gpu() -> Gpu {
    Emulator::default().gpu()
}

/// The settings of an emulated GPU.
#[derive(Clone, Debug)]
pub struct Emulator {
    /// Chooses the order of blocks, warps and lanes.
    pub seed: u64,
    /// Whose tuning and shared memory it has, and whose PTX must hold each kernel.
    pub arch: Arch,
    /// How many multiprocessors it reports, which sizes grids.
    pub multiprocessors: u32,
    /// How many blocks run at once. Fewer than a grid has is what a shared GPU gives.
    pub resident_blocks: usize,
    /// Its memory, in bytes.
    pub memory_bytes: usize,
    /// Whether a stream's work runs only once something waits for it, which shows a missing wait between streams. An
    /// error in a kernel then comes from that wait, and not from the launch.
    pub defers_work: bool,
}

impl Default for Emulator {
    fn default() -> Self {
        Self {
            seed: 0,
            arch: Arch::Sm90,
            multiprocessors: 2,
            resident_blocks: 3,
            memory_bytes: 4 << 30,
            defers_work: false,
        }
    }
}

impl Emulator {
    /// A new GPU with these settings.
    ///
    /// # Panics
    /// If it has less than 64 KiB of memory.
    pub fn gpu(&self) -> Gpu {
        Gpu::with_backend(self.backend()).expect("a stream needs 64 KiB of memory")
    }

    /// A new backend with these settings, for wrapping in one of your own.
    pub fn backend(&self) -> Arc<dyn Backend> {
        Arc::new(backend::Emulated::new(self))
    }
}
