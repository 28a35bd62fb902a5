//! Lengths on both sides of every boundary at which a kernel changes what it does.

use super::{Guarded, Outcome, backend::TINY, gpu, is_emulated, samples, tiny_tiles};
use fastrand::Rng;
use std::{collections::BTreeSet, fmt};
use warpfold::{
    Gpu,
    block::Tile,
    tuning::{Table, Tables, Tuning},
};
use warpfold_tests::items::Sample;

/// Tiles that look back together, and the groups that one look-back spans.
const GROUP: usize = 32;
const WINDOW: usize = 16;

/// The most rows that one block takes alone.
const LONE_TILE_ROWS: usize = 5;

/// Three warps and three rows, so that nothing is a power of two, with few blocks and some prefetch.
const ODD: Tuning = Tuning { threads: 96, rows: 3, blocks: 1, lookahead_kib: 16 };

/// One run of an algorithm.
pub struct Case {
    pub gpu: Gpu,
    pub len: usize,
    tuning: &'static str,
    input_offset: usize,
    output_offset: usize,
    seed: u64,
}

impl Case {
    /// One of a test's own choosing, with its input and output at one offset.
    pub fn new(gpu: &Gpu, len: usize, offset: usize) -> Self {
        Self { gpu: gpu.clone(), len, tuning: "its own", input_offset: offset, output_offset: offset, seed: len as u64 }
    }

    pub fn random(&self) -> Rng {
        Rng::with_seed(self.seed)
    }

    /// Random items, of the case's length.
    pub fn items<T: Sample>(&self) -> Vec<T> {
        samples(&mut self.random().fork(), self.len)
    }

    pub fn input<T: Sample>(&self, items: &[T]) -> Guarded<T> {
        Guarded::holding(&self.gpu, items, self.input_offset)
    }

    pub fn output<T: Sample>(&self, len: usize) -> Guarded<T> {
        Guarded::with_room(&self.gpu, len, self.output_offset)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { len, tuning, input_offset, output_offset, .. } = self;
        write!(formatter, "{len} items from offset {input_offset} to offset {output_offset}, {tuning} tuning")
    }
}

/// Checks each boundary ±1 at random offsets: under two small tunings, and under the default one in `table`.
pub fn sweep<T: Sample>(table: fn(&Tables) -> Table, check: impl Fn(&Case) -> Outcome) -> Outcome {
    let (gpu, chunk) = (gpu(), chunk_len::<T>());
    let (row, multiprocessors) = (32 * chunk, gpu.device().multiprocessors as usize);
    let default = table(&gpu.device().arch.tables()).for_chunk_len(chunk);
    let [tiny_tile, odd_tile, tile] = [TINY, ODD, default].map(tile_len::<T>);
    let block_row = default.threads as usize * chunk;

    let tiny = vec![1, chunk, row, 2 * row, tiny_tile, GROUP * row, GROUP * tiny_tile, (GROUP + 1) * tiny_tile];
    let odd = vec![row, 3 * row, odd_tile, 2 * odd_tile, 5 * odd_tile];
    let usual = vec![1, row, 4 * row, block_row, LONE_TILE_ROWS * block_row, tile, multiprocessors * tile];
    let full_grid = multiprocessors * default.blocks as usize * tile;
    let plans = [
        ("tiny", tiny_tiles(&gpu), tiny, (WINDOW + 2) * GROUP * tiny_tile),
        ("odd", gpu.with_tables(Tables::uniform(ODD))?, odd, (GROUP + 2 * multiprocessors) * odd_tile),
        ("default", gpu.clone(), usual, full_grid + tile),
    ];

    let most_bytes = if is_emulated() { 512 << 10 } else { 32 << 20 };
    let mut random = Rng::with_seed(size_of::<T>() as u64);
    for (tuning, gpu, boundaries, long) in plans {
        let around = boundaries.into_iter().flat_map(|len| [len - 1, len, len + 1]);
        let longest = most_bytes / size_of::<T>();
        for len in BTreeSet::from_iter(around.chain([long + 3]).map(|len| len.min(longest))) {
            // Aligned views take paths of their own, so half the offsets are 0.
            let [input_offset, output_offset] = [(); 2].map(|()| if random.bool() { 0 } else { random.usize(1..=33) });
            check(&Case { gpu: gpu.clone(), len, tuning, input_offset, output_offset, seed: random.u64(..) })?;
        }
    }
    Ok(())
}

/// Checks each pair of input and output offsets within a vector, on a little over one tile.
pub fn every_offset_pair<T: Sample>(check: impl Fn(&Case) -> Outcome) -> Outcome {
    let (gpu, offsets) = (tiny_tiles(&gpu()), 16 >> size_of::<T>().trailing_zeros().min(4));
    (0..offsets * offsets).try_for_each(|pair| {
        let (len, input_offset, output_offset) = (tile_len::<T>(TINY) + 21, pair / offsets, pair % offsets);
        check(&Case { gpu: gpu.clone(), len, tuning: "tiny", input_offset, output_offset, seed: pair as u64 })
    })
}

fn chunk_len<T: Sample>() -> usize {
    Tile::<warpfold::Slice<T>>::capacity(1, 1) as usize
}

/// A tuning counts rows of 16 bytes for each thread. Other items fill as many bytes, in whole rows.
fn tile_len<T: Sample>(Tuning { threads, rows, .. }: Tuning) -> usize {
    let chunks = (threads * rows * 16) as usize / (chunk_len::<T>() * size_of::<T>());
    let threads = (chunks / 32 * 32).clamp(32, threads as usize);
    (chunks / threads).max(1) * threads * chunk_len::<T>()
}
