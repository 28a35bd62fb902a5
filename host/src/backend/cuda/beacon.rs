//! Tells the host that a stream has drained, about half a microsecond sooner than the driver does.

use super::{
    context::Context,
    driver::{self, call},
};
use crate::Result;
use core::{
    hint::spin_loop,
    sync::atomic::{
        AtomicU32,
        Ordering::{Acquire, Relaxed},
    },
};
use cust::sys::CUstream;
use std::sync::Arc;

/// A few milliseconds. Work that takes longer than that is left to the driver, which also reports its errors.
const POLLS: u32 = 1 << 17;

/// A word of mapped memory to which a stream writes ever larger numbers.
pub struct Beacon {
    word: *mut u8,
    last_asked: AtomicU32,
    context: Arc<Context>,
}

impl Beacon {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let word = context.bound(|| context.allocate_mapped(size_of::<u32>()))?;
        Ok(Self { word, last_asked: 0.into(), context: context.clone() })
    }

    /// Waits for a stream.
    ///
    /// # Safety
    /// The stream is valid, the only one that this serves, and its context is bound.
    pub unsafe fn wait(&self, stream: CUstream) -> Result<()> {
        // SAFETY: the caller's promise. The word is aligned, and written whole.
        unsafe {
            if driver::cuStreamQuery(stream).is_ready("cuStreamQuery")? {
                return Ok(());
            }
            // Whoever has asked for a larger number did so after this thread's work was queued.
            let number = self.last_asked.fetch_add(1, Relaxed).wrapping_add(1);
            call!(cuStreamWriteValue32_v2(stream, self.word, number, 0))?;
            for _ in 0..POLLS {
                if AtomicU32::from_ptr(self.word.cast()).load(Acquire).wrapping_sub(number).cast_signed() >= 0 {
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
        _ = self.context.bound(|| unsafe { call!(cuMemFreeHost(self.word)) });
    }
}
