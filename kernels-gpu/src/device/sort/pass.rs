//! Moves one tile of a sweep to where one digit puts it.

use super::{Payload, Sweep, board::Board, cargo::Trip, sweep::Tile};
use crate::{
    arch::{self, LANES},
    block::{ABSENT, Block, RADIX, Ranks, Slots},
    chunk::Chunk,
    ops::{RadixKey, Sum},
    source::{Slice, reading_len},
    warp::Reader,
};
use core::{mem::zeroed, sync::atomic::Ordering::Relaxed};

/// The most rows whose loads are under way together.
const MOST_ROWS: usize = 8;

/// What the tiles of a pass share.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub digit: u32,
    /// Whether there is a block for each tile.
    pub is_one_wave: bool,
    /// Whether the finish follows.
    pub makes_buckets: bool,
}

/// A tile in shared memory, in the order of one digit.
#[derive(Clone, Copy)]
struct Sorted<K, V> {
    digit: u32,
    mask: u32,
    keys: Slots<K>,
    values: Slots<V>,
}

/// One warp's part of a tile.
#[derive(Clone, Copy)]
struct Stretch<K, V> {
    trip: Trip<K, V>,
    start: usize,
    len: u32,
    first_number: usize,
}

/// One lane's key and value from each of some rows of a stretch.
type Batch<K, V> = [(Chunk<K>, Chunk<V>); MOST_ROWS];

/// Skips a slot after each 32. Sorted keys would otherwise all go to one bank.
#[inline(always)]
const fn padded(slot: u32) -> u32 {
    slot + slot / LANES
}

impl<K: RadixKey, V: Payload> Sweep<'_, K, V> {
    /// The size of a key and its value.
    pub const PAIR_BYTES: usize = size_of::<K>() + if V::EXISTS { size_of::<V>() } else { 0 };

    /// How many blocks the registers of a multiprocessor hold.
    pub const BLOCKS: u32 = if Self::PAIR_BYTES <= 2 && !V::EXISTS { 3 } else { 2 };

    /// The rows in a batch, of which a tile has a whole number.
    const BATCH: usize = if Self::BLOCKS == 2 && Self::PAIR_BYTES <= 12 { MOST_ROWS } else { MOST_ROWS / 2 };

    /// After the ranks come each digit's place in the output, the keys, and the values.
    const PLACES: u32 = Ranks::BYTES;
    const KEYS: u32 = Self::PLACES + RADIX * size_of::<usize>() as u32;

    /// The shared memory that a launch needs.
    pub const fn shared_bytes(rows: u32) -> usize {
        Self::KEYS as usize + padded(RADIX * rows) as usize * Self::PAIR_BYTES
    }

    /// The rows nearest to `wanted` that it can run with.
    pub fn rows(wanted: u32, shared_bytes: usize) -> u32 {
        let (fitting, batch) = (
            (shared_bytes - Self::shared_bytes(0)) / (Self::shared_bytes(1) - Self::shared_bytes(0)),
            Self::BATCH as u32,
        );
        wanted.div_ceil(batch).min(fitting as u32 / batch).max(1) * batch
    }

    /// # Safety
    /// The ledger's counts are of these keys, and the buffers have room for all.
    #[inline(always)]
    pub(super) unsafe fn pass(&self, block: Block<'_>, trip: Trip<K, V>, step: Step, tile: Tile) {
        let (warp, own_value) = (block.warp(), self.digits.value_at(step.digit, block.thread()));
        let (board, places) = (Board::new(&self.ledger, block, step, tile), Slots::at(block, Self::PLACES));
        let sorted = Sorted {
            digit: step.digit,
            mask: self.digits.mask(step.digit),
            keys: Slots::at(block, Self::KEYS),
            values: Slots::at(block, Self::KEYS + padded(self.ledger.tile_len) * size_of::<K>() as u32),
        };
        let full = tile.len.div_ceil(RADIX * Self::BATCH as u32) * Self::BATCH as u32 * LANES;
        let offset = tile.len.min(warp.index() * full);
        let (start, len) = (tile.start + offset as usize, full.min(tile.len - offset));
        let stretch = Stretch { trip, start, len, first_number: self.first_number(tile) + offset as usize };

        // SAFETY: the caller's promise, and the launch has its shared memory. Ranks are slots of the tile, one for each
        // key.
        unsafe {
            // Count its digits, and tell later tiles at once.
            trip.keys.prefetch(warp, tile.start, tile.len);
            let first_place =
                if tile.number == tile.span.first_tile { self.first_place(block, step, tile, own_value) } else { 0 };
            let (ranks, keys) = (Ranks::new(block, 0), self.cargo.keys.view_of(trip.keys, start + len as usize));
            Reader::new(warp, &keys, None, start, len, reading_len::<Slice<'_, K>>()).for_each_item(
                #[inline(always)]
                |key| ranks.count(sorted.digit_of(key)),
            );
            let (mut next, mut before) = (stretch.fetch(warp.lane()), first_place);
            let (own_slot, own_count) = ranks.scan(
                own_value,
                #[inline(always)]
                |count| before += board.give(first_place + count as usize),
            );

            // Read it again, from the cache, and sort it into shared memory. That takes far fewer registers than
            // keeping it.
            let uncrowded = if ranks.is_crowded(sorted.digit_of(next[0].0.get(0))) { 0 } else { len };
            let (mut first, batch_len) = (0, Self::BATCH as u32 * LANES);
            while first + batch_len <= uncrowded {
                arch::keep_loop_rolled();
                first += batch_len;
                let batch = core::mem::replace(&mut next, stretch.fetch(first + warp.lane()));
                for row in 0..Self::BATCH {
                    sorted.put(ranks.rank(sorted.digit_of(batch[row].0.get(0))), batch[row]);
                }
            }
            while first < len {
                arch::keep_loop_rolled();
                let own = first + warp.lane();
                first += batch_len;
                let batch = core::mem::replace(&mut next, stretch.fetch(first + warp.lane()));
                for row in 0..Self::BATCH {
                    let exists = own + row as u32 * LANES < len;
                    let slot = ranks.rank_in_crowd(if exists { sorted.digit_of(batch[row].0.get(0)) } else { ABSENT });
                    if exists {
                        sorted.put(slot, batch[row]);
                    }
                }
            }

            // By now the tiles before it have mostly given their counts.
            places.set(own_value, board.take(own_count as usize, before).wrapping_sub(own_slot as usize));
            block.barrier();
            sorted.write(block, tile.len, places, trip);
        }
    }

    /// Where a span's first key with a value goes.
    #[inline(always)]
    fn first_place(&self, block: Block<'_>, step: Step, tile: Tile, value: u32) -> usize {
        let count = self.ledger.count(block, tile.span.number, step.digit, value).load(Relaxed);
        let place = tile.span.start + block.scan_numbers(count as usize, 0, Sum).0;
        if step.makes_buckets {
            self.ledger.bucket_start(block, block.thread()).store(place as u64, Relaxed);
        }
        place
    }

    /// Moves a tile as it is.
    ///
    /// # Safety
    /// The buffers have room for it.
    #[inline(always)]
    pub(super) unsafe fn copy(&self, block: Block<'_>, trip: Trip<K, V>, tile: Tile) {
        let (Tile { start, len, .. }, Trip { keys, values, .. }) = (tile, trip);
        // SAFETY: the caller's promise. A thread writes only the places that it reads.
        unsafe {
            if trip.writes_keys {
                keys.skip(start).copy(block, len);
            }
            if V::EXISTS && trip.numbers_keys {
                let number = |offset: u32| V::of_index(self.first_number(tile) + offset as usize);
                block.share(len, |offset| values.write(start + offset as usize, number(offset)));
            } else if V::EXISTS {
                values.skip(start).copy(block, len);
            }
        }
    }

    #[inline(always)]
    fn first_number(&self, tile: Tile) -> usize {
        tile.start - if self.cargo.numbering.restarts { tile.span.start } else { 0 }
    }
}

