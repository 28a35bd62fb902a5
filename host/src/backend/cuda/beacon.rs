//! Tells the host that a stream has drained, up to a microsecond sooner than the driver does.
//!
//! The stream writes a number to mapped memory, which the host polls. A fence before that has the host see all that the
//! work wrote to its memory, and takes half a microsecond. Kernels need none: their views are device memory, a fault
//! brings its own fence, and a result is polled for its tag.

use super::{
    context::Context,
    driver::{self, call},
};
use crate::Result;
use core::{
    hint::spin_loop,
    sync::atomic::{
        AtomicBool, AtomicU32, AtomicU64,
        Ordering::{AcqRel, Acquire, Release},
    },
};
use cust::sys::CUstream;
use std::sync::Arc;

/// A few milliseconds. Work that takes longer than that is left to the driver, which also reports its errors.
const POLLS: u32 = 1 << 17;

pub struct Beacon {
    /// Two words of ever larger numbers: those without a fence, and those with one.
    words: *mut u8,
    last_asked: [AtomicU32; 2],
    /// How many commands may have written to the host, and how many of those a wait has covered.
    host_writes: AtomicU64,
    fenced_writes: AtomicU64,
    always_fences: AtomicBool,
    context: Arc<Context>,
}

impl Beacon {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self {
            words: context.bound(|| context.allocate_mapped(size_of::<[u32; 2]>()))?,
            last_asked: Default::default(),
            host_writes: 0.into(),
            fenced_writes: 0.into(),
            always_fences: false.into(),
            context: context.clone(),
        })
    }

    /// What has just been queued may write host memory.
    pub fn fence_next(&self) {
        self.host_writes.fetch_add(1, AcqRel);
    }

    /// From now on, such work may be queued unannounced.
    pub fn fence_always(&self) {
        self.always_fences.store(true, Release);
    }

    /// Waits for a stream.
    ///
    /// # Safety
    /// The stream is valid, the only one that this serves, and its context is bound.
    pub unsafe fn wait(&self, stream: CUstream) -> Result<()> {
        let writes = self.host_writes.load(Acquire);
        let fences = writes > self.fenced_writes.load(Acquire) || self.always_fences.load(Acquire);
        // SAFETY: the caller's promise.
        unsafe { self.drain(stream, fences)? };
        self.fenced_writes.fetch_max(writes, AcqRel);
        Ok(())
    }

    unsafe fn drain(&self, stream: CUstream, fences: bool) -> Result<()> {
        // SAFETY: as for `wait`. The word is aligned, and written whole.
        unsafe {
            if driver::cuStreamQuery(stream).is_ready("cuStreamQuery")? {
                return Ok(());
            }
            // Whoever has asked for a larger number did so after this thread's work was queued.
            let number = self.last_asked[usize::from(fences)].fetch_add(1, AcqRel).wrapping_add(1);
            let word = self.words.add(usize::from(fences) * size_of::<u32>());
            match fences {
                true => call!(cuStreamWriteValue32_v2(stream, word, number, 0))?,
                false => call!(cuMemsetD32Async(word, number, 1, stream))?,
            }
            for _ in 0..POLLS {
                if AtomicU32::from_ptr(word.cast()).load(Acquire).wrapping_sub(number).cast_signed() >= 0 {
                    return Ok(());
                }
                spin_loop();
            }
            call!(cuStreamSynchronize(stream))
        }
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        // SAFETY: its stream has drained.
        _ = self.context.bound(|| unsafe { call!(cuMemFreeHost(self.words)) });
    }
}
