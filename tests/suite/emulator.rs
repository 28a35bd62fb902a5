//! The emulator's own checks. These run on it whichever backend is under test.

use crate::support::{Outcome, assert_fails_saying, upload};
use warpfold::{Error, Result, Shape, prelude::*, tuning::Arch};
use warpfold_emulator::Emulator;
use warpfold_tests::{
    closures::count_above,
    faulty::{Fault, Faulty},
};

/// Each thread's output, from four blocks. It also checks that the emulator still works afterwards.
fn run(emulator: &Emulator, fault: Fault, threads: u32) -> Result<Vec<u32>> {
    let gpu = emulator.gpu();
    let mut cells = DeviceVec::zeroed(&gpu, 1 + 4 * threads as usize)?;
    // SAFETY: this is the emulator.
    let kernel = unsafe { Faulty::new(fault, cells.as_slice_mut()) };
    let launched = gpu.launch(Shape::new(4, threads).with_shared_bytes(4), kernel);
    assert_eq!(upload(&gpu, &[1, 2]).sum(&gpu)?.get()?, 3);
    launched.and_then(|()| cells.slice(1..).to_vec())
}

#[test]
fn divergent_barriers_are_reported_with_their_lines() {
    let run = |fault| run(&Emulator::default(), fault, 64);
    assert_fails_saying(run(Fault::TwoBarriers), &["Faulty", "diverged", "others wait at a barrier at", "faulty.rs:"]);
    assert_fails_saying(run(Fault::WarpsSkipBarrier), &["warps of block", "barrier", "have exited"]);
    assert_fails_saying(
        run(Fault::LanesSkipBallot),
        &["lanes of warp", "warp collective", "faulty.rs:", "have exited"],
    );
}

#[test]
fn waiting_for_a_block_that_cannot_start_is_a_deadlock() -> Outcome {
    let run = |resident_blocks| run(&Emulator { resident_blocks, ..Emulator::default() }, Fault::WaitsForAllBlocks, 64);
    assert_fails_saying(run(3), &["deadlock", "3 running blocks", "1 more cannot start"]);
    run(4).map(drop)
}

#[test]
fn fresh_shared_memory_is_poisoned() -> Outcome {
    assert_eq!(run(&Emulator::default(), Fault::ReadsFreshSharedMemory, 32)?, [u32::MAX; 128]);
    Ok(())
}

#[test]
fn fresh_device_memory_is_poisoned() -> Outcome {
    let (backend, mut bytes) = (Emulator::default().backend(), [0; 64]);
    let start = backend.allocate(64)?;
    // SAFETY: both have 64 bytes, and the allocation is not used again.
    unsafe {
        bytes.as_mut_ptr().copy_from(start, 64);
        backend.free(start, 64);
    }
    assert_eq!(bytes, [0xff; 64]);
    Ok(())
}

#[test]
fn an_index_past_a_shared_array_panics() {
    assert_fails_saying(run(&Emulator::default(), Fault::OverrunsSharedArray, 32), &["panicked", "past the end"]);
}

#[test]
fn a_kernels_own_bound_on_threads_holds() {
    assert_fails_saying(run(&Emulator::default(), Fault::DependsOnOrder, 160), &["up to 128, not 160"]);
}

#[test]
fn the_seed_decides_the_order() -> Outcome {
    let order = |seed| run(&Emulator { seed, ..Emulator::default() }, Fault::DependsOnOrder, 64);
    assert_eq!(order(1)?, order(1)?);
    let first_threads: Result<Vec<_>> =
        (0..40).map(|seed| Ok(order(seed)?.iter().position(|&turn| turn == 0))).collect();
    let first_threads = Vec::from_iter(first_threads?.into_iter().flatten());
    for warp in 0..8 {
        assert!(first_threads.iter().any(|thread| thread / 32 == warp), "warp {warp} never runs first");
    }
    assert!(first_threads.iter().any(|thread| thread % 32 != 0), "lane 0 always runs first");
    Ok(())
}

#[test]
fn a_kernel_missing_from_the_ptx_does_not_run() -> Outcome {
    for arch in Arch::ALL {
        let gpu = Emulator { arch, ..Emulator::default() }.gpu();
        assert_eq!(count_above(&gpu, upload(&gpu, &[1i16, 2]).as_slice(), 1)?, 1);
        assert_fails_saying(
            count_above(&gpu, upload(&gpu, &[1u16, 2]).as_slice(), 1),
            &["never compiled", arch.name()],
        );
    }
    Ok(())
}

#[test]
fn memory_is_limited_and_comes_back() -> Outcome {
    let gpu = Emulator { memory_bytes: (64 << 10) + 1024, ..Emulator::default() }.gpu();
    let all = DeviceVec::<u8>::zeroed(&gpu, 1024)?;
    assert_eq!(DeviceVec::<u8>::zeroed(&gpu, 16).err(), Some(Error::OutOfMemory { bytes: 256 }));
    drop(all);
    DeviceVec::<u8>::zeroed(&gpu, 1024).map(drop)
}
