use super::Block;
use crate::{
    arch::{Address, LANES, SharedAddress},
    chunk::Chunk,
    ops::{BinaryOp, Sum},
    sink::Sink,
    source::{Source, moving_len},
};
use core::{marker::PhantomData, mem::MaybeUninit};

/// Consecutive items staged in shared memory: block load and store.
///
/// It moves items to and from device memory in wide, coalesced accesses at any alignment, and gives each thread a run of
/// consecutive ones to work on. A run is `rows` chunks, each of 16 bytes or, for other sizes, one item. An odd `rows`
/// avoids bank conflicts. All threads call each method together.
#[doc(alias("BlockLoad", "BlockStore"))]
pub struct Tile<'k, T> {
    block: Block<'k>,
    /// Each warp has a part to itself, so most steps need no block barrier.
    part: SharedAddress,
    /// Items in a thread's run.
    run: u32,
    /// Items in this warp's part, and in the parts before it.
    len: u32,
    before: u32,
    items: PhantomData<T>,
}

impl<'k, T: Copy> Tile<'k, T> {
    const CHUNK_LEN: u32 = Chunk::<T>::LEN as u32;

    /// Items in a full tile.
    #[inline(always)]
    pub const fn capacity(threads: u32, rows: u32) -> u32 {
        threads * rows * Self::CHUNK_LEN
    }

    /// The shared memory that a launch must ask for.
    pub const fn shared_bytes(threads: u32, rows: u32) -> usize {
        Self::capacity(threads, rows) as usize * size_of::<T>()
    }

    /// An empty tile, `offset` bytes into the launch's shared memory.
    ///
    /// # Safety
    /// `offset` is a multiple of 16, and `shared_bytes` from there on exist and are used for nothing else.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, offset: u32, rows: u32) -> Self {
        let part = block.shared_address(offset).plus(block.warp().index() as usize * Self::shared_bytes(LANES, rows));
        Self { block, part, run: rows * Self::CHUNK_LEN, len: 0, before: 0, items: PhantomData }
    }

    /// Items in this tile when it is full.
    #[inline(always)]
    pub fn full_len(&self) -> usize {
        (self.block.threads() * self.run) as usize
    }

    /// Starts moving into the cache what `load` would read from `start` on.
    #[inline(always)]
    pub fn prefetch(&self, source: &impl Source, start: usize) {
        source.prefetch(self.block.warp(), start.saturating_add(self.part_start() as usize), self.part_capacity());
    }

    /// Fills the tile from `start` on, as far as the source goes.
    #[inline(always)]
    pub fn load<S: Source<Item = T>>(&mut self, source: &S, start: usize) {
        let warp = self.block.warp();
        self.before = self.part_start();
        let start = start.saturating_add(self.before as usize);
        self.len = source.len().saturating_sub(start).min(self.part_capacity() as usize) as u32;
        warp.barrier();
        // SAFETY: the chunk length suits the source. A chunk's offset is a multiple of its length, and within the part.
        unsafe {
            warp.read(
                source,
                start,
                self.len,
                moving_len::<S, T>(),
                #[inline(always)]
                |row| {
                    if row.present {
                        Chunk::from_fn(row.len, |index| row.item(index))
                            .store_aligned(self.address(row.offset), row.len);
                    }
                },
            );
        }
        warp.barrier();
    }

    /// Reads as many items as `load` would, and keeps those that are `Some`, in order. Returns their number.
    #[inline(always)]
    pub fn load_selected<S: Source<Item = Option<T>>>(&mut self, source: &S, start: usize) -> u32 {
        let (warp, mut kept) = (self.block.warp(), 0);
        warp.barrier();
        // SAFETY: the chunk length suits the source, and no more items are kept than read, so they fit in the part.
        unsafe {
            warp.read(
                source,
                start.saturating_add(self.part_start() as usize),
                self.part_capacity(),
                moving_len::<S, T>(),
                #[inline(always)]
                |row| {
                    let mut keep = 0u32;
                    let mut items = [MaybeUninit::uninit(); 16];
                    if row.present {
                        for index in 0..row.len {
                            if let Some(item) = row.item(index) {
                                (items[index], keep) = (MaybeUninit::new(item), keep | 1 << index);
                            }
                        }
                    }
                    let through = warp.inclusive_scan(keep.count_ones(), Sum);
                    let mut address = self.address(kept + through - keep.count_ones());
                    for index in 0..row.len {
                        let kept = keep >> index & 1 == 1;
                        if kept {
                            Chunk::of(items[index].assume_init()).store_aligned(address, 1);
                        }
                        address = address.plus(usize::from(kept) * size_of::<T>());
                    }
                    kept += warp.shuffle(through, LANES - 1);
                },
            );
        }
        let rank = self.block.rank_warps(kept);
        (self.len, self.before) = (kept, rank.before);
        rank.total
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
            if vector == 1 || sink.items_until_aligned(start, vector) == 0 {
                let whole = len - len % vector as u32;
                self.store_chunks::<true>(sink, start, 0, whole, vector);
                self.store_chunks::<true>(sink, start, whole, len, 1);
            } else {
                // Vectors cannot be aligned at both ends. Words can be shifted, and rows of them still fill cache lines.
                let word = vector.div_ceil(4);
                let head = len.min(sink.items_until_aligned(start, 8 * word) as u32);
                let whole = len - (len - head) % word as u32;
                self.store_chunks::<true>(sink, start, 0, head, 1);
                self.store_chunks::<false>(sink, start, head, whole, word);
                self.store_chunks::<true>(sink, start, whole, len, 1);
            }
        }
    }

    /// Writes the part's items `from..end` in chunks of `len`, which are aligned in the sink.
    #[inline(always)]
    unsafe fn store_chunks<const ALIGNED: bool>(
        &self,
        sink: &impl Sink<Item = T>,
        start: usize,
        from: u32,
        end: u32,
        len: usize,
    ) {
        let mut offset = from + self.block.warp().lane() * len as u32;
        while offset < end {
            let address = self.address(offset);
            // SAFETY: the caller's promise.
            unsafe {
                let chunk = if ALIGNED { Chunk::load_aligned(address, len) } else { Chunk::load(address, [0], len)[0] };
                sink.write(start + offset as usize, chunk, len);
            }
            offset += LANES * len as u32;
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
                visit(
                    self.address(offset),
                    Chunk::load_aligned(self.address(offset), Chunk::<T>::LEN),
                    Chunk::<T>::LEN,
                );
                offset += Self::CHUNK_LEN;
            }
            while Self::CHUNK_LEN > 1 && offset < end {
                visit(self.address(offset), Chunk::load_aligned(self.address(offset), 1), 1);
                offset += 1;
            }
        }
    }

    #[inline(always)]
    fn part_capacity(&self) -> u32 {
        LANES * self.run
    }

    #[inline(always)]
    fn part_start(&self) -> u32 {
        self.block.warp().index() * self.part_capacity()
    }

    #[inline(always)]
    fn address(&self, offset: u32) -> SharedAddress {
        self.part.plus(offset as usize * size_of::<T>())
    }
}
