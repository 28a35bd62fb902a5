mod large;
mod tournament;

use super::{
    Count, IntoSource, Order, Segmented,
    sharing::{is_plain, recast_mut, view_as},
    sort::plan::with_score,
};
use crate::{
    DeviceVec, Error, Faults, Gpu, Result, Slice, SliceMut, Source, algorithms::check_room, gpu::bound, ops::RadixKey,
};
use warpfold_kernels::{
    Extent,
    device::{
        Tally,
        segments::Untyped,
        sort::{Digits, Judge},
        top_k::{Contest, Layout, Podium},
    },
};

/// Keys, and the index of each.
type Winners<K> = (DeviceVec<K>, DeviceVec<usize>);

/// The first `k` items of a [sort](super::Sort), without the sort.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let scores = DeviceVec::from_slice(&gpu, &[3, 9, 1, 9, 4, 7])?;
/// let (greatest, indices) = scores.top_k(&gpu, 3, Order::DESCENDING)?;
/// assert_eq!((greatest.to_vec()?, indices.to_vec()?), (vec![9, 9, 7], vec![1, 3, 5]));
///
/// let (least, columns) = scores.rows(2, 3, 3)?.top_k(&gpu, 2, Order::ASCENDING)?;
/// assert_eq!((least.to_vec()?, columns.to_vec()?), (vec![1, 3, 4, 7], vec![2, 0, 1, 2]));
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceTopK", "topk", "partial_sort"))]
pub trait TopK: IntoSource<Item: RadixKey> {
    /// The first `k` keys in `order`, or all if there are fewer, and their indices. Of keys that tie, the earlier comes
    /// first.
    fn top_k(self, gpu: &Gpu, k: usize, order: Order) -> Result<Winners<Self::Item>> {
        gpu.call("top_k", self.into_source(), (), |gpu, source, ()| Job::whole(source, k, order).collect(gpu))
    }

    /// Writes them to the fronts of two outputs. The indices are 32- or 64-bit integers, and it is an error if one
    /// might not fit.
    fn top_k_into<'k, 'i, I: Count>(
        self,
        gpu: &Gpu,
        k: usize,
        order: Order,
        keys: impl Into<SliceMut<'k, Self::Item>>,
        indices: impl Into<SliceMut<'i, I>>,
    ) -> Result<()> {
        gpu.call("top_k_into", self.into_source(), (keys.into(), indices.into()), |gpu, source, (keys, indices)| {
            Job::whole(source, k, order).write(gpu, keys, indices, Tally::CHECK)
        })
    }
}

impl<S: IntoSource<Item: RadixKey>> TopK for S {}

/// Each row gets `k` places, or as many as it has columns if that is fewer. These methods refuse segments by offsets.
impl<S: Source<Item: RadixKey>> Segmented<'_, S> {
    /// The [top `k`](TopK::top_k) of each row, and their columns.
    #[doc(alias = "DeviceBatchedTopK")]
    pub fn top_k(self, gpu: &Gpu, k: usize, order: Order) -> Result<Winners<S::Item>> {
        gpu.call("row_top_k", self.source, (), |gpu, _, ()| Job::rows(self, k, None, order)?.collect(gpu))
    }

    /// Writes the top `k` of each row.
    pub fn top_k_into<'k, 'i, I: Count>(
        self,
        gpu: &Gpu,
        k: usize,
        order: Order,
        keys: impl Into<SliceMut<'k, S::Item>>,
        indices: impl Into<SliceMut<'i, I>>,
    ) -> Result<()> {
        gpu.call("row_top_k_into", self.source, (keys.into(), indices.into()), |gpu, _, (keys, indices)| {
            Job::rows(self, k, None, order)?.write(gpu, keys, indices, Tally::CHECK)
        })
    }

    /// The top `ks[row]` of each row. It is an error if that is more than `most`, which gives the number of places.
    ///
    /// A place that stays empty has a key of zero bytes, and the greatest index of its type.
    pub fn top_ks<'n>(
        self,
        gpu: &Gpu,
        ks: impl Into<Slice<'n, u32>>,
        most: usize,
        order: Order,
    ) -> Result<Winners<S::Item>> {
        gpu.call("row_top_ks", self.source, ks.into(), |gpu, _, ks| {
            Job::rows(self, most, Some(ks), order)?.collect(gpu)
        })
    }

    /// Writes the top `ks[row]` of each row.
    pub fn top_ks_into<'n, 'k, 'i, I: Count>(
        self,
        gpu: &Gpu,
        ks: impl Into<Slice<'n, u32>>,
        most: usize,
        order: Order,
        keys: impl Into<SliceMut<'k, S::Item>>,
        indices: impl Into<SliceMut<'i, I>>,
    ) -> Result<()> {
        gpu.call(
            "row_top_ks_into",
            self.source,
            (ks.into(), keys.into(), indices.into()),
            |gpu, _, (ks, keys, indices)| {
                Job::rows(self, most, Some(ks), order)?.write(gpu, keys, indices, Tally::CHECK)
            },
        )
    }
}

