//! Eight threads run random algorithms on shared streams and buffers, and check every result.

use crate::support::{Outcome, assert_same, deferred_gpu, is_emulated, running_totals, samples, tiny_tiles, upload};
use fastrand::Rng;
use std::{fs, ptr, sync::Mutex, thread};
use warpfold::{Graph, prelude::*};
use warpfold_tests::items::{ByKey, KeyBelow, Sample, Then};

const THREADS: u64 = 8;
const TINY_STREAM: usize = 3;

/// A buffer, and what it should hold.
struct Known(DeviceVec<u32>, Vec<u32>);

struct World {
    streams: Vec<Gpu>,
    /// Read by all at once.
    table: Known,
    /// Taken and replaced, so that buffers move between threads with work still queued on them.
    passed: Mutex<Vec<Known>>,
}

impl World {
    /// One checked call, or a short chain of them.
    fn step(&self, random: &mut Rng, graph: &mut Replayed) -> Outcome {
        let [gpu, other] = [(); 2].map(|()| &self.streams[random.usize(..self.streams.len())]);
        let most = self.table.1.len() >> random.u32(..12);
        let len = random.usize(..=most);
        let start = random.usize(..=self.table.1.len() - len);
        let (view, items) = (self.table.0.slice(start..start + len), &self.table.1[start..start + len]);
        let kept = || Vec::from_iter(items.iter().copied().filter(|item| item.key() < 100));
        match random.u8(..10) {
            0 => assert_eq!(view.sum(gpu)?.get()?, items.iter().fold(0, |sum, item| item.wrapping_add(sum))),
            1 => assert_eq!(view.position(gpu, KeyBelow(1))?.get()?, items.iter().position(|item| item.key() < 1)),
            2 => {
                let least = items.iter().copied().enumerate().min_by_key(|(_, item)| item.key());
                assert_eq!(view.min_element_by(gpu, ByKey)?.get()?, least);
            }
            3 => assert_same(&view.inclusive_scan(gpu, Then)?.to_vec()?, &running_totals(None, items, u32::then), len),
            4 => {
                let total = view.select(gpu, KeyBelow(100))?.reduce(other, Then)?;
                assert_eq!(total.get()?, kept().into_iter().reduce(u32::then));
            }
            5 => {
                let mut copy = view.collect(gpu)?;
                copy.inclusive_scan_in_place(other, Then)?;
                self.pass_on(Known(copy, running_totals(None, items, u32::then)), gpu)?;
            }
            6 => self.pass_on(Known(view.select(gpu, KeyBelow(100))?, kept()), other)?,
            7 => {
                let mut expected = items.to_vec();
                expected.dedup();
                assert_same(&upload(gpu, items).unique(other)?.to_vec()?, &expected, len);
            }
            8 => {
                // In tiny tiles a sort's counts are some 80 times its keys, and the pool is slow to settle at such sizes.
                let len = if ptr::eq(gpu, &self.streams[TINY_STREAM]) { len / 100 } else { len };
                let mut expected = items[..len].to_vec();
                expected.sort_unstable();
                self.pass_on(Known(view.slice(..len).sort(gpu, Order::ASCENDING)?, expected), other)?;
            }
            _ => {
                graph.len.set(len)?;
                graph.graph.replay(gpu)?;
                let expected = self.table.1[..len].iter().copied().filter(|item| item.key() < 100).reduce(u32::then);
                assert_eq!(graph.total.get()?, expected);
            }
        }
        Ok(())
    }

    /// Leaves a buffer for another thread, and checks one that another has left.
    fn pass_on(&self, known: Known, gpu: &Gpu) -> Outcome {
        let Known(buffer, items) = {
            let mut passed = self.passed.lock().unwrap();
            passed.push(known);
            passed.remove(0)
        };
        let total = buffer.reduce(gpu, Then)?;
        drop(buffer);
        assert_eq!(total.get()?, items.into_iter().reduce(u32::then));
        Ok(())
    }

    fn run(&self, round: u64, steps: u64) {
        thread::scope(|scope| {
            for thread in 0..THREADS {
                scope.spawn(move || {
                    let (mut random, gpu) = (Rng::with_seed(round * THREADS + thread), &self.streams[0]);
                    let len = Scalar::new(gpu, 0).unwrap();
                    let chain = |gpu: &Gpu| self.table.0.take(&len).select(gpu, KeyBelow(100))?.reduce(gpu, Then);
                    let (graph, total) = gpu.capture(chain).unwrap();
                    let mut graph = Replayed { graph, len, total };
                    (0..steps / THREADS).try_for_each(|_| self.step(&mut random, &mut graph)).unwrap();
                });
            }
        });
    }
}

struct Replayed {
    graph: Graph,
    len: Scalar<usize>,
    total: Scalar<Option<u32>>,
}

fn resident_bytes() -> usize {
    let pages = fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse::<usize>().unwrap();
    pages * 4096
}

#[test]
fn random_work_on_many_threads_and_streams() -> Outcome {
    // A process of its own, so that no other test's memory counts.
    crate::support::in_children("soak::random_work_on_many_threads_and_streams", 1, &[], || {
        let (gpu, (len, steps)) = (deferred_gpu(), if is_emulated() { (6000, 200) } else { (1 << 19, 20_000) });
        let items = samples::<u32>(&mut Rng::with_seed(4), len);
        let world = World {
            streams: vec![gpu.clone(), gpu.new_stream()?, gpu.new_stream()?, tiny_tiles(&gpu.new_stream()?)],
            passed: Mutex::new(Vec::from_iter((0..5).map(|_| Known(upload(&gpu, &[1]), vec![1])))),
            table: Known(upload(&gpu, &items), items),
        };
        let mut warm = None;
        for round in 0..5 {
            world.run(round, steps);
            // The emulator's threads take their stacks from the host.
            let host = if is_emulated() { 0 } else { resident_bytes() };
            let (device, pool) = (gpu.stream().backend().reserved_bytes(), gpu.memory().statistics());
            let (warm_host, warm_device) = *warm.get_or_insert((host, device));
            assert!(host <= warm_host + (32 << 20), "the host's memory grew from {warm_host} to {host}");
            assert!(
                device <= warm_device.max(64 << 20) + (32 << 20),
                "the device's grew from {warm_device} to {device}: {pool:?}"
            );
        }
        drop(world);
        assert_eq!(gpu.memory().statistics().used_bytes, 0);
        Ok(())
    })
}
