//! Operators that record how they were called, on the GPU as well as on the emulator.

use core::sync::atomic::Ordering::Relaxed;
use warpfold::{
    Argument, Atomic, Scope, Slice,
    ops::{BinaryOp, UnaryOp},
};

/// Counters in device memory.
#[derive(Argument, Clone, Copy)]
pub struct Tally<'a>(Slice<'a, u32>);

impl<'a> Tally<'a> {
    /// # Safety
    /// Whatever holds it is called only in kernels, which use the counters in no other way.
    pub unsafe fn new(counters: Slice<'a, u32>) -> Self {
        assert!(!counters.is_empty());
        Self(counters)
    }

    /// The last counter takes every index past the end.
    #[inline(always)]
    fn add(&self, index: usize) {
        let counter = self.0.address(index.min(self.0.len() - 1));
        // SAFETY: the counter exists, and `new`'s promise.
        unsafe { Atomic::<u32>::new(counter.0.cast(), Scope::Device) }.fetch_add(1, Relaxed);
    }
}

/// Holds for multiples of 3, and counts its calls by item.
#[derive(Argument, Clone, Copy)]
pub struct CountedTest<'a>(pub Tally<'a>);

impl UnaryOp<u32> for CountedTest<'_> {
    type Output = bool;

    #[inline(always)]
    fn apply(&self, item: u32) -> bool {
        self.0.add(item as usize);
        item.is_multiple_of(3)
    }
}

/// Always gives 8. Counter 0 counts the calls with two eights, and counter 1 all others.
#[derive(Argument, Clone, Copy)]
pub struct OnlyEights<'a, const COMMUTATIVE: bool>(pub Tally<'a>);

impl<const COMMUTATIVE: bool> BinaryOp<u8> for OnlyEights<'_, COMMUTATIVE> {
    const COMMUTATIVE: bool = COMMUTATIVE;

    #[inline(always)]
    fn combine(&self, left: u8, right: u8) -> u8 {
        self.0.add(usize::from((left, right) != (8, 8)));
        8
    }
}
