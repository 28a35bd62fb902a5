use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument, Item,
    block::Block,
    kernel::Kernel,
    ops::{Compare, Reversed},
    source::{Source, reading_len},
    tuning::Bounds,
    warp::{Row, Warp},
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
    const GIVES_RESULT_LAST: bool = true;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };

        let (race, mut best) = (Race(self.order), None);
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        while spans.has_next() {
            spans.take_next().for_each_batch(
                #[inline(always)]
                |rows| race.admit(block.warp(), rows, &mut best),
            );
        }

        let best = best.filter(|_| block.warp().lane() == 0);
        // SAFETY: one thread delivers.
        gather.finish(best, |a, b| race.better(a, b), |first| unsafe { self.first.set(first) });
    }
}

/// Finds both the first and the last item in an order, in one pass. Among ties the lowest index wins at either end.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct MinMax<'a, S: Source, C> {
    pub source: S,
    pub order: C,
    pub ends: Outcome<'a, [(usize, S::Item); 2]>,
    /// Rows in a span.
    pub rows: u32,
    /// Has the [`Gather::control_words`] of two indices and two items.
    pub control: Control,
}

// SAFETY: all threads take the same path through the collectives, and only one writes the result.
unsafe impl<S: Source<Item: Item>, C: Compare<S::Item> + Argument> Kernel for MinMax<'_, S, C> {
    const MAX_THREADS: u32 = Bounds::min_max::<S::Item>().max_threads;
    const MIN_BLOCKS: u32 = Bounds::min_max::<S::Item>().min_blocks;
    const GIVES_RESULT_LAST: bool = true;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };

        let (down, up, mut least, mut greatest) = (Race(self.order), Race(Reversed(self.order)), None, None);
        // SAFETY: the chunk length is the source's own.
        let mut spans = unsafe { Spans::new(block, &self.source, 0, self.rows, reading_len::<S>()) };
        while spans.has_next() {
            spans.take_next().for_each_batch(
                #[inline(always)]
                |rows| {
                    down.admit(block.warp(), rows, &mut least);
                    up.admit(block.warp(), rows, &mut greatest);
                },
            );
        }

        // Indices and items apart, which leaves no padding between them.
        type Ends<T> = ([usize; 2], [T; 2]);
        let join = |(i, least), (j, greatest)| ([i, j], [least, greatest]);
        let end = |(indices, items): Ends<S::Item>, end: usize| (indices[end], items[end]);
        let ends =
            least.zip(greatest).filter(|_| block.warp().lane() == 0).map(|(least, greatest)| join(least, greatest));
        gather.finish(
            ends,
            |a, b| join(down.better(end(a, 0), end(b, 0)), up.better(end(a, 1), end(b, 1))),
            // SAFETY: one thread delivers.
            |ends| unsafe { self.ends.set(ends.map(|ends| [end(ends, 0), end(ends, 1)])) },
        );
    }
}

/// The search for the item that comes first in an order.
#[derive(Clone, Copy)]
struct Race<C>(C);

impl<C> Race<C> {
    /// A warp meets its batches in rising order of index, so only a strictly better item replaces its best.
    #[inline(always)]
    fn admit<S: Source>(&self, warp: Warp<'_>, rows: &[Row<'_, S>], best: &mut Option<(usize, S::Item)>)
    where
        C: Compare<S::Item>,
    {
        // Few batches hold one, which a single comparison an item shows, with no index to track.
        if warp.ballot(best.is_none_or(|(_, best)| self.any_beats(rows, best))) != 0 {
            let start = rows[0].start - rows[0].offset as usize;
            let found = warp.reduce_partial(self.best_of(rows), |a, b| self.better(a, b));
            *best = found.map(|(offset, item)| (start + offset as usize, item));
        }
    }

    #[inline(always)]
    fn any_beats<S: Source>(&self, rows: &[Row<'_, S>], best: S::Item) -> bool
    where
        C: Compare<S::Item>,
    {
        let mut any = false;
        for row in rows {
            any |= row.present && row.any(|item| self.0.holds(item, best));
        }
        any
    }

    /// This lane's best item, with its offset.
    #[inline(always)]
    fn best_of<S: Source>(&self, rows: &[Row<'_, S>]) -> Option<(u32, S::Item)>
    where
        C: Compare<S::Item>,
    {
        let mut best = rows[0].present.then(|| (rows[0].offset, rows[0].item(0)))?;
        for row in rows {
            if row.present {
                for index in 0..row.len {
                    let item = row.item(index);
                    if self.0.holds(item, best.1) {
                        best = (row.offset + index as u32, item);
                    }
                }
            }
        }
        Some(best)
    }

    /// Between lanes, warps and blocks, the index breaks ties.
    #[inline(always)]
    fn better<I: Ord, T: Copy>(&self, a: (I, T), b: (I, T)) -> (I, T)
    where
        C: Compare<T>,
    {
        let (earlier, later) = if a.0 < b.0 { (a, b) } else { (b, a) };
        if self.0.holds(later.1, earlier.1) { later } else { earlier }
    }
}
