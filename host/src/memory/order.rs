//! Orders the uses of an allocation across streams and threads.
//!
//! The allocation itself remembers its last writer and its readers since, so nothing depends on a guard that could be
//! forgotten. While all of them are on one stream, that costs no call into the driver.

use super::{Allocation, Memory};
use crate::{Access, Argument, Error, Mark, Result, Stream};
use alloc::{sync::Arc, vec::Vec};
use smallvec::SmallVec;

const EAGER_USES: u8 = 32;

/// Up to this many take no heap.
const USUAL_USES: usize = 6;

/// What the next use of an allocation must wait for.
pub(super) struct History {
    written: Mark,
    /// The last read on each stream since then, the latest last.
    read: Vec<Mark>,
    /// How many more uses get their event at once. Streams have lately taken turns with it, as in a pipeline, and a
    /// late event would make the next one also wait for whatever was queued in between.
    eager_uses: u8,
    /// How many [`Hold`]s read it, and how many write it.
    holds: [usize; 2],
}

impl History {
    pub fn new(allocated: Mark) -> Self {
        Self { written: allocated, read: Vec::new(), eager_uses: 0, holds: [0; 2] }
    }

    pub fn writing_stream(&self) -> &Stream {
        self.written.stream()
    }

    pub fn last_stream(&self) -> &Stream {
        self.read.last().unwrap_or(&self.written).stream()
    }

    /// Makes `stream` wait until it may have that access.
    pub fn order(&self, stream: &Stream, access: Access) -> Result<()> {
        self.conflicts(access).try_for_each(|mark| stream.queue_wait(mark))
    }

    /// Waits until the host may.
    pub fn wait(&self, access: Access) -> Result<()> {
        self.conflicts(access).try_for_each(Mark::wait)
    }

    fn conflicts(&self, access: Access) -> impl Iterator<Item = &Mark> {
        self.read.iter().filter(move |_| access == Access::Write).chain([&self.written])
    }

    fn check_not_held(&self, access: Access) -> Result<()> {
        let [readers, writers] = self.holds;
        if writers > 0 || (readers > 0 && access == Access::Write) { Err(Error::BufferHeld) } else { Ok(()) }
    }

    fn record(&mut self, mark: &Mark, access: Access) {
        self.eager_uses = self.eager_uses.saturating_sub(1);
        if access == Access::Write {
            if self.conflicts(access).any(|earlier| earlier.stream() != mark.stream()) {
                self.eager_uses = EAGER_USES;
            }
            self.read.clear();
            self.written.advance_to(mark);
        } else if let Some(last) = self.read.last_mut().filter(|last| last.stream() == mark.stream()) {
            last.advance_to(mark);
        } else {
            // Polling the oldest keeps a table that ever new streams read from remembering them all.
            if self.read.iter().all(|earlier| earlier.stream() != mark.stream()) {
                _ = self.read.first().map(Mark::is_reached);
            }
            self.read.retain(|earlier| earlier.stream() != mark.stream() && !earlier.is_known_reached());
            self.read.push(mark.clone());
        }
    }
}

/// The allocations that some commands use, each once, in the order in which they are locked.
#[derive(Default)]
pub(crate) struct Uses(SmallVec<[(Arc<Allocation>, Access); USUAL_USES]>);

impl Uses {
    pub fn of(memory: &Memory, access: Access) -> Self {
        Self(smallvec::smallvec![(memory.allocation.clone(), access)])
    }

    #[inline(never)]
    pub fn add(&mut self, allocation: &Arc<Allocation>, access: Access) {
        match self.0.binary_search_by_key(&Arc::as_ptr(allocation), |(known, _)| Arc::as_ptr(known)) {
            Ok(index) => self.0[index].1 = self.0[index].1.max(access),
            Err(index) => self.0.insert(index, (allocation.clone(), access)),
        }
    }

    pub fn add_buffers_of(&mut self, argument: &impl Argument) {
        argument.visit(&mut |buffer| self.add(&Memory::of(buffer.owner()).allocation, buffer.access()));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Arc<Allocation>, Access)> {
        self.0.iter().map(|(allocation, access)| (allocation, *access))
    }

    pub fn check_device(&self, stream: &Stream) -> Result<()> {
        self.iter().try_for_each(|(allocation, _)| stream.check_same_device(&allocation.home))
    }

    /// Has `queue` put work on `stream`, after every earlier use that it conflicts with.
    ///
    /// The allocations are locked meanwhile, so no other thread's work on them can come between its commands.
    #[inline(never)]
    pub fn submit(&self, stream: &Stream, queue: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        self.check_device(stream)?;
        let mut histories = SmallVec::<[_; USUAL_USES]>::from_iter(
            self.iter().map(|(allocation, access)| (allocation.history.lock(), access)),
        );
        for (history, access) in &histories {
            history.check_not_held(*access)?;
            history.order(stream, *access)?;
        }
        // Even if it fails, some commands may have been queued.
        let (queued, mark) = (queue(), stream.mark());
        histories.iter_mut().for_each(|(history, access)| history.record(&mark, *access));
        if histories.iter().any(|(history, _)| history.eager_uses > 0) { queued.and(mark.record()) } else { queued }
    }
}

/// Refuses work that conflicts with an access which no stream knows of: the host's, or that of a capture in progress.
/// Forgetting it only refuses that work for ever.
pub(crate) struct Hold(Arc<Allocation>, Access);

impl Hold {
    pub fn new(allocation: &Arc<Allocation>, access: Access) -> Self {
        allocation.history.lock().holds[access as usize] += 1;
        Self(allocation.clone(), access)
    }

    /// Waits until the host may use the allocation. Returns the stream that wrote it last.
    pub fn for_host(allocation: &Arc<Allocation>, access: Access) -> Result<(Self, Stream)> {
        allocation.history.lock().check_not_held(access)?;
        let hold = Self::new(allocation, access);
        let (conflicts, writer) = {
            let history = allocation.history.lock();
            (Vec::from_iter(history.conflicts(access).cloned()), history.writing_stream().clone())
        };
        conflicts.iter().try_for_each(Mark::wait).map(|()| (hold, writer))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.history.lock().holds[self.1 as usize] -= 1;
    }
}
