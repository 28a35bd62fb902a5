//! Algorithms on each segment of a source: between offsets, by rows, or by runs of equal keys.

mod by_key;
mod expand;
mod jobs;
mod plan;
mod segmented;

pub use by_key::{IntoKeys, Keyed};
pub use expand::{Expansion, expand};
pub use segmented::Segmented;
pub use warpfold_kernels::device::segments::{MaybeElement, MaybeIndex, PrimitiveKey};

use super::{IntoSource, sharing};
use crate::{Argument, DeviceVec, Gpu, Item, Offset, Result, Scalar, Slice, SliceMut, ops::Compare};
use warpfold_kernels::{
    Extent,
    device::{
        Tally,
        segments::{Cuts, KeysBy},
    },
};

/// Cuts a source into segments, for algorithms that work on each. No shape of segments is slow.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[5, 7, 1, 2, 9, 4])?;
///
/// let offsets = DeviceVec::from_slice(&gpu, &[0, 2, 2, 6])?;
/// assert_eq!(items.segments(&offsets).sum(&gpu)?.to_vec()?, [12, 0, 16]);
///
/// // Two rows of two items, which start three apart.
/// assert_eq!(items.rows(2, 2, 3)?.inclusive_scan(&gpu, Sum)?.to_vec()?, [5, 12, 2, 11]);
///
/// let keys = DeviceVec::from_slice(&gpu, &[8u8, 8, 8, 3, 8, 8])?;
/// let (keys, greatest) = items.by_key(&keys).reduce(&gpu, Max)?;
/// assert_eq!((keys.to_vec()?, greatest.to_vec()?), (vec![8, 3, 8], vec![7, 2, 9]));
/// # Ok::<(), warpfold::Error>(())
/// ```
pub trait Segments: IntoSource<Item: Item> {
    /// Segment `i` has the items `offsets[i]..offsets[i + 1]`.
    ///
    /// An offset that is negative, past the end, or less than the one before it is an error, which the next wait
    /// returns.
    #[doc(alias("DeviceSegmentedReduce", "DeviceSegmentedScan", "csr"))]
    fn segments<'a, O: Offset>(self, offsets: impl Into<Slice<'a, O>>) -> Segmented<'a, Self::Source> {
        Segmented { source: self.into_source(), cuts: Cuts::at(offsets.into()) }
    }

    /// Segment `i` has the `columns` items from `i * pitch` on. Those between rows are never read.
    fn rows(self, rows: usize, columns: usize, pitch: usize) -> Result<Segmented<'static, Self::Source>> {
        Ok(Segmented { source: self.into_source(), cuts: jobs::rows(rows, columns, pitch)? })
    }

    /// Each run of equal keys is a segment. There must be one key for each item.
    #[doc(alias("reduce_by_key", "ReduceByKey", "scan_by_key", "inclusive_scan_by_key", "exclusive_scan_by_key"))]
    fn by_key<Y: IntoKeys>(self, keys: Y) -> Keyed<Self::Source, Y> {
        Keyed { source: self.into_source(), keys }
    }

    /// The items as keys for [`by_key`](Self::by_key), where `equal` compares each with the next.
    fn keys_by<E: Compare<Self::Item> + Argument>(self, equal: E) -> KeysBy<Self::Source, E> {
        KeysBy::new(self.into_source(), equal)
    }

    /// Item `i`, `lengths[i]` times, for each item. It is an error if that makes more than `capacity`.
    ///
    /// ```
    /// # use warpfold::prelude::*;
    /// # let gpu = warpfold_emulator::gpu();
    /// let items = DeviceVec::from_slice(&gpu, &[4, 4, 4, 0, 4])?;
    /// let (keys, lengths) = items.run_length_encode::<u32>(&gpu)?;
    /// assert_eq!((keys.to_vec()?, lengths.to_vec()?), (vec![4, 0, 4], vec![3, 1, 1]));
    /// assert_eq!(keys.run_length_decode(&gpu, &lengths, 100)?.to_vec()?, items.to_vec()?);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    #[doc(alias("repeat_interleave", "RunLengthDecode"))]
    fn run_length_decode(
        self,
        gpu: &Gpu,
        lengths: impl IntoSource<Item: Offset>,
        capacity: usize,
    ) -> Result<DeviceVec<Self::Item>> {
        gpu.call("run_length_decode", self.into_source(), lengths.into_source(), |gpu, source, lengths| {
            let bound = (capacity, Extent::AtMost);
            // SAFETY: it writes the items that it counts.
            unsafe {
                DeviceVec::written_by(gpu, bound, |output, tally| expand::decode(gpu, source, lengths, output, tally))
            }
        })
    }

    /// Writes [`run_length_decode`](Self::run_length_decode) to the front of `output`, and returns its length.
    fn run_length_decode_into<'o>(
        self,
        gpu: &Gpu,
        lengths: impl IntoSource<Item: Offset>,
        output: impl Into<SliceMut<'o, Self::Item>>,
    ) -> Result<Scalar<usize>> {
        let rest = (lengths.into_source(), output.into());
        gpu.call("run_length_decode_into", self.into_source(), rest, |gpu, source, (lengths, output)| {
            Scalar::required(gpu, |count| expand::decode(gpu, source, lengths, output, Tally::new(count)))
        })
    }
}

impl<S: IntoSource<Item: Item>> Segments for S {}