/// A top-k, but for where it writes.
struct Job<'a, S> {
    source: S,
    layout: Layout,
    k: usize,
    own_ks: Option<Slice<'a, u32>>,
    order: Order,
}

impl<'a, S: Source<Item: RadixKey>> Job<'a, S> {
    fn whole(source: S, k: usize, order: Order) -> Self {
        let layout = Layout { rows: 1, columns: source.len(), pitch: source.len(), is_whole: true };
        Self { source, layout, k, own_ks: None, order }
    }

    fn rows(
        Segmented { source, cuts }: Segmented<'_, S>,
        k: usize,
        own_ks: Option<Slice<'a, u32>>,
        order: Order,
    ) -> Result<Self> {
        let columns = cuts
            .columns()
            .ok_or_else(|| Error::InvalidArgument("top-k takes rows, not offsets; sort the segments".into()))?;
        let layout = Layout { rows: cuts.segments().most(), columns, pitch: columns + cuts.padding, is_whole: false };
        match own_ks.map(|ks| bound(&ks)).transpose()? {
            Some((right, Extent::Exact)) if right != layout.rows => {
                Err(Error::LengthMismatch { left: layout.rows, right })
            }
            _ => Ok(Self { source, layout, k, own_ks, order }),
        }
    }

    /// How many places there are, or at most.
    fn places(&self) -> Result<(usize, Extent)> {
        match bound(&self.source)? {
            (len, Extent::Exact) if self.layout.reach() > len => {
                Err(Error::RowsOutOfRange { needed: self.layout.reach(), len })
            }
            (_, extent) => Ok((self.layout.rows * self.k.min(self.layout.columns), extent)),
        }
    }

    fn collect(self, gpu: &Gpu) -> Result<Winners<S::Item>> {
        // SAFETY: it writes a key and an index in each place that it tallies.
        unsafe {
            DeviceVec::pair_written_by(gpu, self.places()?, |keys, indices, tally| {
                self.write(gpu, keys, indices, tally)
            })
        }
    }

    fn write<I: Count>(
        self,
        gpu: &Gpu,
        keys: SliceMut<'_, S::Item>,
        mut indices: SliceMut<'_, I>,
        tally: Tally<'_>,
    ) -> Result<()> {
        let (places, no_index) = (self.places()?, super::sort::check_indices::<I>(self.layout.columns)?);
        check_room(places, &keys)?;
        check_room(places, &indices)?;
        let Self { source, layout, k, own_ks, order } = self;
        let (own_ks, indices) = (own_ks.map_or(Untyped::absent(0), Untyped::reading), Untyped::writing(&mut indices));
        let digits = order.digits::<S::Item>()?;
        let (judge, faults) = (Judge::new(digits), Faults::PENDING);
        if const { is_plain::<S>() } {
            // SAFETY: a key is laid out as its stored type, and the judge knows its sign.
            let (source, keys) = unsafe { (view_as::<<S::Item as RadixKey>::Stored, S>(&source), recast_mut(keys)) };
            hold(
                gpu,
                Contest { source, layout, judge },
                digits,
                Podium { k, own_ks, keys, indices, no_index, tally, faults },
            )
        } else {
            hold(
                gpu,
                Contest { source, layout, judge },
                digits,
                Podium { k, own_ks, keys, indices, no_index, tally, faults },
            )
        }
    }
}

/// Runs it on the narrowest scores that hold a key.
fn hold<S: Source<Item: RadixKey>>(
    gpu: &Gpu,
    contest: Contest<S>,
    digits: Digits,
    podium: Podium<'_, S::Item>,
) -> Result<()> {
    with_score!(S::Item as B => tournament::hold::<S, B>(gpu, contest, digits, podium))
}
