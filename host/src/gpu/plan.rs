//! Fits a kernel's tuning to an input.

use super::{Gpu, Shape};
use crate::{
    Error, Result, Source,
    block::Tile,
    tuning::{Table, Tuning},
};
use warpfold_kernels::{
    Extent,
    arch::{LANES, VECTOR_BYTES},
    chunk::Chunk,
    device::{Control, Tiling},
    warp::Marks,
};

/// Up to this many rows, one block is quicker than several that must talk.
const LONE_BLOCK_ROWS: usize = 4;

/// A source whose length is on the device may turn out short, and each idle block would still have to start.
const MOST_BLOCKS_FOR_A_COUNT: u32 = 16;

/// A launch whose warps take spans of `rows` rows in turns.
pub(crate) struct SpanPlan {
    pub shape: Shape,
    pub rows: u32,
}

/// A launch whose blocks stage tiles in shared memory.
pub(crate) struct TilePlan {
    pub shape: Shape,
    pub rows: u32,
    pub tiles: u32,
    lookahead: u32,
}

impl TilePlan {
    pub fn tiling(&self, control: Control) -> Tiling {
        Tiling { rows: self.rows, tiles: self.tiles, lookahead: self.lookahead, control }
    }
}

impl Gpu {
    /// Plans to read `source` in chunks of `chunk_len`, in blocks of at most `max_threads`.
    pub(crate) fn plan_spans(
        &self,
        table: &Table,
        source: &impl Source,
        chunk_len: usize,
        max_threads: u32,
    ) -> Result<SpanPlan> {
        Ok(self.plan_spans_over(table, bound(source)?, chunk_len, max_threads))
    }

    /// The same, for so many items.
    #[inline(never)]
    pub(crate) fn plan_spans_over(
        &self,
        table: &Table,
        (len, extent): (usize, Extent),
        chunk_len: usize,
        max_threads: u32,
    ) -> SpanPlan {
        let chunks = len.div_ceil(chunk_len);
        let Tuning { threads, rows, blocks, .. } = table.for_chunk_len(chunk_len);
        let blocks = if extent == Extent::Exact { blocks } else { blocks.min(MOST_BLOCKS_FOR_A_COUNT) };
        let threads = fewer_threads(threads.min(max_threads), chunks);
        let rows = self.fewer_rows(rows, threads, chunks);
        let spans = chunks.div_ceil((threads * rows) as usize);
        SpanPlan { shape: Shape::new(self.blocks(blocks, spans), threads), rows }
    }

    /// Plans to stage `source` in tiles of `T`, in blocks of at most `max_threads`.
    pub(crate) fn plan_tiles<S: Source, T: Copy>(
        &self,
        table: &Table,
        source: &S,
        max_threads: u32,
    ) -> Result<TilePlan> {
        self.plan_tiles_of::<T>(table, checked_len(source)?, &Tile::<S, T>::shared_bytes, max_threads)
    }

    /// Plans tiles of `T` that take `shared_bytes(threads, rows)`.
    pub(crate) fn plan_tiles_of<T: Copy>(
        &self,
        table: &Table,
        len: usize,
        shared_bytes: &dyn Fn(u32, u32) -> usize,
        max_threads: u32,
    ) -> Result<TilePlan> {
        self.fit_tiles(table, len, Chunk::<T>::LEN, shared_bytes, (max_threads, u32::MAX))
    }

    /// The same, where each item has a bit in its thread's marks.
    pub(crate) fn plan_marked_tiles<T: Copy>(
        &self,
        table: &Table,
        len: usize,
        shared_bytes: &dyn Fn(u32, u32) -> usize,
        max_threads: u32,
    ) -> Result<TilePlan> {
        let max_rows = Marks::MAX_RUN / Chunk::<T>::LEN as u32;
        self.fit_tiles(table, len, Chunk::<T>::LEN, shared_bytes, (max_threads, max_rows))
    }

    #[inline(never)]
    fn fit_tiles(
        &self,
        table: &Table,
        len: usize,
        chunk_len: usize,
        shared_bytes: &dyn Fn(u32, u32) -> usize,
        (max_threads, max_rows): (u32, u32),
    ) -> Result<TilePlan> {
        let (chunks, tuning) = (len.div_ceil(chunk_len), table.for_chunk_len(chunk_len));

        // The table counts in vectors. Larger chunks get as many bytes, in fewer rows and, if need be, fewer threads.
        let chunk_bytes = (shared_bytes(LANES, 1) - shared_bytes(LANES, 0)) / LANES as usize;
        let budget = (tuning.threads * tuning.rows) as usize * VECTOR_BYTES / chunk_bytes;
        let threads = fewer_threads(tuning.threads.min(max_threads), (budget & !31).min(chunks));
        let most_rows = ((budget / threads as usize) as u32).clamp(1, max_rows);
        let rows = (self.fewer_rows(most_rows, threads, chunks) | 1).min(most_rows);

        let (tiles, bytes) = (chunks.div_ceil((threads * rows) as usize).max(1), shared_bytes(threads, rows));
        let shape = Shape::new(self.blocks(tuning.blocks, tiles), threads).with_shared_bytes(bytes);
        let lookahead = (tuning.lookahead_kib as usize * 1024 / bytes).min(i32::MAX as usize) as u32;
        let limit = i32::MAX as usize * (threads * rows) as usize * chunk_len;
        let tiles = i32::try_from(tiles).map_err(|_| Error::TooLong { len, limit })? as u32;
        Ok(TilePlan { shape, rows, tiles, lookahead })
    }

    /// A launch whose threads take turns at `len` things, and all run at once.
    pub(crate) fn covering(&self, len: usize) -> Shape {
        Shape::new(self.blocks(8, len.div_ceil(256)), 256)
    }

    /// At most `rows`. Fewer spread a small input over more multiprocessors.
    fn fewer_rows(&self, rows: u32, threads: u32, chunks: usize) -> u32 {
        let rows_over = |blocks: u32| chunks.div_ceil((threads * blocks) as usize).clamp(1, rows as usize) as u32;
        rows_over(if chunks <= LONE_BLOCK_ROWS * threads as usize { 1 } else { self.device().multiprocessors })
    }

    fn blocks(&self, per_multiprocessor: u32, useful: usize) -> u32 {
        useful.clamp(1, (per_multiprocessor * self.device().multiprocessors) as usize) as u32
    }
}

/// The length of a source that algorithms accept, or the most that it can be.
pub(crate) fn checked_len(source: &impl Source) -> Result<usize> {
    match (source.extent(), source.len()) {
        (Extent::Mismatch(left, right), _) => Err(Error::LengthMismatch { left, right }),
        (_, len) if len > isize::MAX as usize => Err(Error::TooLong { len, limit: isize::MAX as usize }),
        (_, len) => Ok(len),
    }
}

/// That length, and which of the two it is.
pub(crate) fn bound(source: &impl Source) -> Result<(usize, Extent)> {
    Ok((checked_len(source)?, source.extent()))
}

/// At most `threads`, in whole warps, and no more than `useful` needs.
fn fewer_threads(threads: u32, useful: usize) -> u32 {
    (useful.clamp(1, threads as usize) as u32).next_multiple_of(LANES)
}
