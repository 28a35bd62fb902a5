//! What a launch must know of the values it passes to a kernel.

use crate::{Buffer, Faults, block::Block};
use core::marker::PhantomData;

/// A value that can be passed to a kernel: an item, a view, an operator, or a struct of those. Derive it.
///
/// # Safety
/// The value means the same once its bytes are copied to the device, `visit` reports every buffer it points to, and
/// `arrive` reaches every view in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to the GPU",
    note = "wrap a closure in `gpu!(..)`; give a struct `#[derive(Item)]`, or `#[derive(Argument)]` if it holds views"
)]
pub unsafe trait Argument: Sized {
    /// Covers the layout of this type and of every item it points to.
    const FINGERPRINT: Fingerprint;

    /// Reports each buffer that a kernel could reach through this value.
    #[inline]
    fn visit(&self, _visitor: &mut dyn FnMut(Buffer<'_>)) {}

    /// Takes in what only the device knows, such as a length that an earlier kernel has counted.
    ///
    /// # Safety
    /// All threads call it together, each on its own copy of a kernel before that runs, with the stream's mailbox.
    #[inline(always)]
    unsafe fn arrive(&mut self, _block: Block<'_>, _faults: Faults) {}
}

/// A hash (FNV-1a) that the host pass and the device pass compute apart, and must agree on for a kernel to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint {
    hash: u64,
    checks: Checks,
}

/// What any thread may find fault with in a value. A fingerprint carries it, since that covers all the value's parts.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Checks {
    Nothing,
    /// Only lengths that are on the device.
    Counts,
    Anything,
}

impl Fingerprint {
    /// Starts from the size and alignment of `T`.
    pub const fn of<T>() -> Self {
        Self { hash: 0xcbf2_9ce4_8422_2325, checks: Checks::Nothing }
            .number(size_of::<T>() as u64)
            .number(align_of::<T>() as u64)
    }

    /// Adds a field at a byte offset.
    pub const fn field<T: Argument>(self, offset: usize) -> Self {
        self.number(offset as u64).part::<T>()
    }

    /// Adds a type that is held or pointed to.
    pub const fn part<T: Argument>(self) -> Self {
        self.number(T::FINGERPRINT.hash).checking(T::FINGERPRINT.checks)
    }

    /// Adds what the value checks.
    pub(crate) const fn checking(self, checks: Checks) -> Self {
        if checks as u8 > self.checks as u8 { Self { checks, ..self } } else { self }
    }

    #[doc(hidden)]
    pub const fn checks(self) -> Checks {
        self.checks
    }

    /// Adds a name or source text.
    pub const fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    /// The hash so far.
    pub const fn finish(self) -> u64 {
        self.hash
    }

    const fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    const fn bytes(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.hash = (self.hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
        self
    }
}

// SAFETY: it holds nothing.
unsafe impl<T> Argument for PhantomData<T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<T>();
}

// SAFETY: it holds nothing.
unsafe impl Argument for () {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();
}

// SAFETY: it holds at most a `T`, and visits it.
unsafe impl<T: Argument> Argument for Option<T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.iter().for_each(|value| value.visit(visitor));
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
        if let Some(value) = self {
            // SAFETY: the caller's promise.
            unsafe { value.arrive(block, faults) }
        }
    }
}
