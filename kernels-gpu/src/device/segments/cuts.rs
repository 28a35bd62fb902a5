use super::{Untyped, places::Places};
use crate::{
    Argument, Fault, Faults, Length,
    arch::{self, Address, Global, LANES},
    block::Block,
    chunk,
    device::Offset,
    source::{Slice, Source},
    warp::Warp,
};
use core::ops::Range;

/// Where items are cut into segments: at offsets of any type, or into rows. Cut `c` ends segment `c - 1`.
///
/// Items are numbered as if rows had no padding between them. Nothing here trusts the offsets.
#[derive(Argument, Clone, Copy)]
pub struct Cuts<'a> {
    offsets: Untyped<'a>,
    /// The greatest value of the offsets' type. Negative ones are read as greater still.
    greatest: usize,
    columns: usize,
    /// Items between one row and the next.
    pub padding: usize,
    faults: Faults,
}

impl<'a> Cuts<'a> {
    /// At each of some offsets.
    pub fn at<T: Offset>(offsets: Slice<'a, T>) -> Self {
        let (offsets, greatest) = (Untyped::reading(offsets), T::max_value().as_() as usize);
        Self { offsets, greatest, columns: 0, padding: 0, faults: Faults::PENDING }
    }

    /// Into rows.
    ///
    /// # Safety
    /// `(rows + 1) * (columns + padding + 1)` does not overflow.
    pub unsafe fn rows(rows: usize, columns: usize, padding: usize) -> Self {
        Self { offsets: Untyped::absent(rows + 1), greatest: usize::MAX, columns, padding, faults: Faults::PENDING }
    }

    /// No cuts, which leaves all items in one piece.
    pub fn none() -> Self {
        let mut cuts =
            Self { offsets: Untyped::absent(0), greatest: 0, columns: 0, padding: 0, faults: Faults::PENDING };
        cuts.offsets.item_bytes = size_of::<u32>() as u32;
        cuts
    }

    /// The same cuts, in items that have lost their padding.
    pub fn unpadded(self) -> Self {
        Self { padding: 0, ..self }
    }

    /// Where each item of some rows lies in their source.
    pub fn places_of_items(&self) -> impl Source<Item = usize> + use<> {
        Places { len: self.items(0), columns: self.columns, padding: self.padding }
    }

