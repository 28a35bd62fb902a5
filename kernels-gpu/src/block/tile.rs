mod segmented;
mod selected;

use super::Block;
use crate::{
    arch::{self, Address, LANES, SharedAddress},
    chunk::Chunk,
    ops::BinaryOp,
    sink::Sink,
    source::{Source, Stage, moving_len},
    warp::Reader,
};
use core::marker::PhantomData;

/// Consecutive items of a source, in shared memory: block load and store.
///
/// It moves items to and from device memory in wide, coalesced accesses at any alignment, and gives each thread a run
/// of consecutive ones to work on. A run is `rows` chunks, each of 16 bytes or, for other sizes, one item. An odd
/// `rows` avoids bank conflicts. All threads call each method together.
#[doc(alias("BlockLoad", "BlockStore"))]
pub struct Tile<'k, S: Source, T = <S as Source>::Item> {
    block: Block<'k>,
    source: &'k S,
    /// Each warp has a part to itself, so most steps need no block barrier.
    part: SharedAddress,
    /// Items in a thread's run.
    run: u32,
    /// Where the part's items lie, how many there are, and how many are in the parts before it.
    items: SharedAddress,
    len: u32,
    before: u32,
    item: PhantomData<T>,
}

impl<'k, S: Source, T: Copy> Tile<'k, S, T> {
    const CHUNK_LEN: u32 = Chunk::<T>::LEN as u32;

    /// Items in a full tile.
    #[inline(always)]
    pub const fn capacity(threads: u32, rows: u32) -> u32 {
        threads * rows * Self::CHUNK_LEN
    }

    /// The shared memory that a launch must ask for.
    #[inline(always)]
    pub const fn shared_bytes(threads: u32, rows: u32) -> usize {
        let part = Self::capacity(LANES, rows) as usize;
        (threads / LANES) as usize * (S::FOOTPRINT.lead::<T>(part) + S::FOOTPRINT.bytes(part))
    }

