use super::{Present, STEPS, Warp};
use crate::{arch::LANES, chunk::Chunk, ops::BinaryOp};

/// What a partial scan gives one thread. Each field is `None` where it would combine no items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanned<T> {
    /// The items of the threads before this one, combined.
    pub exclusive: Option<T>,
    /// Those, and this thread's.
    pub inclusive: Option<T>,
    /// Every thread's.
    pub total: Option<T>,
}

impl Warp<'_> {
    /// Combines the items of the lanes up to and including this one.
    #[doc(alias = "WarpScan")]
    #[inline(always)]
    pub fn inclusive_scan<T: Copy>(self, item: T, op: impl BinaryOp<T>) -> T {
        // SAFETY: all lanes have an item, and so each has a result.
        unsafe { self.scan_present(Some(item), Present::All, op).unwrap_unchecked() }
    }

    /// Combines `initial` with the items of the lanes before this one.
    #[inline(always)]
    pub fn exclusive_scan<T: Copy>(self, item: T, initial: T, op: impl BinaryOp<T>) -> T {
        let before = self.shuffle(self.inclusive_scan(item, op), self.lane().saturating_sub(1));
        if self.lane() == 0 { initial } else { op.combine(initial, before) }
    }

    /// Scans the items of the lanes that have one.
    #[inline(always)]
    pub fn scan_partial<T: Copy>(self, item: Option<T>, op: impl BinaryOp<T>) -> Scanned<T> {
        let present = self.ballot(item.is_some());
        // SAFETY: the ballot names exactly those lanes, and a lane at or after one of them has a result.
        unsafe {
            let inclusive = self.scan_present(item, Present::Lanes(present), op);
            let chunk = inclusive.map_or(Chunk::empty(), Chunk::of);
            let (before, last) = (self.shuffle_chunk_up(chunk, 1), self.shuffle_chunk(chunk, LANES - 1));
            Scanned {
                exclusive: (present & self.earlier_lanes() != 0).then(|| before.get(0)),
                inclusive,
                total: (present != 0).then(|| last.get(0)),
            }
        }
    }

    /// Kogge and Stone's scan: at each step a lane doubles the window of lanes that it has combined.
    #[inline(always)]
    unsafe fn scan_present<T: Copy>(self, mut window: Option<T>, present: Present, op: impl BinaryOp<T>) -> Option<T> {
        for step in 0..STEPS {
            let size = 1 << step;
            let chunk = self.shuffle_chunk_up(window.map_or(Chunk::empty(), Chunk::of), size);
            // The `size` lanes that end at `lane - size`, less those below lane 0.
            let earlier_window = (u32::MAX << (LANES - size) >> size) >> (LANES - 1 - self.lane());
            if self.lane() >= size && present.among(earlier_window) {
                // SAFETY: a window with an item has a total, and `present` is true to the lanes.
                window = op.combine_present(Some(unsafe { chunk.get(0) }), window);
            }
        }
        window
    }
}
