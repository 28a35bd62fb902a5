use super::{Memory, Origin};
use crate::{Error, Gpu, Initial, Item, Length, Result, Slice, Value, backend::Global, closure::Lend};
use core::{fmt, hint::spin_loop, sync::atomic::Ordering::Relaxed};
use warpfold_kernels::{
    Place,
    arch::Tagged,
    device::{Outcome, Report},
};

/// Some tens of microseconds. A query takes one or two, in which a result would go unseen.
const POLLS_BETWEEN_QUERIES: u32 = 1 << 10;

/// One value on the device, usually a result that may not have been computed yet.
///
/// A later algorithm can take `&scalar` as an initial value or as a length. Only [`get`](Self::get) waits.
pub struct Scalar<T> {
    /// Holds a [`Report`].
    memory: Memory,
    /// Where its kernel also sends that, and under which tag.
    mirror: Option<(Global, u32)>,
    /// Knows the type in the report, of which `T` may be an `Option`.
    read: fn(&Self) -> Result<T>,
}

impl<T> Scalar<T> {
    /// Waits for the value. For the result of an algorithm outside a graph, it does not wait for work queued after
    /// that, unless the algorithm could still find bad input once it has the result.
    ///
    /// It fails if the work that computes it did, or with an error on that stream that has not been returned yet.
    pub fn get(&self) -> Result<T> {
        (self.read)(self)
    }

    /// # Safety
    /// The report is one of a `V`.
    unsafe fn report<V: Copy>(&self) -> Result<Option<V>> {
        let home = &self.memory.allocation.home;
        // SAFETY: the caller's promise. A mirror lasts as long as its slot.
        let (report, stream) = unsafe {
            match self.mirror.filter(|_| !self.memory.allocation.may_fault_late.load(Relaxed)) {
                Some((mirror, tag)) => (self.wait_for(|| Report::<V>::poll(mirror, tag))?, home.clone()),
                None => self.memory.read(self.memory.start())?,
            }
        };
        stream.take_fault()?;
        Ok(report.read().ok_or(Error::NotReplayed)??)
    }

    /// Polls until a result has arrived. That is microseconds sooner than the driver learns that its kernel has ended.
    fn wait_for<R>(&self, poll: impl Fn() -> Option<R>) -> Result<R> {
        loop {
            for _ in 0..POLLS_BETWEEN_QUERIES {
                if let Some(result) = poll() {
                    return Ok(result);
                }
                spin_loop();
            }
            if self.memory.allocation.home.backend().is_idle()? {
                return poll()
                    .ok_or(Error::FaultyKernel { kernel: "unknown", problem: "it ended without a result".into() });
            }
        }
    }

    fn from_kernel<V: Item>(
        gpu: &Gpu,
        read: fn(&Self) -> Result<T>,
        launch: impl FnOnce(Outcome<'_, V>) -> Result<()>,
    ) -> Result<Self> {
        let (memory, mirror) = place(gpu, size_of::<Report<V>>(), Report::<V>::MIRROR_WORDS)?;
        let scalar = Self { memory, mirror, read };
        // SAFETY: the places are sized for a `V`, and the tag is new.
        launch(unsafe { Outcome::new(scalar.place(), mirror, gpu.destination::<V>()) })?;
        Ok(scalar)
    }

    /// Another handle on the same value, for one that is never set.
    pub(super) fn share(&self) -> Self {
        Self { memory: self.memory.clone(), ..*self }
    }

    fn place(&self) -> Place<'_> {
        // SAFETY: the report starts its memory.
        unsafe { Place::new(self.memory.start(), self.memory.owner()) }
    }
}

/// Room for a report, with a mirror unless it is being captured.
#[inline(never)]
fn place(gpu: &Gpu, bytes: usize, mirror_words: usize) -> Result<(Memory, Option<(Global, u32)>)> {
    if gpu.is_recording() {
        return Ok((gpu.allocate(bytes as u128)?, None));
    }
    let slot = gpu.retry_after_trim(|| gpu.stream().lease(bytes.max(mirror_words * size_of::<Tagged>())))?;
    // SAFETY: the slot was just leased.
    Ok((unsafe { Memory::new(slot.device, bytes, Origin::Slot(slot), gpu.stream()) }, Some((slot.mirror, slot.tag))))
}

