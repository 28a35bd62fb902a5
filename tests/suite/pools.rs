//! The memory resources, against a model that only remembers which blocks are out.

use crate::support::{Outcome, assert_fails_saying, deferred_gpu, gpu, pools, upload};
use fastrand::Rng;
use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};
use warpfold::{
    Error, Result, Stream,
    pool::{ALIGNMENT, BuddyPool, CachingPool, DriverPool, MemoryResource, Statistics},
    prelude::*,
};
use warpfold_emulator::Emulator;

/// No power of two, so that the buddy pool's arena is several trees.
const CAP: usize = 13 << 16;

/// Whether the buddy system has a block for `bytes`, given the arena's start and the blocks that are out.
fn has_aligned_gap(arena: usize, live: &BTreeMap<usize, (*mut u8, usize)>, bytes: usize) -> bool {
    let block = |bytes: usize| bytes.next_power_of_two().max(ALIGNMENT);
    let is_free = |start: usize| {
        live.range(..start + block(bytes)).next_back().is_none_or(|(other, (_, size))| other + block(*size) <= start)
    };
    (0..CAP / block(bytes)).any(|index| is_free(arena + index * block(bytes)))
}

#[test]
fn each_pool_agrees_with_the_model() -> Outcome {
    let gpu = deferred_gpu();
    let streams = [gpu.clone(), gpu.new_stream()?];
    for (seed, (name, pool)) in (0..4).flat_map(|seed| pools(&gpu, CAP).map(|pool| (seed, pool))) {
        let (mut random, mut live) = (Rng::with_seed(seed), BTreeMap::<usize, (*mut u8, usize)>::new());
        let (mut allocations, mut refusals, mut peak) = (0, 0, 0);
        let rounded = |bytes: usize| match name {
            "buddy" => bytes.next_power_of_two().max(ALIGNMENT),
            "caching" => bytes + (bytes / 8).max(ALIGNMENT),
            _ => bytes,
        };
        // The largest block starts the buddy pool's arena.
        let arena = pool.allocate(8 << 16, gpu.stream())?;
        // SAFETY: nothing uses it.
        unsafe { pool.free(arena, 8 << 16, gpu.stream()) };

        for _ in 0..1500 {
            let (stream, before) = (streams[random.usize(..2)].stream(), pool.statistics());
            if random.u8(..5) < 2 && !live.is_empty() {
                let (start, bytes) =
                    live.remove(&live.keys().copied().nth(random.usize(..live.len())).unwrap()).unwrap();
                // SAFETY: nothing uses it.
                unsafe { pool.free(start, bytes, stream) };
            } else {
                let most = 1 << random.u32(..14);
                let bytes = 16 * random.usize(1..=most);
                match pool.allocate(bytes, stream) {
                    Ok(start) => {
                        let before = live.range(..start.addr() + bytes).next_back();
                        assert!(
                            before.is_none_or(|(other, (_, size))| other + size <= start.addr()),
                            "{name} overlaps"
                        );
                        assert_eq!(start.addr() % ALIGNMENT, 0, "{name}");
                        live.insert(start.addr(), (start, bytes));
                        allocations += 1;
                    }
                    Err(error) => {
                        assert!(matches!(error, Error::PoolFull { cap: CAP, .. }), "{name}: {error}");
                        let fits = match name {
                            "buddy" => has_aligned_gap(arena.addr(), &live, bytes),
                            _ => before.used_bytes + rounded(bytes) <= CAP,
                        };
                        assert!(!fits, "{name} refused {bytes} bytes at {before:?}");
                        refusals += 1;
                    }
                }
            }
            let now = pool.statistics();
            let (asked, most) =
                live.values().fold((0, 0), |(asked, most), (_, bytes)| (asked + bytes, most + rounded(*bytes)));
            peak = now.used_bytes.max(peak).max(8 << 16);
            assert!((asked..=most.min(CAP)).contains(&now.used_bytes), "{name}: {now:?}");
            assert_eq!((now.allocations, now.peak_used_bytes), (allocations + 1, peak), "{name}");
            assert!(name == "driver" || (now.used_bytes..=CAP).contains(&now.reserved_bytes), "{name}: {now:?}");
        }
        assert!(refusals > 0, "{name} never ran out");

        // SAFETY: nothing uses them.
        live.into_values().for_each(|(start, bytes)| unsafe { pool.free(start, bytes, gpu.stream()) });
        pool.trim(0)?;
        assert!(
            pool.statistics().used_bytes == 0 && (name == "driver" || pool.statistics().reserved_bytes == 0),
            "{name}"
        );
        assert_eq!(repeat(1u8, 8 << 16).collect(&gpu.with_memory(pool))?.read(5)?, 1);
    }
    Ok(())
}

