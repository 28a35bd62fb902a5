//! The memory through which the blocks of a launch talk. It is zeroed once, and never again between launches.
//!
//! Whatever a launch publishes there is cut into words, each stored beside the launch's tag. A reader that finds the
//! tag on every word has the whole value, without a fence, and what earlier launches left never passes for new.

use crate::{
    Argument,
    arch::{self, Address, Atomic, Global, Scope, Tagged},
    block::Block,
    chunk::{self, Chunk},
    warp::Warp,
};
use core::{
    marker::PhantomData,
    mem::offset_of,
    ops::Range,
    sync::atomic::Ordering::{Relaxed, Release},
};

/// Byte offsets. The tag has a cache line of its own, since it is only read while the counters are written all the
/// time.
const TICKETS: usize = 0;
const FINISHED: usize = 32;
const CURSOR: usize = 64;
const NOTES: usize = 96;
const TAG: usize = 128;
const BOARD: usize = 256;

/// A stream's control memory.
#[derive(Argument, Clone, Copy)]
pub struct Control(Global);

impl Control {
    /// Where a region keeps its tag.
    pub const TAG: Range<usize> = TAG..BOARD;

    /// A new region is zeroes, but for this byte all over its tag.
    pub const FIRST_TAG_BYTE: u8 = 1;

    /// How many launches a new region serves. After that its tags would repeat.
    pub const MAX_LAUNCHES: u32 = u32::MAX - u32::from_ne_bytes([Self::FIRST_TAG_BYTE; 4]);

    /// The size of a region that has room for `words` tagged words.
    pub const fn bytes(words: usize) -> usize {
        words.saturating_mul(size_of::<Tagged>()).saturating_add(BOARD)
    }

    /// The region at `start`.
    ///
    /// # Safety
    /// Since it was new it has served fewer than `MAX_LAUNCHES` launches and nothing else, one at a time, and it is as
    /// large as the kernel that gets it asks.
    pub unsafe fn new(start: Global) -> Self {
        Self(start)
    }

    /// One of two words that start at 0, for a launch to tell a later one of its batch, which leaves them at 0.
    #[inline(always)]
    pub(super) fn note<'k>(self, _block: Block<'k>, is_second: bool) -> Atomic<'k, u64> {
        // SAFETY: the word is in the region, and only ever used atomically.
        unsafe { Atomic::new(self.0.plus(NOTES + 8 * usize::from(is_second)).0.cast(), Scope::Device) }
    }

    /// Learns this launch's tag. It is kept on the device, so that a launch needs no argument that differs each time.
    #[inline(always)]
    pub(super) fn join(self, block: Block<'_>) -> Launch {
        // Each lane has a copy. Given one address, ptxas would wait at once to move the value into a uniform register.
        let address = self.0.plus(TAG + 4 * block.warp().lane() as usize);
        // SAFETY: the tag is in the region, and changes only once no block needs it.
        Launch { control: self, tag: unsafe { chunk::read(address) } }
    }
}

/// The control memory, as one launch sees it.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    control: Control,
    tag: u32,
}

impl Launch {
    /// The next number from 0 up. The launch draws `last + 1` in all.
    #[inline(always)]
    pub fn draw_ticket(self, last: u32) -> u32 {
        // SAFETY: the counter is in the region.
        unsafe { arch::draw_ticket(self.control.0.plus(TICKETS), last) }
    }

    /// A counter that starts at 0. Blocks are done with it before the launch finishes.
    #[inline(always)]
    pub fn cursor(self) -> Atomic<'static, usize> {
        // SAFETY: the counter is in the region, and only ever used atomically.
        unsafe { Atomic::new(self.control.0.plus(CURSOR).0.cast(), Scope::Device) }
    }

    /// A count of finished tasks, which a launch that uses it leaves at 0.
    #[inline(always)]
    pub fn finished(self) -> Global {
        self.control.0.plus(FINISHED)
    }

    /// Gives the next launch a new tag and a fresh cursor. One warp calls it, once this launch has no more use for its
    /// own.
    #[inline(always)]
    pub fn finish(self, warp: Warp<'_>) {
        // SAFETY: the tag is in the region, and no block needs it now.
        unsafe { chunk::write(self.control.0.plus(TAG + 4 * warp.lane() as usize), self.tag + 1) };
        if warp.lane() == 0 {
            self.cursor().store(0, Relaxed);
        }
    }

    /// The launch's one board, of `len` entries.
    ///
    /// # Safety
    /// The region has room for it.
    #[inline(always)]
    pub unsafe fn board<T: Copy>(self, len: usize) -> Board<T> {
        Board { start: self.control.0.plus(BOARD), len, tag: self.tag, entries: PhantomData }
    }
}

