//! The places that small results land in, and the errors that kernels leave there.

use super::Gpu;
use crate::{
    Error, Result,
    memory::{Allocation, Mapped},
};
use alloc::{collections::VecDeque, sync::Arc, vec::Vec};
use core::{hint::spin_loop, slice, sync::atomic::AtomicU64};
use warpfold_kernels::{
    arch::{Address, Global},
    device::{Fault, Outcome, Report},
};

/// Slots come in sizes of 2<sup>k</sup> cache lines, cut from slabs. The largest holds an item and an index.
const SMALLEST_SLOT_BYTES: usize = 64;
const SLOT_SIZES: usize = 7;
const SLAB_BYTES: usize = 1 << 16;

/// Some tens of microseconds. A query takes one or two, in which a result would go unseen.
const POLLS_BETWEEN_QUERIES: u32 = 1 << 10;

/// Device memory for one result, and its mirror on the host. It is valid while its `Gpu` lives.
pub(crate) struct Slot {
    pub device: Global,
    pub mirror: Global,
    /// New for each use, so that the mirror never needs clearing.
    pub tag: u32,
    size: usize,
}

impl Slot {
    /// # Safety
    /// The slot was leased for a `T`, and went to a kernel as an `Outcome<T>`.
    pub unsafe fn poll<T: Copy>(&self) -> Option<Report<T>> {
        // SAFETY: the mirror has those words, and kernels write each of them atomically.
        unsafe {
            Outcome::poll(
                slice::from_raw_parts(self.mirror.0.cast::<AtomicU64>(), Outcome::<T>::MIRROR_WORDS),
                self.tag,
            )
        }
    }
}

#[derive(Default)]
pub(super) struct Results {
    free: [Vec<Slot>; SLOT_SIZES],
    slabs: Vec<(Allocation, Mapped)>,
    /// The slots of kernels that can fail, in queue order, until they are seen to be done.
    watched: VecDeque<Arc<Slot>>,
    /// The first failure among those, until it is returned.
    fault: Option<Fault>,
}

impl Results {
    fn release(&mut self, slot: Arc<Slot>) {
        // A kernel may still write it, but does so before any later one. A slot whose tags have run out is retired.
        if let Some(slot) = Arc::into_inner(slot).filter(|slot| slot.tag < u32::MAX) {
            self.free[slot.size].push(slot);
        }
    }

    fn collect_faults(&mut self) {
        // SAFETY: a report of `()` can be read from any mirror.
        while let Some(report) = self.watched.front().and_then(|slot| unsafe { slot.poll::<()>() }) {
            if let Report::Failed(fault) = report {
                self.fault.get_or_insert(fault);
            }
            if let Some(slot) = self.watched.pop_front() {
                self.release(slot);
            }
        }
    }
}

impl Gpu {
    /// A slot for a `T`.
    pub(crate) fn lease<T: Copy>(&self) -> Result<Arc<Slot>> {
        self.lease_bytes(Outcome::<T>::MIRROR_WORDS * size_of::<AtomicU64>())
    }

    #[inline(never)]
    fn lease_bytes(&self, bytes: usize) -> Result<Arc<Slot>> {
        let bytes = bytes.next_power_of_two().max(SMALLEST_SLOT_BYTES);
        let size = (bytes / SMALLEST_SLOT_BYTES).ilog2() as usize;
        let mut results = self.queue.results.lock();
        loop {
            if let Some(slot) = results.free[size].pop() {
                return Ok(Arc::new(Slot { tag: slot.tag + 1, ..slot }));
            }
            let (device, mirror) =
                (Allocation::zeroed::<u8>(self.backend(), SLAB_BYTES)?, Mapped::new(self.backend(), SLAB_BYTES)?);
            let slot = |offset| Slot {
                device: device.start().plus(offset),
                mirror: mirror.start().plus(offset),
                tag: 0,
                size,
            };
            results.free[size].extend((0..SLAB_BYTES).step_by(bytes).map(slot));
            results.slabs.push((device, mirror));
        }
    }

    #[inline(never)]
    pub(crate) fn release(&self, slot: Arc<Slot>) {
        self.queue.results.lock().release(slot);
    }

    /// Makes sure that a queued kernel's failure is returned, even if nobody asks for its result.
    #[inline(never)]
    pub(crate) fn watch(&self, slot: Arc<Slot>) {
        let mut results = self.queue.results.lock();
        results.collect_faults();
        results.watched.push_back(slot);
    }

    /// The first failure in finished work that has not been returned yet.
    #[inline(never)]
    pub(crate) fn take_fault(&self) -> Result<()> {
        let mut results = self.queue.results.lock();
        results.collect_faults();
        results.fault.take().map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// Polls until a result has arrived. That is microseconds sooner than the driver learns that its kernel has ended.
    pub(crate) fn wait_for<T>(&self, poll: impl Fn() -> Option<T>) -> Result<T> {
        loop {
            for _ in 0..POLLS_BETWEEN_QUERIES {
                if let Some(result) = poll() {
                    return Ok(result);
                }
                spin_loop();
            }
            if self.backend().is_idle()? {
                return poll()
                    .ok_or(Error::FaultyKernel { kernel: "unknown", problem: "it ended without a result".into() });
            }
        }
    }
}
