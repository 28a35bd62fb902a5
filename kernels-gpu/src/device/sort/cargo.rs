//! What a sort moves, and the buffers that it moves between.

use super::Payload;
use crate::{
    Argument, Fault, Faults, Item,
    arch::{self, Address, Global},
    block::Block,
    chunk::{self, Chunk},
    device::{Tally, segments::Cuts},
    sink::{Sink, SliceMut},
    source::Slice,
    warp::Warp,
};
use core::{marker::PhantomData, ops::Range};

/// The keys and values of one launch.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Cargo<'a, K, V> {
    pub keys: Shuttle<'a, K>,
    pub values: Shuttle<'a, V>,
    /// Without padding.
    pub cuts: Cuts<'a>,
    /// Whether an earlier launch has left them in the spare buffers.
    pub is_under_way: bool,
    /// Whether the inputs that are not buffers of their own are the outputs, or the spare buffers.
    pub starts_in_output: bool,
    pub starts_in_spare: bool,
    pub numbering: Numbering,
    /// Whether the keys are wanted in the end.
    pub keeps_keys: bool,
    /// The first launch has it.
    pub tally: Option<Tally<'a>>,
    /// How many keys there are, if [`check_early`](Self::check_early) has seen that.
    pub known_len: Option<usize>,
    pub faults: Faults,
}

/// Whether each key's value is its index, and whether that counts from the start of its segment.
#[derive(Item, Clone, Copy)]
#[allow(missing_docs)]
pub struct Numbering {
    pub is_on: bool,
    pub restarts: bool,
}

/// The three buffers of the keys, or of the values.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct Shuttle<'a, T> {
    pub input: Slice<'a, T>,
    pub output: SliceMut<'a, T>,
    pub spare: SliceMut<'a, T>,
}

/// One of those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Input,
    Output,
    Spare,
}

/// One move of all keys and values.
#[derive(Clone, Copy)]
pub(super) struct Trip<K, V> {
    pub keys: Leg<K>,
    pub values: Leg<V>,
    /// Whether there are no values to read yet.
    pub numbers_keys: bool,
    pub writes_keys: bool,
}

/// Where it reads and writes one of the two.
#[derive(Clone, Copy)]
pub(super) struct Leg<T> {
    from: Global,
    to: Global,
    item: PhantomData<T>,
}

impl<K: Item, V: Payload> Cargo<'_, K, V> {
    /// On the host, spares the kernel its checks if they are sure to pass and nobody wants a count.
    pub fn check_early(self) -> Self {
        let ([keys, values, room], cuts) = (self.lengths(), &self.cuts);
        let is_known =
            self.keys.is_known() && self.values.is_known() && !self.tally.as_ref().is_some_and(Tally::has_count);
        let fits = values == keys && cuts.reach() <= keys && cuts.items(keys) <= room;
        Self { known_len: (is_known && fits).then(|| cuts.items(keys)), ..self }
    }

    /// How many keys and values there are, and how many pairs the outputs have room for.
    #[inline(always)]
    fn lengths(&self) -> [usize; 3] {
        let (keys, room) = (self.keys.input.length().most(), Sink::len(&self.keys.output));
        let values = if V::EXISTS && !self.numbering.is_on { self.values.input.length().most() } else { keys };
        [keys, values, if V::EXISTS { room.min(Sink::len(&self.values.output)) } else { room }]
    }

    /// How many keys to sort: none, unless they have as many values and there is room for both.
    #[inline(always)]
    pub(super) fn checked_len(&self, block: Block<'_>) -> usize {
        let len = if let Some(len) = self.known_len { len } else { self.check(block) };
        // This shows ptxas that the lanes have met again, and agree.
        block.warp().barrier();
        // SAFETY: they do.
        unsafe { arch::uniform(len) }
    }

    #[inline(always)]
    fn check(&self, block: Block<'_>) -> usize {
        let [keys, values, room] = self.lengths();
        let len = if values == keys { self.cuts.fitting(block, keys).items(keys) } else { 0 };
        if let (0, Some(tally)) = (block.global_thread(), &self.tally) {
            // SAFETY: a `Block` exists only in a kernel, and only this thread comes here.
            unsafe {
                if values != keys {
                    self.faults.report(Fault::LengthMismatch { left: keys, right: values });
                }
                tally.set(len, room);
            }
        }
        if len <= room { len } else { 0 }
    }

    /// How many offsets there are. Rows have none.
    #[inline(always)]
    pub(super) fn offsets(&self) -> usize {
        if self.cuts.columns().is_some() { 0 } else { self.cuts.len() }
    }

    /// Has a block check some of those. Returns whether this thread's are good.
    #[inline(always)]
    pub(super) fn check_offsets(&self, block: Block<'_>, Range { start, end }: Range<usize>) -> bool {
        let own = start + block.thread() as usize..end;
        self.cuts.check(block, self.keys.input.length().most(), own, block.threads() as usize)
    }

    /// Where this launch finds them.
    #[inline(always)]
    pub(super) fn origin(&self) -> Stop {
        if self.is_under_way { Stop::Spare } else { Stop::Input }
    }

    /// Where the first of some trips should go, so that the last ends at `end` if at all possible.
    #[inline(always)]
    pub(super) fn first_stop(&self, trips: u32, end: Stop) -> Stop {
        match (self.is_under_way || self.starts_in_spare, self.starts_in_output) {
            (true, _) => Stop::Output,
            (_, true) => Stop::Spare,
            _ if trips % 2 == 1 => end,
            _ => end.other(),
        }
    }

    #[inline(always)]
    pub(super) fn trip(&self, from: Stop, to: Stop, is_last: bool) -> Trip<K, V> {
        Trip {
            keys: self.keys.leg(from, to),
            values: self.values.leg(from, to),
            numbers_keys: self.numbering.is_on && from == Stop::Input,
            writes_keys: !V::EXISTS || self.keeps_keys || !is_last,
        }
    }
}

