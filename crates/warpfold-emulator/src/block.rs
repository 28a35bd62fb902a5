//! One block: its threads, its shared memory, and the rules of its barriers.

use crate::{
    fiber::{Exchange, Fiber, State},
    memory::POISON,
};
use std::{cell::Cell, ptr, rc::Rc};
use warpfold::{Shape, backend::Place, block::Block};

pub struct RunningBlock {
    index: u32,
    warps: Vec<RunningWarp>,
    /// Declared after the warps, which point into it.
    _shared_memory: Box<[Cell<u128>]>,
}

struct RunningWarp {
    lanes: Vec<Fiber>,
    exchange: Rc<Exchange>,
    /// Where all its lanes wait, if none can run.
    stopped: Option<State>,
}

/// What came of running a warp for a step.
#[derive(PartialEq)]
pub enum Step {
    /// It polled memory.
    Paused,
    /// It can go on.
    Ran,
    /// It reached a barrier, or exited.
    Stopped,
}

impl RunningBlock {
    /// # Safety
    /// `run` and the buffers that it uses outlive this.
    pub unsafe fn start(run: &dyn Fn(Block<'_>), shape: Shape, index: u32) -> Self {
        let memory: Box<[_]> =
            vec![Cell::new(u128::from_ne_bytes([POISON; 16])); shape.shared_bytes.div_ceil(16)].into();
        let shared_memory = ptr::slice_from_raw_parts_mut(memory.as_ptr().cast_mut().cast(), size_of_val(&*memory));
        let warp = |first_thread: u32| {
            let exchange = Rc::new(Exchange::new());
            let place =
                |thread| Place { thread, threads: shape.threads, block: index, blocks: shape.blocks, shared_memory };
            // SAFETY: the caller's promise, and the order of the fields.
            let lane = |thread| unsafe { Fiber::new(run, place(thread), exchange.clone()) };
            RunningWarp { lanes: (first_thread..first_thread + 32).map(lane).collect(), exchange, stopped: None }
        };
        Self { index, warps: (0..shape.threads).step_by(32).map(warp).collect(), _shared_memory: memory }
    }

    pub fn has_exited(&self) -> bool {
        self.warps.iter().all(|warp| warp.stopped == Some(State::Exited))
    }

    /// A warp that can run. There is one until the block has exited.
    pub fn choose_warp(&self, random: &mut fastrand::Rng) -> usize {
        let first = random.usize(..self.warps.len());
        (first..self.warps.len()).chain(0..first).find(|&warp| self.warps[warp].stopped.is_none()).unwrap_or(first)
    }

    /// Runs each lane of a warp until it next waits, and releases those that no longer need to.
    pub fn step(&mut self, index: usize, random: &mut fastrand::Rng) -> Result<Step, String> {
        let (warp, order) = (&mut self.warps[index], random.usize(..32));
        for lane in 0..32 {
            let lane = &mut warp.lanes[lane ^ order];
            if matches!(lane.state, State::Ready | State::Paused) {
                lane.resume();
            }
        }
        if warp.lanes.iter().any(|lane| lane.state == State::Paused) {
            return Ok(Step::Paused);
        }

        let state = agreed(warp.lanes.iter().map(|lane| lane.state))
            .map_err(|problem| format!("lanes of warp {index} of block {} diverged: {problem}", self.index))?;
        if let State::AtWarpCollective(_) = state {
            warp.exchange.complete();
            warp.release();
            return Ok(Step::Ran);
        }

        warp.stopped = Some(state);
        if self.warps.iter().all(|warp| warp.stopped.is_some()) {
            let state = agreed(self.warps.iter().filter_map(|warp| warp.stopped))
                .map_err(|problem| format!("warps of block {} diverged: {problem}", self.index))?;
            if state != State::Exited {
                self.warps.iter_mut().for_each(RunningWarp::release);
            }
        }
        Ok(Step::Stopped)
    }
}

impl RunningWarp {
    fn release(&mut self) {
        self.stopped = None;
        self.lanes.iter_mut().for_each(|lane| lane.state = State::Ready);
    }
}

/// The one state that all these threads are in.
fn agreed(mut states: impl Iterator<Item = State>) -> Result<State, String> {
    let first = states.next().unwrap_or(State::Exited);
    // Comparing addresses spares comparing file names, in all but the rare case.
    let same = |state: &State| match (first, *state) {
        (State::AtWarpCollective(a), State::AtWarpCollective(b)) if ptr::eq(a, b) => true,
        (a, b) => a == b,
    };
    let describe = |state| match state {
        State::AtWarpCollective(site) => format!("wait in a warp collective at {site}"),
        State::AtBarrier(site) => format!("wait at a barrier at {site}"),
        _ => "have exited".to_owned(),
    };
    match states.find(|state| !same(state)) {
        None => Ok(first),
        Some(other) => Err(format!("some {}, and others {}", describe(first), describe(other))),
    }
}
