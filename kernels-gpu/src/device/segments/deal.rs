//! Equally many whole segments for each block, if they are long and that turns out to share the items evenly too.
//!
//! One round of loads tells every block whether it does. After that there is no search, and no block waits for another.

use super::{Cuts, Path};
use crate::{
    Item,
    arch::{self, LANES},
    block::Block,
    source::Source,
};
use core::ops::Range;

/// How blocks take whole segments. Lengths are in items.
#[derive(Item, Clone, Copy)]
pub struct Deal {
    /// Rows of a block's tile. 0 means not to try.
    pub rows: u32,
    /// The mean length from which a whole block is worth a segment.
    pub shortest: u32,
    /// How much a block gets through in the time that a walk takes to start and end.
    pub slack: u32,
    /// How far ahead a block prefetches.
    pub lookahead: u32,
}

impl Deal {
    /// The most items for one of `blocks` blocks. `None` if the segments are too short, or too few to share evenly.
    #[inline(always)]
    pub fn limit(self, items: usize, segments: usize, blocks: u32) -> Option<usize> {
        // In floats, since a 64-bit division would take a small input's kernel much of its time.
        let limit = (items as f32 / blocks as f32 * 1.25) as usize + self.slack as usize;
        let are_long = segments <= blocks as usize || segments.saturating_mul(self.shortest as usize) <= items;
        let may_be_even = segments > 0 && segments.saturating_mul(limit) >= items;
        (self.rows > 0 && are_long && may_be_even && limit <= Path::MAX_STRETCH).then_some(limit)
    }
}

/// One block's segments.
pub(super) struct Hand<'k, S> {
    block: Block<'k>,
    source: &'k S,
    pub cuts: Cuts<'k>,
    /// The cuts that end them, and their items.
    ends: Range<usize>,
    items: Range<usize>,
    lookahead: u32,
}

impl<'k, S: Source> Hand<'k, S> {
    /// Deals the segments, and the items before and after them. All blocks get a hand, or none does.
    #[inline(always)]
    pub fn dealt(block: Block<'k>, source: &'k S, cuts: Cuts<'k>, deal: Deal) -> Option<Self> {
        let (len, blocks, ends) = (cuts.items(source.len()), block.blocks(), cuts.len() + 1);
        let limit = deal.limit(len, cuts.segments().most(), blocks).filter(|_| ends <= u32::MAX as usize)?;
        let each = (ends as u32).div_ceil(blocks.max(1)) as usize;
        let ends_of = |hand: u32| ends.min(hand as usize * each)..ends.min((hand as usize + 1) * each);
        let items_of = |hand: u32| cuts.spanned(block, ends_of(hand), len);

        let (items, mut is_uneven) = (items_of(block.index()), false);
        let hand = Self { block, source, cuts, ends: ends_of(block.index()), items, lookahead: deal.lookahead };
        if limit < len {
            // Two for each thread at a time, since a launch may have a few more blocks than a block has threads.
            block.share(
                blocks.div_ceil(2),
                #[inline(always)]
                |pair| {
                    let [first, second] = [items_of(2 * pair), items_of(2 * pair + 1)];
                    is_uneven |=
                        (first.end.wrapping_sub(first.start) > limit) | (second.end.wrapping_sub(second.start) > limit);
                },
            );
        }
        if block.warp().index() == 0 {
            hand.prefetch(hand.items.start, deal.lookahead);
        }
        (limit >= len || !block.any(is_uneven)).then_some(hand)
    }

    /// Shows `visit` each segment in order: the cut that ends it, and its items. The block goes through them together.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, Range<usize>)) {
        let Self { block, cuts, .. } = *self;
        let (warp, len) = (block.warp(), cuts.items(self.source.len()));
        let (mut start, mut ends) = (self.items.start, 0);
        for cut in self.ends.clone() {
            arch::keep_loop_rolled();
            let lane = (cut - self.ends.start) as u32 % LANES;
            if lane == 0 {
                let own = cut + warp.lane() as usize;
                ends = cuts.before(block, own, len).end;
                if warp.index() == block.warps() - 1 {
                    cuts.check(block, self.source.len(), own..self.ends.end.min(own + 1), 1);
                }
            }
            // Even among bad offsets, each item of the hand is in exactly one segment.
            let end = warp.shuffle(ends, lane).min(self.items.end).max(start);
            visit(cut, core::mem::replace(&mut start, end)..end);
        }
    }

    /// The start and length of a warp's part of some items, if each part has `each`. It prefetches as many further on.
    #[inline(always)]
    pub fn part(&self, items: Range<usize>, number: u32, each: u32) -> (usize, u32) {
        let start = items.end.min(items.start + number as usize * each as usize);
        let len = (items.end - start).min(each as usize) as u32;
        self.prefetch(start + self.lookahead as usize, len.min(self.lookahead));
        (start, len)
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, len: u32) {
        if self.cuts.padding == 0 {
            let len = self.items.end.saturating_sub(start).min(len as usize) as u32;
            self.source.prefetch(self.block.warp(), start, len);
        }
    }
}
