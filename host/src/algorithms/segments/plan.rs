//! Chooses how a launch shares out segments: to teams of lanes, dealt to blocks, or in stretches of a walk.

use crate::{Gpu, Result, Shape, Source, block::Tile, gpu::TilePlan, tuning::Bounds};
use warpfold_kernels::{
    arch::LANES,
    chunk::Chunk,
    device::{
        Control, Tiling,
        segments::{Cuts, Deal, Path, Stretches, Walk},
    },
};

/// A lane of a team should have about this many items, or twice that if it only reads, and may have up to that many.
const TEAM_ITEMS: usize = 8;
const MOST_TEAM_ITEMS: usize = 64;

/// Teams whose lanes take runs are quicker than a walk while each multiprocessor gets at most this many blocks of them.
const TEAM_BLOCKS: usize = 8;

/// With more blocks for each multiprocessor, starting them takes too much of the time.
const MOST_TEAM_BLOCKS: usize = 40;

/// From this mean length on, a block scans a segment sooner than a team does.
const LONG_FOR_A_TEAM: usize = 512;

/// A [`Deal`]'s lengths for one algorithm, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    shortest: usize,
    slack: usize,
    /// How many halves of the table's lookahead it takes.
    halves_ahead: usize,
}

impl Pace {
    pub const REDUCE: Self = Self { shortest: 12 << 10, slack: 128 << 10, halves_ahead: 1 };
    pub const SCAN: Self = Self { shortest: 12 << 10, slack: 64 << 10, halves_ahead: 2 };
}

/// A launch that deals or walks.
pub(super) struct Plan {
    pub shape: Shape,
    pub words: usize,
    tiles: TilePlan,
    shortest: u32,
    deal: Deal,
}

impl Plan {
    /// Plans as if the path were a source, and then gives each block one long tile of it.
    pub fn new<S: Source>(gpu: &Gpu, source: &S, cuts: &Cuts<'_>, pace: Pace) -> Result<Self> {
        let (items, segments) = (cuts.items(source.len()), cuts.segments().most());
        let (table, max_threads) = (&gpu.tables().segments, Bounds::segments::<S::Item>().max_threads);
        let tiles_for = |len| gpu.plan_marked_tiles::<S::Item>(table, len, &Walk::<S>::shared_bytes, max_threads);
        let len = Path::len(items, segments + 1);
        let (tiles, full) = (tiles_for(len)?, tiles_for(i32::MAX as usize)?);
        let threads = tiles.shape.threads;
        let fewest_blocks = len.div_ceil(Path::MAX_STRETCH * (threads / LANES) as usize) as u32;
        let mut shape = Shape { blocks: tiles.shape.blocks.max(fewest_blocks), ..tiles.shape };

        // A tile should hold a segment of the mean length, and there should be a block for each.
        let mean_rows = (items / segments.max(1)).div_ceil(Tile::<S>::capacity(threads, 1) as usize);
        let blocks = shape.blocks.max((segments + 2).min(full.shape.blocks as usize) as u32);
        let lookahead = table.for_chunk_len(Chunk::<S::Item>::LEN).lookahead_kib as usize * 512 * pace.halves_ahead;
        let item_bytes = S::FOOTPRINT.item_bytes.max(4);
        let [shortest, slack, lookahead] = [pace.shortest, pace.slack, lookahead / segments.clamp(1, blocks as usize)]
            .map(|bytes| (bytes / item_bytes).min(1 << 20) as u32);
        let mut deal = Deal { rows: (mean_rows | 1).min(full.rows as usize) as u32, shortest, slack, lookahead };
        if deal.limit(items, segments, blocks).is_some() {
            shape =
                Shape::new(blocks, threads).with_shared_bytes(shape.shared_bytes.max(deal.shared_bytes::<S>(threads)));
        } else {
            deal.rows = 0;
        }
        let shortest = Tile::<S>::capacity(LANES, tiles.rows);
        Ok(Self { shape, words: Walk::<S>::control_words(shape.blocks), tiles, shortest, deal })
    }

    pub fn stretches(&self, control: Control) -> Stretches {
        let tiling = Tiling { tiles: self.shape.blocks, lookahead: 0, ..self.tiles.tiling(control) };
        Stretches { tiling, shortest: self.shortest, deal: self.deal }
    }
}

/// The lanes for each segment and their launch, where that is quickest. In any order they suit any number of rows.
#[inline(never)]
pub(super) fn reducing_teams(gpu: &Gpu, cuts: &Cuts<'_>, len: usize, in_any_order: bool) -> Option<(u32, Shape)> {
    let suits_all = cuts.columns().is_some() && (in_any_order || cuts.padding > 0);
    teams(gpu, cuts, len, 2 * TEAM_ITEMS, suits_all)
}

/// The same for a scan. A team writes item by item, so it suits only a small input.
#[inline(never)]
pub(super) fn scanning_teams(gpu: &Gpu, cuts: &Cuts<'_>, len: usize) -> Option<(u32, Shape)> {
    teams(gpu, cuts, len, TEAM_ITEMS, false)
        .filter(|_| cuts.items(len) / cuts.segments().most().max(1) < LONG_FOR_A_TEAM)
}

/// Teams whose lanes have about `each` items, if no segment can be too long for that.
fn teams(gpu: &Gpu, cuts: &Cuts<'_>, len: usize, each: usize, any_number: bool) -> Option<(u32, Shape)> {
    let longest = cuts.columns().unwrap_or(len);
    let lanes = longest.div_ceil(each).min(LANES as usize).next_power_of_two();
    let (all_threads, multiprocessors) =
        ((cuts.segments().most() + 2).saturating_mul(lanes), gpu.device().multiprocessors as usize);
    let is_small = all_threads <= 128 * TEAM_BLOCKS * multiprocessors;
    let threads = gpu.tables().segments.0[0].threads.min(if is_small { 128 } else { 256 });
    let blocks = all_threads.div_ceil(threads as usize).min(MOST_TEAM_BLOCKS * multiprocessors);
    (longest <= MOST_TEAM_ITEMS * lanes && (is_small || any_number))
        .then(|| (lanes as u32, Shape::new(blocks as u32, threads)))
}
