//! Checks that fail on the device. The kernel skips the access, leaves word for the host, and goes on.

use crate::{
    Argument, Checks, Fingerprint, Item,
    arch::{self, Address, Atomic, Global, Scope},
    block::Block,
    chunk,
};
use core::{
    mem::MaybeUninit,
    sync::atomic::{
        AtomicU32,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use num_traits::{AsPrimitive, PrimInt};

/// A check that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
#[allow(missing_docs)]
pub enum Fault {
    /// The output has no room for all the items.
    OutputTooShort { needed: usize, len: usize },
    /// Two sequences should be equally long.
    LengthMismatch { left: usize, right: usize },
    /// There is no item at an index.
    IndexOutOfRange { index: usize, len: usize },
    /// An index is below zero.
    NegativeIndex { index: i64 },
    /// A histogram's edge is less than the one before it.
    EdgeDecreases { index: usize },
    /// An offset is less than the one before it.
    OffsetDecreases { index: usize, offset: usize, previous: usize },
    /// An offset is past the end of the items.
    OffsetOutOfRange { index: usize, offset: usize, len: usize },
    /// An offset is below zero.
    OffsetNegative { index: usize, offset: isize },
    /// Rows run past the end of the items.
    RowsOutOfRange { needed: usize, len: usize },
}

/// An integer of up to 64 bits, as an index.
pub trait Index: Item + PrimInt + AsPrimitive<i64> {}
impl Index for u8 {}
impl Index for u16 {}
impl Index for u32 {}
impl Index for u64 {}
impl Index for usize {}
impl Index for i8 {}
impl Index for i16 {}
impl Index for i32 {}
impl Index for i64 {}
impl Index for isize {}

/// A stream's mailbox, which holds the first fault that the host has not taken yet.
///
/// As a field of a kernel it starts as [`Faults::PENDING`], and is filled in when the kernel arrives on the device.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Faults {
    /// In device memory, so that a million failing threads do not each cross the bus.
    lock: Global,
    /// In mapped host memory: whether it is full, and then the fault.
    mailbox: Global,
}

type FaultWord = MaybeUninit<u64>;
type FaultWords = [FaultWord; 4];

const FAULT_OFFSET: usize = 16;

impl Faults {
    /// What the host passes.
    pub const PENDING: Self = Self { lock: Global::NULL, mailbox: Global::NULL };

    /// The size of either of its places.
    pub const BYTES: usize = FAULT_OFFSET + size_of::<FaultWords>();

    /// A mailbox in two zeroed, aligned places.
    pub fn new(device: Global, mapped: Global) -> Self {
        Self { lock: device, mailbox: mapped }
    }

    /// Records a fault, unless one is waiting already. Any thread may call it at any time.
    ///
    /// # Safety
    /// Runs in a kernel, on what `arrive` was given.
    #[inline(always)]
    pub(crate) unsafe fn report(self, fault: Fault) {
        const { assert!(size_of::<Fault>() <= size_of::<FaultWords>()) };
        let mut words: FaultWords = [MaybeUninit::new(0); 4];
        // SAFETY: it fits, and the caller's promise.
        unsafe {
            words.as_mut_ptr().cast::<Fault>().write(fault);
            self.deliver(words[0], words[1], words[2], words[3]);
        }
    }

    /// `index`, if it is below `len`. Otherwise it reports that.
    ///
    /// # Safety
    /// As for `report`.
    #[inline(always)]
    pub(crate) unsafe fn check<I: Index>(self, index: I, len: usize) -> Option<usize> {
        let (is_negative, wide) = (index < I::zero(), index.as_());
        if (wide as usize) < len {
            return Some(wide as usize);
        }
        let fault = if is_negative {
            Fault::NegativeIndex { index: wide }
        } else {
            Fault::IndexOutOfRange { index: wide as usize, len }
        };
        // SAFETY: the caller's promise.
        unsafe { self.report(fault) };
        None
    }

    /// Keeps safe code on the host from reading device memory through something that is meant for a kernel.
    #[inline(always)]
    pub(crate) fn assert_arrived(self) {
        assert!(cfg!(target_os = "cuda") || !self.lock.0.is_null(), "only a kernel can use a view that is lent to it");
    }

    /// One copy serves every check in a kernel. A `Fault` itself would be passed on the stack.
    #[cold]
    #[inline(never)]
    unsafe fn deliver(self, a: FaultWord, b: FaultWord, c: FaultWord, d: FaultWord) {
        // SAFETY: both flags are only used atomically, and the lock's holder has an empty mailbox to itself.
        unsafe {
            let lock = Atomic::<u32>::new(self.lock.0.cast(), Scope::Device);
            if lock.load(Relaxed) == 0 && lock.swap(1, Relaxed) == 0 {
                arch::acquire_flag(self.lock);
                if arch::acquire_flag(self.mailbox) == 0 {
                    chunk::write::<FaultWords>(self.mailbox.plus(FAULT_OFFSET), [a, b, c, d]);
                    arch::release_flag(self.mailbox, 1);
                }
                // This also has the host see the fault no later than any result of this kernel.
                arch::release_flag(self.lock, 0);
            }
        }
    }

    /// On the host, empties the mailbox.
    ///
    /// # Safety
    /// Its places still exist, and no other thread is taking from it.
    pub unsafe fn take(self) -> Option<Fault> {
        // SAFETY: the caller's promise. Kernels leave a full mailbox alone.
        unsafe {
            let is_full = AtomicU32::from_ptr(self.mailbox.0.cast());
            let fault = (is_full.load(Acquire) != 0).then(|| self.mailbox.plus(FAULT_OFFSET).0.cast::<Fault>().read());
            fault.inspect(|_| is_full.store(0, Release))
        }
    }
}

// SAFETY: the mailbox outlives the stream's work.
unsafe impl Argument for Faults {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<usize>().checking(Checks::Anything);

    #[inline(always)]
    unsafe fn arrive(&mut self, _: Block<'_>, faults: Faults) {
        *self = faults;
    }
}
