//! One stream of the emulator, as a backend.

use crate::{
    Emulator,
    device::{Machine, Point, Step},
    memory,
};
use std::{
    any::Any,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use warpfold::{
    Error, Faults, Result,
    backend::{Backend, Command, Device, Event, Executable, Global},
    tuning::Arch,
};

/// Locked through each call, which is what puts the calls of several threads in one order.
#[derive(Clone)]
struct SharedMachine(Arc<Mutex<Machine>>);

impl SharedMachine {
    fn lock(&self) -> MutexGuard<'_, Machine> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Emulated {
    device: Device,
    machine: SharedMachine,
    stream: usize,
}

impl Emulated {
    pub fn new(settings: &Emulator) -> Self {
        let machine = SharedMachine(Arc::new(Mutex::new(Machine::new(settings))));
        let device = Device {
            name: "the CPU emulator".to_owned(),
            identity: Arc::as_ptr(&machine.0).addr(),
            arch: settings.arch,
            multiprocessors: settings.multiprocessors.clamp(1, 1024),
            shared_bytes: if settings.arch == Arch::Sm75 { 64 << 10 } else { 227 << 10 },
            memory_bytes: settings.memory_bytes,
        };
        Self::on(device, machine)
    }

    fn on(device: Device, machine: SharedMachine) -> Self {
        let stream = machine.lock().open_stream();
        Self { device, machine, stream }
    }

    /// A kernel that is missing from the PTX fails here as it would on a GPU.
    fn check_compiled(&self, command: &Command) -> Result<()> {
        if let Command::Launch(launch) = command { launch.image(self.device.arch).map(drop) } else { Ok(()) }
    }
}

// SAFETY: the machine does each stream's steps in order, one at a time. Each block below passes on its caller's
// promise.
#[allow(clippy::undocumented_unsafe_blocks)]
unsafe impl Backend for Emulated {
    fn device(&self) -> &Device {
        &self.device
    }

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::on(self.device.clone(), self.machine.clone())))
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.machine.lock().allocate(bytes)
    }

    unsafe fn free(&self, start: *mut u8, bytes: usize) {
        _ = unsafe { self.machine.lock().push(self.stream, Step::Free(Global(start), bytes)) };
    }

    fn reserved_bytes(&self) -> usize {
        self.machine.lock().used_bytes
    }

    fn trim(&self, _keep_bytes: usize) -> Result<()> {
        self.wait()
    }

    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        memory::allocate(bytes, 0).ok_or(Error::OutOfMemory { bytes: bytes as u128 })
    }

    unsafe fn free_mapped(&self, start: *mut u8, bytes: usize) {
        unsafe { memory::free(start, bytes) }
    }

    unsafe fn run(&self, command: &Command, faults: Faults) -> Result<()> {
        self.check_compiled(command)?;
        unsafe { self.machine.lock().push(self.stream, Step::Run(command.clone(), faults)) }
    }

    fn instantiate(&self, commands: &[Command], faults: Faults) -> Result<Box<dyn Executable>> {
        commands.iter().try_for_each(|command| self.check_compiled(command))?;
        Ok(Box::new(Chain { machine: self.machine.clone(), stream: self.stream, commands: commands.to_vec(), faults }))
    }

    fn record_event(&self) -> Result<Arc<dyn Event>> {
        Ok(Arc::new(Marker(self.machine.clone(), self.machine.lock().end_of(self.stream))))
    }

    fn queue_wait(&self, event: &dyn Event) -> Result<()> {
        let Marker(_, point) = (event as &dyn Any).downcast_ref().ok_or(Error::OtherDevice)?;
        unsafe { self.machine.lock().push(self.stream, Step::WaitFor(*point)) }
    }

    /// Whoever asks is polling, so the work is due.
    fn is_idle(&self) -> Result<bool> {
        self.wait().map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        self.machine.lock().finish(self.stream)
    }
}

impl Drop for Emulated {
    fn drop(&mut self) {
        self.machine.lock().close_stream(self.stream);
    }
}

struct Marker(SharedMachine, Point);

impl Event for Marker {
    fn is_reached(&self) -> Result<bool> {
        Ok(self.0.lock().is_reached(self.1))
    }

    fn wait(&self) -> Result<()> {
        self.0.lock().advance_to(self.1)
    }
}

struct Chain {
    machine: SharedMachine,
    stream: usize,
    commands: Vec<Command>,
    faults: Faults,
}

impl Executable for Chain {
    unsafe fn run(&self) -> Result<()> {
        let mut machine = self.machine.lock();
        // SAFETY: the caller's promise.
        self.commands
            .iter()
            .try_for_each(|command| unsafe { machine.push(self.stream, Step::Run(command.clone(), self.faults)) })
    }
}
