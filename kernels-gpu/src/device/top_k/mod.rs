//! The first k items of a stable sort, as a tournament.
//!
//! Neighbours form groups, and each group's best item is its delegate. Whatever the data, the k best items lie in the
//! groups of the k best delegates. So one pass finds the delegates, and perhaps their own delegates, and after that
//! only k groups of each level are looked at again.

mod bar;
mod delegate;
mod descend;
mod field;
mod large;
mod podium;
mod select;

pub use bar::FindBar;
pub use delegate::Delegate;
pub use descend::Descend;
pub use large::{Award, Enlist, Qualifies};
pub use podium::Podium;

use super::sort::{Judge, Score};
use crate::{Argument, Item, ops::RadixKey, source::Source};

/// How a source is cut into rows.
#[derive(Item, Clone, Copy)]
#[allow(missing_docs)]
pub struct Layout {
    pub rows: usize,
    /// For a whole source, the most that its length can be.
    pub columns: usize,
    pub pitch: usize,
    /// Whether the one row is the whole source.
    pub is_whole: bool,
}

impl Layout {
    /// That of each row's delegates. Items that fill no group have none.
    pub fn delegates(self, group_log2: u32) -> Self {
        Self { columns: self.columns >> group_log2, pitch: self.columns >> group_log2, ..self }
    }

    /// How many items the rows reach into.
    #[inline(always)]
    pub fn reach(self) -> usize {
        if self.rows == 0 { 0 } else { (self.rows - 1) * self.pitch + self.columns }
    }

    /// The rows that a source of `len` has: all or, if it is too short, none.
    #[inline(always)]
    fn within(self, len: usize) -> Self {
        match self.is_whole {
            true => Self { columns: self.columns.min(len), ..self },
            false => Self { rows: if self.reach() > len { 0 } else { self.rows }, ..self },
        }
    }
}

/// Rows of keys, and the order among them.
#[derive(Argument, Clone, Copy)]
#[allow(missing_docs)]
pub struct Contest<S> {
    pub source: S,
    pub layout: Layout,
    pub judge: Judge,
}

impl<S: Source<Item: RadixKey>> Contest<S> {
    #[inline(always)]
    fn live_layout(&self) -> Layout {
        self.layout.within(self.source.len())
    }

    /// # Safety
    /// Runs in a kernel, and the live layout has that place.
    #[inline(always)]
    unsafe fn key(&self, row: usize, column: usize) -> S::Item {
        // SAFETY: the caller's promise.
        unsafe { self.source.load(row * self.layout.pitch + column) }
    }
}