impl Stop {
    /// The next stop of a sort that goes back and forth.
    #[inline(always)]
    pub fn other(self) -> Self {
        if self == Self::Output { Self::Spare } else { Self::Output }
    }
}

impl<T: Item> Shuttle<'_, T> {
    /// The same buffers, for one launch.
    pub fn reborrow(&mut self) -> Shuttle<'_, T> {
        Shuttle { input: self.input, output: self.output.slice_mut(..), spare: self.spare.slice_mut(..) }
    }

    fn is_known(&self) -> bool {
        !(self.input.length().is_on_device() || self.output.length().is_on_device())
    }

    /// The first `len` items that a leg reads.
    ///
    /// # Safety
    /// Those that are used have been written, and nothing is writing them.
    #[inline(always)]
    pub(super) unsafe fn view_of(&self, leg: Leg<T>, len: usize) -> Slice<'_, T> {
        // SAFETY: the caller's promise, and kernels do not look at owners.
        unsafe { Slice::from_raw_parts(leg.from, len.into(), self.input.owner()) }
    }

    #[inline(always)]
    pub(super) fn leg(&self, from: Stop, to: Stop) -> Leg<T> {
        Leg { from: self.address(from), to: self.address(to), item: PhantomData }
    }

    #[inline(always)]
    fn address(&self, stop: Stop) -> Global {
        match stop {
            Stop::Input => self.input.address(0),
            Stop::Output => self.output.as_slice().address(0),
            Stop::Spare => self.spare.as_slice().address(0),
        }
    }
}

impl<T: Copy> Leg<T> {
    /// The same, from an item on. Constant indices into that cost no instructions.
    #[inline(always)]
    pub fn skip(self, items: usize) -> Self {
        let bytes = items.wrapping_mul(size_of::<T>());
        Self { from: self.from.plus(bytes), to: self.to.plus(bytes), ..self }
    }

    /// # Safety
    /// Runs in a kernel, and the item exists.
    #[inline(always)]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { chunk::read(self.from.plus(index * size_of::<T>())) }
    }

    /// The item at `index` if it `exists`, and else `otherwise`. Unpacking a narrow one would wait for its load.
    ///
    /// # Safety
    /// As for `read`, if it exists.
    #[inline(always)]
    pub unsafe fn fetch(self, index: usize, exists: bool, otherwise: Chunk<T>) -> Chunk<T> {
        // SAFETY: the caller's promise.
        if exists { unsafe { Chunk::load(self.from.plus(index * size_of::<T>()), [0], 1)[0] } } else { otherwise }
    }

    /// # Safety
    /// Runs in a kernel, there is room, and no other thread uses the place.
    #[inline(always)]
    pub unsafe fn write(self, index: usize, item: T) {
        // SAFETY: the caller's promise.
        unsafe { chunk::write(self.to.plus(index * size_of::<T>()), item) }
    }

    /// Has a block move the first `len` items, with several loads under way at once.
    ///
    /// # Safety
    /// The items exist, and there is room for them.
    #[inline(always)]
    pub unsafe fn copy(self, block: Block<'_>, len: u32) {
        const BATCH: usize = 4;
        // SAFETY: the caller's promise.
        unsafe {
            self.prefetch(block.warp(), 0, len);
            let mut first = block.thread();
            while first < len {
                arch::keep_loop_rolled();
                let offsets: [u32; BATCH] = core::array::from_fn(|turn| first + turn as u32 * block.threads());
                let items = offsets.map(|offset| self.fetch(offset as usize, offset < len, Chunk::empty()));
                arch::end_load_batch();
                for turn in 0..BATCH {
                    if offsets[turn] < len {
                        self.write(offsets[turn] as usize, items[turn].get(0));
                    }
                }
                first += BATCH as u32 * block.threads();
            }
        }
    }

    /// Starts moving items into the cache.
    ///
    /// # Safety
    /// They exist.
    #[inline(always)]
    pub unsafe fn prefetch(self, warp: Warp<'_>, start: usize, len: u32) {
        if len > 0 && warp.index() == 0 {
            // SAFETY: the caller's promise.
            unsafe { arch::prefetch(warp.lane(), self.from.plus(start * size_of::<T>()), len * size_of::<T>() as u32) };
        }
    }
}
