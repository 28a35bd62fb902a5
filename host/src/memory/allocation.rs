//! Untyped memory that frees itself.

use super::order::{History, Uses};
use crate::{
    Access, Dispatch, Error, Result, Stream,
    backend::{Command, Global},
    pool::MemoryResource,
    stream::Slot,
    sync::Lock,
};
use alloc::{boxed::Box, sync::Arc};
use core::{any::Any, mem::MaybeUninit, sync::atomic::AtomicBool};
use warpfold_kernels::{Owner, Record};

/// Memory that buffers and graphs share. It is freed, in stream order, when the last of them is gone.
pub(crate) struct Allocation {
    pub start: Global,
    pub bytes: usize,
    /// The stream that made it.
    pub home: Stream,
    /// For a result: whether the kernel that gives it may report a fault afterwards.
    pub may_fault_late: AtomicBool,
    pub(super) origin: Origin,
    pub(super) history: Lock<History>,
}

/// Who gets an allocation back.
pub(crate) enum Origin {
    Pool(Arc<dyn MemoryResource>),
    Backend,
    Mapped,
    Slot(Slot),
    /// Another library's buffer, which frees the memory as it is dropped. `None` if there is nothing to free.
    Foreign(Option<Box<dyn Any + Send + Sync>>),
}

impl Drop for Allocation {
    #[inline(never)]
    fn drop(&mut self) {
        // Waits fail only in a lost context, where nothing runs any more.
        let (history, start, bytes) = (self.history.get_mut(), self.start.0, self.bytes);
        let stream = if let Origin::Slot(_) = self.origin { &self.home } else { history.last_stream() };
        _ = match self.origin {
            Origin::Foreign(None) => Ok(()),
            Origin::Mapped | Origin::Foreign(_) => history.wait(Access::Write),
            _ => history.order(stream, Access::Write),
        };
        // SAFETY: it goes back to where it came from, after all its uses.
        unsafe {
            match &self.origin {
                Origin::Pool(pool) => pool.free(start, bytes, stream),
                Origin::Backend => stream.backend().free(start, bytes),
                Origin::Mapped => stream.backend().free_mapped(start, bytes),
                Origin::Slot(slot) => stream.release(*slot),
                // This also makes the context current, which the buffer's own drop needs.
                Origin::Foreign(_) => _ = stream.backend().is_idle(),
            }
        }
    }
}

/// A handle on an allocation, and what its views point back to.
#[derive(Clone)]
pub(crate) struct Memory {
    pub allocation: Arc<Allocation>,
    /// Gets the algorithms that are called on those views.
    pub dispatch: Option<Arc<dyn Dispatch>>,
}

impl Memory {
    /// # Safety
    /// The bytes came from `origin`, and from this point of `home` on nothing else uses them.
    #[inline(never)]
    pub unsafe fn new(start: Global, bytes: usize, origin: Origin, home: &Stream) -> Self {
        let history = Lock::new(History::new(home.mark()));
        Self {
            allocation: Arc::new(Allocation {
                start,
                bytes,
                may_fault_late: false.into(),
                home: home.clone(),
                origin,
                history,
            }),
            dispatch: None,
        }
    }

    /// The memory behind a view.
    pub fn of(owner: Owner<'_>) -> &Self {
        (owner.record() as &dyn Any).downcast_ref().expect("only this crate makes views")
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner::new(self)
    }

    pub fn start(&self) -> Global {
        self.allocation.start
    }

    /// Copies out of it, on the stream that wrote it last. Returns that stream.
    ///
    /// # Safety
    /// It has those bytes, and `host` has room for them.
    #[inline(never)]
    pub unsafe fn download(&self, from: Global, host: *mut u8, bytes: usize) -> Result<Stream> {
        let stream = self.allocation.history.lock().writing_stream().clone();
        // SAFETY: the caller's promise.
        unsafe { self.transfer(&stream, Access::Read, Command::Copy { from, to: Global(host), bytes })? };
        Ok(stream)
    }

    /// Copies into it, on the stream that used it last.
    ///
    /// # Safety
    /// Both have those bytes, and they suit what the memory holds.
    #[inline(never)]
    pub unsafe fn upload(&self, host: *const u8, to: Global, bytes: usize) -> Result<()> {
        let stream = self.allocation.history.lock().last_stream().clone();
        // SAFETY: the caller's promise.
        unsafe { self.transfer(&stream, Access::Write, Command::Copy { from: Global(host.cast_mut()), to, bytes }) }
    }

    /// # Safety
    /// `address` is in it, and holds a `T`.
    pub unsafe fn read<T>(&self, address: Global) -> Result<(T, Stream)> {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: the caller's promise.
        unsafe {
            self.download(address, value.as_mut_ptr().cast(), size_of::<T>())
                .map(|stream| (value.assume_init(), stream))
        }
    }

    unsafe fn transfer(&self, stream: &Stream, access: Access, copy: Command) -> Result<()> {
        // A copy of pageable memory blocks until the stream gets to it, which must not happen under the buffer's lock.
        stream.wait()?;
        // SAFETY: the caller's promise, and the host's end is borrowed until the wait.
        let queued = Uses::of(self, access).submit(stream, &mut || unsafe { stream.run(&copy) });
        stream.wait().and(queued)
    }
}

impl Record for Memory {
    fn read_len(&self, address: Global) -> usize {
        // SAFETY: a `Length` passes its count's address.
        match unsafe { self.read(address) } {
            Ok((len, _)) => len,
            Err(Error::BufferHeld) => {
                panic!("a length that is being captured is not known yet; pass on `length()` instead")
            }
            // The context is lost, and the items with it. Whatever tries to use them says so.
            Err(_) => 0,
        }
    }
}
