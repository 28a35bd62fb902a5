//! A kernel that breaks the rules, for the emulator to catch. It would hang a GPU.

use core::sync::atomic::Ordering::Relaxed;
use warpfold::{Argument, Fingerprint, Kernel, Scope, Sink, SliceMut, block::Block};

/// What [`Faulty`] does wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The first warp waits at one barrier, and the others at another.
    TwoBarriers,
    /// Only the first warp reaches a barrier.
    WarpsSkipBarrier,
    /// Only the first lane votes.
    LanesSkipBallot,
    /// Each block waits until all have started.
    WaitsForAllBlocks,
    /// It writes out shared memory that nothing has written.
    ReadsFreshSharedMemory,
    /// It reads past the end of a shared array.
    OverrunsSharedArray,
    /// Each thread writes out when it ran.
    DependsOnOrder,
}

// SAFETY: it holds no pointer.
unsafe impl Argument for Fault {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>();
}

/// Needs one shared `u32`.
#[derive(Argument)]
pub struct Faulty<'a> {
    fault: Fault,
    /// A counter that starts at zero, and then an item for each thread.
    cells: SliceMut<'a, u32>,
}

impl<'a> Faulty<'a> {
    /// # Safety
    /// Only the emulator runs it.
    pub unsafe fn new(fault: Fault, cells: SliceMut<'a, u32>) -> Self {
        Self { fault, cells }
    }
}

// SAFETY: it runs only on the emulator, where each of these faults has a defined outcome.
unsafe impl Kernel for Faulty<'_> {
    const MAX_THREADS: u32 = 128;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let Some(counter) = self.cells.atomic(block, 0, Scope::Device) else { return };
        // SAFETY: the emulator initialises shared memory.
        let shared = unsafe { block.shared::<u32>(0, 1) };
        let output = |value| self.cells.set(block, 1 + block.global_thread(), value);
        match self.fault {
            Fault::TwoBarriers | Fault::WarpsSkipBarrier if block.warp().index() == 0 => block.barrier(),
            Fault::TwoBarriers => block.barrier(),
            Fault::LanesSkipBallot if block.warp().lane() == 0 => output(block.warp().ballot(true)),
            Fault::WarpsSkipBarrier | Fault::LanesSkipBallot => {}
            Fault::WaitsForAllBlocks => {
                counter.fetch_add(1, Relaxed);
                while counter.load(Relaxed) < block.blocks() * block.threads() {
                    block.warp().pause();
                }
            }
            Fault::ReadsFreshSharedMemory => output(shared.get(0)),
            Fault::OverrunsSharedArray => output(shared.get(block.thread())),
            Fault::DependsOnOrder => output(counter.fetch_add(1, Relaxed)),
        }
    }
}
