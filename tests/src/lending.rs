//! Closures that are lent tables, atomics and values, and those of element-wise algorithms.

use warpfold::{Result, prelude::*};

/// The sum of the prices of some products, less a discount each.
pub fn basket(
    gpu: &Gpu,
    products: Slice<i32>,
    prices: Slice<u32>,
    discount: &Scalar<u32>,
    scale: u32,
) -> Result<Scalar<u32>> {
    products
        .map(gpu!(with(prices, discount) move |product| scale * prices.get(product).saturating_sub(discount.get())))
        .sum(gpu)
}

/// The product with the lowest price.
pub fn cheapest(gpu: &Gpu, products: Slice<i32>, prices: &DeviceVec<u32>) -> Result<Scalar<Option<(usize, i32)>>> {
    products.min_element_by(gpu, gpu!(with(prices) move |a, b| prices.get(a) < prices.get(b)))
}

/// For each key: counts it, keeps its least and greatest position, lets one position claim it, and copies its mark.
pub fn survey(gpu: &Gpu, keys: Slice<u32>, cells: &mut DeviceVec<u32>, claims: &mut DeviceVec<u64>) -> Result<()> {
    keys.enumerate().for_each(
        gpu,
        gpu!(with(cells, claims = &mut *claims) move |(position, key)| {
            cells.add(5 * key, 1);
            cells.min(5 * key + 1, position as u32);
            cells.max(5 * key + 2, position as u32);
            cells.store(5 * key + 3, cells.load(5 * key + 4));
            if claims.compare_exchange(key, 0, 1).is_ok() {
                claims.add(claims.len() - 1, 1);
            }
        }),
    )
}

/// Doubles the items, and then adds `other`'s.
pub fn double_and_add(gpu: &Gpu, mut items: SliceMut<u32>, other: Slice<u8>) -> Result<()> {
    items.transform_in_place(gpu, gpu!(|item| item.wrapping_mul(2)))?;
    items.transform_with_in_place(gpu, other, gpu!(|(item, byte)| item.wrapping_add(byte.into())))
}

/// Writes the running sums of bytes as two other types, and counts them into nothing.
pub fn scan_into_two(gpu: &Gpu, bytes: Slice<u8>, wide: SliceMut<u64>, odd: SliceMut<bool>) -> Result<Scalar<usize>> {
    bytes.inclusive_sum_into(gpu, (wide, odd).map_sink(gpu!(|sum: u8| (u64::from(sum), sum % 2 == 1))))?;
    bytes.unique_into(gpu, warpfold::discard())
}

/// Adaptors on adaptors, through a kernel that stages its source: each run of second differences, from the end.
pub fn runs_of_bends(gpu: &Gpu, items: Slice<u8>) -> Result<DeviceVec<u8>> {
    items.rev().adjacent_difference().adjacent_difference_by(gpu!(|previous, item| item ^ previous)).unique(gpu)
}

/// The running sums of every third item of a computed source, at some indices.
pub fn scan_gathered(gpu: &Gpu, len: u32, indices: Slice<u8>) -> Result<DeviceVec<u32>> {
    counting(0..len).step_by(3).gather(indices).inclusive_sum(gpu)
}
