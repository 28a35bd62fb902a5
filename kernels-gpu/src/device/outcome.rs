//! Small results, which stay on the device for later kernels and also go straight to the host.

use crate::{
    Access, Argument, Buffer, Fault, Faults, Fingerprint, Item, Place,
    arch::{self, Address, Global, Tagged, Word},
    block::Block,
    chunk::{self, Chunk},
};
use core::{
    marker::PhantomData,
    mem::{MaybeUninit, offset_of},
    sync::atomic::{AtomicU64, Ordering::Acquire},
};

/// What a result holds. Zero means that no kernel has given it yet.
const NONE: u32 = 1;
const SOME: u32 = 2;
const TOO_MANY: u32 = 3;

/// A result as it lies in device memory. The value comes first, so later kernels read it as a plain `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Report<T: Copy> {
    value: MaybeUninit<T>,
    status: u32,
    /// For a count that is too many: how many items there were, and how many fitted.
    shortfall: [usize; 2],
}

impl<T: Copy> Report<T> {
    /// The tagged words in a mirror: the status, and then the value or the shortfall.
    pub const MIRROR_WORDS: usize = 1 + if Chunk::<T>::WORDS > 4 { Chunk::<T>::WORDS } else { 4 };

    /// That of a value, or of none.
    pub fn of(value: Option<T>) -> Self {
        let status = if value.is_some() { SOME } else { NONE };
        Self { value: value.map_or(MaybeUninit::zeroed(), MaybeUninit::new), status, shortfall: [0; 2] }
    }

    /// What it says, once a kernel has given it.
    pub fn read(self) -> Option<Result<Option<T>, Fault>> {
        let [needed, len] = self.shortfall;
        match self.status {
            NONE => Some(Ok(None)),
            // SAFETY: that status comes only with a value.
            SOME => Some(Ok(Some(unsafe { self.value.assume_init() }))),
            TOO_MANY => Some(Err(Fault::OutputTooShort { needed, len })),
            _ => None,
        }
    }

    /// On the host, reads a mirror. `None` means that the kernel has not written all of it yet.
    ///
    /// # Safety
    /// An `Outcome<T>` was made of that mirror and tag, and the mirror still exists.
    pub unsafe fn poll(mirror: Global, tag: u32) -> Option<Self> {
        /// # Safety
        /// If the words carry the tag, they hold a `V`.
        unsafe fn receive<V: Copy>(words: &[AtomicU64], tag: u32) -> Option<V> {
            let mut chunk = Chunk::<V>::empty();
            for (index, word) in words[..Chunk::<V>::WORDS].iter().enumerate() {
                let both = word.load(Acquire);
                (both >> 32 == u64::from(tag)).then(|| chunk.set_word(index, Word::new(both as u32)))?;
            }
            // SAFETY: the caller's promise.
            Some(unsafe { chunk.get(0) })
        }
        // SAFETY: that is how an `Outcome` writes it, each word atomically.
        unsafe {
            let words = core::slice::from_raw_parts(mirror.0.cast(), Self::MIRROR_WORDS);
            let status = receive(words, tag)?;
            let value = if status == SOME { receive(&words[1..], tag)? } else { MaybeUninit::uninit() };
            let shortfall = if status == TOO_MANY { receive(&words[1..], tag)? } else { [0; 2] };
            Some(Self { value, status, shortfall })
        }
    }
}

/// Where a kernel leaves its result.
pub struct Outcome<'a, T> {
    report: Place<'a>,
    /// Tagged words that the host polls. A graph has none, since each replay would repeat the tag.
    mirror: Global,
    tag: u32,
    /// The caller's own place for the value.
    copy: Place<'a>,
    value: PhantomData<T>,
}

impl<'a, T: Copy> Outcome<'a, T> {
    /// The places for one result.
    ///
    /// # Safety
    /// `report` has room for a [`Report`], and `copy`, if any, for a `T`. A mirror has [`Report::MIRROR_WORDS`] in
    /// mapped host memory, none of which carries its tag, and lives as long as the report. The kernel uses them no
    /// other way.
    pub unsafe fn new(report: Place<'a>, mirror: Option<(Global, u32)>, copy: Place<'a>) -> Self {
        let (mirror, tag) = mirror.unwrap_or((Global::NULL, 0));
        Self { report, mirror, tag, copy, value: PhantomData }
    }

    /// Nowhere, for a result that nobody wants.
    pub const NONE: Self =
        Self { report: Place::NONE, mirror: Global::NULL, tag: 0, copy: Place::NONE, value: PhantomData };

