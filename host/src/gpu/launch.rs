use super::{Gpu, Needs};
use crate::{Argument, Error, Kernel, Result, memory::Uses};
use alloc::format;
use warpfold_kernels::arch::{LANES, SCRATCH_BYTES};

/// The grid that a kernel runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Blocks, below 2<sup>31</sup>. With none, nothing runs.
    pub blocks: u32,
    /// Threads in each block: a multiple of 32, up to the kernel's `MAX_THREADS`.
    pub threads: u32,
    /// Shared memory for each block's [`Shared`](crate::block::Shared) arrays and [`Tile`](crate::block::Tile)s.
    pub shared_bytes: usize,
}

impl Shape {
    /// A grid without shared arrays.
    pub const fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads, shared_bytes: 0 }
    }

    /// The same grid, with shared memory.
    pub const fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

impl Gpu {
    /// Queues a kernel.
    pub fn launch<K: Kernel>(&self, shape: Shape, kernel: K) -> Result<()> {
        self.queue(Needs::default(), |batch| batch.launch(shape, kernel))
    }

    /// Has `queue` put another library's work on this stream, in order with all other work on the views in `buffers`.
    ///
    /// Those are locked meanwhile, so `queue` must not pass them to warpfold.
    pub fn launch_foreign<B: Argument, R>(&self, mut buffers: B, queue: impl FnOnce(&mut B) -> R) -> Result<R> {
        self.check_not_recording("launch another library's work")?;
        let (mut uses, mut queue, mut result) = (Uses::default(), Some(queue), None);
        uses.add_buffers_of(&buffers);
        uses.submit(&self.stream, &mut || {
            result = queue.take().map(|queue| queue(&mut buffers));
            Ok(())
        })?;
        Ok(result.expect("it has run"))
    }

    /// Checks a shape, and adds the collectives' scratch.
    #[inline(never)]
    pub(super) fn complete(&self, Shape { blocks, threads, shared_bytes }: Shape, max_threads: u32) -> Result<Shape> {
        let (max_threads, max_shared_bytes) = (max_threads.min(1024), self.device().shared_bytes - SCRATCH_BYTES);
        Err(Error::InvalidArgument(if !(threads.is_multiple_of(LANES) && (1..=max_threads).contains(&threads)) {
            format!("a block of this kernel needs a multiple of 32 threads up to {max_threads}, not {threads}")
        } else if blocks > i32::MAX as u32 {
            format!("a launch may have at most {} blocks, not {blocks}", i32::MAX)
        } else if shared_bytes > max_shared_bytes {
            format!(
                "a block may have at most {max_shared_bytes} bytes of shared memory on this device, not {shared_bytes}"
            )
        } else {
            return Ok(Shape { blocks, threads, shared_bytes: shared_bytes + SCRATCH_BYTES });
        }))
    }
}
