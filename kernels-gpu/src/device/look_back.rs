//! Hands tiles to blocks, and gives each tile the total of those before it, in a single pass.
//!
//! A block takes tiles by ticket, so every tile that it waits for belongs to a block that is already running.
//!
//! This is decoupled look-back (Merrill and Garland, 2016) with a fixed grouping, which makes floats repeatable. Tiles form
//! groups of 32. A tile combines the totals of the earlier tiles in its group by a fixed tree. The groups' totals combine
//! strictly from left to right, so it does not matter from which group's running total a tile happens to start.

use super::control::{Board, Control, Launch};
use crate::{
    Argument,
    arch::LANES,
    block::{Block, Tile},
    ops::BinaryOp,
    source::Source,
};

const GROUP: u32 = LANES;

/// Groups that a tile looks back over. Half the lanes read their totals, and half their running totals.
const WINDOW: u32 = LANES / 2;

/// How a source is cut into tiles.
#[derive(Argument, Clone, Copy)]
pub struct Tiling {
    /// Rows in a [`Tile`], whose shared memory the launch has.
    pub rows: u32,
    /// How many tiles cover the source, below 2<sup>31</sup>. An empty source has one.
    pub tiles: u32,
    /// How many tiles ahead of its own a block prefetches. The loads then hit the cache, and none holds up its successors.
    pub lookahead: u32,
    /// Has [`Chain::control_words`].
    pub control: Control,
}

impl Tiling {
    /// Each block draws one ticket too many, so the last of all comes after every look-back.
    #[inline(always)]
    fn last_ticket(&self, block: Block<'_>) -> u32 {
        self.tiles + block.blocks() - 1
    }
}

/// One block's place in the chain of tiles. `T` is the type of a tile's total.
pub struct Chain<'k, T> {
    block: Block<'k>,
    tiling: Tiling,
    launch: Launch,
    /// Each tile's total, then each group's total and running total, side by side.
    board: Board<T>,
    /// Thread 0's next ticket.
    ticket: u32,
}

/// A tile that a block has drawn.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    index: u32,
    /// The index of its first item.
    pub start: usize,
    pub is_last: bool,
}

impl<'k, T: Copy> Chain<'k, T> {
    /// The control words that `tiles` tiles need.
    pub const fn control_words(tiles: u32) -> usize {
        Board::<T>::words(Self::entries(tiles))
    }

    const fn entries(tiles: u32) -> usize {
        tiles.div_ceil(GROUP) as usize * (GROUP as usize + 2)
    }

    /// # Safety
    /// Every block starts one, and calls `next` and `prefix` in turn until `next` returns `None`. The tiling is as its
    /// fields say, and a lone tile has a lone block.
    #[inline(always)]
    pub(super) unsafe fn start<I: Copy>(
        block: Block<'k>,
        tiling: Tiling,
        tile: &Tile<'k, I>,
        source: &impl Source,
    ) -> Self {
        let launch = tiling.control.join(block);
        let mut ticket = 0;
        if tiling.tiles > 1 {
            if block.thread() == 0 {
                ticket = launch.draw_ticket(tiling.last_ticket(block));
            }
            // The blocks will draw these tiles in some order, so fetching can begin before the tickets arrive.
            tile.prefetch(source, block.index() as usize * tile.full_len());
        }
        // SAFETY: the caller's promise.
        Self { block, tiling, launch, board: unsafe { launch.board(0, Self::entries(tiling.tiles)) }, ticket }
    }

    /// This block's next tile, if any is left.
    #[inline(always)]
    pub(super) fn next<I: Copy>(&mut self, tile: &Tile<'k, I>, source: &impl Source) -> Option<Turn> {
        let Tiling { tiles, lookahead, .. } = self.tiling;
        // The shuffle changes nothing, but shows ptxas that the lanes agree.
        let index = self.block.warp().shuffle(self.block.broadcast_first(self.ticket), 0);
        if index < tiles {
            let ahead = index + lookahead;
            if ahead >= self.block.blocks() {
                tile.prefetch(source, ahead as usize * tile.full_len());
            }
            return Some(Turn { index, start: index as usize * tile.full_len(), is_last: index == tiles - 1 });
        }
        if tiles > 1 && index == self.tiling.last_ticket(self.block) && self.block.warp().index() == 0 {
            self.launch.finish(self.block.warp());
        }
        None
    }

    /// Publishes a tile's total, and returns that of all tiles before it. Only a lone tile may have no total.
    #[inline(always)]
    pub(super) fn prefix(&mut self, turn: Turn, total: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        let mut prefix = None;
        self.ticket = 1;
        if self.tiling.tiles > 1 {
            if let (0, Some(total)) = (self.block.warp().index(), total) {
                // SAFETY: the tile is this block's.
                prefix = unsafe { self.look_back(turn.index, total, op) };
                // Drawn now, the ticket arrives while this tile is stored.
                if self.block.thread() == 0 {
                    self.ticket = self.launch.draw_ticket(self.tiling.last_ticket(self.block));
                }
            }
            prefix = self.block.broadcast_first(prefix);
        }
        prefix
    }

    /// # Safety
    /// One warp calls it for each tile.
    #[inline(always)]
    unsafe fn look_back(&self, tile: u32, total: T, op: impl BinaryOp<T>) -> Option<T> {
        let (warp, lane) = (self.block.warp(), self.block.warp().lane());
        let (group, place) = (tile / GROUP, tile % GROUP);
        let group_entry =
            |group: u32, running: bool| self.tiling.tiles.next_multiple_of(GROUP) + 2 * group + u32::from(running);
        let publish = |entry: u32, value: T| {
            if lane == 0 {
                // SAFETY: a tile publishes only its own entry and, if it closes a group, that group's.
                unsafe { self.board.publish(entry as usize, value) };
            }
        };
        let closes_group = place == LANES - 1;
        publish(tile, total);

        // Each lane watches one earlier tile of this group, and one entry of an earlier group.
        let watched_tile = (lane < place).then(|| group * GROUP + lane);
        let watched_group = group.checked_sub(1 + lane % WINDOW).map(|group| group_entry(group, lane >= WINDOW));
        let poll = |entry: Option<u32>, seen: Option<T>| match (entry, seen) {
            // SAFETY: both are entries of tiles before this one.
            (Some(entry), None) => unsafe { self.board.peek(entry as usize) },
            _ => seen,
        };
        let (mut seen_tile, mut seen_group) = (None, None);
        loop {
            (seen_tile, seen_group) = (poll(watched_tile, seen_tile), poll(watched_group, seen_group));
            if warp.ballot(seen_tile.is_some()).count_ones() == place {
                break;
            }
            warp.pause();
        }
        let within_group = warp.reduce_partial(seen_tile, op);
        let group_total = op.append(within_group, total);
        if closes_group {
            publish(group_entry(group, false), group_total);
        }

        // Start from the nearest running total, once every group after it has a total.
        let mut earlier_groups = None;
        while group > 0 {
            let seen = warp.ballot(seen_group.is_some());
            let nearest = (seen >> WINDOW).trailing_zeros();
            if nearest < WINDOW && seen.trailing_ones() >= nearest {
                earlier_groups = warp.shuffle_partial(seen_group, WINDOW + nearest);
                for lane in (0..nearest).rev() {
                    earlier_groups = op.combine_present(earlier_groups, warp.shuffle_partial(seen_group, lane));
                }
                break;
            }
            warp.pause();
            seen_group = poll(watched_group, seen_group);
        }
        if closes_group {
            publish(group_entry(group, true), op.append(earlier_groups, group_total));
        }
        op.combine_present(earlier_groups, within_group)
    }
}