    /// An empty tile, `offset` bytes into the launch's shared memory.
    ///
    /// # Safety
    /// `offset` is a multiple of 16, and `shared_bytes` from there on exist and are used for nothing else.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, source: &'k S, offset: u32, rows: u32) -> Self {
        let part = block.shared_address(offset).plus(Self::shared_bytes(block.warp().index() * LANES, rows));
        Self { block, source, part, run: rows * Self::CHUNK_LEN, items: part, len: 0, before: 0, item: PhantomData }
    }

    /// Items in this tile when it is full.
    #[inline(always)]
    pub fn full_len(&self) -> usize {
        (self.block.threads() * self.run) as usize
    }

    #[inline(always)]
    pub(crate) fn source_len(&self) -> usize {
        self.source.len()
    }

    /// Starts moving into the cache what a load would read from `start` on.
    #[inline(always)]
    pub fn prefetch(&self, start: usize) {
        self.source.prefetch(self.block.warp(), start.saturating_add(self.part_start() as usize), self.part_capacity());
    }

    /// Combines the items of this thread's run, if it has any.
    #[inline(always)]
    pub fn reduce_run(&self, op: impl BinaryOp<T>) -> Option<T> {
        let mut total = None;
        self.for_each_chunk(
            #[inline(always)]
            |_, chunk, len| {
                for index in 0..len {
                    // SAFETY: the chunk holds `len` items.
                    total = Some(op.append(total, unsafe { chunk.get(index) }));
                }
            },
        );
        total
    }

    /// Replaces each item of this thread's run, in order.
    #[inline(always)]
    pub fn update_run(&mut self, mut update: impl FnMut(T) -> T) {
        self.for_each_chunk(
            #[inline(always)]
            |address, chunk, len| {
                // SAFETY: the chunk holds `len` items, and came from that address.
                unsafe { Chunk::from_fn(len, |index| update(chunk.get(index))).store_aligned(address, len) }
            },
        );
        self.block.warp().barrier();
    }

    /// Writes the tile's items from `start` on, as far as the sink has room.
    #[inline(always)]
    pub fn store(&self, sink: &impl Sink<Item = T>, start: usize) {
        let start = start.saturating_add(self.before as usize);
        let len = sink.len().saturating_sub(start).min(self.len as usize) as u32;
        let vector = Chunk::<T>::LEN;
        // SAFETY: `len` items are in the part, and fit in the sink.
        unsafe {
            if sink.items_until_aligned(start, vector) == 0 {
                self.store_chunks::<true>(sink, start, 0, len, vector);
            } else {
                // Vectors cannot be aligned at both ends. Shifting them as they leave shared memory is the cheap way.
                let head = len.min(sink.items_until_aligned(start, 2 * vector) as u32);
                self.store_singly(sink, start, 0, head);
                self.store_chunks::<false>(sink, start, head, len, vector);
            }
        }
    }

    /// Stages up to `len` items from `start` on, which fit in the part.
    ///
    /// Returns a reader of it and, if it is already just what the part should hold, where.
    #[inline(always)]
    fn stage(&mut self, start: usize, len: u32) -> (Reader<'k, S>, Option<SharedAddress>) {
        let (warp, capacity) = (self.block.warp(), self.part_capacity());
        let stage = Stage { address: self.part.plus(S::FOOTPRINT.lead::<T>(capacity as usize)), start, capacity };
        (self.items, self.len) = (self.part, self.source.len_from(start, len));
        warp.barrier();
        // SAFETY: the items exist, and `shared_bytes` has room for the stage. The chunk length suits the source.
        unsafe {
            let ready = if self.len > 0 { self.source.stage(warp, stage, start, self.len) } else { None };
            arch::finish_staging();
            warp.barrier();
            (Reader::new(warp, self.source, Some(stage), start, self.len, moving_len::<S, T>()), ready)
        }
    }

    /// Writes the part's items `from..end` in chunks of `len`, which are aligned in the sink, and then what is left.
    #[inline(always)]
    unsafe fn store_chunks<const ALIGNED: bool>(
        &self,
        sink: &impl Sink<Item = T>,
        start: usize,
        from: u32,
        end: u32,
        len: usize,
    ) {
        let whole = end - (end - from) % len as u32;
        let mut offset = from + self.block.warp().lane() * len as u32;
        while offset < whole {
            arch::keep_loop_rolled();
            let address = self.address(offset);
            // SAFETY: the caller's promise.
            unsafe {
                let chunk = if ALIGNED { Chunk::load_aligned(address, len) } else { Chunk::load(address, [0], len)[0] };
                sink.write(start + offset as usize, chunk, len);
            }
            offset += LANES * len as u32;
        }
        // SAFETY: the caller's promise.
        unsafe { self.store_singly(sink, start, whole, end) };
    }

    /// Writes the part's items `from..end`, of which there are at most 32.
    #[inline(always)]
    unsafe fn store_singly(&self, sink: &impl Sink<Item = T>, start: usize, from: u32, end: u32) {
        let offset = from + self.block.warp().lane();
        if offset < end {
            // SAFETY: the caller's promise.
            unsafe { sink.write(start + offset as usize, Chunk::load_aligned(self.address(offset), 1), 1) };
        }
    }

    /// Shows `visit` this thread's run in full chunks, then what is left of it in chunks of one.
    #[inline(always)]
    fn for_each_chunk(&self, mut visit: impl FnMut(SharedAddress, Chunk<T>, usize)) {
        let mut offset = self.block.warp().lane() * self.run;
        let end = self.len.min(offset + self.run);
        // SAFETY: the items are in the part, each chunk at a multiple of its length.
        unsafe {
            while offset + Self::CHUNK_LEN <= end {
                if size_of::<T>() > 8 {
                    arch::keep_loop_rolled();
                }
                visit(
                    self.address(offset),
                    Chunk::load_aligned(self.address(offset), Chunk::<T>::LEN),
                    Chunk::<T>::LEN,
                );
                offset += Self::CHUNK_LEN;
            }
            while Self::CHUNK_LEN > 1 && offset < end {
                arch::keep_loop_rolled();
                visit(self.address(offset), Chunk::load_aligned(self.address(offset), 1), 1);
                offset += 1;
            }
        }
    }

    #[inline(always)]
    pub(crate) fn part_capacity(&self) -> u32 {
        LANES * self.run
    }

    #[inline(always)]
    pub(crate) fn part_start(&self) -> u32 {
        self.block.warp().index() * self.part_capacity()
    }

    #[inline(always)]
    fn address(&self, offset: u32) -> SharedAddress {
        self.items.plus(offset as usize * size_of::<T>())
    }
}

impl<S: Source<Item = T>, T: Copy> Tile<'_, S, T> {
    /// Fills the tile from `start` on, as far as the source goes.
    #[inline(always)]
    pub fn load(&mut self, start: usize) {
        self.before = self.part_start();
        self.load_part(start.saturating_add(self.part_start() as usize), self.part_capacity());
    }

    /// Fills this warp's part with up to `len` items from `start` on, which fit. Only the warp calls it together.
    #[inline(always)]
    pub(crate) fn load_part(&mut self, start: usize, len: u32) {
        match self.stage(start, len) {
            (_, Some(ready)) => self.items = ready,
            (reader, None) => {
                reader.for_each_chunk(
                    #[inline(always)]
                    // SAFETY: a chunk's offset is a multiple of its length, and behind what is still to be read.
                    |row| unsafe { row.to_chunk().store_aligned(self.address(row.offset), row.len) },
                );
                self.block.warp().barrier();
            }
        }
    }
}
