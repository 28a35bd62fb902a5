use super::IntoSource;
use crate::{
    AsSliceMut, DeviceVec, Error, Gpu, Result, Shape, Slice, SliceMut, Source,
    closure::Lend,
    gpu::{Needs, SpanPlan, checked_len},
    ops::Number,
    source::reading_len,
};
use alloc::format;
use core::ops::RangeBounds;
use warpfold_kernels::{
    arch::{LANES, SCRATCH_BYTES},
    device::histogram::{self, Binned, Bins, Count, Counters, Edges},
};

const MAX_BINS: usize = 1 << 31;

/// A block clears and adds up each copy of a counter, which must not take longer than the counting.
const ITEMS_PER_COPY: usize = 16;

/// With more bins than this for each item, a small cache is quicker than a counter for each.
const MOST_BINS_PER_ITEM: usize = 8;
const BINS_PER_THREAD: usize = 4;

/// More would take from the L1 cache what loads need.
const MOST_BYTES_IN_COPIES: usize = 64 << 10;
const CACHE_SLOTS: usize = 4096;

/// One block clears up to this much of the output sooner than a command of its own does.
const MOST_BYTES_CLEARED: usize = 64 << 10;

/// Counts the items that fall in each bin. Those outside all bins, NaN among them, are left out.
///
/// The `_into` forms overwrite all of `counts`, which has one 32- or 64-bit integer for each bin. It is an error if
/// there are more items than one of those can count. There may be up to 2<sup>31</sup> bins.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[0, 1, 5, 9, 10])?;
/// assert_eq!(items.histogram_even(&gpu, 0..10, 2)?.to_vec()?, [2, 2]);
/// assert_eq!(items.histogram(&gpu, &DeviceVec::from_slice(&gpu, &[1, 2, 100])?)?.to_vec()?, [1, 3]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceHistogram", "bincount"))]
pub trait Histogram: IntoSource<Item: Number> {
    /// Cuts `range` into even bins. For integers the bin is exactly `(item - least) * bins / width`, rounded down. For
    /// floats it is computed in their own precision, and at least `f32`'s.
    #[doc(alias = "HistogramEven")]
    fn histogram_even(self, gpu: &Gpu, range: impl RangeBounds<Self::Item>, bins: usize) -> Result<DeviceVec<usize>>
    where
        Self::Item: Binned,
    {
        gpu.call("histogram_even", self.into_source(), (), |gpu, source, ()| {
            collect(gpu, source, even(&range, bins)?, bins)
        })
    }

    /// Cuts `range` into as many even bins as there are counts.
    fn histogram_even_into<'o, C: Count>(
        self,
        gpu: &Gpu,
        range: impl RangeBounds<Self::Item>,
        counts: impl Into<SliceMut<'o, C>>,
    ) -> Result<()>
    where
        Self::Item: Binned,
    {
        gpu.call("histogram_even_into", self.into_source(), counts.into(), |gpu, source, counts| {
            count(gpu, source, even(&range, known_len(counts.length())?)?, counts)
        })
    }

    /// Bin `i` has the items from `edges[i]` up to, but not including, `edges[i + 1]`. It is an error if they decrease.
    #[doc(alias = "HistogramRange")]
    fn histogram<'e>(self, gpu: &Gpu, edges: impl Into<Slice<'e, Self::Item>>) -> Result<DeviceVec<usize>> {
        gpu.call("histogram", self.into_source(), edges.into(), |gpu, source, edges| {
            collect(gpu, source, Edges::new(edges.lend()), bins_between(edges)?)
        })
    }

    /// The same, with one count fewer than there are edges.
    fn histogram_into<'e, 'o, C: Count>(
        self,
        gpu: &Gpu,
        edges: impl Into<Slice<'e, Self::Item>>,
        counts: impl Into<SliceMut<'o, C>>,
    ) -> Result<()> {
        gpu.call("histogram_into", self.into_source(), (edges.into(), counts.into()), |gpu, source, (edges, counts)| {
            match (bins_between(edges)?, known_len(counts.length())?) {
                (left, right) if left != right => Err(Error::LengthMismatch { left, right }),
                _ => count(gpu, source, Edges::new(edges.lend()), counts),
            }
        })
    }
}

impl<S: IntoSource<Item: Number>> Histogram for S {}

