//! The commands of one algorithm, which reach the stream or a graph together.

use super::{Gpu, Shape, workspace::Places};
use crate::{
    Access, Error, Item, Kernel, Length, Result, SliceMut,
    backend::{Command, Global},
    memory::{Memory, Uses},
    pool::ALIGNMENT,
};
use alloc::boxed::Box;
use smallvec::SmallVec;
use warpfold_kernels::{
    Owner, Place,
    arch::Address,
    device::{Control, Outcome, Report, Tally},
};

/// The memory that a batch needs while it runs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// The most control words that any of its kernels takes, if any takes control memory.
    pub control_words: Option<usize>,
    /// Its temporaries, each rounded up to 256 bytes. An empty one needs a place too.
    pub temporary_bytes: usize,
}

impl Needs {
    pub fn control(words: usize) -> Self {
        Self { control_words: Some(words), temporary_bytes: 0 }
    }

    /// These, and a [temporary](Batch::temporary) of `len` `T`s.
    pub fn and<T>(self, len: usize) -> Self {
        let bytes = len.saturating_mul(size_of::<T>()).clamp(1, isize::MAX as usize).next_multiple_of(ALIGNMENT);
        Self { temporary_bytes: self.temporary_bytes.saturating_add(bytes).min(isize::MAX as usize), ..self }
    }

    /// These, and a [count](Batch::count).
    pub fn and_count(self) -> Self {
        self.and::<Report<usize>>(1)
    }
}

/// Commands, and what they use.
#[derive(Default)]
pub(super) struct Work {
    pub commands: SmallVec<[Command; 1]>,
    pub uses: Uses,
    /// How many of the launches take a tag from the control region.
    pub control_launches: u32,
}

pub(crate) struct Batch<'a> {
    gpu: &'a Gpu,
    places: &'a Places,
    work: Work,
    /// The temporaries handed out so far.
    taken: Needs,
}

impl<'a> Batch<'a> {
    /// Adds a kernel.
    #[cfg_attr(target_os = "cuda", allow(unused_variables))]
    pub fn launch<K: Kernel>(&mut self, shape: Shape, kernel: K) -> Result<()> {
        const { assert!(size_of::<K>() <= 4048, "a kernel's arguments and captured values may take at most 4,048 bytes") };
        let shape = self.gpu.complete(shape, K::MAX_THREADS)?;
        #[cfg(target_os = "cuda")]
        warpfold_kernels::kernel::instantiate::<K>();
        #[cfg(not(target_os = "cuda"))]
        {
            self.work.uses.add_buffers_of(&kernel);
            if const { !K::GIVES_RESULT_LAST && !matches!(K::FINGERPRINT.checks(), warpfold_kernels::Checks::Nothing) }
            {
                distrust_mirrors(&kernel);
            }
            if shape.blocks > 0 {
                // Only the first preloads, since later ones read what those before them have just had in the cache.
                let is_first = !self.work.commands.iter().any(|command| matches!(command, Command::Launch(_)));
                self.work.commands.push(Command::Launch(crate::backend::Launch::new(shape, &kernel, is_first)));
            }
        }
        Ok(())
    }

    /// Sets every byte of a view, as far as it can reach.
    ///
    /// # Safety
    /// Such bytes are an item.
    pub unsafe fn set_bytes<T: Item>(&mut self, view: SliceMut<'_, T>, value: u8) {
        self.work.uses.add_buffers_of(&view);
        let (start, bytes) = (view.as_slice().address(0), view.length().most() * size_of::<T>());
        self.work.commands.push(Command::Set { start, bytes, value });
    }

    /// What it is for.
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    /// The control memory for one launch.
    pub fn control(&mut self) -> Control {
        self.work.control_launches += 1;
        // SAFETY: the region has the words that the batch needs, and is prepared for this many launches.
        unsafe { Control::new(self.places.control) }
    }

