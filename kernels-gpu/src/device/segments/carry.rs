//! Brings the total of a segment's earlier items to the threads that have its later ones.

use crate::{
    block::Block,
    device::{Chain, look_back::Turn},
    ops::BinaryOp,
    warp::{Packed, Warp},
};

/// Sums up some consecutive items: how many segments start among them, and the total of the one that they leave open.
#[derive(Clone, Copy)]
pub struct Carry<T> {
    pub(super) heads: u32,
    pub(super) open: T,
}

/// The same for any number of items.
#[derive(Clone, Copy)]
pub(super) struct LongCarry<T: Copy> {
    pub heads: usize,
    open: Filled<T>,
}

/// A narrow item would leave bytes of padding beside a count, which sends both to local memory.
#[derive(Clone, Copy)]
union Filled<T: Copy> {
    item: T,
    filler: usize,
}

impl<T: Copy> Filled<T> {
    #[inline(always)]
    fn of(item: T) -> Self {
        let mut filled = Self { filler: 0 };
        filled.item = item;
        filled
    }
}

impl<T: Copy> LongCarry<T> {
    #[inline(always)]
    pub fn open(self) -> T {
        // SAFETY: it is only ever made of an item.
        unsafe { self.open.item }
    }
}

impl<T: Copy> From<Carry<T>> for LongCarry<T> {
    #[inline(always)]
    fn from(Carry { heads, open }: Carry<T>) -> Self {
        Self { heads: heads as usize, open: Filled::of(open) }
    }
}

/// Joins the carries of neighbours, by an operator on their totals.
#[derive(Clone, Copy)]
pub(super) struct Join<Op>(pub Op);

impl<T, Op: BinaryOp<T>> BinaryOp<Carry<T>> for Join<Op> {
    #[inline(always)]
    fn combine(&self, left: Carry<T>, right: Carry<T>) -> Carry<T> {
        let open = if right.heads == 0 { self.0.combine(left.open, right.open) } else { right.open };
        Carry { heads: left.heads + right.heads, open }
    }
}

impl<T: Copy, Op: BinaryOp<T>> BinaryOp<LongCarry<T>> for Join<Op> {
    #[inline(always)]
    fn combine(&self, left: LongCarry<T>, right: LongCarry<T>) -> LongCarry<T> {
        let open = if right.heads == 0 { self.0.combine(left.open(), right.open()) } else { right.open() };
        LongCarry { heads: left.heads + right.heads, open: Filled::of(open) }
    }
}

/// An operator on totals that may be of no items.
#[derive(Clone, Copy)]
pub(super) struct Present<Op>(pub Op);

impl<T, Op: BinaryOp<T>> BinaryOp<Option<T>> for Present<Op> {
    #[inline(always)]
    fn combine(&self, left: Option<T>, right: Option<T>) -> Option<T> {
        self.0.combine_present(left, right)
    }
}

/// What the runs of a warp's lanes carry to each other.
pub(super) struct Runs<T> {
    /// For the runs before this lane's, and for all: the total since their last head, and whether they have one.
    before: (Option<T>, bool),
    all: (Option<T>, bool),
}

impl<T: Copy> Runs<T> {
    /// From each run's heads, and its total since the last.
    ///
    /// # Safety
    /// The lanes that have a total are the lowest.
    #[inline(always)]
    pub unsafe fn new(warp: Warp<'_>, heads: u64, tail: Option<T>, op: impl BinaryOp<T>) -> Self {
        let heads = warp.ballot(heads != 0);
        // SAFETY: the caller's promise.
        let tails = unsafe { Packed::lowest(warp, tail) }.segmented_scan(heads, op);
        Self { before: (tails.behind(1), heads.trailing_zeros() < warp.lane()), all: (tails.last(), heads != 0) }
    }

    /// The open segment's total before this lane's run, given that before the first.
    #[inline(always)]
    pub fn before(&self, open: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        op.combine_present(open.filter(|_| !self.before.1), self.before.0)
    }

    /// The same after the last run.
    #[inline(always)]
    pub fn after(&self, open: Option<T>, op: impl BinaryOp<T>) -> Option<T> {
        op.combine_present(open.filter(|_| !self.all.1), self.all.0)
    }
}

/// Takes a carry from each warp of a tile. Returns the join of all before this warp's, and of all up to the tile's end.
///
/// # Safety
/// The warps that have one are the lowest.
#[inline(always)]
pub(super) unsafe fn across_tiles<T: Copy, Wide: Copy + From<T>, Op: BinaryOp<T> + BinaryOp<Wide>>(
    block: Block<'_>,
    chain: &mut Chain<'_, T, Wide>,
    turn: Turn,
    carry: Option<T>,
    join: Op,
) -> (Option<Wide>, Option<Wide>) {
    // SAFETY: the caller's promise.
    let warps = unsafe { Packed::lowest(block.warp(), block.across_warps(carry)) }.scan(join);
    let (earlier_warps, tile) = (warps.last_of(block.warp().index()), warps.last());
    let earlier_tiles = chain.prefix(turn, tile, join);
    let after = |later: Option<T>| join.combine_present(earlier_tiles, later.map(Wide::from));
    (after(earlier_warps), after(tile))
}
