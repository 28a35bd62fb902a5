//! Set operations, on the tiles of a merge.
//!
//! Every later tile waits for a tile's count, so none should have to search first. Now and then a block that has
//! finished a tile *scouts*: it searches for the cuts of many tiles some way ahead, and publishes those.

use super::{
    Layout,
    inputs::{Inputs, Search},
    stretch::Cuts,
};
use crate::{
    Argument,
    block::{Block, Pair, SetOperation},
    device::{Chain, Tally, Tiling, control::Board, look_back::Tiled},
    kernel::Kernel,
    ops::{Compare, Sum},
    sink::Sink,
    source::Source,
    tuning::Bounds,
};

/// Writes the union, intersection or difference of two sorted sources, and counts it.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct CombineSets<'a, A, B, K, C> {
    pub left: A,
    pub right: B,
    pub sink: K,
    pub less: C,
    pub operation: SetOperation,
    pub tally: Tally<'a>,
    /// Has one tile in a stretch.
    pub layout: Layout,
    /// Its control memory has [`set_control_words`].
    pub tiling: Tiling,
    /// How many tiles ahead blocks scout, at least two. The first so many search for themselves.
    pub lead: u32,
}

/// The control words that a set operation on `tiles` tiles needs.
pub const fn set_control_words(tiles: u32, lead: u32) -> usize {
    Chain::<u32>::control_words(tiles) + Board::<Cut>::words((tiles + 1).saturating_sub(lead) as usize)
}

/// How many items of each input come before a tile.
type Cut = [usize; 2];

/// So many tiles, which a chain hands out by their numbers.
struct Numbers(u32);

impl Tiled for Numbers {
    #[inline(always)]
    fn source_len(&self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        1
    }

    #[inline(always)]
    fn prefetch(&self, _start: usize) {}
}

// SAFETY: a block's threads share each tile and reach its collectives together; tiles write disjoint ranges.
unsafe impl<A: Source<Item = K::Item>, B: Source<Item = K::Item>, K: Sink, C: Compare<K::Item> + Argument> Kernel
    for CombineSets<'_, A, B, K, C>
{
    const MAX_THREADS: u32 = Bounds::merge::<K::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::merge::<K::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let &Self { ref left, ref right, ref sink, less, layout, tiling, lead, .. } = self;
        let tiles = layout.tiles(block, left.len() + right.len());
        // SAFETY: the host has sized the shared and the control memory by the layout and the tiling.
        let (mut sorter, mut chain, scouted) = unsafe {
            let counts = tiling.control.join(block).board::<u32>(tiles as usize);
            let scouted = counts.followed_by((tiles + 1).saturating_sub(lead) as usize);
            (layout.sorter(block), Chain::<u32, u64>::start(block, tiling, &Numbers(tiles)), scouted)
        };

        while let Some(turn) = chain.next(&Numbers(tiles)) {
            let (block, tile) = (block.afresh(), turn.start as u32);
            sorter.afresh(block);
            // SAFETY: each cut is within its input, and a running block with an earlier tile scouts it if need be.
            let runs = unsafe {
                let [start, end] =
                    if tile < lead { self.own_cuts(block, tile) } else { read(block, scouted, tile - lead) };
                // Unsorted inputs may give cuts that are out of order, or too far apart.
                let most = layout.tile_len(block) as usize + 1;
                let left_len = end[0].saturating_sub(start[0]).min(most);
                let right_len = end[1].saturating_sub(start[1]).min(most - left_len);
                sorter.request_runs((left, start[0], left_len as u32), (right, start[1], right_len as u32))
            };
            sorter.receive();
            sorter.combine(runs, self.operation, less);
            let kept_before = chain.prefix(turn, Some(sorter.len()), Sum).unwrap_or(0) as usize;
            sorter.store(sink, kept_before);
            if turn.is_last && block.thread() == 0 {
                // SAFETY: only this thread comes here.
                unsafe { self.tally.set(kept_before + sorter.len() as usize, sink.len()) };
            }

            let teams = (block.threads() >> layout.teams.lanes_log2).max(1);
            if tile + lead <= tiles
                && tile.is_multiple_of(teams)
                && let Some((team, cut)) = self.search(block, tile + lead, tiles + 1 - tile - lead)
            {
                // SAFETY: the board has an entry for each cut from the lead on, and each has one team.
                unsafe { scouted.publish((tile + team) as usize, cut) };
            }
        }
    }
}

impl<A: Source, B: Source<Item = A::Item>, K, C: Compare<A::Item>> CombineSets<'_, A, B, K, C> {
    /// Each of the first `teams` searches for the cut that many tiles after `first`. Its leader gets its number and
    /// that.
    #[inline(always)]
    fn search(&self, block: Block<'_>, first: u32, teams: u32) -> Option<(u32, Cut)> {
        let (inputs, (team, leads)) = (Inputs::whole(&self.left, &self.right), self.layout.teams.place(block));
        let start = (first + team) as usize * self.layout.tile_len(block) as usize;
        let diagonal = if team < teams { start.min(inputs.len()) } else { 0 };
        // SAFETY: the diagonal is within the merge.
        let cut =
            unsafe { Search { block, teams: self.layout.teams, inputs }.split_between_matches(diagonal, self.less) };
        (leads && team < teams).then_some((team, cut))
    }

    /// Searches for the cuts before and after a tile.
    ///
    /// # Safety
    /// The launch has the layout's shared memory, and a barrier has passed since the last call.
    #[inline(always)]
    unsafe fn own_cuts(&self, block: Block<'_>, tile: u32) -> [Cut; 2] {
        let cuts = Cuts(block);
        // SAFETY: the caller's promise, and two teams write their own.
        unsafe {
            if let Some((team, cut)) = self.search(block, tile, 2) {
                cuts.set(2 * team, cut[0]);
                cuts.set(2 * team + 1, cut[1]);
            }
            block.barrier();
            [[cuts.get(0), cuts.get(1)], [cuts.get(2), cuts.get(3)]]
        }
    }
}

/// Two neighbouring cuts, once they are published. A warp calls it together.
///
/// # Safety
/// Both entries exist.
#[inline(always)]
unsafe fn read(block: Block<'_>, scouted: Board<Cut>, first: u32) -> [Cut; 2] {
    let warp = block.warp();
    // SAFETY: the caller's promise.
    let cut = unsafe { scouted.wait_for(warp, (first + warp.lane() % 2) as usize) };
    [warp.shuffle(cut, 0), warp.shuffle(cut, 1)]
}
