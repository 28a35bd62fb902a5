//! Records work once, to queue it many times.

use super::{
    Gpu, Needs,
    batch::{Batch, Fill, Work},
    workspace::{Places, age_control, allocate_control, clean_control},
};
use crate::{
    Error, Result, Stream,
    backend::{Executable, Global},
    memory::{Hold, Memory},
    sync::Lock,
};
use alloc::{boxed::Box, format, sync::Arc, vec::Vec};
use core::fmt;
use warpfold_kernels::device::Control;

/// A chain of algorithms that is queued as one CUDA graph, at the cost of about one launch.
///
/// It keeps alive every buffer that it uses. Each replay works on what they hold then, and on the lengths that are on
/// the device then. Values that were passed from the host are fixed.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut items = DeviceVec::from_slice(&gpu, &[1, -2, 3])?;
/// let (graph, total) = gpu.capture(|gpu| items.select(gpu, within(0..))?.sum(gpu))?;
///
/// graph.replay(&gpu)?;
/// assert_eq!(total.get()?, 4);
/// items.upload(&[5, 6, -7])?;
/// graph.replay(&gpu)?;
/// assert_eq!(total.get()?, 11);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct Graph {
    work: Work,
    control_regions: Vec<Memory>,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// Its kernels report to a stream's mailbox, so each stream has its own.
    executables: Vec<(Box<dyn Executable>, Stream)>,
    /// Until the control regions' tags would repeat.
    replays_left: u32,
}

/// A graph that is replayed on more streams than this prepares itself again for some.
const KEPT_EXECUTABLES: usize = 8;

/// What a `Gpu` that is capturing or measuring has been asked to do. `None` once that is over.
pub(super) struct Recording(Lock<Option<Recorded>>);

#[derive(Default)]
pub(super) struct Recorded {
    /// Whether it only adds up the scratch, and will never run.
    pub only_measures: bool,
    pub scratch_bytes: usize,
    work: Work,
    holds: Vec<Hold>,
    /// The last of each is the largest. Batches run one after another, so they can share it.
    control_regions: Vec<Memory>,
    temporaries: Option<Memory>,
}

impl Recording {
    pub fn add(&self, gpu: &Gpu, needs: Needs, fill: Fill<'_>) -> Result<()> {
        let mut recorded = self.0.lock();
        let recorded = recorded
            .as_mut()
            .ok_or_else(|| Error::InvalidArgument("this `Gpu` belongs to a capture that has ended".into()))?;
        recorded.scratch_bytes = recorded.scratch_bytes.max(needs.scratch_bytes());
        if recorded.only_measures {
            return Ok(());
        }
        let work = Batch::fill(gpu, &recorded.find_places(gpu, needs)?, fill)?;
        work.uses.check_device(&gpu.stream)?;
        for (allocation, access) in work.uses.iter() {
            recorded.work.uses.add(allocation, access);
            recorded.holds.push(Hold::new(allocation, access));
        }
        recorded.work.commands.extend(work.commands);
        recorded.work.control_launches += work.control_launches;
        Ok(())
    }
}

impl Recorded {
    pub fn measuring() -> Self {
        Self { only_measures: true, ..Self::default() }
    }

    fn find_places(&mut self, gpu: &Gpu, needs: Needs) -> Result<Places> {
        let bytes = |memory: Option<&Memory>| memory.map_or(0, |memory| memory.allocation.bytes);
        if needs.control_bytes() > bytes(self.control_regions.last()) {
            self.control_regions.push(allocate_control(gpu, needs.control_bytes().next_power_of_two())?);
        }
        if needs.temporary_bytes > bytes(self.temporaries.as_ref()) {
            self.temporaries = Some(gpu.allocate(needs.temporary_bytes as u128)?);
        }
        let temporaries = self.temporaries.clone().filter(|_| needs.temporary_bytes > 0);
        Ok(Places {
            control: self.control_regions.last().map_or(Global::NULL, Memory::start),
            shared: self.control_regions.last().cloned(),
            temporaries: temporaries.map(|memory| (memory.clone(), memory.start())),
        })
    }
}

