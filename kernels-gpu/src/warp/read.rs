//! Streams a source through a warp's registers.

use super::Warp;
use crate::{
    arch::{self, LANES},
    chunk::Chunk,
    ops::BinaryOp,
    source::{Source, Stage},
};
use core::array;

/// One lane's chunk of a row: consecutive items, with the next lane's right after them.
pub(crate) struct Row<'a, S: Source> {
    source: &'a S,
    fetched: &'a S::Fetched,
    /// The index in the source of the chunk's first item.
    pub start: usize,
    /// How far that is from where the warp began to read.
    pub offset: u32,
    /// Items in the chunk. It is a constant once inlined, so loops over it unroll.
    pub len: usize,
    /// Whether this lane has a chunk at all. Only at the end do some not.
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

    /// Packs the chunk's items, which must fit in one chunk of their own type.
    #[inline(always)]
    pub fn to_chunk(&self) -> Chunk<S::Item> {
        assert!(self.present);
        // SAFETY: the chunk was fetched from `start`, and holds those items.
        unsafe { self.source.chunk(self.fetched, self.start, self.len) }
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

    /// Whether any of the chunk's items passes `test`. It tests all, which is cheaper than branching.
    #[inline(always)]
    pub fn any(&self, test: impl Fn(S::Item) -> bool) -> bool {
        let mut any = false;
        for index in 0..self.len {
            any |= test(self.item(index));
        }
        any
    }
}

/// Consecutive items for a warp to read in rows.
///
/// A row is one chunk of `chunk_len` items for each lane, so its loads are wide and coalesced. Items left over make a
/// last row, with chunks of one.
pub(crate) struct Reader<'a, S> {
    warp: Warp<'a>,
    source: &'a S,
    stage: Option<Stage>,
    start: usize,
    len: u32,
    chunk_len: usize,
}

impl<'a, S: Source> Reader<'a, S> {
    /// Up to `len` items from `start` on.
    ///
    /// # Safety
    /// `chunk_len` is a power of two within the source's. If there is a stage, the items are staged there.
    #[inline(always)]
    pub unsafe fn new(
        warp: Warp<'a>,
        source: &'a S,
        stage: Option<Stage>,
        start: usize,
        len: u32,
        chunk_len: usize,
    ) -> Self {
        Self { warp, source, stage, start, len: source.len_from(start, len), chunk_len }
    }

    /// Shows `visit` this lane's items in order.
    #[inline(always)]
    pub fn for_each_item(&self, mut visit: impl FnMut(S::Item)) {
        self.for_each_chunk(
            #[inline(always)]
            |row| {
                for index in 0..row.len {
                    visit(row.item(index));
                }
            },
        );
    }

    /// Shows `visit` this lane's chunks in order.
    #[inline(always)]
    pub fn for_each_chunk(&self, visit: impl FnMut(&Row<'_, S>)) {
        self.for_each_chunk_of::<4>(visit);
    }

    /// The same, with the loads of up to `ROWS` under way together.
    #[inline(always)]
    pub fn for_each_chunk_of<const ROWS: usize>(&self, mut visit: impl FnMut(&Row<'_, S>)) {
        self.for_each_batch_up_to::<ROWS>(
            #[inline(always)]
            |rows| {
                for row in rows {
                    if row.present {
                        visit(row);
                    }
                }
            },
        );
    }

    /// Adds this lane's items to `total`, under a commutative operator, with the loads of up to `ROWS` under way
    /// together.
    #[inline(always)]
    pub fn reduce_lane<const ROWS: usize>(
        &self,
        mut total: Option<S::Item>,
        op: impl BinaryOp<S::Item>,
    ) -> Option<S::Item> {
        self.for_each_batch_up_to::<ROWS>(
            #[inline(always)]
            |rows| {
                // One branch round the whole batch keeps ptxas from delaying each load until the one before it is used.
                if rows[0].present {
                    let mut batch = rows[0].reduce(op);
                    for row in &rows[1..] {
                        if row.present {
                            batch = op.combine(batch, row.reduce(op));
                        }
                    }
                    total = Some(op.append(total, batch));
                }
            },
        );
        total
    }

    /// Shows `visit` the rows in order, in batches whose loads are under way together.
    #[inline(always)]
    pub fn for_each_batch(&self, visit: impl FnMut(&[Row<'_, S>])) {
        self.for_each_batch_up_to::<4>(visit);
    }

    #[inline(always)]
    fn for_each_batch_up_to<const ROWS: usize>(&self, visit: impl FnMut(&[Row<'_, S>])) {
        // A computed source has no loads, and large items would not fit in registers several at a time.
        if const { matches!(size_of::<S::Fetched>(), 1..=32) } {
            self.for_each_batch_of::<ROWS>(visit);
        } else {
            self.for_each_batch_of::<1>(visit);
        }
    }

    /// Shows `visit` the rows in order, up to `ROWS` at a time. All lanes visit each batch together.
    #[inline(always)]
    pub fn for_each_batch_of<const ROWS: usize>(&self, mut visit: impl FnMut(&[Row<'_, S>])) {
        self.visit_from::<ROWS>(0, &mut visit);
    }

    /// The same with more code and fewer instructions: while every lane has all its rows, it tests for none.
    #[inline(always)]
    pub fn for_each_full_batch_of<const ROWS: usize>(&self, mut visit: impl FnMut(&[Row<'_, S>])) {
        let (mut from, batch_len) = (0, ROWS as u32 * LANES * self.chunk_len as u32);
        while from + batch_len <= self.len {
            arch::keep_loop_rolled();
            self.visit_batch::<ROWS>(from, None, self.chunk_len, &mut visit);
            from += batch_len;
        }
        self.visit_from::<1>(from, &mut visit);
    }

    #[inline(always)]
    fn visit_from<const ROWS: usize>(&self, mut from: u32, visit: &mut impl FnMut(&[Row<'_, S>])) {
        let whole = self.len - self.len % self.chunk_len as u32;
        while from < whole {
            self.visit_batch::<ROWS>(from, Some(whole), self.chunk_len, visit);
            from += ROWS as u32 * LANES * self.chunk_len as u32;
        }
        if whole < self.len {
            self.visit_batch::<1>(whole, Some(self.len), 1, visit);
        }
    }

    /// Without an `end`, all the rows exist.
    #[inline(always)]
    fn visit_batch<const ROWS: usize>(
        &self,
        from: u32,
        end: Option<u32>,
        len: usize,
        visit: &mut impl FnMut(&[Row<'_, S>]),
    ) {
        let Self { warp, source, stage, start, .. } = *self;
        let offsets: [u32; ROWS] = array::from_fn(|row| from + (row as u32 * LANES + warp.lane()) * len as u32);
        // A lane past the end loads the last chunk again, which is cheaper than a branch between the loads.
        // SAFETY: every chunk ends by `end`, and `new`'s promise.
        let fetched = unsafe {
            source.fetch(
                stage,
                start,
                offsets.map(|offset| end.map_or(offset, |end| offset.min(end - len as u32))),
                len,
            )
        };
        if stage.is_some() {
            // The visitor may overwrite what other lanes have just fetched.
            warp.barrier();
        } else if ROWS > 1 && len <= 4 {
            // Narrower items have a branch for misaligned views, which does the same.
            arch::end_load_batch();
        }
        visit(&array::from_fn::<_, ROWS, _>(|row| {
            let offset = offsets[row];
            Row {
                source,
                fetched: &fetched[row],
                start: start + offset as usize,
                offset,
                len,
                present: end.is_none_or(|end| offset < end),
            }
        }));
    }
}
