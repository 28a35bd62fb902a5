//! Cuts a merge's output into tiles, and those into stretches.

use crate::{
    Error, Gpu, Result, Shape,
    tuning::{Bounds, Table},
};
use warpfold_kernels::{
    Extent,
    arch::{LANES, VECTOR_BYTES},
    chunk::chunk_len,
    device::merge::{Layout, Teams},
};

/// A thread merges its run one item after another, so even bytes gain nothing from a longer one.
const LONGEST_RUN: usize = 36;

/// A small input gets shorter runs, down to this.
const SHORTEST_RUN: usize = 5;

/// A sort of items of up to four bytes stops here instead, unless one tile holds them all.
const SHORTEST_NARROW_RUN: usize = 8;

/// A stretch grows until it has this many tiles, as long as each block still gets this many stretches.
const MOST_TILES: usize = 16;
const FEWEST_STRETCHES: usize = 2;

/// From this many tiles for each resident block on, a merge finds its cuts in a launch of its own. Its stretches can
/// then be so short that the blocks sweep memory from front to back, which is a few percent quicker.
const WAVES_TO_SEARCH_FIRST: usize = 2;

/// More lanes than this for each resident block would read more in that search than they gain in latency.
const SEARCHING_LANES: usize = 128;

/// With more tiles than this, the tasks of a sort could not be numbered.
const MOST_TILES_IN_ALL: usize = 1 << 26;

/// The kernel that a plan is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    Sort,
    /// If its length is on the device, most blocks may have nothing to do, and so it has few.
    Merge(Extent),
    Sets,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub layout: Layout,
    pub tiles: u32,
    /// How many blocks run at once.
    pub resident: u32,
    /// How the launch before a merge searches for its cuts, if there is one.
    pub scouts: Option<Teams>,
    threads: u32,
    shared_bytes: usize,
}

impl Plan {
    /// For `len` items.
    pub fn new<T: Copy>(gpu: &Gpu, table: &Table, len: usize, job: Job) -> Result<Self> {
        let item = (size_of::<T>(), Bounds::merge::<T>().max_threads);
        Self::fit(gpu, table, len, job, item, Layout::shared_bytes::<T>)
    }

    #[inline(never)]
    fn fit(
        gpu: &Gpu,
        table: &Table,
        len: usize,
        job: Job,
        (item_bytes, max_threads): (usize, u32),
        shared_bytes: fn(u32, u32) -> usize,
    ) -> Result<Self> {
        let (tuning, multiprocessors) =
            (table.for_chunk_len(chunk_len(item_bytes)), gpu.device().multiprocessors as usize);
        // The table counts in vectors, of which a tile has two sets.
        let bytes = (tuning.threads as usize * tuning.rows as usize * VECTOR_BYTES).min(gpu.device().shared_bytes / 3);
        let threads = (bytes / item_bytes).clamp(LANES as usize, tuning.threads.min(max_threads) as usize) & !31;
        let longest = (bytes / item_bytes / threads).clamp(1, LONGEST_RUN);

        let wanted = if job == Job::Sort {
            // Each pass takes microseconds however few its tiles are, so they just stay within a power of two.
            let tiles = len / (threads * if item_bytes <= 4 { SHORTEST_NARROW_RUN } else { SHORTEST_RUN });
            len.div_ceil(threads << tiles.clamp(1, multiprocessors).ilog2()).max(3)
        } else {
            len.div_ceil(threads * multiprocessors).max(SHORTEST_RUN)
        };
        // An odd number of items, or of words of narrow ones, keeps the threads' runs in different banks.
        let unit = (4 / item_bytes).max(1);
        let run = ((wanted.div_ceil(unit) | 1).min(((longest / unit).max(1) - 1) | 1) * unit) as u32;

        let tile_len = threads * run as usize;
        let (tiles, resident) = (len.div_ceil(tile_len).max(1), tuning.blocks as usize * multiprocessors);
        if tiles > MOST_TILES_IN_ALL {
            return Err(Error::TooLong { len, limit: MOST_TILES_IN_ALL * tile_len });
        }
        let searches_first = job == Job::Merge(Extent::Exact) && tiles >= WAVES_TO_SEARCH_FIRST * resident;
        let most_tiles = match job {
            Job::Sets => 1,
            // Tiles of narrow items are too small to be worth a block each.
            _ if searches_first => (4 / item_bytes).max(1),
            _ => MOST_TILES,
        }
        .min(threads / 4);
        let tiles_log2 = (tiles / (FEWEST_STRETCHES * resident)).clamp(1, most_tiles).ilog2();
        // A search with few lanes and a coarse grain reads less, which outweighs its latency once there are many.
        let (most_lanes_log2, grain) = if tiles > resident { (3, tile_len as u32) } else { (5, 1) };
        let teams = Teams { lanes_log2: (threads / ((1 << tiles_log2) + 1)).ilog2().min(most_lanes_log2), grain };
        Ok(Self {
            layout: Layout { run, tiles_log2, teams },
            tiles: tiles as u32,
            resident: resident.min(tiles.div_ceil(1 << tiles_log2)) as u32,
            scouts: searches_first.then_some(Teams {
                lanes_log2: (SEARCHING_LANES * resident / tiles).clamp(2, 8).ilog2(),
                grain: tile_len as u32,
            }),
            threads: threads as u32,
            shared_bytes: shared_bytes(threads as u32, run),
        })
    }

    pub fn shape(&self, blocks: u32) -> Shape {
        Shape::new(blocks, self.threads).with_shared_bytes(self.shared_bytes)
    }
}
