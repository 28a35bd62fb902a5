//! Work for timing the runtime around the kernels.

use warpfold::{Result, prelude::*};

/// Three algorithms, each of which takes its length from the one before.
pub fn select_scan_sum(gpu: &Gpu, items: Slice<i32>) -> Result<Scalar<i32>> {
    items.select(gpu, within(..50))?.inclusive_scan(gpu, Sum)?.sum(gpu)
}

/// Replaces the items with their running sums.
pub fn scan_in_place(gpu: &Gpu, items: &mut DeviceVec<i32>) -> Result<()> {
    items.inclusive_scan_in_place(gpu, Sum).map(drop)
}
