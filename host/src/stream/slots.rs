//! The places that a stream's small results land in.

use crate::{
    Result,
    backend::{Backend, Command, Global},
};
use alloc::{sync::Arc, vec::Vec};
use warpfold_kernels::{Faults, arch::Address};

/// Slots come in sizes of 2<sup>k</sup> cache lines. The largest mirrors an item and an index.
const SMALLEST_SLOT_BYTES: usize = 64;
const SLOT_SIZES: usize = 7;
const SLAB_BYTES: usize = 1 << 16;

/// Device memory for one result, and its mirror on the host.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub device: Global,
    pub mirror: Global,
    /// New for each use, so that the mirror never needs clearing.
    pub tag: u32,
    size: usize,
}

pub(super) struct Slots {
    backend: Arc<dyn Backend>,
    free: [Vec<Slot>; SLOT_SIZES],
    /// Device and mapped memory, and how much of the last pair has been cut into slots.
    slabs: Vec<(Global, Global)>,
    cut_bytes: usize,
}

impl Slots {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self { backend, free: Default::default(), slabs: Vec::new(), cut_bytes: SLAB_BYTES }
    }

    pub fn lease(&mut self, bytes: usize) -> Result<Slot> {
        let bytes = bytes.next_power_of_two().max(SMALLEST_SLOT_BYTES);
        let size = (bytes / SMALLEST_SLOT_BYTES).ilog2() as usize;
        if let Some(slot) = self.free[size].pop() {
            return Ok(Slot { tag: slot.tag + 1, ..slot });
        }
        if self.cut_bytes.next_multiple_of(bytes) >= SLAB_BYTES {
            self.add_slab()?;
        }
        let (offset, (device, mirror)) = (self.cut_bytes.next_multiple_of(bytes), self.slabs[self.slabs.len() - 1]);
        self.cut_bytes = offset + bytes;
        Ok(Slot { device: device.plus(offset), mirror: mirror.plus(offset), tag: 1, size })
    }

    /// A kernel may still write it, but does so before any later one. A slot whose tags have run out is retired.
    pub fn release(&mut self, slot: Slot) {
        if slot.tag < u32::MAX {
            self.free[slot.size].push(slot);
        }
    }

    /// Uses up the free slots' tags, but for a few.
    pub fn age(&mut self, uses_left: u32) {
        self.free.iter_mut().flatten().for_each(|slot| slot.tag = slot.tag.max(u32::MAX - uses_left.max(1)));
    }

    fn add_slab(&mut self) -> Result<()> {
        let backend = &self.backend;
        let start = Global(backend.allocate(SLAB_BYTES)?);
        // SAFETY: the memory was just allocated, and nothing else has it.
        let mirror = unsafe {
            backend
                .run(&Command::Set { start, bytes: SLAB_BYTES, value: 0 }, Faults::PENDING)
                .and_then(|()| backend.allocate_mapped(SLAB_BYTES))
                .inspect_err(|_| backend.free(start.0, SLAB_BYTES))?
        };
        self.slabs.push((start, Global(mirror)));
        self.cut_bytes = 0;
        Ok(())
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        // It fails only in a lost context, where nothing runs any more.
        _ = self.backend.wait();
        for (device, mirror) in &self.slabs {
            // SAFETY: every slot has been released, and the stream's work is done.
            unsafe {
                self.backend.free(device.0, SLAB_BYTES);
                self.backend.free_mapped(mirror.0, SLAB_BYTES);
            }
        }
    }
}
