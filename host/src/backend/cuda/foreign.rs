//! Other libraries' streams and buffers.

use super::{
    Cuda,
    beacon::Beacon,
    context::Context,
    driver::{self, call},
    event::CudaEvent,
};
use crate::{DeviceVec, Error, Gpu, Item, Refused, Result, sync::Lock};
use core::{any::Any, ffi::c_void, ptr};
use cust::{
    memory::{DeviceBuffer, DeviceCopy},
    sys::{CUcontext, CUstream},
};
use std::{boxed::Box, sync::Arc};

impl Gpu {
    /// Queues its work on an existing `CUstream` or `cudaStream_t` of the device with this ordinal. It has a pool of
    /// its own.
    ///
    /// `owner` is whatever keeps the stream alive, or `()`. It is dropped after the last buffer that was used on the
    /// stream.
    ///
    /// # Safety
    /// The stream exists until then, and is never being captured while warpfold queues work.
    pub unsafe fn from_raw_stream(ordinal: u32, stream: *mut c_void, owner: impl Any + Send + Sync) -> Result<Self> {
        if stream.addr() == driver::STREAM_PER_THREAD {
            return Err(Error::InvalidArgument(
                "the per-thread stream is another on each thread; pass a real one".into(),
            ));
        }
        let (context, stream, mut its_context) = (Context::shared(ordinal)?, stream.cast(), ptr::null_mut());
        // SAFETY: the place is valid, and the caller's promise.
        context.bound(|| unsafe { call!(cuStreamGetCtx(stream, &mut its_context)) })?;
        if its_context != context.context {
            return Err(Error::OtherDevice);
        }
        let (device, beacon, functions) = (context.device.clone(), Beacon::new(&context)?, Lock::default());
        beacon.fence_always();
        Self::with_backend(Arc::new(Cuda {
            device,
            stream,
            beacon,
            foreign_owner: Some(Box::new(owner)),
            functions,
            context,
        }))
    }

    /// Queues its work on a `cust` stream of the device with this ordinal.
    pub fn from_cust_stream(ordinal: u32, stream: Arc<cust::stream::Stream>) -> Result<Self> {
        // SAFETY: it keeps the stream, and `cust` cannot capture one.
        unsafe { Self::from_raw_stream(ordinal, stream.as_inner().cast(), stream) }
    }

    /// Queues its work on a `cudarc` stream.
    ///
    /// # Safety
    /// The stream is never being captured while warpfold queues work.
    #[cfg(feature = "cudarc")]
    pub unsafe fn from_cudarc_stream(stream: Arc<cudarc::driver::CudaStream>) -> Result<Self> {
        // SAFETY: it keeps the stream, and the caller's promise.
        unsafe { Self::from_raw_stream(stream.context().ordinal() as u32, stream.cu_stream().cast(), stream) }
    }
}

impl<T: Item> DeviceVec<T> {
    /// Takes over a `cust` buffer, without a copy or a wait. [`into_foreign`](Self::into_foreign) gives it back.
    pub fn from_cust(gpu: &Gpu, buffer: DeviceBuffer<T>) -> core::result::Result<Self, Refused<DeviceBuffer<T>>>
    where
        T: DeviceCopy,
    {
        // `cust` copies on the legacy stream, which in turn waits for all of its other streams.
        // SAFETY: the buffer owns those items.
        unsafe { Self::adopt(gpu, buffer.as_device_ptr().as_raw(), buffer.len(), ptr::null_mut(), buffer) }
    }

    /// Takes over a `cudarc` slice, without a copy or a wait. [`into_foreign`](Self::into_foreign) gives it back.
    #[cfg(feature = "cudarc")]
    pub fn from_cudarc(
        gpu: &Gpu,
        mut slice: cudarc::driver::CudaSlice<T>,
    ) -> core::result::Result<Self, Refused<cudarc::driver::CudaSlice<T>>> {
        let stream = slice.stream().clone();
        // This makes its stream wait for its uses on others.
        let (address, _) = cudarc::driver::DevicePtrMut::device_ptr_mut(&mut slice, &stream);
        // SAFETY: the slice owns those items.
        unsafe { Self::adopt(gpu, address, slice.len(), stream.cu_stream().cast(), slice) }
    }

    /// # Safety
    /// `buffer` owns `len` items at `address`, and all work on them comes before this point of `stream`.
    unsafe fn adopt<B: Any + Send + Sync>(
        gpu: &Gpu,
        address: u64,
        len: usize,
        stream: CUstream,
        buffer: B,
    ) -> core::result::Result<Self, Refused<B>> {
        let start = ptr::with_exposed_provenance_mut::<T>(address as usize);
        // SAFETY: the caller's promise. An empty buffer may have no memory to ask about.
        match if len == 0 { Ok(()) } else { unsafe { follow(gpu, start.cast(), stream) } } {
            // SAFETY: the items are on that device, whose stream now comes after their uses.
            Ok(()) => Ok(unsafe { Self::from_raw_parts(gpu, start, len, buffer) }),
            Err(error) => Err(Refused { error, buffer: Box::new(buffer) }),
        }
    }
}

/// Checks that memory is `gpu`'s to use, and makes its stream wait for `stream`.
unsafe fn follow(gpu: &Gpu, start: *const u8, stream: CUstream) -> Result<()> {
    let context = Context::with_identity(gpu.device().identity).ok_or(Error::OtherDevice)?;
    let (mut ordinal, mut its_context) = (0u32, ptr::null_mut::<c_void>() as CUcontext);
    // SAFETY: the places are of the attributes' types, and the caller's stream is valid.
    unsafe {
        context.bound(|| {
            call!(cuPointerGetAttribute((&raw mut ordinal).cast(), driver::POINTER_DEVICE_ORDINAL, start))?;
            call!(cuPointerGetAttribute((&raw mut its_context).cast(), driver::POINTER_CONTEXT, start))
        })?;
        // Memory from a stream-ordered pool belongs to no context.
        if ordinal != context.ordinal || !(its_context.is_null() || its_context == context.context) {
            return Err(Error::OtherDevice);
        }
        gpu.stream().backend().queue_wait(&CudaEvent::record(&context, stream)?)
    }
}
