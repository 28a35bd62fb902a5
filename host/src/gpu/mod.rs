//! The handle through which all work is queued.

mod control;
mod launch;
mod plan;
mod results;

pub use launch::Shape;
pub(crate) use plan::checked_len;
pub(crate) use results::Slot;

use crate::{
    Error, Result,
    backend::{Backend, Device},
    sync::Lock,
    tuning::Tables,
};
use alloc::{format, sync::Arc};
use core::fmt;

/// A GPU, or the emulator, and one queue of work on it.
///
/// Work runs in the order in which it was queued, from whichever thread. Clones share the queue. A buffer belongs to
/// the `Gpu` that made it.
#[derive(Clone)]
pub struct Gpu {
    queue: Arc<Queue>,
    tables: Arc<Tables>,
}

struct Queue {
    backend: Arc<dyn Backend>,
    control: Lock<Option<control::Region>>,
    results: Lock<results::Results>,
}

impl Gpu {
    /// Opens the NVIDIA GPU with this ordinal.
    pub fn new(ordinal: u32) -> Result<Self> {
        #[cfg(all(feature = "cuda", not(target_os = "cuda")))]
        return Ok(Self::with_backend(Arc::new(crate::backend::Cuda::new(ordinal)?)));

        // Opaque, or the device pass would see that nothing after this call runs, and drop its kernels.
        #[cfg(not(all(feature = "cuda", not(target_os = "cuda"))))]
        core::hint::black_box(Err(Error::NoGpu {
            reason: format!("device {ordinal} needs warpfold's `cuda` feature. Turn it on, or use warpfold-emulator"),
        }))
    }

    /// Runs on any backend.
    pub fn with_backend(backend: Arc<dyn Backend>) -> Self {
        let tables = Arc::new(backend.device().arch.tables());
        Self { queue: Arc::new(Queue { backend, control: Lock::default(), results: Lock::default() }), tables }
    }

    /// A clone that launches kernels by other tables. Integer results stay the same; float sums may round differently.
    pub fn with_tables(&self, tables: Tables) -> Result<Self> {
        match tables.tunings().find(|tuning| !tuning.is_valid()) {
            None => Ok(Self { queue: self.queue.clone(), tables: Arc::new(tables) }),
            Some(tuning) => Err(Error::InvalidArgument(format!(
                "{tuning:?} needs a multiple of 32 threads up to 1,024, and from 1 to 65,535 rows and blocks"
            ))),
        }
    }

    /// What it runs on.
    pub fn device(&self) -> &Device {
        self.backend().device()
    }

    /// Waits for all queued work, and returns the first error in it that has not been returned yet.
    #[doc(alias = "synchronize")]
    pub fn wait(&self) -> Result<()> {
        self.backend().wait()?;
        self.take_fault()
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.queue.backend
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Gpu").field(self.device()).finish()
    }
}
