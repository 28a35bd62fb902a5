//! Chooses how a launch shares out segments: to teams of lanes, to blocks, or in stretches of a walk.

use crate::{Gpu, Result, Shape, Source, block::Tile, gpu::TilePlan, tuning::Bounds};
use warpfold_kernels::{
    Extent, Preload,
    arch::LANES,
    chunk::Chunk,
    device::{
        Control, Tiling,
        segments::{Cuts, Deal, Path, Stretches, Teams, Walk},
    },
};

/// A lane of a team should have about this many items, or twice that if it only reads, and may have up to that many.
const TEAM_ITEMS: usize = 8;
const MOST_TEAM_ITEMS: usize = 64;

/// Teams whose lanes take runs are quicker than a walk while each multiprocessor gets at most this many blocks of them.
const TEAM_BLOCKS: usize = 8;

/// Past this many blocks for each multiprocessor, each takes several rounds, since starting one costs about a round.
/// But it takes few: blocks that start in order keep to one part of memory, which is quicker.
const ONE_ROUND_BLOCKS: usize = 40;
const MOST_TEAM_ROUNDS: usize = 3;

/// From this mean length on, a block scans a segment sooner than a team does.
const LONG_FOR_A_TEAM: usize = 512;

/// From this mean length on, in bytes, a segment is worth a whole block.
const LONG_BYTES: usize = 12 << 10;

/// How many bytes a block scans or reduces in the time that sharing them among blocks takes to start and end.
const SCAN_SLACK: usize = 64 << 10;
const REDUCE_SLACK: usize = 128 << 10;

/// With up to this many segments for each multiprocessor, all their blocks run at once.
const FEW_SEGMENTS: usize = 4;

/// Sweepers take up to this many threads of each multiprocessor, and leave as many to other blocks.
const SWEEPING_THREADS: usize = 512;

/// The items in `bytes`. Narrow ones take as long as words.
fn items_in<S: Source>(bytes: usize) -> usize {
    bytes / S::FOOTPRINT.item_bytes.max(4)
}

/// A launch that walks.
pub(super) struct WalkPlan {
    pub shape: Shape,
    tiles: TilePlan,
    shortest: u32,
}

impl WalkPlan {
    /// Plans as if the path were a source, and then gives each block one long tile of it.
    pub fn new<S: Source>(gpu: &Gpu, source: &S, cuts: &Cuts<'_>) -> Result<Self> {
        let len = Path::len(cuts.items(source.len()), cuts.segments().most() + 1);
        let tiles = walking_tiles::<S>(gpu, len)?;
        let fewest_blocks = len.div_ceil(Path::MAX_STRETCH * (tiles.shape.threads / LANES) as usize) as u32;
        let shape = Shape { blocks: tiles.shape.blocks.max(fewest_blocks), ..tiles.shape };
        Ok(Self { shape, shortest: Tile::<S>::capacity(LANES, tiles.rows), tiles })
    }

    /// Makes room for a scan to deal whole segments to the blocks, if that may turn out to be even.
    pub fn allow_deal<S: Source>(&mut self, gpu: &Gpu, source: &S, cuts: &Cuts<'_>) -> Result<Deal> {
        let (items, segments, threads) = (cuts.items(source.len()), cuts.segments().most(), self.shape.threads);
        let full = walking_tiles::<S>(gpu, i32::MAX as usize)?;

        // A tile should hold a segment of the mean length, and there should be a block for each.
        let mean_rows = (items / segments.max(1)).div_ceil(Tile::<S>::capacity(threads, 1) as usize);
        let blocks = self.shape.blocks.max((segments + 2).min(full.shape.blocks as usize) as u32);
        let lookahead = gpu.tables().segments.for_chunk_len(Chunk::<S::Item>::LEN).lookahead_kib as usize * 1024;
        let [shortest, slack, lookahead] = [LONG_BYTES, SCAN_SLACK, lookahead / segments.clamp(1, blocks as usize)]
            .map(|bytes| items_in::<S>(bytes).min(1 << 20) as u32);
        let deal = Deal { rows: (mean_rows | 1).min(full.rows as usize) as u32, shortest, slack, lookahead };
        if deal.limit(items, segments, blocks).is_none() {
            return Ok(Deal { rows: 0, ..deal });
        }
        let shared_bytes = self.shape.shared_bytes.max(Tile::<S>::shared_bytes(threads, deal.rows));
        self.shape = Shape { blocks, threads, shared_bytes };
        Ok(deal)
    }

    pub fn stretches(&self, control: Control) -> Stretches {
        let tiling = Tiling { tiles: self.shape.blocks, lookahead: 0, ..self.tiles.tiling(control) };
        Stretches { tiling, shortest: self.shortest }
    }
}

