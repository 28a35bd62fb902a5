use super::Gpu;
use crate::{Buffer, Error, Kernel, Result};
use alloc::{format, sync::Arc};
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
        const { assert!(size_of::<K>() <= 4096, "a kernel's arguments and captured values may take at most 4,096 bytes") };
        let shape = self.complete(shape, K::MAX_THREADS)?;
        let mut foreign = false;
        kernel.visit(&mut |buffer| foreign |= !self.owns(buffer));
        if foreign {
            return Err(Error::ForeignBuffer);
        }
        if shape.blocks == 0 { Ok(()) } else { self.start(shape, &kernel) }
    }

    #[cfg(not(target_os = "cuda"))]
    fn start<K: Kernel>(&self, shape: Shape, kernel: &K) -> Result<()> {
        let launch = crate::backend::Launch {
            name: core::any::type_name::<K>(),
            fingerprint: K::FINGERPRINT,
            shape,
            // SAFETY: any value is its size in bytes that may be uninitialised.
            argument: unsafe { core::slice::from_raw_parts(core::ptr::from_ref(kernel).cast(), size_of::<K>()) },
            #[cfg(feature = "emulator")]
            run: &|block| kernel.run(block),
        };
        // SAFETY: `launch` has checked the buffers and the shape.
        unsafe { self.backend().launch(&launch) }
    }

    #[cfg(target_os = "cuda")]
    fn start<K: Kernel>(&self, _shape: Shape, _kernel: &K) -> Result<()> {
        warpfold_kernels::kernel::instantiate::<K>();
        core::hint::black_box(Ok(()))
    }

    /// Checks a shape, and adds the collectives' scratch.
    #[inline(never)]
    fn complete(&self, Shape { blocks, threads, shared_bytes }: Shape, max_threads: u32) -> Result<Shape> {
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

    fn owns(&self, buffer: Buffer<'_>) -> bool {
        Self::of(buffer.owner).is_some_and(|owner| Arc::ptr_eq(&owner.queue, &self.queue))
    }

    /// The `Gpu` that made a view's buffer.
    pub(crate) fn of(owner: warpfold_kernels::Owner<'_>) -> Option<&Self> {
        (owner as &dyn core::any::Any).downcast_ref()
    }
}
