//! Other libraries' memory and streams.

use crate::support::{Outcome, assert_fails_saying, deferred_gpu, delay, upload};
use warpfold::prelude::*;

#[test]
fn a_raw_pointer_is_used_in_place_and_its_owner_comes_back() -> Outcome {
    let gpu = deferred_gpu();
    let (other, mut owner) = (gpu.new_stream()?, upload(&gpu, &[1u32, 2, 3, 4]));
    // SAFETY: the owner has those items, and is not used until it comes back.
    let mut items = unsafe { DeviceVec::from_raw_parts(&gpu, owner.slice_mut(1..).as_mut_ptr(), 3, owner) };
    let (graph, _) = gpu.capture(|gpu| items.inclusive_scan_in_place(gpu, Sum))?;
    delay(&other).and(graph.replay(&other))?;

    let refused = items.into_foreign::<DeviceVec<u32>>().unwrap_err();
    assert_fails_saying::<()>(Err(refused.error), &["a graph still uses"]);
    drop(graph);
    let refused = refused.buffer.into_foreign::<u8>().unwrap_err();
    assert_fails_saying::<()>(Err(refused.error), &["not made from one of that type"]);
    assert_eq!(refused.buffer.into_foreign::<DeviceVec<u32>>()?.to_vec()?, [1, 2, 5, 9]);
    Ok(())
}

#[test]
fn another_librarys_work_is_ordered_with_ours() -> Outcome {
    let gpu = deferred_gpu();
    let (other, mut items) = (gpu.new_stream()?, DeviceVec::<u8>::zeroed(&gpu, 100)?);
    delay(&other).and(items.fill(&other, 1))?;
    gpu.launch_foreign(items.slice_mut(..10), |view| {
        let set = warpfold::backend::Command::Set {
            start: warpfold::backend::Global(view.as_mut_ptr()),
            bytes: 10,
            value: 2,
        };
        // SAFETY: the view has those bytes.
        unsafe { gpu.stream().backend().run(&set, warpfold::Faults::PENDING) }
    })??;
    assert_eq!(items.sum(&other)?.get()?, 110);
    Ok(())
}

#[cfg(feature = "cuda")]
mod with_cuda {
    use super::*;
    use crate::support::real_gpu;
    use cust::{
        memory::DeviceBuffer,
        stream::{Stream, StreamFlags},
    };
    use std::sync::Arc;
    use warpfold::Error;

    #[test]
    #[ignore = "needs a GPU"]
    fn cust_buffers_and_streams() -> Outcome {
        real_gpu();
        let _context = cust::quick_init().unwrap();
        let gpu = Gpu::from_cust_stream(0, Arc::new(Stream::new(StreamFlags::DEFAULT, None).unwrap()))?;
        let buffer = DeviceBuffer::from_slice(&[1u32, 2, 3]).unwrap();
        let address = buffer.as_device_ptr().as_raw();

        let refused = DeviceVec::from_cust(&warpfold_emulator::gpu(), buffer).unwrap_err();
        assert_eq!(refused.error, Error::OtherDevice);
        let mut items = DeviceVec::from_cust(&gpu, *refused.buffer)?;
        delay(&gpu)?;
        items.inclusive_scan_in_place(&gpu, Sum)?;
        let buffer = items.into_foreign::<DeviceBuffer<u32>>()?;
        assert_eq!((buffer.as_host_vec().unwrap(), buffer.as_device_ptr().as_raw()), (vec![1, 3, 6], address));

        let empty = DeviceVec::from_cust(&gpu, DeviceBuffer::<u32>::from_slice(&[]).unwrap())?;
        assert_eq!((empty.sum(&gpu)?.get()?, empty.to_vec()?), (0, vec![]));
        Ok(())
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn cudarc_slices_and_streams() -> Outcome {
        let own = real_gpu();
        let context = cudarc::driver::CudaContext::new(0).unwrap();
        let stream = context.new_stream().unwrap();
        // SAFETY: nothing captures the stream.
        let gpu = unsafe { Gpu::from_cudarc_stream(stream.clone())? };
        let mut slice = stream.clone_htod(&[9u32; 3]).unwrap();
        delay(&gpu)?;
        stream.memset_zeros(&mut slice).unwrap();

        let mut items = DeviceVec::from_cudarc(&own, slice)?;
        items.exclusive_scan_in_place(&own, 4, Sum)?;
        items.inclusive_scan_in_place(&gpu, Sum)?;
        assert_eq!(stream.clone_dtoh(&items.into_foreign::<cudarc::driver::CudaSlice<u32>>()?).unwrap(), [4, 8, 12]);
        // SAFETY: likewise.
        assert_fails_saying(unsafe { Gpu::from_cudarc_stream(context.per_thread_stream()) }, &["per-thread"]);
        Ok(())
    }
}
