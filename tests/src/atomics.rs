//! Kernels whose threads meet through atomics.

use core::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use warpfold::{
    Argument, Atomic, AtomicNumber, Fingerprint, Item, Kernel, Scope, Sink, Slice, SliceMut, Source, block::Block,
    fence,
};

/// A read-modify-write operation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Operation {
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Replaces the number if it is zero.
    CompareExchange,
}

/// Which atomic instruction to use.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Instruction {
    pub operation: Operation,
    pub scope: Scope,
    pub ordering: Ordering,
}

// SAFETY: it holds no pointer.
unsafe impl Argument for Instruction {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();
}

/// A number with atomics.
pub trait Atom: AtomicNumber + Item {
    /// Performs the instruction, and returns the old number.
    fn update(cell: Atomic<'_, Self>, value: Self, instruction: Instruction) -> Self;
}

macro_rules! atoms {
    ($($number:ty)*: |$cell:ident, $value:ident, $ordering:ident| $operations:tt) => {
        $(atoms!(@one $number, $cell, $value, $ordering, $operations);)*
    };
    (@one $number:ty, $cell:ident, $value:ident, $ordering:ident, { $($other:tt)* }) => {
        impl Atom for $number {
            #[inline(always)]
            fn update($cell: Atomic<'_, Self>, $value: Self, instruction: Instruction) -> Self {
                let $ordering = instruction.ordering;
                match instruction.operation {
                    Operation::Swap => $cell.swap($value, $ordering),
                    Operation::Add => $cell.fetch_add($value, $ordering),
                    $($other)*
                }
            }
        }
    };
}
atoms!(f32 f64: |cell, value, ordering| { _ => panic!("floats have no such atomic") });
atoms!(u32 i32 u64 i64 usize: |cell, value, ordering| {
    Operation::Min => cell.fetch_min(value, ordering),
    Operation::Max => cell.fetch_max(value, ordering),
    Operation::And => cell.fetch_and(value, ordering),
    Operation::Or => cell.fetch_or(value, ordering),
    Operation::Xor => cell.fetch_xor(value, ordering),
    // A wrong verdict gives a number that was never there.
    Operation::CompareExchange => match cell.compare_exchange(0, value, ordering) {
        Ok(old @ 0) => old,
        Err(old) if old != 0 => old,
        Ok(old) | Err(old) => !old,
    },
});

/// Each thread loads its value, updates the cell with it, and stores the cell's old number in its place.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Update<'a, T> {
    pub cell: SliceMut<'a, T>,
    pub values: SliceMut<'a, T>,
    pub instruction: Instruction,
}

// SAFETY: every access is atomic, and the test launches one block for the block scope.
unsafe impl<T: Atom> Kernel for Update<'_, T> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Instruction { scope, ordering, .. } = self.instruction;
        let (load, store) = if ordering == Relaxed { (Relaxed, Relaxed) } else { (Acquire, Release) };
        let own = self.values.atomic(block, block.global_thread(), scope);
        if let (Some(cell), Some(own)) = (self.cell.atomic(block, 0, scope), own) {
            own.store(T::update(cell, own.load(load), self.instruction), store);
        }
    }
}

/// Counts bytes, in 256 shared `u32`s first.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct SharedHistogram<'a> {
    pub items: Slice<'a, u8>,
    pub counts: SliceMut<'a, u32>,
}

// SAFETY: barriers separate the three phases, and threads share a count only through atomics.
unsafe impl Kernel for SharedHistogram<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        // SAFETY: the first phase writes every count.
        let counts = unsafe { block.shared::<u32>(0, 256) };
        let own_bins = (block.thread()..256).step_by(block.threads() as usize);
        own_bins.clone().for_each(|bin| counts.set(bin, 0));
        block.barrier();
        if let Some(item) = self.items.get(block, block.global_thread()) {
            counts.atomic(item.into()).fetch_add(1, Relaxed);
        }
        block.barrier();
        for bin in own_bins {
            if let Some(count) = self.counts.atomic(block, bin as usize, Scope::Device) {
                count.fetch_add(counts.get(bin), Relaxed);
            }
        }
    }
}

/// Block `i` publishes `i + 1` behind a fence, and the block that finishes last adds them all.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct LastBlockSums<'a> {
    pub published: SliceMut<'a, u32>,
    /// Starts at zero.
    pub finished: SliceMut<'a, u32>,
    pub sum: SliceMut<'a, u32>,
}

// SAFETY: blocks share memory only through atomics, and one thread writes the sum.
unsafe impl Kernel for LastBlockSums<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let published = |index: u32| self.published.atomic(block, index as usize, Scope::Device);
        if let (0, Some(own), Some(finished)) =
            (block.thread(), published(block.index()), self.finished.atomic(block, 0, Scope::Device))
        {
            own.store(block.index() + 1, Relaxed);
            fence(Scope::Device, Release);
            if finished.fetch_add(1, Relaxed) == block.blocks() - 1 {
                fence(Scope::Device, Acquire);
                self.sum.set(block, 0, (0..block.blocks()).filter_map(published).map(|cell| cell.load(Relaxed)).sum());
            }
        }
    }
}
