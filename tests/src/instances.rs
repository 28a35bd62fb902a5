//! Never called. Launching a kernel here compiles it, so that the tests can call warpfold's API themselves.

use crate::{
    atomics::{LastBlockSums, SharedHistogram, Update},
    collectives::{BlockCollectives, WarpCollectives},
    faulty::Faulty,
    items::{ByKey, KeyBelow, Matrix, Point, Sample, Then},
    probes::{CountedTest, OnlyEights},
    staging::{BarrierBetweenBranches, Staged},
};
use core::hint::black_box;
use warpfold::{Result, ops::Within, prelude::*};

/// What the sweeps run on every sample type.
pub fn algorithms<T: Sample>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>, item: T) -> Result<()> {
    items.reduce(gpu, Then)?;
    items.inclusive_scan(gpu, Then)?;
    items.min_element_by(gpu, ByKey)?;
    items.select(gpu, KeyBelow(0))?;
    items.unique(gpu)?;
    items.position(gpu, KeyBelow(0))?;
    items.collect(gpu)?;
    output.fill(gpu, item)
}

/// Algorithms that one test or two need.
pub fn particular_algorithms(gpu: &Gpu) -> Result<()> {
    fn any<T>() -> T {
        black_box(None).unwrap()
    }
    let (counted, range) = (any::<CountedTest>(), any::<Within<u64>>());

    counting(0..0u64).sum(gpu)?;
    counting(0..0u64).take(0).sum(gpu)?;
    counting(0..0u64).max_element(gpu)?;
    counting(0..0u64).select(gpu, range)?;
    counting(0..0u64).position(gpu, range)?;

    any::<Slice<u32>>().select(gpu, counted)?;
    any::<Slice<u32>>().position(gpu, counted)?;
    any::<Slice<u8>>().reduce(gpu, any::<OnlyEights<true>>())?;
    any::<Slice<u8>>().reduce(gpu, any::<OnlyEights<false>>())?;
    any::<Slice<u8>>().inclusive_scan(gpu, any::<OnlyEights<false>>())?;

    any::<Slice<u8>>().zip(any::<Slice<u64>>()).collect(gpu)?;
    any::<Slice<[u8; 3]>>().select_flagged(gpu, any::<Slice<bool>>())?;
    counting(0..0u64).histogram_even(gpu, .., 1)?;
    any::<Slice<i128>>().sum(gpu)?;
    any::<Slice<i128>>().max_element(gpu)?;

    any::<Slice<[u8; 3]>>().rev().collect(gpu)?;
    any::<Slice<[u8; 3]>>().step_by(1).collect(gpu)?;
    any::<Slice<[u8; 3]>>().gather(any::<Slice<u32>>()).collect(gpu)?;
    any::<SliceMut<[u8; 3]>>().reverse_in_place(gpu)?;
    any::<Slice<Matrix>>().scatter_into(gpu, any::<Slice<u32>>(), any::<SliceMut<Matrix>>())?;
    any::<SliceMut<u8>>().partition_in_place(gpu, KeyBelow(0))?;
    any::<SliceMut<u32>>().partition_in_place(gpu, KeyBelow(0))?;
    any::<SliceMut<[u32; 3]>>().partition_in_place(gpu, KeyBelow(0))?;

    any::<Slice<Point>>().sum(gpu)?;
    any::<SliceMut<Point>>().sequence(gpu)
}

/// The suite's own kernels.
pub fn kernels() {
    macro_rules! launch {
        ($($kernel:ty),+ $(,)?) => {
            $(black_box(Gpu::launch::<$kernel> as *const ());)+
        };
    }
    launch!(WarpCollectives<u8>, WarpCollectives<Matrix>, BlockCollectives<u8>, BlockCollectives<Matrix>);
    launch!(Staged<u8>, Staged<[u8; 3]>, Staged<Matrix>, BarrierBetweenBranches);
    launch!(Update<u32>, Update<i32>, Update<u64>, Update<i64>, Update<usize>, Update<f32>, Update<f64>);
    launch!(SharedHistogram, LastBlockSums, Faulty);
}
