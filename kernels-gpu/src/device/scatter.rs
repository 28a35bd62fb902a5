//! Scatters, as functions that run once for each index and item.

use crate::{
    Argument, Faults, Index, Item,
    arch::{AtomicInteger, AtomicNumber},
    block::Block,
    chunk::Chunk,
    closure::{Atomics, Table},
    ops::{Max, Min, Sum, UnaryOp},
    sink::{Sink, SliceMut},
    source::Slice,
};

/// Finds the lowest position that scatters to each index. It takes `(position, index)`.
#[derive(Argument, Clone, Copy)]
pub struct Claim<'a> {
    /// The lowest so far.
    pub winners: Atomics<'a, usize>,
    /// Whether this pass only clears the entries that the next will use.
    pub clears: bool,
}

impl<I: Index> UnaryOp<(usize, I)> for Claim<'_> {
    type Output = ();

    #[inline(always)]
    fn apply(&self, (position, index): (usize, I)) {
        if self.clears { self.winners.store(index, usize::MAX) } else { _ = self.winners.min(index, position) }
    }
}

/// Writes an item at its index. It takes `(position, (index, item))`.
#[derive(Clone, Copy)]
pub struct Put<'a, T> {
    output: Slice<'a, T>,
    /// What [`Claim`] has found, if `is_contested`.
    winners: Table<'a, usize>,
    is_contested: bool,
    faults: Faults,
}

impl<'a, T: Item> Put<'a, T> {
    /// # Safety
    /// Without winners, no two items have one index. It is only ever applied in a kernel.
    pub unsafe fn new(output: SliceMut<'a, T>, winners: Option<Table<'a, usize>>) -> Self {
        // SAFETY: the exclusive view is given up. An empty table is never read.
        unsafe {
            let (output, is_contested) = (output.alias(), winners.is_some());
            let none =
                || crate::closure::Lend::lend(Slice::from_raw_parts(output.address(0), 0.into(), output.owner()));
            Self { output, winners: winners.unwrap_or_else(none), is_contested, faults: Faults::PENDING }
        }
    }
}

impl<T: Item, I: Index> UnaryOp<(usize, (I, T))> for Put<'_, T> {
    type Output = ();

    #[inline(always)]
    fn apply(&self, (position, (index, item)): (usize, (I, T))) {
        // SAFETY: the promise of `new`, the check, and that an index has one winner.
        unsafe {
            if let Some(index) = self.faults.check(index, self.output.length().most())
                && (!self.is_contested || self.winners.get(index) == position)
            {
                SliceMut::from_raw_parts(self.output.address(0), self.output.length(), self.output.owner()).write(
                    index,
                    Chunk::of(item),
                    1,
                );
            }
        }
    }
}

// SAFETY: it reports its output as written, and passes the arrival on.
unsafe impl<T: Item> Argument for Put<'_, T> {
    const FINGERPRINT: crate::Fingerprint = crate::Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(crate::Buffer<'_>)) {
        self.output.visit_as(crate::Access::Write, visitor);
        if self.is_contested {
            self.winners.visit(visitor);
        }
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        self.faults = faults;
        // SAFETY: the caller's promise.
        unsafe {
            self.output.arrive(block, faults);
            self.winners.arrive(block, faults);
        }
    }
}

/// An operator that the GPU can apply to memory atomically.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot combine `{T}`s atomically",
    note = "`Sum`, `Min` and `Max` can for 32- and 64-bit integers, and `UnorderedSum` for `f32` and `f64`"
)]
pub trait AtomicOp<T>: Item {
    /// Combines `item` into the number at `index`.
    fn update(&self, numbers: Atomics<'_, T>, index: impl Index, item: T);
}

/// Addition of floats in whatever order they come, so that the rounding differs from run to run.
#[derive(Item, Clone, Copy, Debug)]
pub struct UnorderedSum;

macro_rules! atomic_ops {
    ($($op:ty: $method:ident for $bound:ident),*) => {$(
        impl<T: Item + $bound> AtomicOp<T> for $op {
            #[inline(always)]
            fn update(&self, numbers: Atomics<'_, T>, index: impl Index, item: T) {
                Atomics::$method(&numbers, index, item);
            }
        }
    )*};
}
atomic_ops!(Sum: add for AtomicInteger, Min: min for AtomicInteger, Max: max for AtomicInteger, UnorderedSum: add for AtomicNumber);

/// Combines an item into the number at its index. It takes `(index, item)`.
#[derive(Argument, Clone, Copy)]
pub struct Accumulate<'a, T, Op>(pub Atomics<'a, T>, pub Op);

impl<T: Item, I: Index, Op: AtomicOp<T>> UnaryOp<(I, T)> for Accumulate<'_, T, Op> {
    type Output = ();

    #[inline(always)]
    fn apply(&self, (index, item): (I, T)) {
        self.1.update(self.0, index, item);
    }
}
