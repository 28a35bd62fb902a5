//! A warp's part of a tile, cut into segments. Only the warp calls each method together.
//!
//! `heads` has a bit for each item of this thread's run, set where a segment starts.

use super::Tile;
use crate::{
    arch::{self, LANES},
    chunk::Chunk,
    ops::BinaryOp,
    source::{Source, reading_len},
    warp::Reader,
};

/// Rows of a long range that are read in one go.
const PIECE_ROWS: u32 = 16;

impl<S: Source<Item = T>, T: Copy> Tile<'_, S, T> {
    /// Items in a thread's run.
    #[inline(always)]
    pub(crate) fn run_len(&self) -> u32 {
        self.run
    }

    /// Fills the part with `len` items from anywhere in the source.
    ///
    /// # Safety
    /// They fit, and exist.
    #[inline(always)]
    pub(crate) unsafe fn gather_part(&mut self, len: u32, index_of: impl Fn(u32) -> usize) {
        let warp = self.block.warp();
        (self.items, self.len) = (self.part, len);
        warp.barrier();
        let mut first = warp.lane();
        while first < len {
            arch::keep_loop_rolled();
            // Past the end a lane repeats its own first item, so that no branch comes between the loads.
            let offsets = [0, 1, 2, 3].map(|row| first + row * LANES).map(|next| if next < len { next } else { first });
            let rows = if size_of::<S::Fetched>() <= 16 { offsets.len() } else { 1 };
            let indices = offsets.map(&index_of);
            // SAFETY: the caller's promise.
            unsafe {
                let mut fetched = [self.source.fetch(None, indices[0], [0], 1)[0]; 4];
                for row in 1..rows {
                    [fetched[row]] = self.source.fetch(None, indices[row], [0], 1);
                }
                for row in 0..rows {
                    Chunk::of(self.source.item(&fetched[row], indices[row], 0))
                        .store_aligned(self.address(offsets[row]), 1);
                }
            }
            first += rows as u32 * LANES;
        }
        warp.barrier();
    }

    /// Combines `len` items of the source from `start` on, however many. Only if their order matters do they pass through
    /// the part. A warp that `IS_EAGER` has twice the loads under way, which slows those that do other work.
    #[inline(always)]
    pub(crate) fn reduce_range<const IS_EAGER: bool, Op: BinaryOp<T>>(
        &mut self,
        start: usize,
        len: u32,
        op: Op,
    ) -> Option<T> {
        let (warp, mut total, mut done) = (self.block.warp(), None, 0);
        let most = if Op::COMMUTATIVE { PIECE_ROWS * LANES * reading_len::<S>() as u32 } else { self.part_capacity() };
        while done < len {
            // Pieces after the first start on a whole row, so that their loads are aligned if the source is.
            let first = start + done as usize;
            let skew = first as u32 % LANES;
            let piece = if len - done <= most { len - done } else { most - skew };
            if const { Op::COMMUTATIVE } {
                // SAFETY: the chunk length is the source's own.
                let reader = unsafe { Reader::new(warp, self.source, None, first, piece, reading_len::<S>()) };
                total = match const {
                    IS_EAGER && size_of::<S::Fetched>() <= 16 && size_of::<T>() <= 8 && reading_len::<S>() <= 4
                } {
                    true => reader.reduce_lane::<8>(total, op),
                    false => reader.reduce_lane::<4>(total, op),
                };
            } else {
                self.load_part(first, piece);
                total = op.combine_present(total, warp.reduce_partial(self.reduce_run(op), op));
            }
            done += piece;
        }
        if const { Op::COMMUTATIVE } { warp.reduce_partial(total, op) } else { total }
    }

    /// The part's item at `offset`.
    ///
    /// # Safety
    /// It has one there.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, offset: u32) -> T {
        // SAFETY: the caller's promise.
        unsafe { Chunk::<T>::load_aligned(self.address(offset), 1).get(0) }
    }

    /// Combines the items of this thread's run from its last head on, if it has any items.
    #[inline(always)]
    pub(crate) fn reduce_run_tail(&self, mut heads: u64, op: impl BinaryOp<T>) -> Option<T> {
        let mut total = None;
        self.for_each_chunk(
            #[inline(always)]
            |_, chunk, len| {
                for index in 0..len {
                    // SAFETY: the chunk holds `len` items.
                    let item = unsafe { chunk.get(index) };
                    total = Some(if heads as u32 >> index & 1 == 1 { item } else { op.append(total, item) });
                }
                heads >>= len;
            },
        );
        total
    }

    /// Scans each segment in this thread's run, and returns the last one's total. With an initial value it is
    /// exclusive.
    ///
    /// `open` totals the items of the first segment that come before the run.
    #[inline(always)]
    pub(crate) fn scan_run(
        &mut self,
        mut heads: u64,
        open: Option<T>,
        initial: Option<T>,
        op: impl BinaryOp<T>,
    ) -> Option<T> {
        let mut running = op.combine_present(initial, open);
        self.for_each_chunk(
            #[inline(always)]
            |address, chunk, len| {
                let scanned = Chunk::from_fn(
                    len,
                    #[inline(always)]
                    |index| {
                        let before = if heads as u32 >> index & 1 == 1 { initial } else { running };
                        // SAFETY: the chunk holds `len` items.
                        let through = op.append(before, unsafe { chunk.get(index) });
                        running = Some(through);
                        before.filter(|_| initial.is_some()).unwrap_or(through)
                    },
                );
                // SAFETY: they came from that address.
                unsafe { scanned.store_aligned(address, len) };
                heads >>= len;
            },
        );
        self.block.warp().barrier();
        running
    }

    /// After a scan that had no `open`, puts it into the one item where that matters to a segment's total.
    #[inline(always)]
    pub(crate) fn complete_run(&mut self, heads: u64, open: Option<T>, op: impl BinaryOp<T>) {
        let start = self.block.warp().lane() * self.run;
        let end = self.len.min(start + self.run.min(heads.trailing_zeros()));
        if let Some(open) = open
            && start < end
        {
            // SAFETY: the item is in this thread's run.
            unsafe { Chunk::of(op.combine(open, self.get(end - 1))).store_aligned(self.address(end - 1), 1) };
        }
        self.block.warp().barrier();
    }
}