    /// How many segments there are.
    #[inline(always)]
    pub fn segments(&self) -> Length<'a> {
        self.offsets.len.within(1, usize::MAX)
    }

    /// How many items each segment has, if they are rows.
    #[inline(always)]
    pub fn columns(&self) -> Option<usize> {
        (!self.offsets.exists()).then_some(self.columns)
    }

    /// How many items of a source the rows reach into.
    #[inline(always)]
    pub fn reach(&self) -> usize {
        (self.segments().most() * (self.columns + self.padding)).saturating_sub(self.padding)
    }

    /// How many items a source of `len` has, once padding is left out.
    #[inline(always)]
    pub fn items(&self, len: usize) -> usize {
        if self.offsets.exists() { len } else { self.segments().most() * self.columns }
    }

    /// How many cuts there are.
    #[inline(always)]
    pub(in crate::device) fn len(&self) -> usize {
        self.offsets.len.most()
    }

    /// These cuts or, if they are rows that a source of `len` is too short for, a fault and none.
    #[inline(always)]
    pub(in crate::device) fn fitting(mut self, _block: Block<'_>, len: usize) -> Self {
        if self.reach() > len {
            // SAFETY: a `Block` exists only in a kernel.
            unsafe { self.faults.report(Fault::RowsOutOfRange { needed: self.reach(), len }) };
            self.offsets.len = 0.into();
        }
        self
    }

    /// The index of the item after a cut.
    ///
    /// # Safety
    /// Runs in a kernel, and the cut exists.
    #[inline(always)]
    pub(in crate::device) unsafe fn get(&self, cut: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.get_all([cut])[0] }
    }

    /// The same for several, whose loads are under way together.
    ///
    /// # Safety
    /// As for `get`.
    #[inline(always)]
    pub(in crate::device) unsafe fn get_all<const N: usize>(&self, cuts: [usize; N]) -> [usize; N] {
        // SAFETY: the caller's promise.
        unsafe {
            match self.offsets.item_bytes {
                4 => cuts.map(|cut| chunk::read::<u32>(self.offsets.address(cut)) as usize),
                8 => cuts.map(|cut| chunk::read(self.offsets.address(cut))),
                _ => cuts.map(|cut| cut * self.columns),
            }
        }
    }

    /// For each of `N` items from `item` on, the last segment of `first..=last` that starts at or before it, or else
    /// the first. The searches keep step, so that their loads are under way together.
    ///
    /// They read only each offset's low word, so those after the first should lie within 2<sup>31</sup> of the items.
    ///
    /// # Safety
    /// Runs in a kernel, the cuts are at offsets, and those segments exist.
    #[inline(always)]
    pub(super) unsafe fn segments_of<const N: usize>(&self, item: usize, first: usize, last: usize) -> [usize; N] {
        let (shift, mut left) = (self.offsets.item_bytes / 8 + 2, last.saturating_sub(first));
        let mut found = [self.offsets.address(first); N];
        while left > 0 {
            arch::keep_loop_rolled();
            let probes = found.map(|found| found.plus((left - left / 2) << shift));
            // SAFETY: the steps add up to no more than there are segments after the first.
            let starts = probes.map(|probe| unsafe { chunk::read::<i32>(probe) });
            for index in 0..N {
                if starts[index].wrapping_sub(item as i32) <= index as i32 {
                    found[index] = probes[index];
                }
            }
            left /= 2;
        }
        found.map(|found| (found.0.addr() - self.offsets.address(0).0.addr()) >> shift)
    }

    /// How far past `item` each of the cuts `first + steps` lies. One that is before it, or far past it, gives
    /// `u32::MAX`.
    ///
    /// # Safety
    /// As for `get`.
    #[inline(always)]
    pub(super) unsafe fn distances<const N: usize>(&self, item: usize, first: usize, steps: [u32; N]) -> [u32; N] {
        let start = self.offsets.address(first);
        // SAFETY: the caller's promise.
        unsafe {
            match self.offsets.item_bytes {
                4 => read_all::<u32, N>(start, steps).map(|offset| offset.checked_sub(item as u32).unwrap_or(u32::MAX)),
                8 => read_all::<usize, N>(start, steps)
                    .map(|offset| offset.wrapping_sub(item).min(u32::MAX as usize) as u32),
                _ => steps.map(|step| (first * self.columns - item) as u32 + step * self.columns as u32),
            }
        }
    }

    /// The first cut of `range` that lies after `item`, or else its end.
    ///
    /// # Safety
    /// Runs in a kernel, and those cuts exist.
    #[inline(always)]
    pub(in crate::device) unsafe fn first_after(&self, item: usize, range: Range<usize>) -> usize {
        let Range { mut start, mut end } = range;
        while start < end {
            let middle = start + (end - start) / 2;
            // SAFETY: the caller's promise.
            if unsafe { self.get(middle) } <= item { start = middle + 1 } else { end = middle }
        }
        start
    }

    /// The items of `0..len` that no cut parts from `item`. A warp calls it, and each lane probes one offset.
    ///
    /// # Safety
    /// The cuts are good, and they and the items number fewer than 2<sup>31</sup>. The item exists.
    #[inline(always)]
    pub(in crate::device) unsafe fn around(&self, warp: Warp<'_>, item: u32, len: u32) -> Range<u32> {
        if let Some(columns) = self.columns() {
            let start = item - item % (columns as u32).max(1);
            return start..start + columns as u32;
        }
        let (mut first, mut left, mut items) = (0, self.len() as u32, 0..len);
        while left > 0 {
            arch::keep_loop_rolled();
            // The last lane's probe is past them all, so some lane always has the end.
            let step = left / LANES + 1;
            let probe = (warp.lane() + 1) * step - 1;
            let address = self.offsets.address((first + probe) as usize);
            // SAFETY: the cut exists, and its low word is all of it.
            let offset = if probe < left { unsafe { chunk::read(address) } } else { items.end };
            let passed = warp.ballot(offset <= item).count_ones();
            let start = warp.shuffle(offset, passed.wrapping_sub(1));
            items = if passed > 0 { start } else { items.start }..warp.shuffle(offset, passed);
            (first, left) = (first + passed * step, (left - passed * step).min(step - 1));
        }
        items
    }

    /// The items of `0..len` between `cut`, which may be one past the last, and the cut before it.
    #[inline(always)]
    pub(in crate::device) fn before(&self, block: Block<'_>, cut: usize, len: usize) -> Range<usize> {
        self.spanned(block, cut..cut + 1, len)
    }

    /// The items of `0..len` in the segment that `cut` ends. It reports what is wrong with that segment's offsets.
    ///
    /// # Safety
    /// The cut exists.
    #[inline(always)]
    pub(super) unsafe fn checked_before(&self, block: Block<'_>, cut: usize, len: usize) -> Range<usize> {
        // SAFETY: the caller's promise, and a `Block` exists only in a kernel.
        let [start, end] = unsafe { self.get_all([cut.saturating_sub(1), cut]) };
        if self.are_good(start, end, len) {
            return start..end;
        }
        self.report(block, cut, [start, end], len);
        start.min(end).min(len)..end.min(len)
    }

    /// The items of `0..len` that several cuts end: from the one before their first to their last.
    #[inline(always)]
    pub(super) fn spanned(&self, _block: Block<'_>, cuts: Range<usize>, len: usize) -> Range<usize> {
        let nexts = [cuts.start, cuts.end];
        let read = if self.len() > 0 {
            // SAFETY: the cuts exist, and a `Block` exists only in a kernel.
            unsafe { self.get_all(nexts.map(|next| next.min(self.len()).max(1) - 1)) }
        } else {
            [0; 2]
        };
        let [start, end] = [0, 1].map(|side| match nexts[side] {
            0 => 0,
            next if next > self.len() => len,
            _ => read[side],
        });
        start.min(len)..end.min(len)
    }

    /// The items between the first cut and the last, within `..len`.
    #[inline(always)]
    pub(super) fn covered(&self, len: usize) -> Range<usize> {
        // SAFETY: only kernels call this, and both cuts exist.
        let [first, last] = if self.len() > 0 { unsafe { self.get_all([0, self.len() - 1]) } } else { [0, 0] };
        first.min(last).min(len)..last.min(len)
    }

    /// Where an item of the segment that `cut` ends lies in the source.
    #[inline(always)]
    pub(super) fn place(&self, cut: usize, item: usize) -> usize {
        item + cut.saturating_sub(1) * self.padding
    }

    /// Where the items from `item` on lie in a source with padding, given the first cut still to be passed.
    #[inline(always)]
    pub(super) fn places(&self, warp: Warp<'_>, cut: usize, item: usize) -> impl Fn(u32) -> usize {
        let narrow = |count: usize| count.min(u32::MAX as usize / 2) as u32;
        let (first, padding) = (self.place(cut, item), self.padding);
        // The shuffle keeps the divisor's reciprocal from being hoisted, and taking registers from the whole walk.
        let columns = warp.shuffle(narrow(self.columns), 0).max(1);
        let column = columns - narrow(cut.max(1) * self.columns - item).min(columns);
        move |offset| first + offset as usize + ((column + offset) / columns) as usize * padding
    }

    /// Whether an offset that reads as `offset` may be negative.
    #[inline(always)]
    pub(super) fn may_be_negative(&self, offset: usize) -> bool {
        offset > self.greatest
    }

    /// Checks every `step`th cut of `range`, and reports the first that is out of order or past `len` items.
    /// Returns whether there was none.
    #[inline(always)]
    pub(in crate::device) fn check(&self, block: Block<'_>, len: usize, range: Range<usize>, step: usize) -> bool {
        let (mut index, end) = (range.start, range.end.min(self.len()));
        let (mut previous, mut offset, mut is_good) = (0, 0, true);
        while is_good && index < end {
            arch::keep_loop_rolled();
            // SAFETY: both cuts exist, and a `Block` exists only in a kernel.
            [previous, offset] = unsafe { self.get_all([index.saturating_sub(1), index]) };
            (is_good, index) = (self.are_good(previous, offset, len), index + step);
        }
        if !is_good {
            self.report(block, index - step, [previous, offset], len);
        }
        is_good
    }

    #[inline(always)]
    fn are_good(&self, previous: usize, offset: usize, len: usize) -> bool {
        (previous <= offset) & (offset <= len.min(self.greatest))
    }

    /// Says what is wrong with the offset at `index`, or with the one before it.
    #[inline(always)]
    fn report(&self, _block: Block<'_>, index: usize, [previous, offset]: [usize; 2], len: usize) {
        let limit = len.min(self.greatest);
        let (index, offset) = if previous > limit { (index.saturating_sub(1), previous) } else { (index, offset) };
        let fault = match offset {
            _ if offset <= limit => Fault::OffsetDecreases { index, offset, previous },
            _ if self.may_be_negative(offset) => {
                Fault::OffsetNegative { index, offset: (offset | !self.greatest) as isize }
            }
            _ => Fault::OffsetOutOfRange { index, offset, len },
        };
        // SAFETY: a `Block` exists only in a kernel.
        unsafe { self.faults.report(fault) };
    }

    /// Starts moving the offsets of some cuts that exist into the cache.
    #[inline(always)]
    pub(in crate::device) fn prefetch(&self, warp: Warp<'_>, first: usize, count: u32) {
        self.offsets.prefetch(warp, first, count);
    }
}

/// # Safety
/// Runs in a kernel, and those `T`s exist.
#[inline(always)]
unsafe fn read_all<T: Copy, const N: usize>(start: Global, steps: [u32; N]) -> [T; N] {
    // SAFETY: the caller's promise.
    let items = steps.map(|step| unsafe { chunk::read(start.plus(step as usize * size_of::<T>())) });
    if N > 1 {
        arch::end_load_batch();
    }
    items
}
