use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument, Item,
    block::Block,
    kernel::Kernel,
    ops::Compare,
    source::{Source, reading_len},
    tuning::Bounds,
    warp::Row,
};

/// Finds the item that comes first in an order, and its index. Among ties the lowest index wins.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Extremum<'a, S: Source, C> {
    pub source: S,
    pub order: C,
    pub first: Outcome<'a, (usize, S::Item)>,
    /// Rows in a span.
    pub rows: u32,
    /// Has the [`Gather::control_words`] of an index and an item.
    pub control: Control,
}

// SAFETY: all threads take the same path through the collectives, and only one writes the result.
unsafe impl<S: Source<Item: Item>, C: Compare<S::Item> + Argument> Kernel for Extremum<'_, S, C> {
    const MAX_THREADS: u32 = Bounds::extremum::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::extremum::<S::Item>().min_blocks;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };

        // A warp meets its batches in rising order of index, so only a strictly better item replaces its best.
        let (warp, mut best) = (block.warp(), None);
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        while spans.has_next() {
            spans.take_next().for_each_batch(
                #[inline(always)]
                |rows| {
                    // Few batches hold one, which a single comparison an item shows, with no index to track.
                    if warp.ballot(best.is_none_or(|(_, best)| self.any_beats(rows, best))) != 0 {
                        let start = rows[0].start - rows[0].offset as usize;
                        let found = warp.reduce_partial(self.best_of(rows), |a, b| self.better(a, b));
                        best = found.map(|(offset, item)| (start + offset as usize, item));
                    }
                },
            );
        }

        let best = best.filter(|_| warp.lane() == 0);
        // SAFETY: one thread delivers.
        gather.finish(best, |a, b| self.better(a, b), |first| unsafe { self.first.set(first) });
    }
}

impl<S: Source, C: Compare<S::Item>> Extremum<'_, S, C> {
    #[inline(always)]
    fn any_beats(&self, rows: &[Row<'_, S>], best: S::Item) -> bool {
        let mut any = false;
        for row in rows {
            any |= row.present && row.any(|item| self.order.holds(item, best));
        }
        any
    }

    /// This lane's best item, with its offset.
    #[inline(always)]
    fn best_of(&self, rows: &[Row<'_, S>]) -> Option<(u32, S::Item)> {
        let mut best = rows[0].present.then(|| (rows[0].offset, rows[0].item(0)))?;
        for row in rows {
            if row.present {
                for index in 0..row.len {
                    let item = row.item(index);
                    if self.order.holds(item, best.1) {
                        best = (row.offset + index as u32, item);
                    }
                }
            }
        }
        Some(best)
    }

    /// Between lanes, warps and blocks, the index breaks ties.
    #[inline(always)]
    fn better<I: Ord>(&self, a: (I, S::Item), b: (I, S::Item)) -> (I, S::Item) {
        let (earlier, later) = if a.0 < b.0 { (a, b) } else { (b, a) };
        if self.order.holds(later.1, earlier.1) { later } else { earlier }
    }
}
