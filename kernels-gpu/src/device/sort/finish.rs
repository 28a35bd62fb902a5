use super::{
    Cargo, Judge, Ledger, Payload, Score,
    cargo::{Stop, Trip},
    window::{self, Window},
};
use crate::{
    Argument,
    arch::{self, LANES},
    block::{Block, RADIX},
    kernel::Kernel,
    ops::RadixKey,
};
use core::{marker::PhantomData, ops::Range, sync::atomic::Ordering::Relaxed};

/// The most that a block asks for before it checks them.
const PREFETCHED_OFFSETS: usize = 1 << 14;

/// Sorts each bucket or segment that fits in shared memory, and lists the others as spans.
///
/// A block has those that start in its share of the keys, and takes as many at a time as fit in a window.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Finish<'a, K, V, B> {
    /// If it is under way, the keys are in buckets.
    pub cargo: Cargo<'a, K, V>,
    pub judge: Judge,
    /// Has no spans if nothing can be too long.
    pub ledger: Ledger<'a>,
    /// The keys in a window, of which a thread holds up to [`Finish::RUN`].
    pub capacity: u32,
    /// The fewest keys that are worth a block.
    pub shortest: u32,
    /// Whether one digit has made the buckets. Each then has the block of its number, and needs no search.
    pub has_one_digit: bool,
    pub score: PhantomData<B>,
}

/// Where a bucket or segment starts, and the cut that ends it or the segment before it.
#[derive(Clone, Copy)]
pub(super) struct Border {
    pub item: usize,
    pub cut: usize,
}

/// The keys of a launch.
#[derive(Clone, Copy)]
struct Pieces<K, V> {
    trip: Trip<K, V>,
    len: usize,
    /// The bits of a score that do not name its bucket, or 0 if the keys need no search.
    unsorted_bits: u32,
}

// SAFETY: a block's threads share each window. Blocks overlap only among bad offsets, where the output means nothing.
unsafe impl<K: RadixKey, V: Payload, B: Score> Kernel for Finish<'_, K, V, B> {
    const MAX_THREADS: u32 = 256;
    const MIN_BLOCKS: u32 = match size_of::<B>() {
        ..=4 => 3,
        8 if !V::EXISTS => 3,
        8 => 2,
        _ => 1,
    };

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let pieces = self.pieces(block);
        if pieces.len == 0 {
            return;
        }
        let (warp, capacity) = (block.warp(), self.capacity as usize);
        let Some((mut from, last, end)) = self.own_pieces(block, pieces) else { return };
        // A window is likely to have as many cuts as the one before it.
        let mut likely = 0;
        while from.item < end {
            let mut to = last;
            if last.item - from.item > capacity {
                to = self.guess_border(block, from, likely);
                if to.item == from.item {
                    to = self.border(block, pieces, from..last, from.item + capacity, false);
                }
            }
            likely = to.cut.saturating_sub(from.cut).min(capacity) as u32;
            if to.item > from.item {
                // SAFETY: the keys exist and fit, and there is room for them.
                unsafe {
                    pieces.trip.keys.prefetch(warp, to.item, (last.item - to.item).min(capacity) as u32);
                    if warp.index() == 0 && last.cut > to.cut {
                        let cuts = (likely + likely / 8 + LANES) as usize;
                        self.cargo.cuts.prefetch(warp, to.cut, cuts.min(last.cut - to.cut) as u32);
                    }
                    Window::<K, V, B>::new(block.afresh(), self.judge, from, to).sort(&self.cargo, pieces.trip);
                }
            } else {
                to = self.border(block, pieces, from..last, from.item + capacity, true);
                if block.thread() == 0 {
                    self.ledger.list(block, from.item..to.item);
                }
            }
            from = to;
        }
    }
}