/// Entries that blocks publish for each other.
#[derive(Clone, Copy)]
pub(super) struct Board<T> {
    start: Global,
    len: usize,
    tag: u32,
    entries: PhantomData<T>,
}

impl<T: Copy> Board<T> {
    /// The words that `len` entries take.
    pub const fn words(len: usize) -> usize {
        len.saturating_mul(Chunk::<T>::WORDS)
    }

    /// Publishes an entry.
    ///
    /// # Safety
    /// The entry exists, and is published only once.
    #[inline(always)]
    pub unsafe fn publish(self, index: usize, value: T) {
        let chunk = Chunk::of(value);
        for word in Chunk::<T>::words() {
            // SAFETY: the caller's promise.
            unsafe { arch::store_tagged(self.address(index, word), Tagged { word: chunk.word(word), tag: self.tag }) };
        }
    }

    /// An entry, if it has been published.
    ///
    /// # Safety
    /// The entry exists.
    #[inline(always)]
    pub unsafe fn peek(self, index: usize) -> Option<T> {
        let (mut chunk, mut whole) = (Chunk::empty(), true);
        for word in Chunk::<T>::words() {
            // SAFETY: the caller's promise.
            let tagged = unsafe { arch::load_tagged(self.address(index, word)) };
            chunk.set_word(word, tagged.word);
            whole &= tagged.tag == self.tag;
        }
        // SAFETY: this launch published every word, from one value.
        whole.then(|| unsafe { chunk.get(0) })
    }

    /// An entry, once it has been published.
    ///
    /// # Safety
    /// The entry exists.
    #[inline(always)]
    pub unsafe fn wait_for(self, warp: Warp<'_>, index: usize) -> T {
        loop {
            // SAFETY: the caller's promise.
            match unsafe { self.peek(index) } {
                Some(value) => return value,
                None => warp.pause(),
            }
        }
    }

    /// A second board, of `len` entries.
    ///
    /// # Safety
    /// The region has room for it, after this one.
    #[inline(always)]
    pub unsafe fn followed_by<U>(self, len: usize) -> Board<U> {
        Board { start: self.address(0, Chunk::<T>::WORDS), len, tag: self.tag, entries: PhantomData }
    }

    /// A signal for each entry.
    ///
    /// # Safety
    /// The region has a word for each, after the board.
    #[inline(always)]
    pub unsafe fn signals(self) -> Signals {
        Signals { start: self.address(0, Chunk::<T>::WORDS), tag: self.tag }
    }

    /// Like words of neighbouring entries lie together, so that a warp's reads coalesce.
    #[inline(always)]
    fn address(self, index: usize, word: usize) -> Global {
        self.start.plus((word * self.len + index) * size_of::<Tagged>())
    }
}

/// Words by which blocks say that they have written other memory. Whoever sees one raised also sees those writes.
#[derive(Clone, Copy)]
pub(super) struct Signals {
    start: Global,
    tag: u32,
}

impl Signals {
    /// # Safety
    /// The signal exists.
    #[inline(always)]
    pub unsafe fn raise(self, index: usize) {
        // SAFETY: the caller's promise, and this launch only uses it atomically.
        unsafe { Atomic::new(self.tag_of(index).0.cast(), Scope::Device) }.store(self.tag, Release);
    }

    /// # Safety
    /// The signal exists.
    #[inline(always)]
    pub unsafe fn is_raised(self, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { arch::acquire_count(self.tag_of(index)) == self.tag }
    }

    #[inline(always)]
    fn tag_of(self, index: usize) -> Global {
        self.start.plus(index * size_of::<Tagged>() + offset_of!(Tagged, tag))
    }
}
