use super::Layout;
use crate::{
    Argument, Fault, Faults, Item,
    block::Block,
    chunk,
    device::{Tally, segments::Untyped},
    sink::{Sink, SliceMut},
};

/// Where the winners go: equally many places for each row.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Podium<'a, K> {
    pub k: usize,
    /// Each row's own k, of at most that, as `u32`s. They may be absent.
    pub own_ks: Untyped<'a>,
    pub keys: SliceMut<'a, K>,
    /// 32- or 64-bit integers.
    pub indices: Untyped<'a>,
    /// The index in a place that stays empty.
    pub no_index: usize,
    pub tally: Tally<'a>,
    pub faults: Faults,
}

impl<K: Item> Podium<'_, K> {
    /// The places in a row.
    #[inline(always)]
    pub(super) fn width(&self, layout: Layout) -> usize {
        self.k.min(layout.columns)
    }

    /// Checks the launch's lengths and gives the tally. Returns how many rows to fill.
    ///
    /// # Safety
    /// One kernel calls it, once, with the layout that was asked for and the source's length.
    #[inline(always)]
    pub(super) unsafe fn open(&self, block: Block<'_>, wanted: Layout, len: usize) -> usize {
        let (layout, room) = (wanted.within(len), Sink::len(&self.keys).min(self.indices.len.most()));
        let (needed, ks) = (layout.rows * self.width(layout), self.own_ks.len.most());
        if block.global_thread() == 0 {
            // SAFETY: the caller's promise, and only this thread comes here.
            unsafe {
                if layout.rows < wanted.rows {
                    self.faults.report(Fault::RowsOutOfRange { needed: wanted.reach(), len });
                } else if self.own_ks.exists() && ks != layout.rows {
                    self.faults.report(Fault::LengthMismatch { left: layout.rows, right: ks });
                }
                self.tally.set(needed, room);
            }
        }
        block.warp().barrier();
        if needed <= room { layout.rows } else { 0 }
    }

    /// How many of a row's places to fill.
    #[inline(always)]
    pub(super) fn winners(&self, _block: Block<'_>, layout: Layout, row: usize) -> usize {
        let k = match self.own_ks.exists() {
            // SAFETY: the row has one, and a `Block` exists only in a kernel.
            true if row < self.own_ks.len.most() => unsafe { chunk::read::<u32>(self.own_ks.address(row)) as usize },
            true => 0,
            false => self.k,
        };
        if k > self.k {
            // SAFETY: a `Block` exists only in a kernel.
            unsafe { self.faults.report(Fault::OutputTooShort { needed: k, len: self.k }) };
        }
        k.min(self.width(layout))
    }

    /// Puts a column and its key in a place, or leaves that empty.
    ///
    /// # Safety
    /// It is a place of a row to fill, and has one writer.
    #[inline(always)]
    pub(super) unsafe fn set(&self, block: Block<'_>, place: usize, winner: Option<(usize, K)>) {
        // SAFETY: the caller's promise, and zero bytes are an item.
        unsafe {
            let (index, key) = winner.unwrap_or((self.no_index, core::mem::zeroed()));
            self.keys.set(block, place, key);
            self.indices.set_number(place, index);
        }
    }
}