    /// The same places, for a kernel that knows at run time which type they are for.
    #[inline(always)]
    pub(super) fn cast<U>(&self) -> Outcome<'a, U> {
        Outcome { report: self.report, mirror: self.mirror, tag: self.tag, copy: self.copy, value: PhantomData }
    }

    /// Gives the result. One thread of the launch calls it, once.
    #[inline(always)]
    pub(super) unsafe fn set(&self, value: Option<T>) {
        // SAFETY: the promises of `new` and of the caller.
        unsafe {
            if let Some(value) = value {
                self.send(1, value);
            }
            self.finish(if value.is_some() { SOME } else { NONE }, value);
        }
    }

    #[inline(always)]
    unsafe fn finish(&self, status: u32, value: Option<T>) {
        // SAFETY: as in `set`.
        unsafe {
            self.send(0, status);
            if self.report.exists() {
                chunk::write(self.report.address.plus(offset_of!(Report<T>, status)), status);
                if let Some(value) = value {
                    chunk::write(self.report.address, value);
                    if self.copy.exists() {
                        chunk::write(self.copy.address, value);
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn send<V: Copy>(&self, first_word: usize, value: V) {
        if self.mirror.0.is_null() {
            return;
        }
        let chunk = Chunk::of(value);
        for index in Chunk::<V>::words() {
            let address = self.mirror.plus((first_word + index) * size_of::<Tagged>());
            // SAFETY: the mirror has room for either payload. The host reads it as integers, so padding gets a value.
            unsafe { arch::store_tagged(address, Tagged { word: arch::freeze(chunk.word(index)), tag: self.tag }) };
        }
    }
}

impl<'a> Outcome<'a, usize> {
    /// The count, as a length.
    ///
    /// # Safety
    /// It is somewhere, and only kernels after the one that gives it get this.
    pub unsafe fn as_length(&self) -> crate::Length<'a> {
        // SAFETY: the caller's promise, and a report starts with its value.
        unsafe { crate::Length::counted_at(self.report) }
    }
}

// SAFETY: it reports both places.
unsafe impl<T: Argument> Argument for Outcome<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.report.visit(Access::Write, visitor);
        self.copy.visit(Access::Write, visitor);
    }
}

/// Where a kernel says how many items it had to write, which is an error if the output had room for fewer.
pub struct Tally<'a> {
    count: Outcome<'a, usize>,
    /// For the thread that sets it, before it does.
    pub(super) faults: Faults,
}

// SAFETY: it reports its count, and takes the mailbox. It has no `Checks`, since its faults come before its count.
unsafe impl Argument for Tally<'_> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().field::<Outcome<'_, usize>>(offset_of!(Self, count));

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.count.visit(visitor);
    }

    #[inline(always)]
    unsafe fn arrive(&mut self, _: Block<'_>, faults: Faults) {
        self.faults = faults;
    }
}

impl<'a> Tally<'a> {
    /// It only checks for room.
    pub const CHECK: Self = Self::new(Outcome::NONE);

    /// It also gives the number written as a result.
    pub const fn new(count: Outcome<'a, usize>) -> Self {
        Self { count, faults: Faults::PENDING }
    }

    /// Whether it does.
    pub fn has_count(&self) -> bool {
        self.count.report.exists()
    }

    /// One thread of the launch calls it, once.
    #[inline(always)]
    pub(super) unsafe fn set(&self, needed: usize, len: usize) {
        // SAFETY: the caller's promise, which is that of `Outcome::set`.
        unsafe {
            if needed > len {
                self.faults.report(Fault::OutputTooShort { needed, len });
                self.count.send(1, [needed, len]);
                if self.count.report.exists() {
                    chunk::write(self.count.report.address.plus(offset_of!(Report<usize>, shortfall)), [needed, len]);
                }
            } else {
                self.count.send(1, needed);
            }
            // Kernels that are already queued go on with what fitted.
            self.count.finish(if needed > len { TOO_MANY } else { SOME }, Some(needed.min(len)));
        }
    }
}

/// The initial value of a fold or a scan: a `T`, or an earlier result that is still on the device.
#[derive(Clone, Copy)]
pub struct Initial<'a, T> {
    value: Option<T>,
    stored: Place<'a>,
}

impl<'a, T: Item> Initial<'a, T> {
    #[doc(hidden)]
    pub const NONE: Self = Self { value: None, stored: Place::NONE };

    /// # Safety
    /// A `T` lies there, and no kernel that gets this writes it.
    #[doc(hidden)]
    pub unsafe fn stored_at(stored: Place<'a>) -> Self {
        Self { value: None, stored }
    }

    /// # Safety
    /// A `T` is laid out as a `U` is, and is a valid one.
    #[doc(hidden)]
    pub unsafe fn cast<U>(self) -> Initial<'a, U> {
        // SAFETY: the caller's promise.
        Initial { value: self.value.map(|value| unsafe { core::mem::transmute_copy(&value) }), stored: self.stored }
    }

    #[inline(always)]
    pub(super) fn get(&self, _block: Block<'_>) -> Option<T> {
        // SAFETY: the promise of `stored_at`, and a `Block` exists only in a kernel.
        if self.stored.exists() { Some(unsafe { chunk::read(self.stored.address) }) } else { self.value }
    }
}

impl<T: Item> From<T> for Initial<'_, T> {
    fn from(value: T) -> Self {
        Self { value: Some(value), stored: Place::NONE }
    }
}

// SAFETY: it reports its place.
unsafe impl<T: Item> Argument for Initial<'_, T> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();

    #[inline]
    fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
        self.stored.visit(Access::Read, visitor);
    }
}
