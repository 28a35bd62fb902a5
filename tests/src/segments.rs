//! What the tests of segments and keys launch.

use crate::{
    items::{ByKey, KeyBelow, Sample, Then},
    probes::OnlyEights,
};
use warpfold::{Result, algorithms::MaybeElement, expand, prelude::*};

/// Never called. It compiles what the sweeps run on every sample type.
pub fn algorithms<T: Sample>(gpu: &Gpu, items: Slice<T>, offsets: Slice<u32>, item: T) -> Result<()> {
    items.segments(offsets).fold(gpu, item, Then)?;
    items.segments(offsets).inclusive_scan(gpu, Then)?;
    items.by_key(offsets).reduce(gpu, Then).map(drop)
}

/// Never called. It compiles what one test or two need.
pub fn particular_algorithms(
    gpu: &Gpu,
    items: Slice<u32>,
    triples: Slice<[u8; 3]>,
    order: ByKey,
    test: KeyBelow,
) -> Result<()> {
    items.segments(items).min_element_by(gpu, order)?;
    items.segments(items).position(gpu, test)?;
    items.by_key(triples.keys_by(warpfold::ops::Equal)).reduce(gpu, Then)?;
    triples.run_length_decode(gpu, items, 0).map(drop)
}

/// Folds and scans rows of 29 items at a pitch of 37, and reduces their first row by itself as keys.
pub fn combine_rows(gpu: &Gpu, items: Slice<u8>, rows: usize, op: OnlyEights<false>) -> Result<()> {
    items.rows(rows, 29, 37)?.fold(gpu, 8, op)?;
    items.rows(rows, 29, 37)?.inclusive_scan(gpu, op)?;
    items.slice(..29).by_key(items.slice(..29)).reduce(gpu, op).map(drop)
}

/// Writes each segment's sum as a float.
pub fn sums_as_floats(gpu: &Gpu, items: Slice<u32>, offsets: Slice<u32>, output: SliceMut<f32>) -> Result<()> {
    items.segments(offsets).sum_into(gpu, output.map_sink(gpu!(|sum: u32| sum as f32)))
}

/// Sums the items of each run of keys with the same tens.
pub fn sum_by_tens(gpu: &Gpu, keys: Slice<u32>, items: Slice<u32>) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    items.by_key(keys.keys_by(gpu!(|a, b| a / 10 == b / 10))).sum(gpu)
}

/// The sum of segment × rank over all items, fused into one kernel.
pub fn sum_of_products(gpu: &Gpu, offsets: Slice<u64>, capacity: usize) -> Result<usize> {
    expand(gpu, offsets, capacity)?.map(gpu!(|(segment, rank)| segment * rank)).sum(gpu)?.get()
}

/// The sum and the greatest of each segment of `0..len`.
pub fn of_indices(gpu: &Gpu, len: u64, offsets: Slice<u64>) -> Result<(DeviceVec<u64>, DeviceVec<MaybeElement<u64>>)> {
    let segments = counting(0..len).segments(offsets);
    Ok((segments.sum(gpu)?, segments.max_element(gpu)?))
}

/// Writes the key and the length of each run of `index / run` over `0..len`, and returns their number.
pub fn encode_quotients(gpu: &Gpu, len: u64, run: u64, keys: SliceMut<u64>, lengths: SliceMut<u64>) -> Result<usize> {
    let quotients = counting(0..len).map(gpu!(move |index| index / run));
    quotients.keys_by(warpfold::ops::Equal).run_length_encode_into(gpu, keys, lengths)?.get()
}
