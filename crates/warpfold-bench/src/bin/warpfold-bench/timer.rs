//! Times work by the GPU's clock and by the host's. The peer does exactly the same.

use anyhow::{Result, ensure};
use cust::sys::{self, CUevent, CUresult};
use std::{ptr, sync::Arc, time::Instant};
use warpfold::{Gpu, backend::Cuda};
use warpfold_bench::cases::Work;

/// After the other process has had the GPU, calls take up to a quarter longer for a few milliseconds.
const WARM_UP_US: f64 = 1e4;

/// Once a cell has taken this long, it is repeated no more. Calls that slow hardly vary.
const PATIENCE_US: f64 = 1e5;

/// Medians, in microseconds.
#[derive(Clone, Copy)]
pub struct Times {
    /// Between events queued around the call.
    pub device: f64,
    /// From the call until the host has the result.
    pub wall: f64,
}

pub struct Timer {
    pub gpu: Gpu,
    cuda: Arc<Cuda>,
    events: [CUevent; 2],
}

impl Timer {
    pub fn new() -> Result<Self> {
        let cuda = Arc::new(Cuda::new(0)?);
        let mut events = [ptr::null_mut(); 2];
        for event in &mut events {
            // SAFETY: the place is valid, and `Cuda::new` has made its context current.
            check(unsafe { sys::cuEventCreate(event, 0) })?;
        }
        Ok(Self { gpu: Gpu::with_backend(cuda.clone())?, cuda, events })
    }

    /// Times `work` on `gpu`, which shares this timer's stream.
    pub fn time(&self, gpu: &Gpu, repeats: usize, work: &mut dyn Work) -> Result<Times> {
        let (start, mut device, mut wall) = (Instant::now(), Vec::new(), Vec::new());
        while start.elapsed().as_secs_f64() * 1e6 < WARM_UP_US {
            self.time_once(gpu, work)?;
        }
        while wall.len() < repeats && 2.0 * wall.iter().sum::<f64>() <= PATIENCE_US {
            let times = self.time_once(gpu, work)?;
            device.push(times.device);
            wall.push(times.wall);
        }
        Ok(Times { device: median(&mut device), wall: median(&mut wall) })
    }

    /// Makes a call for each clock.
    fn time_once(&self, gpu: &Gpu, work: &mut dyn Work) -> Result<Times> {
        let ([start, stop], mut milliseconds) = (self.events, 0.0);
        // SAFETY: the events are live.
        unsafe {
            self.cuda.record(start.cast())?;
            work.queue(gpu)?;
            self.cuda.record(stop.cast())?;
            gpu.wait()?;
            check(sys::cuEventSynchronize(stop))?;
            check(sys::cuEventElapsedTime(&mut milliseconds, start, stop))?;
        }

        let clock = Instant::now();
        work.queue(gpu)?;
        work.wait(gpu)?;
        let wall = clock.elapsed().as_secs_f64() * 1e6;
        gpu.wait()?;
        Ok(Times { device: f64::from(milliseconds) * 1e3, wall })
    }
}

pub fn median(times: &mut [f64]) -> f64 {
    *times.select_nth_unstable_by(times.len() / 2, f64::total_cmp).1
}

fn check(status: CUresult) -> Result<()> {
    ensure!(status == CUresult::CUDA_SUCCESS, "timing by events failed: {status:?}");
    Ok(())
}
