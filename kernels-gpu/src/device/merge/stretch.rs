//! Consecutive tiles of a merge's output, which one block searches out together and then merges in turn.

use super::{
    Teams,
    inputs::{Inputs, Search},
};
use crate::{
    Item,
    arch::{self, LANES},
    block::{Block, Pair, Sorter},
    chunk,
    ops::Compare,
    source::{Slice, Source},
};

/// The shared memory for the cuts, which comes before the sorter's.
const CUT_BYTES: u32 = 384;

/// How the output is shared out.
#[derive(Item, Clone, Copy)]
pub struct Layout {
    /// Items for each thread in a tile.
    pub run: u32,
    /// A stretch has 2<sup>this</sup> tiles, at most [`Self::MAX_TILES`].
    pub tiles_log2: u32,
    /// There is a team for each of its tiles, and one more.
    pub teams: Teams,
}

impl Layout {
    /// The most tiles in a stretch.
    pub const MAX_TILES: u32 = LANES;

    /// The shared memory that a launch must ask for.
    pub const fn shared_bytes<T: Copy>(threads: u32, run: u32) -> usize {
        CUT_BYTES as usize + Sorter::<T>::shared_bytes(threads, run)
    }

    /// # Safety
    /// The launch has `shared_bytes`, and makes only one.
    #[inline(always)]
    pub(super) unsafe fn sorter<T: Copy>(self, block: Block<'_>) -> Sorter<'_, T> {
        // SAFETY: the caller's promise.
        unsafe { Sorter::new(block, CUT_BYTES, self.run) }
    }

    #[inline(always)]
    pub(super) fn tile_len(self, block: Block<'_>) -> u32 {
        block.threads() * self.run
    }

    /// How many tiles cover `len` items. No items have one too.
    #[inline(always)]
    pub(super) fn tiles(self, block: Block<'_>, len: usize) -> u32 {
        let tile_len = self.tile_len(block).max(1) as usize;
        if len <= tile_len { 1 } else { block.warp().shuffle(len.div_ceil(tile_len) as u32, 0) }
    }
}

/// Positions in the inputs, which a block's threads pass to each other.
#[derive(Clone, Copy)]
pub(super) struct Cuts<'k>(pub Block<'k>);

impl Cuts<'_> {
    /// # Safety
    /// The launch has a layout's shared memory, the index is at most `MAX_TILES`, and a barrier lies between a write
    /// and any other use.
    #[inline(always)]
    pub unsafe fn get(self, index: u32) -> usize {
        // SAFETY: the caller's promise.
        unsafe { chunk::read(self.0.shared_address(8 * index)) }
    }

    /// # Safety
    /// As for `get`.
    #[inline(always)]
    pub unsafe fn set(self, index: u32, cut: usize) {
        // SAFETY: the caller's promise.
        unsafe { chunk::write(self.0.shared_address(8 * index), cut) }
    }
}

/// One block's tiles. A *cut* is how many left items a merge has taken where a tile starts, and the last one follows
/// the last tile. All threads call each method together.
pub(super) struct Stretch<'k, F> {
    block: Block<'k>,
    layout: Layout,
    first_tile: u32,
    /// The items in all stretches.
    len: usize,
    /// Gives the inputs of the merge that a tile is part of. Each merge starts with a tile.
    inputs_of: F,
}

/// What a tile takes from each input.
struct Share {
    starts: [usize; 2],
    lens: [u32; 2],
    /// Whether its cuts can be those of a merge. If not, it still takes a tile of items.
    is_sound: bool,
}

