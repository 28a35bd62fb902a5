//! The control memory that a stream or a graph keeps from launch to launch, and the temporaries beside it.

use super::{Gpu, Needs};
use crate::{
    Error, Result,
    backend::{Command, Global},
    memory::{Memory, Origin},
    pool::ALIGNMENT,
};
use alloc::vec::Vec;
use warpfold_kernels::{arch::Address, device::Control};

/// Enough for a gigabyte of input, so that most streams allocate once.
const FIRST_CONTROL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Workspace {
    /// Starts with the control region.
    memory: Option<Memory>,
    /// Whether that is the caller's scratch, which never grows, and has each batch's temporaries at its back.
    is_scratch: bool,
    /// How much of the region holds only zeroes and words with old tags.
    clean_bytes: usize,
    /// How many more launches have a tag of their own.
    launches_left: u32,
}

/// Where one batch has its control region and its temporaries.
pub(super) struct Places {
    pub control: Global,
    /// The control region's memory, unless only one stream ever touches that.
    pub shared: Option<Memory>,
    pub temporaries: Option<(Memory, Global)>,
}

impl Needs {
    pub(super) fn control_bytes(&self) -> usize {
        self.control_words.map_or(0, |words| Control::bytes(words).min(isize::MAX as usize).next_multiple_of(ALIGNMENT))
    }

    /// The caller's scratch that it takes, wherever that starts.
    pub(super) fn scratch_bytes(&self) -> usize {
        match self.control_bytes().saturating_add(self.temporary_bytes) {
            0 => 0,
            bytes => bytes.saturating_add(ALIGNMENT - 1),
        }
    }
}

impl Workspace {
    pub fn in_scratch(memory: Memory) -> Self {
        Self { memory: Some(memory), is_scratch: true, ..Self::default() }
    }

    pub fn find_places(&mut self, gpu: &Gpu, needs: Needs) -> Result<Places> {
        let control_bytes = needs.control_bytes();
        if let Some(scratch) = self.memory.as_ref().filter(|_| self.is_scratch).cloned() {
            let (needed, len) = (needs.scratch_bytes(), scratch.allocation.bytes);
            if needed > len {
                return Err(Error::ScratchTooSmall { needed, len });
            }
            let room = len.saturating_sub(lead(&scratch)) / ALIGNMENT * ALIGNMENT;
            let offset = room.saturating_sub(needs.temporary_bytes.next_multiple_of(ALIGNMENT));
            self.clean_bytes = self.clean_bytes.min(offset);
            let temporaries =
                (needs.temporary_bytes > 0).then(|| (scratch.clone(), control_start(&scratch).plus(offset)));
            return Ok(Places { control: control_start(&scratch), shared: Some(scratch), temporaries });
        }

        if control_bytes > self.memory.as_ref().map_or(0, |memory| memory.allocation.bytes) {
            let bytes = control_bytes.next_power_of_two().max(FIRST_CONTROL_BYTES);
            *self = Self { memory: Some(allocate_control(gpu, bytes)?), ..Self::default() };
        }
        let temporaries =
            (needs.temporary_bytes > 0).then(|| gpu.allocate(needs.temporary_bytes as u128)).transpose()?;
        Ok(Places {
            control: self.memory.as_ref().map_or(Global::NULL, Memory::start),
            shared: None,
            temporaries: temporaries.map(|memory| (memory.clone(), memory.start())),
        })
    }

    /// The commands, usually none, that make `bytes` of the region fit for that many launches.
    pub fn prepare(&mut self, bytes: usize, launches: u32) -> Vec<Command> {
        let Some(memory) = self.memory.as_ref().filter(|_| launches > 0) else { return Vec::new() };
        if self.launches_left < launches || self.clean_bytes == 0 {
            (self.clean_bytes, self.launches_left) = (0, Control::MAX_LAUNCHES);
        }
        self.launches_left -= launches;
        let (from, to) = (self.clean_bytes, if self.is_scratch { bytes } else { memory.allocation.bytes });
        if to <= from {
            return Vec::new();
        }
        self.clean_bytes = to;
        clean_control(control_start(memory), from, to)
    }

    /// After an error nothing is trusted, since the emulator may have stopped a kernel halfway.
    pub fn spoil(&mut self) {
        self.clean_bytes = 0;
    }

    pub fn age(&mut self, launches_left: u32) -> Result<()> {
        self.launches_left = self.launches_left.min(launches_left);
        self.memory
            .as_ref()
            .filter(|_| self.clean_bytes > 0)
            .map_or(Ok(()), |memory| age_control(memory, self.launches_left))
    }
}

/// Control memory is the library's own, and so not the pool's to count or cap.
pub(super) fn allocate_control(gpu: &Gpu, bytes: usize) -> Result<Memory> {
    let bytes = gpu.checked_bytes(bytes as u128)?;
    let start = Global(gpu.retry_after_trim(|| gpu.stream.backend().allocate(bytes))?);
    // SAFETY: it has just come from there.
    Ok(unsafe { Memory::new(start, bytes, Origin::Backend, &gpu.stream) })
}

/// The commands that extend a region from `from` bytes to `to`.
pub(super) fn clean_control(start: Global, from: usize, to: usize) -> Vec<Command> {
    let zero = Command::Set { start: start.plus(from), bytes: to - from, value: 0 };
    let tag = Command::Set {
        start: start.plus(Control::TAG.start),
        bytes: Control::TAG.len(),
        value: Control::FIRST_TAG_BYTE,
    };
    if from == 0 { alloc::vec![zero, tag] } else { alloc::vec![zero] }
}

/// Moves a region's tag to where it has only so many launches left.
pub(super) fn age_control(memory: &Memory, launches_left: u32) -> Result<()> {
    let tags = [u32::MAX - launches_left; 32];
    // SAFETY: the tag has a copy for each lane, and a later one is as good.
    unsafe { memory.upload(tags.as_ptr().cast(), control_start(memory).plus(Control::TAG.start), size_of_val(&tags)) }
}

pub(super) fn control_start(memory: &Memory) -> Global {
    memory.start().plus(lead(memory))
}

/// Only the caller's scratch can start anywhere.
fn lead(memory: &Memory) -> usize {
    memory.start().0.addr().wrapping_neg() % ALIGNMENT
}
