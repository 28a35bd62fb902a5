use super::Warp;
use crate::{
    arch::{self, Address, LANES, SharedAddress},
    chunk,
    ops::Sum,
};

/// A bit for each of a warp's items, 64 of them in each lane. All lanes call each method together.
#[derive(Clone, Copy)]
pub struct Marks<'k> {
    warp: Warp<'k>,
    bits: u64,
}

/// How many marks lie in the lanes before this one, and in all.
#[derive(Clone, Copy)]
pub(crate) struct MarkCounts {
    before: u32,
    pub total: u32,
}

/// A marked item, if it `exists`. It is no `Option`, so that a batch needs no branches.
#[derive(Clone, Copy)]
pub struct Marked {
    pub(crate) exists: bool,
    pub(crate) rank: u32,
    pub(crate) offset: u32,
}

impl<'k> Marks<'k> {
    /// The longest run.
    pub const MAX_RUN: u32 = u64::BITS;

    /// The shared memory that `for_each` needs.
    pub(crate) const LIST_BYTES: usize = 1024;

    /// How many items `from_fn` tests at a time.
    pub(crate) const BATCH: u32 = 4 * LANES;

    #[inline(always)]
    pub(crate) fn new(warp: Warp<'k>, bits: u64) -> Self {
        Self { warp, bits }
    }

    /// Tests `len` items, and ignores the answers for those that fill up the last batch.
    #[inline(always)]
    pub(crate) fn from_fn(warp: Warp<'k>, len: u32, is_marked: impl Fn(u32) -> bool) -> Self {
        let (mut bits, mut first) = (0, 0);
        while first < len {
            arch::keep_loop_rolled();
            let mut answers = [false; 4];
            for row in 0..4 {
                answers[row] = is_marked(first + row as u32 * LANES + warp.lane());
            }
            for half in 0..2 {
                let votes =
                    u64::from(warp.ballot(answers[2 * half])) | u64::from(warp.ballot(answers[2 * half + 1])) << LANES;
                if first + half as u32 * Self::MAX_RUN == warp.lane() * Self::MAX_RUN {
                    bits = votes;
                }
            }
            first += Self::BATCH;
        }
        Self::new(warp, bits & low_bits(len.saturating_sub(warp.lane() * Self::MAX_RUN)))
    }

    /// The same, with the first item marked if `marked`.
    #[inline(always)]
    pub(crate) fn or_first(self, marked: bool) -> Self {
        Self { bits: self.bits | u64::from(marked && self.warp.lane() == 0), ..self }
    }

    /// The bits of this lane's items, if each lane has a run of `run` consecutive ones.
    #[inline(always)]
    pub(crate) fn of_run(self, run: u32) -> u64 {
        // The shuffle keeps what follows from the run from being hoisted, and taking registers from a caller's loop.
        let run = self.warp.shuffle(run, 0);
        let (lane, shift) = (self.warp.lane() * run / Self::MAX_RUN, self.warp.lane() * run % Self::MAX_RUN);
        let (low, high) = (self.warp.shuffle(self.bits, lane), self.warp.shuffle(self.bits, lane + 1));
        (low >> shift | high << 1 << (Self::MAX_RUN - 1 - shift)) & low_bits(run)
    }

    #[inline(always)]
    pub(crate) fn count(self) -> MarkCounts {
        let through = self.warp.inclusive_scan(self.bits.count_ones(), Sum);
        MarkCounts { before: through - self.bits.count_ones(), total: self.warp.shuffle(through, LANES - 1) }
    }

    /// Shows `visit` the marked items, out of `len`, in batches of `rows`. Neighbouring lanes get neighbouring ranks.
    ///
    /// # Safety
    /// This warp has `LIST_BYTES` at `list` to itself, and a barrier comes before the next call.
    #[inline(always)]
    pub(crate) unsafe fn for_each(
        self,
        len: u32,
        counts: MarkCounts,
        list: SharedAddress,
        rows: usize,
        mut visit: impl FnMut(&[Marked]),
    ) {
        let (warp, entry) = (self.warp, |rank: u32| list.plus(2 * rank as usize));
        // Each lane lists its marks. If they are too many for that, few lanes idle in going through all items.
        let is_listed = 2 * counts.total as usize <= Self::LIST_BYTES;
        for half in 0..2 {
            let mut word = if is_listed { (self.bits >> (half * u32::BITS)) as u32 } else { 0 };
            let (mut rank, first) =
                (counts.before + half * (self.bits as u32).count_ones(), (2 * warp.lane() + half) * u32::BITS);
            while word != 0 {
                arch::keep_loop_rolled();
                // SAFETY: the list has room, and each rank is one lane's.
                unsafe { chunk::write(entry(rank), (first + word.trailing_zeros()) as u16) };
                (word, rank) = (word & (word - 1), rank + 1);
            }
        }
        warp.barrier();

        let (mut first, end) = (0, if is_listed { counts.total } else { len });
        while first < end {
            arch::keep_loop_rolled();
            let mut batch = [Marked { exists: false, rank: 0, offset: 0 }; 4];
            let number = |row: usize| first + row as u32 * LANES + warp.lane();
            if is_listed {
                for row in 0..rows {
                    // SAFETY: that entry has just been written.
                    let offset = unsafe { chunk::read::<u16>(entry(number(row).min(end - 1))) };
                    batch[row] = Marked { exists: number(row) < end, rank: number(row), offset: offset.into() };
                }
            } else {
                for row in 0..rows {
                    batch[row] = self.at(number(row), counts);
                }
            }
            visit(&batch[..rows]);
            first += rows as u32 * LANES;
        }
    }

    #[inline(always)]
    fn at(self, offset: u32, counts: MarkCounts) -> Marked {
        let (lane, bit) = (offset / Self::MAX_RUN, offset % Self::MAX_RUN);
        let (through, before) =
            (self.warp.shuffle(self.bits, lane) << (Self::MAX_RUN - 1 - bit), self.warp.shuffle(counts.before, lane));
        Marked { exists: through.cast_signed() < 0, rank: (before + through.count_ones()).wrapping_sub(1), offset }
    }
}

#[inline(always)]
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}
