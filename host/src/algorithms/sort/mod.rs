pub(super) mod plan;
mod radix;
mod route;
mod segments;

use super::IntoSource;
use crate::{
    Argument, AsSliceMut, DeviceVec, Error, Gpu, Item, Result, SliceMut, Source,
    algorithms::Count,
    gpu::bound,
    ops::{RadixKey, UnaryOp},
};
use alloc::format;
use core::ops::Range;
use radix::{Keys, sort_in_place};
use warpfold_kernels::device::{Tally, sort::Digits};

/// Which way to sort, and by which bits. Items that tie keep their order either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    descends: bool,
    bits: Option<(u32, u32)>,
}

impl Order {
    /// From the least key to the greatest, and NaN last.
    pub const ASCENDING: Self = Self { descends: false, bits: None };

    /// From the greatest key to the least, and NaN first.
    pub const DESCENDING: Self = Self { descends: true, bits: None };

    /// Looks only at some bits of each key, where 0 is the least significant. A signed key's top bit counts as its
    /// sign, and a tuple's last field has the lowest bits.
    ///
    /// It is not needed for speed, since a byte that is the same in all keys is skipped anyway.
    #[doc(alias("begin_bit", "end_bit"))]
    pub fn by_bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }

    pub(super) fn digits<K: RadixKey>(self) -> Result<Digits> {
        const { assert!(K::DIGITS <= 16, "a key may have at most 16 bytes") };
        let (first_bit, end_bit) = self.bits.unwrap_or((0, 8 * K::DIGITS));
        if first_bit > end_bit || end_bit > 8 * K::DIGITS {
            return Err(Error::InvalidArgument(format!(
                "the bits {first_bit}..{end_bit} are not within a key of {}",
                8 * K::DIGITS
            )));
        }
        let signed_digit = if K::FLIPS_SIGN { K::DIGITS - 1 } else { u32::MAX };
        Ok(Digits { first_bit, end_bit, descends: self.descends, signed_digit })
    }
}

/// Refuses `len` items unless all their indices are below the greatest `I`, which it returns.
pub(super) fn check_indices<I: Count>(len: usize) -> Result<usize> {
    let limit = I::GREATEST.try_into().unwrap_or(usize::MAX);
    if len <= limit { Ok(limit) } else { Err(Error::TooLong { len, limit }) }
}

