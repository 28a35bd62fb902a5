//! Algorithms with closures, which must stand in the library to be compiled for the GPU.

use rand_xoshiro::{
    Xoshiro256PlusPlus,
    rand_core::{Rng, SeedableRng},
};
use warpfold::{Result, ops::UnaryOp, prelude::*};

/// An index and the item there.
pub type Element<T> = Option<(usize, T)>;

/// Sums price × units over the prices that reach `floor`.
pub fn revenue(gpu: &Gpu, price: Slice<f32>, units: Slice<u32>, floor: f32) -> Result<f32> {
    price.zip(units).map(gpu!(move |(p, n)| if p >= floor { p * n as f32 } else { 0.0 })).sum(gpu)?.get()
}

/// Sums twice each item's excess over `base`, with one closure that calls another.
pub fn sum_doubled_excess(gpu: &Gpu, items: Slice<i32>, base: i32) -> Result<i32> {
    let excess = gpu!(move |item: i32| item - base);
    items.map(gpu!(move |item| 2 * excess.apply(item))).sum(gpu)?.get()
}

/// The greatest of the negated items: in the standard order, and under "greater".
pub fn negated_maxima(gpu: &Gpu, items: Slice<i32>) -> Result<[Element<i32>; 2]> {
    let negated = items.map(gpu!(|item| -item));
    Ok([negated.max_element(gpu)?.get()?, negated.max_element_by(gpu, gpu!(|a, b| a > b))?.get()?])
}

/// The greatest of `len` lazy items, which are 0 but for the last.
pub fn max_of_zeros_then_one(gpu: &Gpu, len: usize) -> Result<Element<i32>> {
    counting(0..len).map(gpu!(move |index| i32::from(index + 1 == len))).max_element(gpu)?.get()
}

/// Composes the maps x ↦ 3x + i, for each i below `len`.
pub fn scan_affine_maps(gpu: &Gpu, len: u32) -> Result<DeviceVec<(u32, u32)>> {
    counting(0..len)
        .map(gpu!(|index| (3u32, index)))
        .inclusive_scan(gpu, gpu!(|(a, b), (c, d)| (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))))
}

/// Joins the ranges `i..i + 1` into `(start, end, whether each began where the one before ended)`.
pub fn join_neighbours(gpu: &Gpu, len: usize) -> Result<Option<(usize, usize, bool)>> {
    counting(0..len)
        .map(gpu!(|index| (index, index + 1, true)))
        .reduce(gpu, gpu!(|left, right| (left.0, right.1, left.2 && right.2 && left.1 == right.0)))?
        .get()
}

/// Drops each item that is from 0 to `rise` above the one before. That is neither symmetric nor transitive.
pub fn unique_within(gpu: &Gpu, items: Slice<u32>, rise: u32) -> Result<DeviceVec<u32>> {
    items.unique_by(gpu, gpu!(move |earlier, later| later.wrapping_sub(earlier) <= rise))
}

/// Keeps the first of each run of items with the same tens.
pub fn unique_by_tens(gpu: &Gpu, items: Slice<u32>, output: SliceMut<u32>) -> Result<usize> {
    items.unique_by_into(gpu, gpu!(|a, b| a / 10 == b / 10), output)?.get()
}

/// The least item under a comparator that is no order at all.
pub fn min_by_coin_toss(gpu: &Gpu, items: Slice<u32>) -> Result<Element<u32>> {
    items.min_element_by(gpu, gpu!(|a, b| (a ^ b.rotate_left(7)).count_ones() % 2 == 1))?.get()
}

/// A generic function whose closure captures a generic value.
pub fn count_above<T: Item + PartialOrd>(gpu: &Gpu, items: Slice<T>, limit: T) -> Result<usize> {
    items.map(gpu!(move |item| usize::from(item > limit))).sum(gpu)?.get()
}

/// The second number of the generator with this seed.
#[inline]
pub fn second_draw(seed: u64) -> u64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    random.next_u64();
    random.next_u64()
}

/// Sets item `i` to the [`second_draw`] of `seed ^ i`.
pub fn tabulate_random(gpu: &Gpu, mut output: SliceMut<u64>, seed: u64) -> Result<()> {
    output.tabulate(gpu, gpu!(move |index| second_draw(seed ^ index as u64)))
}

/// Sums `0..len`, with a closure that panics at `forbidden`.
pub fn sum_unless(gpu: &Gpu, len: u32, forbidden: u32) -> Result<u32> {
    let checked = gpu!(move |item: u32| {
        assert!(item != forbidden, "a forbidden item");
        item
    });
    counting(0..len).map(checked).sum(gpu)?.get()
}
