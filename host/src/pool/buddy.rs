use super::{ALIGNMENT, MemoryResource, Statistics, buddy_tree::BuddyTree};
use crate::{Error, Gpu, Mark, Result, Stream, backend::Global, sync::Lock};
use alloc::format;
use rangemap::RangeMap;
use warpfold_kernels::arch::Address;

/// Cuts one fixed arena into blocks whose sizes are powers of two, and joins them again as they are freed.
///
/// The arena is its cap. Trimming gives the arena back if nothing is in use, and the next allocation takes it again.
pub struct BuddyPool {
    home: Stream,
    bytes: usize,
    state: Lock<State>,
}

struct State {
    arena: Option<Global>,
    blocks: BuddyTree,
    /// When each part of the arena was last given up.
    freed: RangeMap<usize, Mark>,
    statistics: Statistics,
}

impl BuddyPool {
    /// Allocates an arena of `bytes`, rounded down to a multiple of 256, on `gpu`'s device.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        if bytes < ALIGNMENT {
            return Err(Error::InvalidArgument(format!("an arena needs at least {ALIGNMENT} bytes, not {bytes}")));
        }
        let bytes = gpu.checked_bytes((bytes - bytes % ALIGNMENT) as u128)?;
        let state = State {
            arena: None,
            blocks: BuddyTree::new(bytes),
            freed: RangeMap::new(),
            statistics: Statistics::default(),
        };
        let pool = Self { home: gpu.stream().clone(), bytes, state: Lock::new(state) };
        gpu.retry_after_trim(|| pool.arena(&mut pool.state.lock()))?;
        Ok(pool)
    }

    fn arena(&self, state: &mut State) -> Result<Global> {
        if let Some(arena) = state.arena {
            return Ok(arena);
        }
        let arena = Global(self.home.backend().allocate(self.bytes)?);
        state.freed.insert(0..self.bytes, self.home.mark());
        state.statistics.reserved_bytes = self.bytes;
        state.statistics.driver_allocations += 1;
        Ok(*state.arena.insert(arena))
    }

    fn release_unused_arena(&self) -> Result<()> {
        let mut state = self.state.lock();
        if let Some(arena) = state.arena.filter(|_| state.statistics.used_bytes == 0) {
            state.freed.iter().try_for_each(|(_, mark)| self.home.queue_wait(mark))?;
            // SAFETY: every use of it comes before those marks.
            unsafe { self.home.backend().free(arena.0, self.bytes) };
            state.freed.clear();
            (state.arena, state.statistics.reserved_bytes) = (None, 0);
        }
        Ok(())
    }
}

fn block_size(bytes: usize) -> usize {
    bytes.next_power_of_two().max(ALIGNMENT)
}

// SAFETY: the tree hands out each byte once at a time, and the stream waits for whoever had it before.
unsafe impl MemoryResource for BuddyPool {
    fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8> {
        self.home.check_same_device(stream)?;
        let (size, state) = (block_size(bytes), &mut *self.state.lock());
        let arena = self.arena(state)?;
        let Some(offset) = state.blocks.take(size) else {
            return Err(Error::PoolFull { bytes: size, used: state.statistics.used_bytes, cap: self.bytes });
        };
        let waited = state.freed.overlapping(offset..offset + size).try_for_each(|(_, mark)| stream.queue_wait(mark));
        waited.inspect_err(|_| state.blocks.give_back(offset))?;
        state.statistics.count_allocation(size);
        Ok(arena.plus(offset).0)
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize, stream: &Stream) {
        let (size, mut state) = (block_size(bytes), self.state.lock());
        let offset = start.addr() - state.arena.expect("the arena stays while a block is in use").0.addr();
        state.blocks.give_back(offset);
        state.freed.insert(offset..offset + size, stream.mark());
        state.statistics.used_bytes -= size;
    }

    fn trim(&self, keep_bytes: usize) -> Result<()> {
        if keep_bytes < self.bytes {
            self.release_unused_arena()?;
        }
        self.home.backend().trim(0)
    }

    fn statistics(&self) -> Statistics {
        self.state.lock().statistics
    }
}

impl Drop for BuddyPool {
    fn drop(&mut self) {
        // It fails only in a lost context, whose memory is gone anyway.
        _ = self.release_unused_arena();
    }
}
