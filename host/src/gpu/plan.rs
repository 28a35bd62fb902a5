//! Fits a kernel's tuning to an input.

use super::{Gpu, Shape};
use crate::{
    Error, Result, Source,
    block::Tile,
    tuning::{Table, Tuning, max_threads},
};
use warpfold_kernels::{
    arch::{LANES, VECTOR_BYTES},
    chunk::Chunk,
    device::{Control, Tiling},
};

/// Up to this many rows, one block is quicker than several that must talk.
const LONE_TILE_ROWS: u32 = 5;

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
    /// Plans to read `source` in chunks of `chunk_len`, with a kernel that holds `T`s.
    pub(crate) fn plan_spans<T>(&self, table: &Table, source: &impl Source, chunk_len: usize) -> Result<SpanPlan> {
        let chunks = checked_len(source)?.div_ceil(chunk_len);
        let Tuning { threads, rows, blocks, .. } = table.for_chunk_len(chunk_len);
        let threads = fewer_threads(threads.min(max_threads::<T>()), chunks.div_ceil(rows as usize));
        let spans = chunks.div_ceil((threads * rows) as usize);
        Ok(SpanPlan { shape: Shape::new(self.blocks(blocks, spans), threads), rows })
    }

    /// Plans to stage `source` in tiles of `T`.
    pub(crate) fn plan_tiles<T: Copy>(&self, table: &Table, source: &impl Source) -> Result<TilePlan> {
        let chunks = checked_len(source)?.div_ceil(Chunk::<T>::LEN);
        let tuning = table.for_chunk_len(Chunk::<T>::LEN);

        // The table counts in vectors. Other chunks get as many bytes, in other numbers of rows and, if need be, threads.
        let budget = (tuning.threads * tuning.rows) as usize * VECTOR_BYTES / Tile::<T>::shared_bytes(1, 1);
        let threads = fewer_threads(tuning.threads.min(max_threads::<T>()), (budget & !31).min(chunks));
        let most_rows = (budget / threads as usize).max(1) as u32;

        // Smaller tiles spread a small input over more multiprocessors.
        let rows_over = |blocks: u32| chunks.div_ceil((threads * blocks) as usize).min(most_rows as usize) as u32;
        let rows = if rows_over(1) <= LONE_TILE_ROWS { rows_over(1) } else { rows_over(self.device().multiprocessors) };
        let rows = (rows | 1).min(most_rows);

        let (tiles, bytes) =
            (chunks.div_ceil((threads * rows) as usize).max(1), Tile::<T>::shared_bytes(threads, rows));
        let shape = Shape::new(self.blocks(tuning.blocks, tiles), threads).with_shared_bytes(bytes);
        let lookahead = (tuning.lookahead_kib as usize * 1024 / bytes).min(i32::MAX as usize) as u32;
        let limit = i32::MAX as usize * Tile::<T>::capacity(threads, rows) as usize;
        let tiles = i32::try_from(tiles).map_err(|_| Error::TooLong { len: source.len(), limit })? as u32;
        Ok(TilePlan { shape, rows, tiles, lookahead })
    }

    fn blocks(&self, per_multiprocessor: u32, useful: usize) -> u32 {
        useful.clamp(1, (per_multiprocessor * self.device().multiprocessors) as usize) as u32
    }
}

/// The length of a source that algorithms accept.
pub(crate) fn checked_len(source: &impl Source) -> Result<usize> {
    match (source.mismatch(), source.len()) {
        (Some((left, right)), _) => Err(Error::LengthMismatch { left, right }),
        (None, len) if len > isize::MAX as usize => Err(Error::TooLong { len, limit: isize::MAX as usize }),
        (None, len) => Ok(len),
    }
}

/// At most `threads`, in whole warps, and no more than `useful` needs.
fn fewer_threads(threads: u32, useful: usize) -> u32 {
    (useful.clamp(1, threads as usize) as u32).next_multiple_of(LANES)
}