/// Stable radix sort.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let (keys, values) = (DeviceVec::from_slice(&gpu, &[2.5, -1.0, 2.5])?, DeviceVec::from_slice(&gpu, &[10, 20, 30])?);
/// assert_eq!(keys.sort(&gpu, Order::ASCENDING)?.to_vec()?, [-1.0, 2.5, 2.5]);
/// assert_eq!(keys.argsort(&gpu, Order::DESCENDING)?.to_vec()?, [0, 2, 1]);
/// assert_eq!(keys.sort_pairs(&gpu, &values, Order::ASCENDING)?.1.to_vec()?, [20, 10, 30]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceRadixSort", "stable_sort"))]
pub trait Sort: IntoSource<Item: Item> {
    /// The keys in order.
    #[doc(alias = "SortKeys")]
    fn sort(self, gpu: &Gpu, order: Order) -> Result<DeviceVec<Self::Item>>
    where
        Self::Item: RadixKey,
    {
        gpu.call("sort", self.into_source(), (), |gpu, keys, ()| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, bound(&keys)?, |output, tally| {
                    Keys::whole(keys, order, Some(output)).sort(gpu, tally)
                })
            }
        })
    }

    /// Writes the keys in order to the front of `output`.
    fn sort_into<'o>(self, gpu: &Gpu, order: Order, output: impl Into<SliceMut<'o, Self::Item>>) -> Result<()>
    where
        Self::Item: RadixKey,
    {
        gpu.call("sort_into", self.into_source(), output.into(), |gpu, source, output| {
            Keys::whole(source, order, Some(output)).sort(gpu, Tally::CHECK)
        })
    }

    /// The indices of the keys, in their order.
    fn argsort(self, gpu: &Gpu, order: Order) -> Result<DeviceVec<usize>>
    where
        Self::Item: RadixKey,
    {
        gpu.call("argsort", self.into_source(), (), |gpu, keys, ()| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, bound(&keys)?, |output, tally| {
                    Keys::whole(keys, order, None).sort_indices(gpu, output, tally)
                })
            }
        })
    }

    /// Writes those indices to the front of `output`, as 32- or 64-bit integers. It is an error if one might not fit.
    fn argsort_into<'o, I: Count>(self, gpu: &Gpu, order: Order, output: impl Into<SliceMut<'o, I>>) -> Result<()>
    where
        Self::Item: RadixKey,
    {
        gpu.call("argsort_into", self.into_source(), output.into(), |gpu, keys, output| {
            check_indices::<I>(keys.len())?;
            Keys::whole(keys, order, None).sort_indices(gpu, output, Tally::CHECK)
        })
    }

    /// The keys in order, and the value of each. There must be one for each.
    #[doc(alias("SortPairs", "sort_by_key"))]
    #[allow(clippy::type_complexity)]
    fn sort_pairs<V: Item>(
        self,
        gpu: &Gpu,
        values: impl IntoSource<Item = V>,
        order: Order,
    ) -> Result<(DeviceVec<Self::Item>, DeviceVec<V>)>
    where
        Self::Item: RadixKey,
    {
        gpu.call("sort_pairs", self.into_source(), values.into_source(), |gpu, keys, values| {
            let bound = bound(&keys.zip(values))?;
            // SAFETY: a sort writes as many keys and values as it tallies.
            unsafe {
                DeviceVec::pair_written_by(gpu, (keys.len(), bound.1), |sorted, output, tally| {
                    Keys::whole(keys, order, Some(sorted)).sort_values(gpu, values, output, tally)
                })
            }
        })
    }

    /// Writes the keys in order, and their values, to the fronts of two outputs.
    fn sort_pairs_into<'k, 'v, V: Item>(
        self,
        gpu: &Gpu,
        values: impl IntoSource<Item = V>,
        order: Order,
        sorted_keys: impl Into<SliceMut<'k, Self::Item>>,
        sorted_values: impl Into<SliceMut<'v, V>>,
    ) -> Result<()>
    where
        Self::Item: RadixKey,
    {
        let rest = (values.into_source(), sorted_keys.into(), sorted_values.into());
        gpu.call("sort_pairs_into", self.into_source(), rest, |gpu, keys, (values, sorted, output)| {
            Keys::whole(keys, order, Some(sorted)).sort_values(gpu, values, output, Tally::CHECK)
        })
    }

    /// The items, in the order of their keys. Each key is computed once.
    fn sort_by_key(
        self,
        gpu: &Gpu,
        key: impl UnaryOp<Self::Item, Output: RadixKey> + Argument,
        order: Order,
    ) -> Result<DeviceVec<Self::Item>> {
        gpu.call("sort_by_key", self.into_source(), key, |gpu, items, key| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, bound(&items)?, |output, tally| {
                    Keys::whole(items.map(key), order, None).sort_values(gpu, items, output, tally)
                })
            }
        })
    }

    /// Writes the items, in the order of their keys, to the front of `output`.
    fn sort_by_key_into<'o>(
        self,
        gpu: &Gpu,
        key: impl UnaryOp<Self::Item, Output: RadixKey> + Argument,
        order: Order,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<()> {
        gpu.call("sort_by_key_into", self.into_source(), (key, output.into()), |gpu, items, (key, output)| {
            Keys::whole(items.map(key), order, None).sort_values(gpu, items, output, Tally::CHECK)
        })
    }
}

impl<S: IntoSource<Item: Item>> Sort for S {}

/// [`Sort`], within one buffer.
pub trait SortInPlace: AsSliceMut<Item: RadixKey> {
    /// Puts the keys in order.
    fn sort_in_place(&mut self, gpu: &Gpu, order: Order) -> Result<()> {
        gpu.call("sort_in_place", self.as_slice_mut(), (), |gpu, keys, ()| sort_in_place(gpu, keys, order))
    }
}

impl<B: AsSliceMut<Item: RadixKey>> SortInPlace for B {}
