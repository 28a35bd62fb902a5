//! Hands tiles to blocks, and gives each tile the total of those before it, in a single pass.
//!
//! A block takes tiles by ticket, so every tile that it waits for belongs to a block that is already running.
//!
//! Tiles publish only their own totals. Each block keeps a running total for itself, and brings it up to date from the
//! tiles drawn since its last one, a thread for each. So no tile waits for another's look-back, only for its load.
//!
//! The grouping is fixed, which makes floats repeatable: each 32 tiles combine by one tree, and those groups strictly
//! from left to right.

use super::control::{Board, Control, Launch};
use crate::{
    Argument,
    arch::LANES,
    block::{Block, Tile},
    ops::BinaryOp,
    source::Source,
    warp::Packed,
};

/// How a source is cut into tiles.
#[derive(Argument, Clone, Copy)]
pub struct Tiling {
    /// Rows in a [`Tile`], whose shared memory the launch has.
    pub rows: u32,
    /// How many tiles cover the source at its longest, below 2<sup>31</sup>. An empty source has one.
    pub tiles: u32,
    /// How many tiles ahead of its own a block prefetches. The loads then hit the cache, and none holds up its
    /// successors.
    pub lookahead: u32,
    /// Has [`Chain::control_words`].
    pub control: Control,
}

/// Work that a chain hands out in tiles.
pub(super) trait Tiled {
    /// The items in all tiles.
    fn source_len(&self) -> usize;

    /// The items in a full tile.
    fn full_len(&self) -> usize;

    /// Starts moving a tile into the cache.
    fn prefetch(&self, start: usize);
}

impl<S: Source, T: Copy> Tiled for Tile<'_, S, T> {
    #[inline(always)]
    fn source_len(&self) -> usize {
        self.source_len()
    }

    #[inline(always)]
    fn full_len(&self) -> usize {
        self.full_len()
    }

    #[inline(always)]
    fn prefetch(&self, start: usize) {
        self.prefetch(start);
    }
}

/// One block's place in the chain of tiles. A group's total is a `T`, and a running total a `Wide`.
pub struct Chain<'k, T, Wide = T> {
    block: Block<'k>,
    tiling: Tiling,
    launch: Launch,
    totals: Board<T>,
    /// Also set in a block that a short source leaves with nothing to do.
    has_started: bool,
    /// How many groups this block has seen, and their total.
    groups: u32,
    running: Option<Wide>,
}

/// A tile that a block has drawn.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    index: u32,
    /// The index of its first item.
    pub start: usize,
    pub is_last: bool,
}

impl<'k, T: Copy, Wide: Copy + From<T>> Chain<'k, T, Wide> {
    /// The control words that `tiles` tiles need.
    pub const fn control_words(tiles: u32) -> usize {
        Board::<T>::words(tiles as usize)
    }

    /// # Safety
    /// Every block starts one, and calls `next` and `prefix` in turn until `next` returns `None`. The tiling is as its
    /// fields say.
    #[inline(always)]
    pub(super) unsafe fn start(block: Block<'k>, mut tiling: Tiling, tile: &impl Tiled) -> Self {
        if tiling.tiles > 1 && tile.source_len() <= (tiling.tiles as usize - 1) * tile.full_len() {
            tiling.tiles = block.warp().shuffle(tile.source_len().div_ceil(tile.full_len().max(1)).max(1) as u32, 0);
        }
        if tiling.tiles > 1 {
            // The blocks will draw these tiles in some order, so fetching can begin before the tickets arrive.
            tile.prefetch(block.index() as usize * tile.full_len());
        }
        let launch = tiling.control.join(block);
        // SAFETY: the caller's promise.
        let totals = unsafe { launch.board(tiling.tiles as usize) };
        Self { block, tiling, launch, totals, has_started: block.index() >= tiling.tiles, groups: 0, running: None }
    }

    /// This block's next tile, if any is left.
    #[inline(always)]
    pub(super) fn next(&mut self, tile: &impl Tiled) -> Option<Turn> {
        let (Tiling { tiles, lookahead, .. }, blocks) = (self.tiling, self.block.blocks());
        // With a block for each tile, none comes back for more. Otherwise each draws one ticket too many.
        let last_ticket = if tiles <= blocks { tiles - 1 } else { tiles + blocks - 1 };
        if core::mem::replace(&mut self.has_started, true) && tiles <= blocks {
            return None;
        }
        let mut index = 0;
        if tiles > 1 {
            // All later tiles will wait for this one, so its ticket is drawn only once the whole block is ready to
            // load.
            self.block.barrier();
            if self.block.thread() == 0 {
                index = self.launch.draw_ticket(last_ticket);
            }
            // The shuffle changes nothing, but shows ptxas that the lanes agree.
            index = self.block.warp().shuffle(self.block.broadcast_first(index), 0);
        }
        if lookahead > 0 && index.saturating_add(lookahead) >= blocks {
            tile.prefetch((index as usize + lookahead as usize) * tile.full_len());
        }
        (index < tiles).then(|| Turn { index, start: index as usize * tile.full_len(), is_last: index == tiles - 1 })
    }

    /// Publishes a tile's total, and returns that of all tiles before it. Only a lone tile may have no total.
    #[inline(always)]
    pub(super) fn prefix<Op: BinaryOp<T> + BinaryOp<Wide>>(
        &mut self,
        turn: Turn,
        total: Option<T>,
        op: Op,
    ) -> Option<Wide> {
        let (block, warp) = (self.block, self.block.warp());
        if let (0, false, Some(total)) = (block.thread(), turn.is_last, total) {
            // SAFETY: the tile is this block's.
            unsafe { self.totals.publish(turn.index as usize, total) };
        }
        if turn.index == 0 {
            return None;
        }
        loop {
            // Each warp totals one group, as far as it comes before this tile.
            let tile = self.groups * LANES + block.thread();
            // SAFETY: an earlier tile has an entry, and a running block that will publish it.
            let seen = (tile < turn.index).then(|| unsafe { self.totals.wait_for(warp, tile as usize) });
            let groups = Packed::new(warp, block.across_warps(warp.reduce_partial(seen, op)));

            let whole = (turn.index / LANES - self.groups).min(block.warps());
            for group in 0..whole {
                self.running = op.combine_present(self.running, groups.get(group).map(Wide::from));
            }
            self.groups += whole;
            if whole < block.warps() || self.groups * LANES == turn.index {
                // Every block that has a tile has published with this launch's tag, and so has read it.
                if turn.is_last && warp.index() == 0 {
                    self.launch.finish(warp);
                }
                return op.combine_present(self.running, groups.get(whole).map(Wide::from));
            }
        }
    }
}
