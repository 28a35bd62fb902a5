//! Times what surrounds the kernels: pools, graphs, lengths on the device, and copies beside work.

use anyhow::{Result, ensure};
use std::{sync::Arc, time::Instant};
use warpfold::{
    pool::{BuddyPool, CachingPool, DriverPool, MemoryResource},
    prelude::*,
};
use warpfold_bench::pipelines::{scan_in_place, select_scan_sum};

pub fn run() -> Result<()> {
    let gpu = Gpu::new(0)?;
    pools(&gpu)?;
    chains(&gpu)?;
    overlap(&gpu)
}

/// The median, in microseconds.
fn time(repeats: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..repeats {
        let clock = Instant::now();
        work()?;
        times.push(clock.elapsed().as_secs_f64() * 1e6);
    }
    Ok(crate::timer::median(&mut times))
}

fn pools(gpu: &Gpu) -> Result<()> {
    const ROUNDS: usize = 1000;
    let pools: [(_, Arc<dyn MemoryResource>); 3] = [
        ("caching", Arc::new(CachingPool::new(gpu))),
        ("buddy", Arc::new(BuddyPool::new(gpu, 4 << 30)?)),
        ("driver", Arc::new(DriverPool::new(gpu))),
    ];
    println!("µs for a warm allocate and free of 256 B, 1 MiB and 1 GiB; and for three algorithms that allocate");
    for (name, pool) in pools {
        print!("{name:<8}");
        for bytes in [256, 1 << 20, 1 << 30] {
            let pair = || {
                // SAFETY: the block was just allocated, and nothing uses it.
                unsafe { pool.free(pool.allocate(bytes, gpu.stream())?, bytes, gpu.stream()) };
                Ok(())
            };
            print!("{:>8.3}", time(21, || (0..ROUNDS).try_for_each(|_| pair()))? / ROUNDS as f64);
        }
        let (gpu, items) = (gpu.with_memory(pool), DeviceVec::zeroed(gpu, 1 << 10)?);
        println!("{:>8.1}", time(1001, || Ok(select_scan_sum(&gpu, items.as_slice())?.get().map(drop)?))?);
    }
    Ok(())
}

fn chains(gpu: &Gpu) -> Result<()> {
    println!("µs for select, scan and sum of a length on the device: live items, capacity, as launches, as a graph");
    for (len, capacity) in
        [(1 << 10, 1 << 10), (1 << 10, 1 << 28), (1 << 20, 1 << 20), (1 << 20, 1 << 28), (1 << 28, 1 << 28)]
    {
        let (items, count) = (DeviceVec::zeroed(gpu, capacity)?, Scalar::new(gpu, len)?);
        let launches = time(101, || Ok(select_scan_sum(gpu, items.take(&count))?.get().map(drop)?))?;
        let (graph, total) = gpu.capture(|gpu| select_scan_sum(gpu, items.take(&count)))?;
        let replays = time(101, || Ok(graph.replay(gpu).and_then(|()| total.get()).map(drop)?))?;
        println!("{len:>10}{capacity:>10}{launches:>9.1}{replays:>9.1}");
    }
    Ok(())
}

/// Uploads, scans and downloads chunks through three buffers, on one stream and then on three.
fn overlap(gpu: &Gpu) -> Result<()> {
    const LEN: usize = 1 << 24;
    let (input, mut output) = (PinnedVec::from_slice(gpu, &vec![1; LEN])?, PinnedVec::zeroed(gpu, LEN)?);
    let mut buffers = [(); 3].map(|()| DeviceVec::zeroed(gpu, LEN)).into_iter().collect::<Result<Vec<_>, _>>()?;
    println!("µs to upload, scan and download 24 chunks of 64 MiB");
    let three = [gpu.clone(), gpu.new_stream()?, gpu.new_stream()?];
    for (name, [up, work, down]) in [("one stream", [gpu; 3]), ("three streams", three.each_ref())] {
        let took = time(5, || {
            for chunk in 0..24 {
                let buffer = &mut buffers[chunk % 3];
                buffer.copy_from(up, &input)?;
                scan_in_place(work, buffer)?;
                output.copy_from(down, &*buffer)?;
            }
            ensure!(output.items()?[LEN - 1] == LEN as i32, "the scan is wrong");
            Ok(())
        })?;
        println!("{name:<14}{took:>9.0}");
    }
    let ([up, _, down], [first, second, _]) = (&three, &mut buffers[..]) else { unreachable!() };
    let took = time(5, || {
        (0..24).try_for_each(|_| first.copy_from(up, &input).and(output.copy_from(down, &*second)))?;
        Ok(up.wait().and(down.wait())?)
    })?;
    println!("{:<14}{took:>9.0}", "copies alone");
    Ok(())
}
