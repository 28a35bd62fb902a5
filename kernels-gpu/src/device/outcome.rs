//! Small results, which stay on the device for later kernels and also go straight to the host.

use crate::{
    Access, Argument, Buffer, Fingerprint, Item, Owner,
    arch::{self, Address, Global, Tagged, Word},
    block::Block,
    chunk::{self, Chunk},
    source::{Slice, Source},
};
use core::{
    marker::PhantomData,
    sync::atomic::{AtomicU64, Ordering::Acquire},
};

/// A check that failed on the device. The kernel skipped the access, and went on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The output has no room for all the items.
    OutputTooShort {
        /// Items to write.
        needed: usize,
        /// Items in the output.
        len: usize,
    },
}

/// What the host finds in an [`Outcome`]'s mirror.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report<T> {
    /// The result, if there is one.
    Value(Option<T>),
    /// Why it is no good.
    Failed(Fault),
}

/// The mirror's first word says what the rest holds.
const NONE: u32 = 0;
const SOME: u32 = 1;
const FAILED: u32 = 2;

/// Where a kernel leaves its result: a `T` in device memory, and a mirror of tagged words that the host polls.
pub struct Outcome<'a, T> {
    device: Global,
    mirror: Global,
    tag: u32,
    owner: Owner<'a>,
    value: PhantomData<T>,
}

impl<'a, T: Copy> Outcome<'a, T> {
    /// The tagged words in a mirror.
    pub const MIRROR_WORDS: usize =
        1 + if Chunk::<T>::WORDS > Chunk::<Fault>::WORDS { Chunk::<T>::WORDS } else { Chunk::<Fault>::WORDS };

    /// The places for one result.
    ///
    /// # Safety
    /// `device` has room for a `T` in `owner`'s allocation, and `mirror` for `MIRROR_WORDS` in mapped host memory, none
    /// of which carries `tag`. One launch gets it, and is done before either is used for something else.
    pub unsafe fn new(device: Global, mirror: Global, tag: u32, owner: Owner<'a>) -> Self {
        Self { device, mirror, tag, owner, value: PhantomData }
    }

    /// On the host, reads a mirror. `None` means that the kernel has not written all of it yet.
    ///
    /// # Safety
    /// An `Outcome<T>` was made of that mirror and tag. Any `T` will do for `()`.
    pub unsafe fn poll(mirror: &[AtomicU64], tag: u32) -> Option<Report<T>> {
        /// # Safety
        /// If the words carry the tag, they hold a `V`.
        unsafe fn read<V: Copy>(words: &[AtomicU64], tag: u32) -> Option<V> {
            let mut chunk = Chunk::<V>::empty();
            for (index, word) in words[..Chunk::<V>::WORDS].iter().enumerate() {
                let both = word.load(Acquire);
                (both >> 32 == u64::from(tag)).then(|| chunk.set_word(index, Word::new(both as u32)))?;
            }
            // SAFETY: the caller's promise.
            Some(unsafe { chunk.get(0) })
        }
        // SAFETY: that is how `set` and `fail` write it.
        unsafe {
            Some(match read::<u32>(mirror, tag)? {
                NONE => Report::Value(None),
                SOME => Report::Value(Some(read(&mirror[1..], tag)?)),
                _ => Report::Failed(read(&mirror[1..], tag)?),
            })
        }
    }

    /// Gives the result. One thread of the launch calls this or `fail`, once.
    #[inline(always)]
    pub(super) unsafe fn set(&self, value: Option<T>) {
        // SAFETY: the promises of `new` and of the caller.
        unsafe {
            if let Some(value) = value {
                self.send(1, value);
                chunk::write(self.device, value);
            }
            self.send(0, if value.is_some() { SOME } else { NONE });
        }
    }

    /// Records an error for the host, and leaves a harmless `value` for kernels that are already queued.
    #[inline(always)]
    pub(super) unsafe fn fail(&self, fault: Fault, value: T) {
        // SAFETY: as in `set`.
        unsafe {
            self.send(1, fault);
            chunk::write(self.device, value);
            self.send(0, FAILED);
        }
    }

    #[inline(always)]
    unsafe fn send<V: Copy>(&self, first_word: usize, value: V) {
        let chunk = Chunk::of(value);
        for index in Chunk::<V>::words() {
            let address = self.mirror.plus((first_word + index) * size_of::<Tagged>());
            // SAFETY: the mirror has room for either payload. The host reads it as integers, so padding gets a value.
            unsafe { arch::store_tagged(address, Tagged { word: arch::freeze(chunk.word(index)), tag: self.tag }) };
        }
    }
}

impl Outcome<'_, usize> {
    /// Gives the number of items that a kernel had to write, which is an error if the output had room for fewer.
    #[inline(always)]
    pub(super) unsafe fn set_count(&self, needed: usize, len: usize) {
        // SAFETY: the caller's promise, which is that of `set`.
        unsafe {
            if needed <= len { self.set(Some(needed)) } else { self.fail(Fault::OutputTooShort { needed, len }, len) }
        }
    }
}

// SAFETY: it reports its buffer. The mirror lives as long as that does.
unsafe impl<T: Argument> Argument for Outcome<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        visitor(Buffer { owner: self.owner, access: Access::Write });
    }
}

/// The initial value of a fold or a scan: a `T`, or an earlier result that is still on the device.
#[derive(Argument, Clone, Copy)]
pub struct Initial<'a, T> {
    value: Option<T>,
    stored: Option<Slice<'a, T>>,
}

impl<'a, T: Item> Initial<'a, T> {
    #[doc(hidden)]
    pub const NONE: Self = Self { value: None, stored: None };

    #[doc(hidden)]
    pub fn first_of(stored: Slice<'a, T>) -> Self {
        Self { value: None, stored: Some(stored) }
    }

    #[inline(always)]
    pub(super) fn get(&self, block: Block<'_>) -> Option<T> {
        self.stored.map_or(self.value, |stored| stored.get(block, 0))
    }
}

impl<T: Item> From<T> for Initial<'_, T> {
    fn from(value: T) -> Self {
        Self { value: Some(value), stored: None }
    }
}