impl<K: RadixKey, V: Payload, B: Score> Finish<'_, K, V, B> {
    /// The most keys that a thread holds.
    pub const RUN: u32 = window::RUN as u32;

    /// The shared memory that a launch needs.
    pub const fn shared_bytes(threads: u32) -> usize {
        Window::<K, V, B>::bytes(threads)
    }

    /// Checks the offsets too. There are no keys if there is nothing to do.
    #[inline(always)]
    fn pieces(&self, block: Block<'_>) -> Pieces<K, V> {
        let (cargo, len) = (&self.cargo, self.cargo.checked_len(block));
        if !self.check_offsets(block) {
            self.ledger.doubt_list(block);
        }
        // This shows ptxas that the lanes have met again, which keeps the borders in uniform registers.
        block.barrier();
        let mut unsorted_bits = 0;
        let searches_keys = cargo.is_under_way && !self.has_one_digit;
        if searches_keys && len > 0 {
            unsorted_bits = block.warp().shuffle(self.ledger.unsorted_bits(block).load(Relaxed) as u32, 0);
        }
        let trip = cargo.trip(cargo.origin(), Stop::Output, true);
        Pieces { trip, len: if searches_keys && unsorted_bits == 0 { 0 } else { len }, unsorted_bits }
    }

    /// Whether this thread's share is good. The last blocks come first, since they are the least likely to have keys.
    #[inline(always)]
    fn check_offsets(&self, block: Block<'_>) -> bool {
        let (offsets, threads) = (self.cargo.offsets(), block.threads() as usize);
        if offsets == 0 {
            return true;
        }
        let share = offsets.div_ceil(block.blocks().max(1) as usize).max(threads);
        let first = offsets.min((block.blocks() - 1 - block.index()) as usize * share);
        let end = offsets.min(first + share);
        if block.warp().index() == 0 {
            self.cargo.cuts.prefetch(block.warp(), first, (end - first).min(PREFETCHED_OFFSETS) as u32);
        }
        self.cargo.check_offsets(block, first..end)
    }

    /// The borders of this block's buckets or segments, and an item before which they all start.
    #[inline(always)]
    fn own_pieces(&self, block: Block<'_>, pieces: Pieces<K, V>) -> Option<(Border, Border, usize)> {
        let (warp, index, len) = (block.warp(), block.index(), pieces.len);
        if self.has_one_digit {
            let [from, last] = [index, index + 1].map(|bucket| match bucket {
                RADIX => len,
                _ => self.ledger.bucket_start(block, bucket).load(Relaxed) as usize,
            });
            let [from, last] = warp.shuffle([from, last], 0).map(|item| Border { item, cut: 0 });
            return Some((from, last, last.item));
        }
        // The shuffle shows ptxas that the lanes agree, and so that they go through the windows together.
        let share = warp.shuffle(len.div_ceil(block.blocks().max(1) as usize).max(self.shortest as usize), 0);
        let (start, end) = (index as usize * share, len.min((index as usize + 1) * share));
        if start >= len {
            return None;
        }
        // SAFETY: those keys exist.
        unsafe { pieces.trip.keys.prefetch(warp, start, (end - start).min(self.capacity as usize) as u32) };
        let (from, last) = self.first_borders(block, pieces, start, end);
        Some((from, last, end))
    }

    /// The first borders at or after `start` and `end`. Two warps search for them at once.
    #[inline(always)]
    fn first_borders(&self, block: Block<'_>, pieces: Pieces<K, V>, start: usize, end: usize) -> (Border, Border) {
        let ends = [Border { item: 0, cut: 0 }, Border { item: pieces.len, cut: self.cargo.cuts.len() }];
        if end - start == pieces.len {
            return (ends[0], ends[1]);
        }
        let (warp, second) = (block.warp(), block.warps().min(2) - 1);
        let mut found = ends;
        for side in 0..arch::opaque(2) {
            arch::keep_loop_rolled();
            let item = if side == 0 { start } else { end };
            if warp.index() == side * second && item > 0 && item < pieces.len {
                let border = self.search(block, pieces, ends[0]..ends[1], item - 1, true);
                found = if side == 0 { [border, found[1]] } else { [found[0], border] };
            }
        }
        let found = block.across_warps(Some(found)).unwrap_or(ends);
        (warp.shuffle(found[0], 0), warp.shuffle(found[1], second))
    }

    /// A border that all but fills a window, if there is one about `likely` cuts on, and else one at `from`. That takes
    /// one load and no barrier.
    #[inline(always)]
    fn guess_border(&self, block: Block<'_>, from: Border, likely: u32) -> Border {
        let (warp, cuts, step) = (block.warp(), &self.cargo.cuts, likely / 128 + 1);
        let probe = |lane: u32| from.cut + (likely.saturating_sub(LANES / 2 * step) + lane * step) as usize;
        // SAFETY: the cut exists.
        let item = if probe(warp.lane()) < cuts.len() { unsafe { cuts.get(probe(warp.lane())) } } else { 0 };
        let len = item.saturating_sub(from.item);
        let fits = (self.capacity - self.capacity / 4) as usize <= len && len <= self.capacity as usize;
        let lane = (warp.ballot(fits) | 1).ilog2();
        Border { item: from.item + warp.shuffle(if fits { len as u32 } else { 0 }, lane) as usize, cut: probe(lane) }
    }

    #[inline(always)]
    fn border(
        &self,
        block: Block<'_>,
        pieces: Pieces<K, V>,
        within: Range<Border>,
        item: usize,
        is_end: bool,
    ) -> Border {
        let found =
            if block.warp().index() == 0 { self.search(block, pieces, within, item, is_end) } else { within.start };
        block.warp().shuffle(block.broadcast_first(found), 0)
    }

    /// The start or the end of the bucket or segment that holds `item`, which lies `within` two borders. A warp calls
    /// it.
    #[inline(always)]
    fn search(
        &self,
        block: Block<'_>,
        pieces: Pieces<K, V>,
        within: Range<Border>,
        item: usize,
        is_end: bool,
    ) -> Border {
        let (warp, cuts) = (block.warp(), &self.cargo.cuts);
        if pieces.unsorted_bits == 0 {
            // SAFETY: the cuts exist.
            let passed = warp.partition_point(within.start.cut..within.end.cut, |cut| unsafe { cuts.get(cut) } <= item);
            let Range { start, end } = cuts.before(block, passed, pieces.len);
            return Border { item: if is_end { end.max(item + 1) } else { start.min(item) }, cut: passed };
        }
        // SAFETY: the keys exist.
        let bucket =
            |index| self.judge.score::<K, B>(unsafe { pieces.trip.keys.read(index) }) >> pieces.unsorted_bits as usize;
        let (own, range) = (bucket(item), if is_end { item + 1..within.end.item } else { within.start.item..item });
        Border { item: warp.partition_point(range, |index| (bucket(index) == own) == is_end), cut: 0 }
    }
}