    /// `len` items that last until the batch has run.
    ///
    /// # Safety
    /// The batch's needs include them, and each is written before it is read.
    pub unsafe fn temporary<T: Item>(&mut self, len: usize) -> SliceMut<'a, T> {
        let (start, owner) = self.take(self.taken.and::<T>(len));
        // SAFETY: the caller's promise.
        unsafe { SliceMut::from_raw_parts(start, len.into(), owner) }
    }

    /// A count that one of the batch's kernels gives, and later ones take as a length.
    ///
    /// # Safety
    /// The batch's needs include it, and it is used in that order.
    pub unsafe fn count(&mut self) -> (Tally<'a>, Length<'a>) {
        let (start, owner) = self.take(self.taken.and_count());
        // SAFETY: the caller's promise.
        unsafe {
            let place = Place::new(start, owner);
            (Tally::new(Outcome::new(place, None, Place::NONE)), Length::counted_at(place))
        }
    }

    fn take(&mut self, taken: Needs) -> (Global, Owner<'a>) {
        let (memory, start) = self.places.temporaries.as_ref().expect("the batch needs temporaries");
        (start.plus(core::mem::replace(&mut self.taken, taken).temporary_bytes), memory.owner())
    }

    pub(super) fn fill(gpu: &'a Gpu, places: &'a Places, fill: Fill<'_>) -> Result<Work> {
        let mut batch = Self { gpu, places, work: Work::default(), taken: Needs::default() };
        fill(&mut batch)?;
        for memory in places.shared.iter().chain(places.temporaries.iter().map(|(memory, _)| memory)) {
            batch.work.uses.add(&memory.allocation, Access::Write);
        }
        Ok(batch.work)
    }
}

/// If a fault of this kernel could reach the host after its result, has `get` wait for the kernel's end.
#[cfg(not(target_os = "cuda"))]
fn distrust_mirrors<K: Kernel>(kernel: &K) {
    let mut may_fault = K::FINGERPRINT.checks() == warpfold_kernels::Checks::Anything;
    // What is read, and not through a view, is a count or another result.
    kernel.visit(&mut |buffer| may_fault |= !buffer.is_view() && buffer.access() == Access::Read);
    kernel.visit(&mut |buffer| {
        if may_fault && buffer.access() == Access::Write {
            Memory::of(buffer.owner()).allocation.may_fault_late.store(true, core::sync::atomic::Ordering::Relaxed);
        }
    });
}

pub(super) type Fill<'a> = &'a mut dyn FnMut(&mut Batch<'_>) -> Result<()>;

impl Gpu {
    /// Queues what `fill` adds to a batch. No other thread's work on the same buffers comes in between.
    pub(crate) fn queue(&self, needs: Needs, fill: impl FnOnce(&mut Batch<'_>) -> Result<()>) -> Result<()> {
        let mut fill = Some(fill);
        self.queue_dynamic(needs, &mut |batch| fill.take().map_or(Ok(()), |fill| fill(batch)))
    }

    /// Queues one kernel that needs `words` of control memory.
    pub(crate) fn launch_with_control<K: Kernel>(
        &self,
        shape: Shape,
        words: usize,
        kernel: impl FnOnce(Control) -> K,
    ) -> Result<()> {
        self.queue(Needs::control(words), |batch| {
            let kernel = kernel(batch.control());
            batch.launch(shape, kernel)
        })
    }

    /// # Safety
    /// The command touches only those allocations, in those ways, and leaves valid items.
    #[inline(never)]
    pub(crate) unsafe fn queue_command(&self, command: Command, buffers: &[(&Memory, Access)]) -> Result<()> {
        self.queue(Needs::default(), |batch| {
            buffers.iter().for_each(|(memory, access)| batch.work.uses.add(&memory.allocation, *access));
            batch.work.commands.push(command);
            Ok(())
        })
    }

    #[inline(never)]
    fn queue_dynamic(&self, needs: Needs, fill: Fill<'_>) -> Result<()> {
        if cfg!(target_os = "cuda") {
            // That keeps the batch's kernels, and spares compiling the rest for the GPU.
            core::hint::black_box(fill);
            return core::hint::black_box(Ok(()));
        }
        if let Some(recording) = &self.recording {
            return recording.add(self, needs, fill);
        }
        let mut workspace = self.workspace.lock();
        let work = Batch::fill(self, &workspace.find_places(self, needs)?, fill)?;
        work.uses.submit(&self.stream, &mut || {
            let preparation = workspace.prepare(needs.control_bytes(), work.control_launches);
            // SAFETY: the work's buffers are ordered, and stay allocated for it.
            unsafe { self.run(&preparation).and_then(|()| self.run(&work.commands)) }.inspect_err(|_| workspace.spoil())
        })
    }

    /// # Safety
    /// As for [`Backend::run`](crate::backend::Backend::run).
    pub(super) unsafe fn run(&self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| {
            // SAFETY: the caller's promise.
            let run = || unsafe { self.stream.run(command) };
            match command {
                Command::Launch(launch) if self.waits_after_launches => {
                    // Earlier work must not get this kernel blamed.
                    self.wait()?;
                    run()
                        .and_then(|()| self.wait())
                        .map_err(|cause| Error::InKernel { kernel: launch.name, cause: Box::new(cause) })
                }
                _ => run(),
            }
        })
    }
}