fn walking_tiles<S: Source>(gpu: &Gpu, len: usize) -> Result<TilePlan> {
    let max_threads = Bounds::segments::<S::Item>().max_threads;
    gpu.plan_marked_tiles::<S::Item>(&gpu.tables().segments, len, &Walk::<S>::shared_bytes, max_threads)
}

/// A reduction with a block for each segment.
pub(super) struct BlockPlan {
    pub shape: Shape,
    pub sweepers: u32,
    pub rows: u32,
    pub longest: u32,
}

impl BlockPlan {
    /// `None` unless the segments are few, or known to be long.
    pub fn new<S: Source>(gpu: &Gpu, source: &S, cuts: &Cuts<'_>, in_any_order: bool) -> Result<Option<Self>> {
        let (items, segments) = (cuts.items(source.len()), cuts.segments().most());
        let multiprocessors = gpu.device().multiprocessors as usize;
        let (is_few, mean) = (segments <= FEW_SEGMENTS * multiprocessors, items / segments.max(1));
        let is_known = cuts.columns().is_some() || source.extent().and(Extent::of(cuts.segments())) == Extent::Exact;
        if !(is_few || is_known && segments < 1 << 30 && mean >= items_in::<S>(LONG_BYTES)) {
            return Ok(None);
        }
        // Small blocks start and end at different times, which keeps more loads under way.
        let longest = items_in::<S>(REDUCE_SLACK);
        let most_threads = if is_few && mean > longest / 4 { Bounds::blocks::<S>().max_threads } else { 128 };
        let tiles = gpu.plan_tiles::<S, S::Item>(&gpu.tables().segments, source, most_threads)?;
        let threads = 1 << tiles.shape.threads.ilog2();

        // Among many segments giants are less likely, and sweepers take the places of blocks with work.
        let shortest_stretch = if is_few { longest / 4 } else { 2 * longest };
        let useful = (SWEEPING_THREADS / threads as usize * multiprocessors).min(items / shortest_stretch);
        let sweepers = if cuts.columns().unwrap_or(items) > longest { 1 << useful.max(1).ilog2() } else { 0 };
        let shared_bytes = if in_any_order { 0 } else { Tile::<S>::shared_bytes(threads, tiles.rows) };
        let shape = Shape { blocks: sweepers + segments.max(1) as u32, threads, shared_bytes };
        let fits = items.checked_div(sweepers as usize).is_none_or(|stretch| stretch < 1 << 30);
        Ok(fits.then_some(Self { shape, sweepers, rows: tiles.rows, longest: longest as u32 }))
    }
}

/// The teams and their launch, where that is quickest. In any order they suit any number of rows.
#[inline(never)]
pub(super) fn reducing_teams(
    gpu: &Gpu,
    cuts: &Cuts<'_>,
    len: usize,
    item_bytes: usize,
    in_any_order: bool,
) -> Option<(Teams, Shape)> {
    let suits_all = cuts.columns().is_some() && (in_any_order || cuts.padding > 0);
    let (teams, shape) = teams(gpu, cuts, len, 2 * TEAM_ITEMS, suits_all)?;
    let prefetch = 1 << teams.lanes_log2 == LANES && len.saturating_mul(item_bytes) > Preload::WHOLE;
    Some((Teams { prefetch, ..teams }, shape))
}

/// The same for a scan. A team writes item by item, so it suits only a small input.
#[inline(never)]
pub(super) fn scanning_teams(gpu: &Gpu, cuts: &Cuts<'_>, len: usize) -> Option<(Teams, Shape)> {
    teams(gpu, cuts, len, TEAM_ITEMS, false)
        .filter(|_| cuts.items(len) / cuts.segments().most().max(1) < LONG_FOR_A_TEAM)
}

/// Teams whose lanes have about `each` items, if no segment can be too long for that.
fn teams(gpu: &Gpu, cuts: &Cuts<'_>, len: usize, each: usize, any_number: bool) -> Option<(Teams, Shape)> {
    let longest = cuts.columns().unwrap_or(len);
    let lanes = longest.div_ceil(each).min(LANES as usize).next_power_of_two();
    let (teams, multiprocessors) = (Teams::new(cuts, lanes.ilog2()), gpu.device().multiprocessors as usize);
    let is_small = teams.threads <= 128 * TEAM_BLOCKS * multiprocessors;
    let threads = gpu.tables().segments.0[0].threads.min(if is_small { 128 } else { 256 });
    let rounds = teams.threads.div_ceil(threads as usize);
    let blocks = rounds.min((ONE_ROUND_BLOCKS * multiprocessors).max(rounds / MOST_TEAM_ROUNDS)).min(i32::MAX as usize);
    (longest <= MOST_TEAM_ITEMS * lanes && (is_small || any_number))
        .then(|| (teams, Shape::new(blocks as u32, threads)))
}
