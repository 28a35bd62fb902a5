//! Opens the backend under test.

use std::{env, sync::Arc};
use warpfold::{
    Gpu,
    backend::Backend,
    tuning::{Arch, Tables, Tuning},
};
use warpfold_emulator::Emulator;

/// The build of the kernels to run on a GPU, or `None` for the emulator.
fn chosen_arch() -> Option<Arch> {
    let name = env::var_os("WARPFOLD_BACKEND").filter(|name| name != "emulator")?;
    let arch = Arch::ALL.into_iter().find(|arch| name == format!("cuda-{}", arch.name()).as_str());
    Some(arch.unwrap_or_else(|| panic!("WARPFOLD_BACKEND must be emulator, cuda-sm_75 or cuda-sm_90, not {name:?}")))
}

pub fn is_emulated() -> bool {
    chosen_arch().is_none()
}

/// A backend with a queue of its own.
pub fn backend() -> Arc<dyn Backend> {
    match chosen_arch() {
        None => Emulator::default().backend(),
        #[cfg(feature = "cuda")]
        Some(_) => Arc::new(cuda()),
        #[cfg(not(feature = "cuda"))]
        Some(_) => panic!("WARPFOLD_BACKEND names a GPU, but the suite was built without its `cuda` feature"),
    }
}

/// A `Gpu` with a queue of its own, so that no test sees another's errors.
pub fn gpu() -> Gpu {
    Gpu::with_backend(backend()).unwrap()
}

/// As [`gpu`], but the emulator runs work as late as it may, which shows a missing wait between streams.
pub fn deferred_gpu() -> Gpu {
    if is_emulated() { Emulator { defers_work: true, ..Emulator::default() }.gpu() } else { gpu() }
}

/// As [`gpu`], but it fails on the emulator.
pub fn real_gpu() -> Gpu {
    assert!(!is_emulated(), "this test needs a GPU: set WARPFOLD_BACKEND to cuda-sm_75 or cuda-sm_90");
    gpu()
}

/// The same queue, with tiles of one warp and one row, and more blocks than a block has threads.
pub fn tiny_tiles(gpu: &Gpu) -> Gpu {
    gpu.with_tables(Tables::uniform(TINY)).unwrap()
}

pub(super) const TINY: Tuning = Tuning { threads: 32, rows: 1, blocks: 20, lookahead_kib: 0 };

#[cfg(feature = "cuda")]
pub fn cuda() -> warpfold::backend::Cuda {
    use std::sync::OnceLock;
    use warpfold::backend::Cuda;

    // It keeps the context, and so each kernel is loaded only once.
    static KEPT_OPEN: OnceLock<Cuda> = OnceLock::new();
    let arch = chosen_arch().expect("this test needs a GPU: set WARPFOLD_BACKEND to cuda-sm_75 or cuda-sm_90");
    KEPT_OPEN.get_or_init(|| Cuda::new(0).unwrap());
    Cuda::new(0).and_then(|cuda| cuda.with_arch(arch)).unwrap()
}
