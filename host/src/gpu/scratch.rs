//! Runs algorithms in the caller's own memory.

use super::{Gpu, graph::Recorded, workspace::Workspace};
use crate::{DeviceVec, Error, Item, Result, Scalar, SliceMut, backend::Global, memory::Memory, sync::Lock};
use alloc::{format, sync::Arc};
use core::{
    any::{TypeId, type_name},
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};
use warpfold_kernels::Place;

/// The caller's slot for a result.
pub(super) struct Destination {
    memory: Memory,
    address: Global,
    item: TypeId,
    /// A clone of the `Gpu` could outlive the borrow of the slot.
    is_open: AtomicBool,
    results: AtomicU32,
}

impl Gpu {
    /// The bytes of scratch that the algorithms in `queue` need, which is the most that any one does. None of them
    /// runs.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = warpfold_emulator::gpu();
    /// let (items, mut kept) = (DeviceVec::from_slice(&gpu, &[4, 0, 9])?, DeviceVec::zeroed(&gpu, 3)?);
    /// let mut select = |gpu: &Gpu| items.select_into(gpu, within(1..), &mut kept);
    ///
    /// let scratch = DeviceVec::zeroed(&gpu, gpu.scratch_bytes(&mut select)?)?;
    /// assert_eq!(select(&gpu.with_scratch(scratch)?)?.get()?, 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    #[doc(alias = "temp_storage_bytes")]
    pub fn scratch_bytes<R>(&self, queue: impl FnOnce(&Self) -> Result<R>) -> Result<usize> {
        self.record(Recorded::measuring(), queue).map(|(recorded, _)| recorded.scratch_bytes)
    }

    /// A clone whose algorithms work in `scratch`, or fail if that is too small. The `_into` forms then allocate
    /// nothing.
    #[doc(alias = "d_temp_storage")]
    pub fn with_scratch(&self, scratch: DeviceVec<u8>) -> Result<Self> {
        let memory = scratch.into_memory();
        self.stream.check_same_device(&memory.allocation.home)?;
        if Arc::strong_count(&memory.allocation) > 1 {
            return Err(Error::InvalidArgument("a graph still uses this scratch; drop that first".into()));
        }
        Ok(Self { workspace: Arc::new(Lock::new(Workspace::in_scratch(memory))), ..self.clone() })
    }

    /// Has the kernel behind a result also write it to `slot`, a view of one item. A result of `None` leaves the slot
    /// alone.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = warpfold_emulator::gpu();
    /// let (items, mut totals) = (DeviceVec::from_slice(&gpu, &[4, 5])?, DeviceVec::<i32>::zeroed(&gpu, 3)?);
    /// gpu.deliver_to(totals.slice_mut(1..2), |gpu| items.sum(gpu))?;
    /// assert_eq!(totals.to_vec()?, [0, 9, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    #[doc(alias("d_out", "d_num_selected_out"))]
    pub fn deliver_to<'s, T: Item, R>(
        &self,
        slot: impl Into<SliceMut<'s, T>>,
        algorithm: impl FnOnce(&Self) -> Result<Scalar<R>>,
    ) -> Result<Scalar<R>> {
        let slot = slot.into();
        let slot = slot.as_slice();
        if slot.length().is_on_device() || slot.len() != 1 {
            return Err(Error::LengthMismatch { left: slot.length().most(), right: 1 });
        }
        let destination = Arc::new(Destination {
            memory: Memory::of(slot.owner()).clone(),
            address: slot.address(0),
            item: TypeId::of::<T>(),
            is_open: true.into(),
            results: 0.into(),
        });
        let result = algorithm(&Self { destination: Some(destination.clone()), ..self.clone() });
        destination.is_open.store(false, Relaxed);
        if result.is_ok() && destination.results.load(Relaxed) == 0 {
            return Err(Error::InvalidArgument(format!(
                "no algorithm had a result of the slot's type, `{}`",
                type_name::<T>()
            )));
        }
        result
    }

    /// Where the caller wants a result of this type.
    pub(crate) fn destination<T: Item>(&self) -> Place<'_> {
        self.destination_of(TypeId::of::<T>())
    }

    #[inline(never)]
    fn destination_of(&self, item: TypeId) -> Place<'_> {
        self.destination.as_ref().filter(|slot| slot.item == item && slot.is_open.load(Relaxed)).map_or(
            Place::NONE,
            |slot| {
                slot.results.fetch_add(1, Relaxed);
                // SAFETY: an item of that type lies there.
                unsafe { Place::new(slot.address, slot.memory.owner()) }
            },
        )
    }
}
