use super::{
    Contest, Podium, Score,
    field::Field,
    select::{self, Entry, ROWS, Scores, for_each_row},
};
use crate::{
    Argument,
    block::{Block, Slots},
    kernel::Kernel,
    ops::RadixKey,
    source::{Slice, Source},
};

/// The shared memory before the columns, which holds a count.
const COUNT_BYTES: usize = 16;

/// Plays a row's tournament in one block, from the top level of delegates down to the keys.
///
/// Its threads are a power of two, and at least as many as the winners.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Descend<'a, S: Source, B> {
    pub contest: Contest<S>,
    /// Every level of delegates, from the lowest on. Each has the room that the contest's own layout gives it.
    pub delegates: Slice<'a, B>,
    pub levels: u32,
    pub group_log2: u32,
    pub podium: Podium<'a, S::Item>,
}

impl<S: Source<Item: RadixKey>, B: Score> Descend<'_, S, B> {
    /// The most slots of a level for each thread.
    pub const ROWS: usize = ROWS;

    /// The shared memory for `width` winners among the entries in `slots`.
    pub const fn shared_bytes(threads: usize, width: usize, slots: usize) -> usize {
        // With two teams for each winner at most half of the threads have any, whatever a row's own k is.
        let (teams, rows) = (select::teams(width, threads), slots.div_ceil(threads));
        let of_winners = if 2 * width > threads { width } else { threads / 2 };
        COUNT_BYTES + Self::column_bytes(width) + (teams + rows * of_winners) * size_of::<Entry<B>>()
    }

    const fn column_bytes(width: usize) -> usize {
        (width * size_of::<usize>()).next_multiple_of(16)
    }

    /// # Safety
    /// The live layout has the row, and it is this block's to fill.
    #[inline(always)]
    unsafe fn play(&self, block: Block<'_>, row: usize) {
        let Self { contest, podium, group_log2, .. } = self;
        let layout = contest.live_layout();
        let (width, k) = (podium.width(layout), podium.winners(block, layout, row));
        let above = Slots::<usize>::at(block, COUNT_BYTES as u32);
        let entries = Slots::<Entry<B>>::at(block, (COUNT_BYTES + Self::column_bytes(width)) as u32);
        let (mut winners, mut winner, mut worst, mut level_start) = (0, None, None, self.delegates.len());

        // SAFETY: the host has sized the block for the largest field, whose columns exist on its level.
        unsafe {
            for level in (0..self.levels + 1).rev() {
                let (block, columns) = (block.afresh(), layout.columns >> (level * group_log2));
                let field = Field::new(columns, level == self.levels, winners, *group_log2);
                let column = |slot: u32| field.column(slot as usize, |winner| above.get(winner as u32));
                winners = k.min(field.len);
                level_start = level_start.wrapping_sub(layout.rows * (contest.layout.columns >> (level * group_log2)));
                if winners == 0 {
                    continue;
                }

                let (len, mut scores) = (field.len as u32, [B::zero(); ROWS]);
                let column_in = |turn: usize| column((turn as u32 * block.threads() + block.thread()).min(len - 1));
                if level == 0 {
                    let mut keys = [core::mem::zeroed(); ROWS];
                    for_each_row(
                        block,
                        len,
                        #[inline(always)]
                        |turn| keys[turn] = contest.key(row, column_in(turn)),
                    );
                    for_each_row(
                        block,
                        len,
                        #[inline(always)]
                        |turn| scores[turn] = contest.judge.score::<S::Item, B>(keys[turn]),
                    );
                } else {
                    let first = level_start + row * columns;
                    for_each_row(
                        block,
                        len,
                        #[inline(always)]
                        |turn| scores[turn] = self.delegates.load(first + column_in(turn)),
                    );
                }
                // Each group that won has a member as good as the worst winner, and as a rule few have another.
                Scores { block, rows: scores, len }.select(winners as u32, worst, entries, Slots::at(block, 0));

                worst = Some(entries.get(winners as u32 - 1).0);
                winner = ((block.thread() as usize) < winners).then(|| column(entries.get(block.thread()).1));
                block.barrier();
                if level > 0 {
                    // Ties on the next level go by slot, so its slots must be in the order of their columns.
                    winner.inspect(|&column| above.set(block.thread(), column));
                    block.barrier();
                    above.sort(block, winners as u32, |left, right| left < right);
                }
            }
            if (block.thread() as usize) < width {
                podium.set(
                    block,
                    row * width + block.thread() as usize,
                    winner.map(|column| (column, contest.key(row, column))),
                );
            }
        }
    }
}

// SAFETY: a block's threads play each row together, and each row has one block.
unsafe impl<S: Source<Item: RadixKey>, B: Score> Kernel for Descend<'_, S, B> {
    const MAX_THREADS: u32 = if size_of::<B>() <= 8 { 512 } else { 256 };

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: it is the one kernel that has the podium.
        let rows = unsafe { self.podium.open(block, self.contest.layout, self.contest.source.len()) };
        let mut row = block.index() as usize;
        while row < rows {
            // SAFETY: it is one of those rows.
            unsafe { self.play(block, row) };
            row += block.blocks() as usize;
        }
    }
}