impl<'k, 'a, A: Source + 'a, B: Source<Item = A::Item> + 'a, F: Fn(u32) -> Inputs<'a, A, B>> Stretch<'k, F> {
    /// # Safety
    /// The launch has the layout's shared memory, and a barrier has passed since another stretch used it. The inputs
    /// lie within their sources, and their merges cover `len` items. `search` or `look_up` is called first.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>, layout: Layout, index: u32, len: usize, inputs_of: F) -> Self {
        Self { block, layout, first_tile: index << layout.tiles_log2, len, inputs_of }
    }

    /// Finds the cuts.
    #[inline(always)]
    pub fn search(&self, less: impl Compare<A::Item>) {
        let (block, teams) = (self.block, self.layout.teams);
        let (team, leads) = teams.place(block);
        let (inputs, diagonal) = self.locate(team);
        // SAFETY: the diagonal is within the merge, and each team writes its own cut.
        unsafe {
            let cut = Search { block, teams, inputs }.split(if team <= self.tiles() { diagonal } else { 0 }, less);
            if leads && team <= self.tiles() {
                Cuts(block).set(team, cut);
            }
        }
        block.barrier();
    }

    /// Takes the cuts from those of all tiles.
    ///
    /// # Safety
    /// Searches of these inputs have given them, and there are some.
    #[inline(always)]
    pub unsafe fn look_up(&self, cuts: Slice<'_, usize>) {
        let block = self.block;
        // SAFETY: the cut exists, and each thread writes its own.
        block.share(self.tiles() + 1, |tile| unsafe {
            Cuts(block).set(tile, cuts.load(((self.first_tile + tile) as usize).min(Source::len(&cuts) - 1)));
        });
        block.barrier();
    }

    /// Its first cut and its last, if all are sound. Only a warp need call it together.
    #[inline(always)]
    pub fn ends(&self) -> Option<[usize; 2]> {
        let warp = self.block.warp();
        let is_sound = warp.ballot(!self.share(warp.lane().min(self.tiles() - 1)).is_sound) == 0;
        // SAFETY: the search has written them.
        is_sound.then(|| unsafe { [Cuts(self.block).get(0), Cuts(self.block).get(self.tiles())] })
    }

    /// Replaces the cuts with those of merges that go through all their left items first, but for `right_taken` others.
    #[inline(always)]
    pub fn straighten(&self, right_taken: usize) {
        let mut tile = self.block.thread();
        self.block.barrier();
        while tile <= self.tiles() {
            let (inputs, diagonal) = self.locate(tile);
            // SAFETY: each thread writes its own cuts, between barriers.
            unsafe { Cuts(self.block).set(tile, diagonal.saturating_sub(right_taken).min(inputs.lens[0])) };
            tile += self.block.threads();
        }
        self.block.barrier();
    }

    /// Merges each tile, and has `store` write it from an index on. The next one is on its way meanwhile.
    #[inline(always)]
    pub fn merge(
        &self,
        sorter: &mut Sorter<'k, A::Item>,
        less: impl Compare<A::Item>,
        store: impl Fn(&Sorter<'k, A::Item>, usize),
    ) {
        let mut tile = 0;
        loop {
            arch::keep_loop_rolled();
            sorter.afresh(self.block.afresh());
            let runs = (tile < self.tiles() && self.start_of(tile) < self.len).then(
                #[inline(always)]
                || {
                    let (Inputs { left, right, .. }, Share { starts, lens, .. }) =
                        (self.locate(tile).0, self.share(tile));
                    // SAFETY: a share lies within the inputs, and is at most a tile.
                    unsafe { sorter.request_runs((left, starts[0], lens[0]), (right, starts[1], lens[1])) }
                },
            );
            if tile > 0 {
                store(sorter, self.start_of(tile - 1));
            }
            let Some(runs) = runs else { return };
            sorter.receive();
            sorter.merge(runs, less);
            tile += 1;
        }
    }

    #[inline(always)]
    fn share(&self, tile: u32) -> Share {
        let (inputs, diagonal) = self.locate(tile);
        let len = (inputs.len() - diagonal).min(self.layout.tile_len(self.block) as usize);
        // SAFETY: the search has written them.
        let (cut, next_cut) = unsafe { (Cuts(self.block).get(tile), Cuts(self.block).get(tile + 1)) };
        let end = if diagonal + len == inputs.len() { inputs.lens[0] } else { next_cut };
        let left_len = end.saturating_sub(cut).min(len);
        Share {
            starts: [inputs.starts[0] + cut, inputs.starts[1] + diagonal - cut],
            lens: [left_len as u32, (len - left_len) as u32],
            is_sound: cut + left_len == end,
        }
    }

    /// The merge that one of its tiles is part of, and how far into that it starts.
    #[inline(always)]
    fn locate(&self, tile: u32) -> (Inputs<'a, A, B>, usize) {
        let inputs = (self.inputs_of)(self.first_tile + tile);
        (inputs, (self.start_of(tile) - inputs.starts[0]).min(inputs.len()))
    }

    #[inline(always)]
    fn start_of(&self, tile: u32) -> usize {
        (self.first_tile + tile) as usize * self.layout.tile_len(self.block) as usize
    }

    #[inline(always)]
    fn tiles(&self) -> u32 {
        1 << self.layout.tiles_log2
    }
}
