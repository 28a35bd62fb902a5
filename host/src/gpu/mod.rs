//! The handle through which all work is queued.

mod allocate;
mod batch;
mod dispatch;
mod graph;
mod launch;
mod plan;
mod scratch;
mod workspace;

pub(crate) use batch::{Batch, Needs};
pub use dispatch::{Call, Dispatch};
pub use graph::Graph;
pub use launch::Shape;
pub(crate) use plan::{SpanPlan, TilePlan, bound, checked_len};

use crate::{
    Error, Result, Stream,
    backend::{Backend, Device},
    pool::{CachingPool, MemoryResource},
    sync::Lock,
    tuning::Tables,
};
use alloc::{format, sync::Arc};
use core::fmt;
use workspace::Workspace;

/// A GPU, or the emulator, and one stream of work on it.
///
/// Work runs in the order in which it was queued, from whichever thread. Clones share the stream, as do the `with_`
/// methods' results. A buffer may be used on any stream of its device, and each use waits for those that it must.
#[derive(Clone)]
pub struct Gpu {
    stream: Stream,
    workspace: Arc<Lock<Workspace>>,
    memory: Arc<dyn MemoryResource>,
    tables: Arc<Tables>,
    route: dispatch::Route,
    waits_after_launches: bool,
    /// Takes the commands in place of the stream.
    recording: Option<Arc<graph::Recording>>,
    destination: Option<Arc<scratch::Destination>>,
}

impl Gpu {
    /// Opens a new stream on the NVIDIA GPU with this ordinal. All that this opens on one device share their pool.
    pub fn new(ordinal: u32) -> Result<Self> {
        #[cfg(all(feature = "cuda", not(target_os = "cuda")))]
        return crate::backend::Cuda::open(ordinal);

        // Opaque, or the device pass would see that nothing after this call runs, and drop its kernels.
        #[cfg(not(all(feature = "cuda", not(target_os = "cuda"))))]
        core::hint::black_box(Err(Error::NoGpu {
            reason: format!("device {ordinal} needs warpfold's `cuda` feature. Turn it on, or use warpfold-emulator"),
        }))
    }

    /// Runs on any backend, with a pool of its own.
    pub fn with_backend(backend: Arc<dyn Backend>) -> Result<Self> {
        let stream = Stream::new(backend)?;
        Ok(Self {
            workspace: Arc::default(),
            memory: Arc::new(CachingPool::on(&stream)),
            tables: Arc::new(stream.device().arch.tables()),
            route: dispatch::Route::ByViews,
            waits_after_launches: debug_is_asked_for(),
            recording: None,
            destination: None,
            stream,
        })
    }

    /// Another stream on the same device, with the same pool and settings. Its work may overlap with this one's.
    pub fn new_stream(&self) -> Result<Self> {
        self.check_not_recording("open a stream")?;
        let stream = self.retry_after_trim(|| Stream::new(self.stream.backend().new_stream()?))?;
        Ok(Self { stream, workspace: Arc::default(), destination: None, ..self.clone() })
    }

    /// A clone whose buffers and temporaries come from `memory`.
    pub fn with_memory(&self, memory: Arc<dyn MemoryResource>) -> Self {
        Self { memory, ..self.clone() }
    }

    /// A clone that launches kernels by other tables. Integer results stay the same; float sums may round differently.
    pub fn with_tables(&self, tables: Tables) -> Result<Self> {
        match tables.tunings().find(|tuning| !tuning.is_valid()) {
            None => Ok(Self { tables: Arc::new(tables), ..self.clone() }),
            Some(tuning) => Err(Error::InvalidArgument(format!(
                "{tuning:?} needs a multiple of 32 threads up to 1,024, and from 1 to 65,535 rows and blocks"
            ))),
        }
    }

    /// A clone that, if `debug` is set, waits after every launch, and names the kernel in any error from it.
    ///
    /// Setting the environment variable `WARPFOLD_DEBUG` to 1 makes that the default.
    #[doc(alias = "CUDA_LAUNCH_BLOCKING")]
    pub fn with_debug(&self, debug: bool) -> Self {
        Self { waits_after_launches: debug, ..self.clone() }
    }

    /// What it runs on.
    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Its stream.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Where its buffers come from.
    pub fn memory(&self) -> &Arc<dyn MemoryResource> {
        &self.memory
    }

    /// Waits for all work queued on its stream, and returns the first error there that has not been returned yet.
    #[doc(alias = "synchronize")]
    #[inline(never)]
    pub fn wait(&self) -> Result<()> {
        self.check_not_recording("wait")?;
        self.stream.wait()?;
        self.stream.take_fault()
    }

    /// For tests: uses up this stream's tags but for a few, as billions of launches would.
    #[doc(hidden)]
    pub fn age(&self, launches_left: u32) -> Result<()> {
        self.stream.age_slots(launches_left);
        self.workspace.lock().age(launches_left)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }
}

fn debug_is_asked_for() -> bool {
    #[cfg(not(target_os = "cuda"))]
    return std::env::var_os("WARPFOLD_DEBUG").is_some_and(|value| !value.is_empty() && value != "0");
    #[cfg(target_os = "cuda")]
    false
}

impl fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Gpu").field(self.device()).finish()
    }
}