impl Scalar<usize> {
    /// Waits for a count that a kernel sends straight to the host, and leaves any error for later.
    pub(super) fn mirrored(&self) -> Option<usize> {
        let (mirror, tag) = self.mirror?;
        // SAFETY: a count's report is one of a `usize`, and a mirror lasts as long as its slot.
        self.wait_for(|| unsafe { Report::<usize>::poll(mirror, tag) }).ok()?.read()?.ok()?
    }
}

impl<T: Item> Scalar<T> {
    /// Uploads a value, such as one that a graph reads and you change between replays.
    pub fn new(gpu: &Gpu, value: T) -> Result<Self> {
        let mut scalar =
            Self { memory: gpu.allocate(size_of::<Report<T>>() as u128)?, mirror: None, read: Self::value };
        scalar.set(value)?;
        Ok(scalar)
    }

    /// Replaces the value, after the work queued on it so far.
    pub fn set(&mut self, value: T) -> Result<()> {
        let report = Report::of(Some(value));
        // SAFETY: the memory holds a report of a `T`.
        unsafe { self.memory.upload((&raw const report).cast(), self.memory.start(), size_of_val(&report))? };
        self.forget_mirror();
        Ok(())
    }

    /// The value is about to change behind its mirror.
    pub(crate) fn forget_mirror(&mut self) {
        self.mirror = None;
    }

    /// The result of a kernel that always has a value.
    pub(crate) fn required(gpu: &Gpu, launch: impl FnOnce(Outcome<'_, T>) -> Result<()>) -> Result<Self> {
        Self::from_kernel(gpu, Self::value, launch)
    }

    fn value(&self) -> Result<T> {
        // SAFETY: an `Option` is no item, so this holds a report of a `T`.
        Ok(unsafe { self.report() }?.expect("the kernel always has a value"))
    }
}

impl<T: Item> Scalar<Option<T>> {
    /// Uploads a value that may be missing, as a [`Dispatch`](crate::Dispatch) answers a search.
    pub fn from_option(gpu: &Gpu, value: Option<T>) -> Result<Self> {
        let (report, memory) = (Report::of(value), gpu.allocate(size_of::<Report<T>>() as u128)?);
        // SAFETY: the memory has room for it.
        unsafe { memory.upload((&raw const report).cast(), memory.start(), size_of_val(&report))? };
        Ok(Self { memory, mirror: None, read: Self::option })
    }

    /// The result of a kernel that may have no value.
    pub(crate) fn optional(gpu: &Gpu, launch: impl FnOnce(Outcome<'_, T>) -> Result<()>) -> Result<Self> {
        Self::from_kernel(gpu, Self::option, launch)
    }

    fn option(&self) -> Result<Option<T>> {
        // SAFETY: both constructors make a report of a `T`.
        unsafe { self.report() }
    }
}

impl<T: Item> crate::AsSlice for Scalar<T> {
    type Item = T;

    /// The value as a view of one item, which a kernel of your own can read.
    fn as_slice(&self) -> Slice<'_, T> {
        // SAFETY: a report starts with its value, which is written before any work that gets this view.
        unsafe { Slice::from_raw_parts(self.memory.start(), 1.into(), self.memory.owner()) }
    }
}

impl<'a, T: Item> From<&'a Scalar<T>> for Initial<'a, T> {
    fn from(scalar: &'a Scalar<T>) -> Self {
        // SAFETY: as in `as_slice`.
        unsafe { Self::stored_at(scalar.place()) }
    }
}

impl<'a, T: Item> From<&'a Scalar<T>> for Value<'a, T> {
    fn from(scalar: &'a Scalar<T>) -> Self {
        // SAFETY: as in `as_slice`.
        unsafe { Self::stored_at(scalar.place()) }
    }
}

impl<'a, T: Item> Lend for &'a Scalar<T> {
    type View = Value<'a, T>;

    fn lend(self) -> Value<'a, T> {
        self.into()
    }
}

impl<'a> From<&'a Scalar<usize>> for Length<'a> {
    fn from(count: &'a Scalar<usize>) -> Self {
        // SAFETY: as in `as_slice`.
        unsafe { Self::counted_at(count.place()) }
    }
}

impl<T> fmt::Debug for Scalar<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scalar").finish_non_exhaustive()
    }
}