impl Gpu {
    /// Records what `queue` asks of the `Gpu` that it is given, and runs none of it. Returns the graph, and what
    /// `queue` did.
    ///
    /// The buffers and results that it makes are filled by each replay, and hold zeroes before the first. Until it
    /// returns, whatever would need the recorded work to have run is an error.
    pub fn capture<R>(&self, queue: impl FnOnce(&Self) -> Result<R>) -> Result<(Graph, R)> {
        let (recorded, result) = self.record(Recorded::default(), queue)?;
        Ok((Graph::new(self, recorded)?, result))
    }

    pub(super) fn record<R>(&self, start: Recorded, queue: impl FnOnce(&Self) -> Result<R>) -> Result<(Recorded, R)> {
        self.check_not_recording("start another capture")?;
        let recording = Arc::new(Recording(Lock::new(Some(start))));
        let result = queue(&Self { recording: Some(recording.clone()), ..self.clone() });
        let recorded = recording.0.lock().take().expect("only this ends a recording");
        Ok((recorded, result?))
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    pub(super) fn check_not_recording(&self, action: &str) -> Result<()> {
        if self.is_recording() {
            Err(Error::InvalidArgument(format!("cannot {action} during a capture")))
        } else {
            Ok(())
        }
    }
}

impl Graph {
    #[inline(never)]
    fn new(gpu: &Gpu, Recorded { work, control_regions, .. }: Recorded) -> Result<Self> {
        let graph = Self { work, control_regions, state: Lock::default() };
        graph.executable(&mut graph.state.lock(), &gpu.stream)?;
        Ok(graph)
    }

    /// Queues it on `gpu`'s stream, which may be any of the device that it was captured on.
    #[doc(alias = "cudaGraphLaunch")]
    #[inline(never)]
    pub fn replay(&self, gpu: &Gpu) -> Result<()> {
        gpu.check_not_recording("replay a graph")?;
        let mut state = self.state.lock();
        self.work.uses.submit(&gpu.stream, &mut || {
            // It stays 0 after an error, since the emulator may have stopped a kernel halfway.
            let mut replays_left = core::mem::take(&mut state.replays_left);
            // SAFETY: the graph keeps its buffers, which are ordered, and its control regions have tags left.
            unsafe {
                if replays_left == 0 {
                    for region in &self.control_regions {
                        gpu.run(&clean_control(region.start(), 0, region.allocation.bytes))?;
                    }
                    replays_left = Control::MAX_LAUNCHES / self.work.control_launches.max(1);
                }
                match gpu.waits_after_launches {
                    true => gpu.run(&self.work.commands)?,
                    false => self.executable(&mut state, &gpu.stream)?.run()?,
                }
            }
            state.replays_left = replays_left - 1;
            Ok(())
        })
    }

    /// For tests: uses up its tags but for a few, as billions of replays would.
    #[doc(hidden)]
    pub fn age(&self, replays_left: u32) -> Result<()> {
        let mut state = self.state.lock();
        state.replays_left = state.replays_left.min(replays_left);
        self.control_regions
            .iter()
            .try_for_each(|region| age_control(region, state.replays_left * self.work.control_launches))
    }

    fn executable<'s>(&self, state: &'s mut State, stream: &Stream) -> Result<&'s dyn Executable> {
        let executables = &mut state.executables;
        if executables.iter().all(|(_, known)| known != stream) {
            let executable = stream.backend().instantiate(&self.work.commands, stream.faults())?;
            executables.truncate(KEPT_EXECUTABLES - 1);
            executables.insert(0, (executable, stream.clone()));
        }
        Ok(&*executables.iter().find(|(_, known)| known == stream).expect("it was just added").0)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Graph").field("commands", &self.work.commands.len()).finish_non_exhaustive()
    }
}
