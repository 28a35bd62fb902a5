//! The emulated device: its memory, and the work that each of its streams has yet to do.

use crate::{Emulator, memory, schedule};
use std::{
    collections::{HashMap, VecDeque},
    ptr,
};
use warpfold::{
    Error, Faults, Result,
    backend::{Command, Global},
};

/// A stream's number, and how many of its steps come before some point.
#[derive(Clone, Copy)]
pub struct Point {
    pub stream: usize,
    pub steps: u64,
}

pub enum Step {
    Run(Command, Faults),
    WaitFor(Point),
    Free(Global, usize),
}

#[derive(Default)]
struct Queue {
    pending: VecDeque<Step>,
    done: u64,
}

pub struct Machine {
    settings: Emulator,
    random: fastrand::Rng,
    pub used_bytes: usize,
    streams_opened: usize,
    queues: HashMap<usize, Queue>,
}

impl Machine {
    pub fn new(settings: &Emulator) -> Self {
        let random = fastrand::Rng::with_seed(settings.seed);
        Self { settings: settings.clone(), random, used_bytes: 0, streams_opened: 0, queues: HashMap::new() }
    }

    pub fn open_stream(&mut self) -> usize {
        self.streams_opened += 1;
        self.queues.insert(self.streams_opened, Queue::default());
        self.streams_opened
    }

    pub fn close_stream(&mut self, stream: usize) {
        _ = self.finish(stream);
        self.queues.remove(&stream);
    }

    /// # Safety
    /// The step's memory stays valid until it is done.
    pub unsafe fn push(&mut self, stream: usize, step: Step) -> Result<()> {
        self.queues.get_mut(&stream).expect("the stream is open").pending.push_back(step);
        if self.settings.defers_work { Ok(()) } else { self.finish(stream) }
    }

    /// The point after all that a stream has been given.
    pub fn end_of(&self, stream: usize) -> Point {
        Point { stream, steps: self.queues.get(&stream).map_or(0, |queue| queue.done + queue.pending.len() as u64) }
    }

    pub fn is_reached(&self, point: Point) -> bool {
        self.queues.get(&point.stream).is_none_or(|queue| queue.done >= point.steps)
    }

    pub fn finish(&mut self, stream: usize) -> Result<()> {
        self.advance_to(self.end_of(stream))
    }

    /// Does the work before a point, and of other streams' only what that waits for. It goes on past an error.
    pub fn advance_to(&mut self, point: Point) -> Result<()> {
        let (mut goals, mut outcome) = (vec![point], Ok(()));
        while let Some(&goal) = goals.last() {
            if self.is_reached(goal) {
                goals.pop();
            } else if let Step::WaitFor(other) = self.queues[&goal.stream].pending[0]
                && !self.is_reached(other)
            {
                goals.push(other);
            } else {
                outcome = outcome.and(self.do_next_step(goal.stream));
            }
        }
        outcome
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<*mut u8> {
        if bytes > self.settings.memory_bytes - self.used_bytes {
            // Queued frees may be enough.
            Vec::from_iter(self.queues.keys().copied()).into_iter().try_for_each(|stream| self.finish(stream))?;
        }
        let fits = bytes <= self.settings.memory_bytes - self.used_bytes;
        let start = fits.then(|| memory::allocate(bytes, memory::POISON)).flatten();
        start.inspect(|_| self.used_bytes += bytes).ok_or(Error::OutOfMemory { bytes: bytes as u128 })
    }

    fn do_next_step(&mut self, stream: usize) -> Result<()> {
        let queue = self.queues.get_mut(&stream).expect("the stream is open");
        queue.done += 1;
        // SAFETY: the promise of `push`.
        unsafe {
            match queue.pending.pop_front() {
                Some(Step::Run(Command::Launch(launch), faults)) => {
                    return schedule::run(&launch, faults, self.settings.resident_blocks.max(1), &mut self.random);
                }
                Some(Step::Run(Command::Set { start, bytes, value }, _)) => start.0.write_bytes(value, bytes),
                Some(Step::Run(Command::Copy { from, to, bytes }, _)) => ptr::copy_nonoverlapping(from.0, to.0, bytes),
                Some(Step::Free(start, bytes)) => {
                    self.used_bytes -= bytes;
                    memory::free(start.0, bytes);
                }
                Some(Step::WaitFor(_)) | None => {}
            }
        }
        Ok(())
    }
}
