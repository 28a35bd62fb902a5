use super::{Digits, Ledger};
use crate::{
    Argument, Length,
    block::{Block, RADIX},
    chunk::Chunk,
    kernel::Kernel,
    ops::Sum,
    sink::{Sink, SliceMut},
};
use core::sync::atomic::Ordering::Relaxed;

/// Sorts bytes that have nothing with them, by writing each value as often as it was counted.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct WriteRuns<'a> {
    pub len: Length<'a>,
    pub digits: Digits,
    pub ledger: Ledger<'a>,
    pub output: SliceMut<'a, u8>,
}

impl WriteRuns<'_> {
    /// The shared memory that it needs, with [`RADIX`] threads.
    pub const SHARED_BYTES: usize = RADIX as usize * size_of::<usize>();
}

// SAFETY: all threads reach the scan and the barrier, and each byte is written by one.
unsafe impl Kernel for WriteRuns<'_> {
    const MAX_THREADS: u32 = RADIX;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        const CHUNK: usize = Chunk::<u8>::LEN;
        let (output, len) = (&self.output, self.len.most());
        if len == 0 || len > Sink::len(output) {
            // Nothing was counted.
            return;
        }
        // SAFETY: each thread writes one before the barrier.
        let ends = unsafe { block.shared::<usize>(0, RADIX) };
        let count = self.ledger.count(block, 0, 0, self.digits.value_at(0, block.thread())).load(Relaxed);
        ends.set(block.thread(), block.inclusive_scan(count as usize, Sum));
        block.barrier();

        // Each thread goes up the output, so its run only ever moves on.
        let (mut run, mut end) = (0, ends.get(0));
        let mut byte_at = |index: usize| {
            if end <= index {
                run = (0..RADIX.ilog2())
                    .rev()
                    .fold(0, |run, bit| if ends.get(run + (1 << bit) - 1) <= index { run + (1 << bit) } else { run });
                end = ends.get(run);
            }
            (self.digits.value_at(0, run) as u8, end)
        };
        let head = output.items_until_aligned(0, CHUNK).min(len);
        if block.global_thread() < head {
            output.set(block, block.global_thread(), byte_at(block.global_thread()).0);
        }
        for start in
            (head + CHUNK * block.global_thread()..len).step_by((CHUNK * (block.blocks() * RADIX) as usize).max(1))
        {
            match byte_at(start) {
                // SAFETY: the chunk is aligned, and there is room for it.
                (byte, end) if start + CHUNK <= end.min(len) => unsafe {
                    output.write(start, Chunk::from_fn(CHUNK, |_| byte), CHUNK)
                },
                _ => (start..len.min(start + CHUNK)).for_each(|index| output.set(block, index, byte_at(index).0)),
            }
        }
    }
}
