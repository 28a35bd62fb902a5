use crate::{
    Item,
    source::{Footprint, Source, Stage},
};

/// Where each item of some rows with padding lies in their source.
#[derive(Item, Clone, Copy)]
pub(super) struct Places {
    pub len: usize,
    pub columns: usize,
    pub padding: usize,
}

// SAFETY: it reads no memory.
unsafe impl Source for Places {
    type Item = usize;
    type Fetched = usize;
    /// Neighbouring lanes then gather neighbouring items.
    const FOOTPRINT: Footprint = Footprint::computed(1);

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    unsafe fn fetch<const N: usize>(&self, _: Option<Stage>, start: usize, offsets: [u32; N], _: usize) -> [usize; N] {
        offsets.map(|offset| start + offset as usize)
    }

    #[inline(always)]
    unsafe fn item(&self, &item: &usize, _: usize, _: usize) -> usize {
        item + item.checked_div(self.columns).unwrap_or(0) * self.padding
    }
}
