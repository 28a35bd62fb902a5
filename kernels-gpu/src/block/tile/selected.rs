//! Loads that keep only some of a tile's items, or sort them into two.

use super::Tile;
use crate::{
    arch::{self, Address, LANES, SharedAddress},
    chunk::Chunk,
    ops::Sum,
    source::{Source, moving_len},
    warp::Row,
};

/// An item with whether to keep it: an `Option`, or a pair if the others are wanted too.
pub trait Verdict<T>: Copy {
    const HAS_REJECTS: bool;

    fn is_kept(&self) -> bool;

    /// # Safety
    /// It is kept, or this kind has rejects.
    unsafe fn item(self) -> T;
}

impl<T: Copy> Verdict<T> for Option<T> {
    const HAS_REJECTS: bool = false;

    #[inline(always)]
    fn is_kept(&self) -> bool {
        self.is_some()
    }

    #[inline(always)]
    unsafe fn item(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.unwrap_unchecked() }
    }
}

impl<T: Copy> Verdict<T> for (T, bool) {
    const HAS_REJECTS: bool = true;

    #[inline(always)]
    fn is_kept(&self) -> bool {
        self.1
    }

    #[inline(always)]
    unsafe fn item(self) -> T {
        self.0
    }
}

impl<S: Source<Item = Option<T>>, T: Copy> Tile<'_, S, T> {
    /// Reads a full tile's worth from `start` on, and keeps the items that are `Some`, in order. Returns their number.
    #[inline(always)]
    pub fn load_selected(&mut self, start: usize) -> u32 {
        self.load_kept(start, self.part).0
    }
}

impl<S: Source<Item = (T, bool)>, T: Copy> Tile<'_, S, T> {
    /// The shared memory that a launch must ask for to partition.
    #[doc(hidden)]
    pub const fn partition_bytes(threads: u32, rows: u32) -> usize {
        // A misaligned store reads up to a vector past the rejects.
        Self::shared_bytes(threads, rows) + Self::capacity(threads, rows) as usize * size_of::<T>() + 16
    }

    /// Keeps the items that come with `true`, in order. Returns their number, and a tile of the others to store.
    ///
    /// # Safety
    /// The tile starts the shared memory, which has `partition_bytes`.
    #[inline(always)]
    pub(crate) unsafe fn load_partitioned(&mut self, start: usize) -> (u32, Self) {
        let tiles_end = Self::shared_bytes(self.block.threads(), self.run / Self::CHUNK_LEN) as u32;
        let rejects = self.block.shared_address(tiles_end).plus(self.part_start() as usize * size_of::<T>());
        let (kept, read) = self.load_kept(start, rejects);
        (kept, Self { items: rejects, len: read - self.len, before: self.part_start() - self.before, ..*self })
    }
}

impl<S: Source<Item: Verdict<T>>, T: Copy> Tile<'_, S, T> {
    /// Returns how many items the block has kept, and how many this warp has read.
    #[inline(always)]
    fn load_kept(&mut self, start: usize, rejects: SharedAddress) -> (u32, u32) {
        let (reader, _) = self.stage(start.saturating_add(self.part_start() as usize), self.part_capacity());
        let read = core::mem::take(&mut self.len);
        // As many rows at a time as one word can count, and registers can hold. Instructions limit narrow items.
        match const { (moving_len::<S, T>(), size_of::<S::Fetched>() + size_of::<T>()) } {
            (16, _) => reader.for_each_full_batch_of::<1>(
                #[inline(always)]
                |rows| self.append_kept(rows, rejects),
            ),
            (8, ..49) => reader.for_each_full_batch_of::<2>(
                #[inline(always)]
                |rows| self.append_kept(rows, rejects),
            ),
            (_, 49..) => reader.for_each_batch_of::<1>(
                #[inline(always)]
                |rows| self.append_kept(rows, rejects),
            ),
            (_, 25..) => reader.for_each_batch_of::<2>(
                #[inline(always)]
                |rows| self.append_kept(rows, rejects),
            ),
            _ => reader.for_each_batch_of::<4>(
                #[inline(always)]
                |rows| self.append_kept(rows, rejects),
            ),
        }
        let rank = self.block.rank_warps(self.len);
        self.before = rank.before;
        (rank.total, read)
    }

    /// Adds the items of some rows to the part. Each row's count has its own field of one word, so one scan ranks all.
    #[inline(always)]
    fn append_kept(&mut self, rows: &[Row<'_, S>], rejects: SharedAddress) {
        let (warp, field_bits) = (self.block.warp(), 32 / rows.len());
        let (mut verdicts, mut keep, mut counts) = ([core::mem::MaybeUninit::<S::Item>::uninit(); 16], 0u32, 0);
        for (number, row) in rows.iter().enumerate() {
            if row.present {
                for index in 0..row.len {
                    let slot = number * row.len + index;
                    keep |= u32::from(verdicts[slot].write(row.item(index)).is_kept()) << slot;
                }
            }
            counts |= (keep >> (number * row.len)).count_ones() << (number * field_bits);
        }

        // LLVM would otherwise hold on to each item's own verdict, and there are not so many predicate registers.
        let (keep, through) = (arch::opaque(keep), warp.inclusive_scan(counts, Sum));
        let totals = warp.shuffle(through, LANES - 1);
        for (number, row) in rows.iter().enumerate() {
            let field = |word: u32| word >> (number * field_bits) & u32::MAX >> (32 - field_bits);
            let kept_before = self.len + field(through - counts);
            let mut address = self.address(kept_before);
            let mut reject = rejects.plus(row.offset.wrapping_sub(kept_before) as usize * size_of::<T>());
            for slot in number * row.len..(number + 1) * row.len {
                let kept = keep & 1 << slot != 0;
                if if S::Item::HAS_REJECTS { row.present } else { kept } {
                    let to = if kept || !S::Item::HAS_REJECTS { address } else { reject };
                    // SAFETY: the slot holds an item. No more items are kept than read, so none lands on one still to
                    // be read.
                    unsafe { Chunk::of(verdicts[slot].assume_init().item()).store_aligned(to, 1) };
                }
                address = address.plus(usize::from(kept) * size_of::<T>());
                reject = reject.plus(usize::from(!kept) * size_of::<T>());
            }
            self.len += field(totals);
        }
    }
}
