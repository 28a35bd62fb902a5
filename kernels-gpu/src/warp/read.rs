//! Streams a source through a warp's registers.

use super::Warp;
use crate::{arch::LANES, ops::BinaryOp, source::Source};
use core::array;

/// One lane's chunk of a row: consecutive items, with the next lane's right after them.
pub struct Row<'a, S: Source> {
    source: &'a S,
    fetched: &'a S::Fetched,
    /// The index in the source of the chunk's first item.
    pub start: usize,
    /// How far that is from where the warp began to read.
    pub offset: u32,
    /// Items in the chunk. It is a constant once inlined, so loops over it unroll.
    pub len: usize,
    /// Whether this lane has a chunk at all. Only in a last row do some not.
    pub present: bool,
}

impl<S: Source> Row<'_, S> {
    /// Computes the chunk's item at `index`.
    #[inline(always)]
    pub fn item(&self, index: usize) -> S::Item {
        assert!(self.present && index < self.len);
        // SAFETY: the chunk was fetched from `start`, and holds that item.
        unsafe { self.source.item(self.fetched, self.start, index) }
    }

    /// Combines the chunk's items.
    #[inline(always)]
    pub fn reduce(&self, op: impl BinaryOp<S::Item>) -> S::Item {
        let mut total = self.item(0);
        for index in 1..self.len {
            total = op.combine(total, self.item(index));
        }
        total
    }
}

impl Warp<'_> {
    /// Rows that a warp loads before it looks at any.
    pub const ROWS_IN_FLIGHT: u32 = 4;

    /// Reads up to `len` items from `start` on, and shows them to `visit` in order, a row at a time.
    ///
    /// A row is one chunk of `chunk_len` items for each lane, so its loads are wide and coalesced. Items left over make
    /// a last row with chunks of one. All lanes visit every row together.
    ///
    /// # Safety
    /// `chunk_len` is a power of two within the source's `CHUNK_LEN`, and at most 32.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn read<S: Source>(
        self,
        source: &S,
        start: usize,
        len: u32,
        chunk_len: usize,
        mut visit: impl FnMut(Row<'_, S>),
    ) {
        let len = source.len().saturating_sub(start).min(len as usize) as u32;
        let whole = len - len % chunk_len as u32;
        // SAFETY: those items exist, and the caller's promise.
        unsafe {
            // Large items would not fit in registers several at a time.
            if const { size_of::<S::Fetched>() > 64 } {
                self.read_rows::<1, S>(source, start, 0, whole, chunk_len, &mut visit);
            } else {
                self.read_rows::<{ Warp::ROWS_IN_FLIGHT as usize }, S>(source, start, 0, whole, chunk_len, &mut visit);
            }
            if chunk_len > 1 {
                self.read_rows::<1, S>(source, start, whole, len, 1, &mut visit);
            }
        }
    }

    #[inline(always)]
    unsafe fn read_rows<const ROWS: usize, S: Source>(
        self,
        source: &S,
        start: usize,
        mut from: u32,
        end: u32,
        len: usize,
        visit: &mut impl FnMut(Row<'_, S>),
    ) {
        let row_len = LANES * len as u32;
        while from < end {
            let offsets: [u32; ROWS] = array::from_fn(|row| from + row as u32 * row_len + self.lane() * len as u32);
            // A lane past the end loads the last chunk again, which is cheaper than a branch between the loads.
            // SAFETY: every chunk ends by `end`.
            let fetched = unsafe { source.fetch(start, offsets.map(|offset| offset.min(end - len as u32)), len) };
            for row in 0..ROWS {
                if from + row as u32 * row_len < end {
                    let (offset, fetched) = (offsets[row], &fetched[row]);
                    visit(Row { source, fetched, start: start + offset as usize, offset, len, present: offset < end });
                }
            }
            from += ROWS as u32 * row_len;
        }
    }
}