fn known_len(len: crate::Length<'_>) -> Result<usize> {
    let unknown = || Error::InvalidArgument("the number of bins must be known on the host; `settle` it first".into());
    (!len.is_on_device()).then_some(len.most()).ok_or_else(unknown)
}

fn checked_bins(bins: usize) -> Result<usize> {
    let invalid = || Error::InvalidArgument(format!("a histogram needs from 1 to {MAX_BINS} bins, not {bins}"));
    (1..=MAX_BINS).contains(&bins).then_some(bins).ok_or_else(invalid)
}

fn bins_between<T: Number>(edges: Slice<'_, T>) -> Result<usize> {
    checked_bins(known_len(edges.length())?.saturating_sub(1))
}

fn even<T: Binned>(range: &impl RangeBounds<T>, bins: usize) -> Result<T::Even> {
    let invalid =
        || Error::InvalidArgument(format!("cannot cut a range that is empty, infinite or too narrow into {bins} bins"));
    T::even(range, checked_bins(bins)? as u32).ok_or_else(invalid)
}

fn collect<S: Source<Item: Number>>(
    gpu: &Gpu,
    source: S,
    bins: impl Bins<S::Item>,
    len: usize,
) -> Result<DeviceVec<usize>> {
    // SAFETY: counting overwrites every count.
    let mut counts = unsafe { DeviceVec::unwritten(gpu, len)? };
    count(gpu, source, bins, counts.as_slice_mut())?;
    Ok(counts)
}

fn count<S: Source<Item: Number>, B: Bins<S::Item>, C: Count>(
    gpu: &Gpu,
    source: S,
    bins: B,
    mut counts: SliceMut<'_, C>,
) -> Result<()> {
    let (len, limit) = (checked_len(&source)?, C::GREATEST.try_into().unwrap_or(usize::MAX));
    if len > limit {
        return Err(Error::TooLong { len, limit });
    }
    let (table, bin_count) = (&gpu.tables().histogram, counts.length().most());
    let mut plan = gpu.plan_spans(table, &source, reading_len::<S>(), 1024)?;
    // Many bins take many threads, however few the items are.
    let for_bins = gpu.plan_spans_over(table, (bin_count, source.extent()), BINS_PER_THREAD, 1024);
    plan.shape.threads = plan.shape.threads.max(for_bins.shape.threads);
    let values = histogram::Histogram::<S, B>::COUNTS_VALUES.then_some(256);
    let (SpanPlan { shape, rows }, counters) = lay_out(gpu, plan, len, values, bin_count);
    let clears = bin_count * size_of::<C>() <= MOST_BYTES_CLEARED;
    gpu.queue(Needs::control(0), |batch| {
        // SAFETY: zeroes are counts, and the shape and the counters were laid out together.
        unsafe {
            if !clears {
                batch.set_bytes(counts.slice_mut(..), 0);
            }
            let kernel = histogram::Histogram::new(source, bins, counts, counters, rows, (clears, batch.control()));
            batch.launch(shape, kernel)
        }
    })
}

#[inline(never)]
fn lay_out(gpu: &Gpu, plan: SpanPlan, len: usize, values: Option<usize>, bins: usize) -> (SpanPlan, Counters) {
    let (mut blocks, slots) = (plan.shape.blocks as usize, values.unwrap_or(bins + 1));
    let is_sparse = len < bins / MOST_BINS_PER_ITEM;
    let counters = if values.is_some() || !is_sparse && slots <= (gpu.device().shared_bytes - SCRATCH_BYTES) / 4 {
        // Each block goes through all its counters, which is worth it only for about as many items.
        blocks = blocks.min(len.div_ceil(slots)).max(1);
        let copies = (MOST_BYTES_IN_COPIES / 4).min(len / blocks / ITEMS_PER_COPY) / slots;
        Counters { slots: slots as u32, copies_log2: copies.clamp(1, LANES as usize).ilog2(), is_cache: false }
    } else {
        let slots = (len / blocks).clamp(1, CACHE_SLOTS).next_power_of_two();
        Counters { slots: slots as u32, copies_log2: 1, is_cache: true }
    };
    let rows = plan.rows * plan.shape.blocks.div_ceil(blocks as u32);
    // A block's counters must not overflow.
    let blocks = u32::try_from(blocks.max(len.div_ceil(1 << 31))).unwrap_or(u32::MAX);
    (SpanPlan { shape: Shape { blocks, shared_bytes: counters.bytes(), ..plan.shape }, rows }, counters)
}
