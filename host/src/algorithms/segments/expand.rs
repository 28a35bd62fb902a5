use super::sharing::{has_primitives, output_as, share, view_as};
use crate::{
    AsSlice, DeviceVec, Error, Gpu, IntoSource, Item, Offset, Result, Slice, SliceMut, Source,
    algorithms::fill::add_copy,
    gpu::{Batch, Needs, bound},
    ops::Sum,
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{
        Chain, Outcome, Scan, ScanKind, Tally,
        segments::{Cuts, Expand, IndexOffsets, Size},
    },
};

/// What [`expand`] returns. A reference to it is a source.
pub struct Expansion<'a> {
    cuts: Cuts<'a>,
    index: Option<DeviceVec<usize>>,
    capacity: usize,
}

/// A source of `(segment, rank)` for each item from the first offset to the last: its segment, and its index in that.
///
/// Each item costs about the same, however the segments' lengths differ. It is an error if there are more than
/// `capacity`, or if an offset is negative or less than the one before it. The error comes from the first wait after
/// the source is read, or sooner. For millions of items, it queues a kernel that writes an index of a quarter of a byte
/// for each.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let offsets = DeviceVec::from_slice(&gpu, &[2u32, 0, 1])?.offsets(&gpu)?;
/// let items = warpfold::expand(&gpu, &offsets, 100)?;
/// assert_eq!(items.collect(&gpu)?.to_vec()?, [(0, 0), (0, 1), (2, 0)]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("load_balancing_search", "transform_lbs"))]
pub fn expand<'a, O: Offset>(gpu: &Gpu, offsets: impl Into<Slice<'a, O>>, capacity: usize) -> Result<Expansion<'a>> {
    let cuts = Cuts::at(offsets.into());
    let index = gpu.call("expand", cuts, (), |gpu, cuts, ()| {
        IndexOffsets::entries(capacity, cuts.segments().most()).map(|entries| index(gpu, cuts, entries)).transpose()
    })?;
    Ok(Expansion { cuts, index, capacity })
}

impl<'a> IntoSource for &'a Expansion<'_> {
    type Item = (usize, usize);
    type Source = Expand<'a>;

    fn into_source(self) -> Expand<'a> {
        // SAFETY: that is how it was made.
        unsafe { Expand::new(self.cuts, self.index.as_ref().map(AsSlice::as_slice), self.capacity.into()) }
    }
}

#[inline]
fn index(gpu: &Gpu, cuts: Cuts<'_>, entries: usize) -> Result<DeviceVec<usize>> {
    // SAFETY: an expansion reads only the entries for the items that there are.
    let mut index = unsafe { DeviceVec::unwritten(gpu, entries)? };
    gpu.queue(Needs::default(), |batch| add_index(batch, cuts, index.slice_mut(..)))?;
    Ok(index)
}

#[inline]
fn add_index(batch: &mut Batch<'_>, cuts: Cuts<'_>, index: SliceMut<'_, usize>) -> Result<()> {
    batch.launch(batch.gpu().covering(index.length().most().max(cuts.segments().most())), IndexOffsets { cuts, index })
}

pub(super) fn decode<S: Source<Item: Item>>(
    gpu: &Gpu,
    source: S,
    lengths: impl Source<Item: Offset>,
    mut output: SliceMut<'_, S::Item>,
    tally: Tally<'_>,
) -> Result<()> {
    share!(if has_primitives::<S>(), S::Item as U => {
        // SAFETY: they are laid out alike, and only copied.
        unsafe { repeat_each(gpu, view_as::<U, S>(&source), lengths, output_as(&mut output), tally) }
    }, else repeat_each(gpu, source, lengths, output, tally))
}

/// Scans the lengths into offsets, may index those, and copies each item from its segment's place in the source.
fn repeat_each<S: Source<Item: Item>, L: Source<Item: Offset>>(
    gpu: &Gpu,
    source: S,
    lengths: L,
    sink: SliceMut<'_, S::Item>,
    tally: Tally<'_>,
) -> Result<()> {
    let ((left, left_extent), (runs, extent)) = (bound(&source)?, bound(&lengths)?);
    if left != runs && left_extent.and(extent) == Extent::Exact {
        return Err(Error::LengthMismatch { left, right: runs });
    }
    let (sizes, room) = (lengths.map(Size), sink.length());
    let entries = IndexOffsets::entries(room.most(), runs);
    let scan = gpu.plan_tiles::<_, i64>(&gpu.tables().scan, &sizes, Bounds::chain::<i64>().max_threads)?;
    let needs = Needs::control(Chain::<i64>::control_words(scan.tiles))
        .and::<i64>(runs + 1)
        .and::<usize>(entries.unwrap_or(0))
        .and_count();

    // SAFETY: each kernel reads only what the one before it has written and counted.
    gpu.queue(needs, |batch| unsafe {
        let (mut offsets, mut index) =
            (batch.temporary::<i64>(runs + 1), batch.temporary::<usize>(entries.unwrap_or(0)));
        let (offsets_tally, offsets_len) = batch.count();

        let (kind, tiling) = (ScanKind::Offsets, scan.tiling(batch.control()));
        let (op, initial, total) = (Sum, 0.into(), Outcome::NONE);
        batch.launch(
            scan.shape,
            Scan { source: sizes, sink: offsets.slice_mut(..), op, kind, initial, total, tally: offsets_tally, tiling },
        )?;

        let cuts = Cuts::at(offsets.as_slice().take(offsets_len));
        if entries.is_some() {
            add_index(batch, cuts, index.slice_mut(..))?;
        }
        let items = Expand::new(cuts, entries.map(|_| index.as_slice()), room);
        add_copy(batch, items.repeating(source), sink, Some(tally))
    })
}
