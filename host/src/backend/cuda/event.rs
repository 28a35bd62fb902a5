use super::{
    context::Context,
    driver::{self, call},
};
use crate::{Result, backend::Event};
use core::ptr;
use cust::sys::{CUevent, CUstream};
use std::sync::Arc;

pub struct CudaEvent {
    pub handle: CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread on which their context is current.
unsafe impl Send for CudaEvent {}
// SAFETY: as for `Send`.
unsafe impl Sync for CudaEvent {}

impl CudaEvent {
    /// # Safety
    /// The stream is one of the context's.
    pub unsafe fn record(context: &Arc<Context>, stream: CUstream) -> Result<Self> {
        // SAFETY: the place is valid, and the caller's promise.
        context.bound(|| unsafe {
            let mut handle = ptr::null_mut();
            call!(cuEventCreate(&mut handle, driver::EVENT_WITHOUT_TIMING))?;
            let event = Self { handle, context: context.clone() };
            call!(cuEventRecord(handle, stream)).map(|()| event)
        })
    }
}

impl Event for CudaEvent {
    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event exists.
        self.context.bound(|| unsafe { driver::cuEventQuery(self.handle) }.is_ready("cuEventQuery"))
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event exists.
        self.context.bound(|| unsafe { call!(cuEventSynchronize(self.handle)) })
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: the driver keeps it for as long as a stream waits for it.
        _ = self.context.bound(|| unsafe { call!(cuEventDestroy_v2(self.handle)) });
    }
}
