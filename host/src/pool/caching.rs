use super::{ALIGNMENT, MemoryResource, Statistics};
use crate::{Error, Gpu, Mark, Result, Stream, backend::Global, sync::Lock};
use alloc::{
    collections::{BTreeMap, VecDeque},
    vec::Vec,
};

/// Each doubling of size has this many classes, until they are `COARSEST_STEP` apart.
const CLASSES_PER_DOUBLING: usize = 8;
const COARSEST_STEP: usize = 64 << 20;

/// Sizes that never come again must not fill the device, so it reserves at most this many times its peak use, and a
/// floor.
const RESERVE_PER_PEAK: usize = 4;
const RESERVE_FLOOR: usize = 64 << 20;

/// Keeps freed blocks by size class and stream, so that a warm loop never calls the driver. It is the default.
///
/// A size is rounded up by at most an eighth. A stream takes another's block only once that one's work is done, so the
/// pool never makes one stream wait for another.
pub struct CachingPool {
    home: Stream,
    cap: usize,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// By size and by the stream that freed them, oldest first. No list is empty.
    cached: BTreeMap<(usize, u64), VecDeque<Block>>,
    statistics: Statistics,
}

struct Block {
    start: Global,
    freed: Mark,
}

impl CachingPool {
    /// An empty pool on `gpu`'s device.
    pub fn new(gpu: &Gpu) -> Self {
        Self::on(gpu.stream())
    }

    /// Reserves at most `bytes`.
    pub fn with_cap(mut self, bytes: usize) -> Self {
        self.cap = bytes;
        self
    }

    pub(crate) fn on(stream: &Stream) -> Self {
        Self { home: stream.clone(), cap: usize::MAX, state: Lock::default() }
    }

    fn allocate_anew(&self, state: &mut State, size: usize, stream: &Stream) -> Result<*mut u8> {
        state.statistics.check_cap(size, self.cap)?;
        let peak = state.statistics.peak_used_bytes.max(state.statistics.used_bytes + size);
        state.evict(self.cap.min(peak.saturating_mul(RESERVE_PER_PEAK).max(RESERVE_FLOOR)) - size);
        let start = match stream.backend().allocate(size) {
            Err(Error::OutOfMemory { .. }) if !state.cached.is_empty() => {
                state.evict_and_wait(0)?;
                stream.backend().allocate(size)
            }
            result => result,
        }?;
        state.statistics.reserved_bytes += size;
        state.statistics.driver_allocations += 1;
        Ok(start)
    }
}

fn size_class(bytes: usize) -> usize {
    bytes.next_multiple_of(((1 << bytes.max(1).ilog2()) / CLASSES_PER_DOUBLING).clamp(ALIGNMENT, COARSEST_STEP))
}

impl State {
    /// The stream's own newest block, which is the likeliest to be in the cache, or another's that is no longer in use.
    fn reuse(&mut self, size: usize, stream: &Stream) -> Result<Option<Block>> {
        if let Some(block) = self.take((size, stream.id()), VecDeque::pop_back) {
            return Ok(Some(block));
        }
        for (&key, blocks) in self.cached.range((size, 0)..=(size, u64::MAX)) {
            if blocks[0].freed.is_reached()? {
                return Ok(self.take(key, VecDeque::pop_front));
            }
        }
        Ok(None)
    }

    fn take(&mut self, key: (usize, u64), pop: fn(&mut VecDeque<Block>) -> Option<Block>) -> Option<Block> {
        let blocks = self.cached.get_mut(&key)?;
        let block = pop(blocks);
        if blocks.is_empty() {
            self.cached.remove(&key);
        }
        block
    }

    /// Frees blocks, largest first, until no more than `keep_bytes` are reserved. Returns the streams that free them.
    fn evict(&mut self, keep_bytes: usize) -> Vec<Stream> {
        let mut streams = Vec::new();
        while self.statistics.reserved_bytes > keep_bytes
            && let Some(key @ (size, _)) = self.cached.keys().next_back().copied()
            && let Some(Block { start, freed }) = self.take(key, VecDeque::pop_front)
        {
            // SAFETY: it came from this device, and its uses come before the mark.
            unsafe { freed.stream().backend().free(start.0, size) };
            self.statistics.reserved_bytes -= size;
            if !streams.contains(freed.stream()) {
                streams.push(freed.stream().clone());
            }
        }
        streams
    }

    fn evict_and_wait(&mut self, keep_bytes: usize) -> Result<()> {
        self.evict(keep_bytes).iter().try_for_each(Stream::wait)
    }
}

// SAFETY: a block goes to the stream that freed it, or to another once its mark is reached.
unsafe impl MemoryResource for CachingPool {
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8> {
        self.home.check_same_device(stream)?;
        let (size, mut state) = (size_class(bytes), self.state.lock());
        let start = match state.reuse(size, stream)? {
            Some(block) => block.start.0,
            None => self.allocate_anew(&mut state, size, stream)?,
        };
        state.statistics.count_allocation(size);
        Ok(start)
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize, stream: &Stream) {
        let (size, mut state) = (size_class(bytes), self.state.lock());
        state
            .cached
            .entry((size, stream.id()))
            .or_default()
            .push_back(Block { start: Global(start), freed: stream.mark() });
        state.statistics.used_bytes -= size;
    }

    fn trim(&self, keep_bytes: usize) -> Result<()> {
        self.state.lock().evict_and_wait(keep_bytes)?;
        self.home.backend().trim(0)
    }

    fn statistics(&self) -> Statistics {
        self.state.lock().statistics
    }
}

impl Drop for CachingPool {
    fn drop(&mut self) {
        self.state.lock().evict(0);
    }
}