impl<K: RadixKey, V: Payload> Stretch<K, V> {
    /// Every 32nd key and value from `first` on, and zeroes past the end.
    ///
    /// # Safety
    /// Runs in a kernel, and the stretch exists.
    #[inline(always)]
    unsafe fn fetch(self, first: u32) -> Batch<K, V> {
        let (keys, values) =
            (self.trip.keys.skip(self.start + first as usize), self.trip.values.skip(self.start + first as usize));
        // SAFETY: the caller's promise, and zero bytes are an item.
        unsafe {
            let mut batch = [(Chunk::of(zeroed()), Chunk::of(zeroed())); MOST_ROWS];
            for row in 0..Sweep::<K, V>::BATCH {
                let (offset, exists) = (row * LANES as usize, first + row as u32 * LANES < self.len);
                let number = Chunk::of(V::of_index(self.first_number + first as usize + offset));
                batch[row].0 = keys.fetch(offset, exists, batch[row].0);
                batch[row].1 = values.fetch(offset, V::EXISTS && exists && !self.trip.numbers_keys, number);
            }
            batch
        }
    }
}

impl<K: RadixKey, V: Payload> Sorted<K, V> {
    #[inline(always)]
    fn digit_of(self, key: K) -> u32 {
        key.digit(self.digit) & self.mask
    }

    /// # Safety
    /// The slot is this pair's.
    #[inline(always)]
    unsafe fn put(self, slot: u32, (key, value): (Chunk<K>, Chunk<V>)) {
        // SAFETY: the caller's promise.
        unsafe {
            self.keys.set(padded(slot), key.get(0));
            if V::EXISTS {
                self.values.set(padded(slot), value.get(0));
            }
        }
    }

    /// Writes each pair at its slot plus its digit's place. Neighbours in the tile are mostly neighbours in the output.
    ///
    /// # Safety
    /// `len` slots are filled, and there is room at those places.
    #[inline(always)]
    unsafe fn write(self, block: Block<'_>, len: u32, places: Slots<usize>, trip: Trip<K, V>) {
        const ROWS: usize = 4;
        let mut first = block.thread();
        while first < len {
            arch::keep_loop_rolled();
            let (keys, values) = (self.keys.skip(padded(first)), self.values.skip(padded(first)));
            let exists = |row: usize| first + row as u32 * RADIX < len;
            // SAFETY: the caller's promise, and zero bytes are an item.
            unsafe {
                let mut pairs = [(zeroed::<K>(), zeroed::<V>()); ROWS];
                for row in 0..ROWS {
                    let slot = row as u32 * padded(RADIX);
                    if exists(row) {
                        pairs[row] = (keys.get(slot), if V::EXISTS { values.get(slot) } else { zeroed() });
                    }
                }
                let places = pairs.map(|(key, _)| places.get(self.digit_of(key)));
                for row in 0..ROWS {
                    if exists(row) && trip.writes_keys {
                        trip.keys.skip(first as usize).skip(places[row]).write(row * RADIX as usize, pairs[row].0);
                    }
                    if exists(row) && V::EXISTS {
                        trip.values.skip(first as usize).skip(places[row]).write(row * RADIX as usize, pairs[row].1);
                    }
                }
            }
            first += ROWS as u32 * RADIX;
        }
    }
}
