//! A stream of work, and points in it that other streams and the host can wait for.

mod slots;

pub(crate) use slots::Slot;

use crate::{
    Error, Faults, Result,
    backend::{Backend, Command, Device, Event},
    sync::Lock,
};
use alloc::{collections::VecDeque, sync::Arc};
use core::{
    fmt,
    sync::atomic::{
        AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed},
    },
};
use slots::Slots;

/// A wait for an older point takes a later event, which is only slower.
const KEPT_EVENTS: usize = 64;

/// How many other streams one remembers having waited for. A forgotten one costs a needless wait.
const KEPT_WAITS: usize = 16;

/// One ordered queue of work on a device, as a [memory resource](crate::pool::MemoryResource) sees it.
#[derive(Clone)]
pub struct Stream(Arc<Timeline>);

struct Timeline {
    backend: Arc<dyn Backend>,
    id: u64,
    /// The position of the last mark, and the last that is known to be reached.
    marked: AtomicU64,
    reached: AtomicU64,
    /// Each event, oldest first, with the last position before it.
    events: Lock<VecDeque<(u64, Arc<dyn Event>)>>,
    /// Other streams' ids, with the position that this one has waited for.
    waits: Lock<VecDeque<(u64, u64)>>,
    slots: Lock<Slots>,
    faults: Faults,
}

/// A point in a [`Stream`]. Making one calls no driver: an event is recorded only when another stream or the host asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    stream: Stream,
    position: u64,
}

impl Stream {
    pub(crate) fn new(backend: Arc<dyn Backend>) -> Result<Self> {
        static STREAMS: AtomicU64 = AtomicU64::new(0);
        let mut slots = Slots::new(backend.clone());
        let mailbox = slots.lease(Faults::BYTES)?;
        Ok(Self(Arc::new(Timeline {
            backend,
            id: STREAMS.fetch_add(1, Relaxed),
            marked: 0.into(),
            reached: 0.into(),
            events: Lock::default(),
            waits: Lock::default(),
            slots: Lock::new(slots),
            faults: Faults::new(mailbox.device, mailbox.mirror),
        })))
    }

    /// Tells it from every other stream of this process.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// What it runs on.
    pub fn device(&self) -> &Device {
        self.backend().device()
    }

    /// What runs it.
    pub fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// The point after all work queued so far.
    pub fn mark(&self) -> Mark {
        Mark { stream: self.clone(), position: self.0.marked.fetch_add(1, AcqRel) + 1 }
    }

    /// Makes later work wait for a mark of any stream on this device. The host does not wait.
    pub fn queue_wait(&self, mark: &Mark) -> Result<()> {
        if mark.stream == *self || mark.is_known_reached() {
            return Ok(());
        }
        self.check_same_device(&mark.stream)?;
        let (id, mut waits) = (mark.stream.id(), self.0.waits.lock());
        if waits.iter().any(|&(other, position)| other == id && position >= mark.position) {
            return Ok(());
        }
        let (position, event) = mark.event()?;
        self.backend().queue_wait(&*event)?;
        waits.retain(|&(other, _)| other != id);
        waits.truncate(KEPT_WAITS - 1);
        waits.push_front((id, position));
        Ok(())
    }

    /// Waits for all work queued so far.
    pub fn wait(&self) -> Result<()> {
        let position = self.0.marked.load(Acquire);
        self.backend().wait()?;
        self.0.reached.fetch_max(position, AcqRel);
        Ok(())
    }

    pub(crate) fn check_same_device(&self, other: &Self) -> Result<()> {
        if self == other || self.device().identity == other.device().identity {
            Ok(())
        } else {
            Err(Error::OtherDevice)
        }
    }

    /// # Safety
    /// As for [`Backend::run`].
    pub(crate) unsafe fn run(&self, command: &Command) -> Result<()> {
        // SAFETY: the caller's promise. The mailbox lasts until the stream's work is done.
        unsafe { self.backend().run(command, self.0.faults) }
    }

    pub(crate) fn faults(&self) -> Faults {
        self.0.faults
    }

    /// The first fault in this stream's work that has not been returned yet.
    #[inline(never)]
    pub(crate) fn take_fault(&self) -> Result<()> {
        let _only_taker = self.0.slots.lock();
        // SAFETY: the mailbox is one of the slots.
        unsafe { self.0.faults.take() }.map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub(crate) fn lease(&self, bytes: usize) -> Result<Slot> {
        self.0.slots.lock().lease(bytes)
    }

    /// Takes back one of its slots, all of whose uses come before this point.
    pub(crate) fn release(&self, slot: Slot) {
        self.0.slots.lock().release(slot);
    }

    pub(crate) fn age_slots(&self, uses_left: u32) {
        self.0.slots.lock().age(uses_left);
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "stream {} on {}", self.id(), self.device().name)
    }
}

impl Mark {
    /// The stream that it is in.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Whether the work before it is known to be done. It may say no for a while after that, and never waits.
    pub fn is_reached(&self) -> Result<bool> {
        self.observe(|event| event.is_reached())
    }

    /// Waits for the work before it.
    pub fn wait(&self) -> Result<()> {
        self.observe(|event| event.wait().map(|()| true)).map(drop)
    }

    /// Becomes `later`, which on the same stream touches no reference count.
    pub(crate) fn advance_to(&mut self, later: &Self) {
        if self.stream == later.stream { self.position = later.position } else { *self = later.clone() }
    }

    pub(crate) fn is_known_reached(&self) -> bool {
        self.position <= self.stream.0.reached.load(Acquire)
    }

    /// Records its event now, so that whoever waits for it does not wait for later work too.
    pub(crate) fn record(&self) -> Result<()> {
        self.event().map(drop)
    }

    fn observe(&self, is_reached: impl FnOnce(&dyn Event) -> Result<bool>) -> Result<bool> {
        if !self.is_known_reached() {
            let (position, event) = self.event()?;
            if !is_reached(&*event)? {
                return Ok(false);
            }
            self.stream.0.reached.fetch_max(position, AcqRel);
        }
        Ok(true)
    }

    /// The earliest event at or after it.
    fn event(&self) -> Result<(u64, Arc<dyn Event>)> {
        let timeline = &self.stream.0;
        let mut events = timeline.events.lock();
        if let Some(found) = events.get(events.partition_point(|(position, _)| *position < self.position)) {
            return Ok(found.clone());
        }
        let recorded = (timeline.marked.load(Acquire), timeline.backend.record_event()?);
        if events.len() == KEPT_EVENTS {
            events.pop_front();
        }
        events.push_back(recorded.clone());
        Ok(recorded)
    }
}