#[test]
fn a_pool_that_runs_out_frees_its_cache_and_retries() -> Outcome {
    let gpu = Emulator { memory_bytes: 8 << 20, defers_work: true, ..Emulator::default() }.gpu();
    let other = gpu.new_stream()?;
    for megabytes in [5, 6, 4, 7] {
        drop(DeviceVec::<u8>::zeroed(&other, megabytes << 20)?);
        drop(DeviceVec::<u8>::zeroed(&gpu, megabytes << 20)?);
    }
    // The library's own memory and another pool's get room the same way.
    assert_eq!(upload(&gpu, &[1u32, 2]).sum(&gpu)?.get()?, 3);
    drop(DeviceVec::<u8>::zeroed(&gpu, 6 << 20)?);
    let arena = BuddyPool::new(&gpu, 4 << 20)?;
    assert_eq!(DeviceVec::<u8>::zeroed(&gpu, 4 << 20).err(), Some(Error::OutOfMemory { bytes: 4 << 20 }));
    drop(arena);
    DeviceVec::<u8>::zeroed(&gpu, 4 << 20).map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn a_real_device_runs_out_and_recovers() -> Outcome {
    crate::support::in_children("pools::a_real_device_runs_out_and_recovers", 1, &[], || {
        let gpu = crate::support::real_gpu();
        let bytes = gpu.device().memory_bytes;
        assert_fails_saying(DeviceVec::<u8>::zeroed(&gpu, bytes - (64 << 20)), &["out of GPU memory"]);
        assert_eq!(upload(&gpu, &[1u32, 2]).sum(&gpu)?.get()?, 3);
        Ok(())
    })
}

#[test]
fn sizes_that_never_recur_do_not_pile_up() -> Outcome {
    let gpu = gpu();
    let pool = CachingPool::new(&gpu);
    for bytes in (1..=32).map(|megabytes| megabytes << 20) {
        // SAFETY: nothing uses it.
        unsafe { pool.free(pool.allocate(bytes, gpu.stream())?, bytes, gpu.stream()) };
        assert!(pool.statistics().reserved_bytes <= (4 * pool.statistics().peak_used_bytes).max(64 << 20));
    }
    pool.trim(20 << 20)?;
    assert!((1..=20 << 20).contains(&pool.statistics().reserved_bytes));
    Ok(())
}

#[test]
fn blocks_that_another_stream_frees_come_back() -> Outcome {
    let producer = gpu();
    let consumer = producer.new_stream()?;
    for _ in 0..200 {
        assert_eq!(repeat(1u32, 100).collect(&producer)?.sum(&consumer)?.get()?, 100);
    }
    assert!(producer.memory().statistics().driver_allocations <= 8, "{:?}", producer.memory().statistics());
    Ok(())
}

#[test]
fn a_users_resource_gets_every_buffer() -> Outcome {
    struct Metered(DriverPool, AtomicUsize);

    // SAFETY: it passes each call on.
    unsafe impl MemoryResource for Metered {
        fn allocate(&self, bytes: usize, stream: &Stream) -> Result<*mut u8> {
            self.1.fetch_add(bytes, Relaxed);
            self.0.allocate(bytes, stream)
        }

        unsafe fn free(&self, start: *mut u8, bytes: usize, stream: &Stream) {
            // SAFETY: the caller's promise.
            unsafe { self.0.free(start, bytes, stream) }
        }

        fn trim(&self, keep_bytes: usize) -> Outcome {
            self.0.trim(keep_bytes)
        }

        fn statistics(&self) -> Statistics {
            self.0.statistics()
        }
    }

    let gpu = gpu();
    let metered = Arc::new(Metered(DriverPool::new(&gpu), 0.into()));
    let gpu = gpu.with_memory(metered.clone()).new_stream()?;
    assert_eq!(upload(&gpu, &[1u32; 8]).inclusive_scan(&gpu, Sum)?.read(7)?, 8);
    assert_eq!((metered.1.load(Relaxed), metered.statistics().used_bytes), (64, 0));
    assert_fails_saying(BuddyPool::new(&gpu, 255).map(drop), &["at least 256"]);
    assert_fails_saying(BuddyPool::new(&gpu, usize::MAX).map(drop), &["out of GPU memory"]);
    Ok(())
}
