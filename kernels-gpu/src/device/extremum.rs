use super::{Control, Gather, Outcome, spans::Spans};
use crate::{
    Argument, Item,
    block::Block,
    kernel::Kernel,
    ops::Compare,
    source::{Source, reading_len},
    tuning::max_threads,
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
    /// Has [`Gather::control_words`].
    pub control: Control,
}

// SAFETY: all threads take the same path through the collectives, and only one writes the result.
unsafe impl<S: Source<Item: Item>, C: Compare<S::Item> + Argument> Kernel for Extremum<'_, S, C> {
    const MAX_THREADS: u32 = max_threads::<S::Item>();

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the host has sized the control memory.
        let gather = unsafe { Gather::start(block, self.control) };

        // A thread meets its items in rising order of index, so only a strictly better one replaces its best.
        let mut best = None;
        // SAFETY: the chunk length is the source's own.
        unsafe {
            Spans::new(block, 0, self.rows, reading_len::<S>()).read_all(
                &self.source,
                #[inline(always)]
                |row| {
                    if row.present && best.is_none_or(|(_, best)| self.any_beats(&row, best)) {
                        best = Some(self.best_of(&row));
                    }
                },
            );
        }

        // Between threads, the index breaks ties.
        let better = |a: (usize, S::Item), b: (usize, S::Item)| {
            let (earlier, later) = if a.0 < b.0 { (a, b) } else { (b, a) };
            if self.order.holds(later.1, earlier.1) { later } else { earlier }
        };
        // SAFETY: one thread delivers.
        gather.finish(best, better, |first| unsafe { self.first.set(first) });
    }
}

impl<S: Source, C: Compare<S::Item>> Extremum<'_, S, C> {
    /// Most chunks hold nothing better, and this finds that out with one comparison an item and no index.
    #[inline(always)]
    fn any_beats(&self, row: &Row<'_, S>, best: S::Item) -> bool {
        (0..row.len).fold(false, |any, index| any | self.order.holds(row.item(index), best))
    }

    #[inline(always)]
    fn best_of(&self, row: &Row<'_, S>) -> (usize, S::Item) {
        let mut best = (0, row.item(0));
        for index in 1..row.len {
            let item = row.item(index);
            if self.order.holds(item, best.1) {
                best = (index as u32, item);
            }
        }
        (row.start + best.0 as usize, best.1)
    }
}
