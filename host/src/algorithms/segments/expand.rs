use super::sharing::{has_primitives, output_as, share, view_as};
use crate::{
    AsSlice, DeviceVec, Error, Gpu, IntoSource, Item, Length, Offset, Result, Scalar, Shape, Slice, SliceMut, Source,
    algorithms::fill::add_copy,
    gpu::{Needs, bound},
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
    index: DeviceVec<usize>,
    len: Scalar<usize>,
    capacity: usize,
}

/// A source of `(segment, rank)` for each item from the first offset to the last: its segment, and its index in that.
///
/// Each item costs about the same, however the segments' lengths differ. It is an error if there are more than
/// `capacity`, or if an offset is negative or less than the one before it. It queues one kernel, which checks that and
/// writes an index of a quarter of a byte for each item.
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
    let (index, len) = gpu.call("expand", cuts, (), |gpu, cuts, ()| index(gpu, cuts, capacity))?;
    Ok(Expansion { cuts, index, len, capacity })
}

impl Expansion<'_> {
    /// How many items it has.
    pub fn count(&self) -> &Scalar<usize> {
        &self.len
    }
}

impl<'a> IntoSource for &'a Expansion<'_> {
    type Item = (usize, usize);
    type Source = Expand<'a>;

    fn into_source(self) -> Expand<'a> {
        // SAFETY: that is how it was made.
        unsafe { Expand::new(self.cuts, self.index.as_slice(), Length::from(&self.len).within(0, self.capacity)) }
    }
}

#[inline]
fn index(gpu: &Gpu, cuts: Cuts<'_>, capacity: usize) -> Result<(DeviceVec<usize>, Scalar<usize>)> {
    // SAFETY: an expansion reads only the entries for the items counted.
    let mut index = unsafe { DeviceVec::unwritten(gpu, IndexOffsets::entries(capacity))? };
    let shape = index_shape(gpu, &cuts, capacity);
    let len = Scalar::required(gpu, |len| {
        gpu.launch(
            shape,
            IndexOffsets { cuts, index: (&mut index).into(), capacity: capacity.into(), tally: Tally::new(len) },
        )
    })?;
    Ok((index, len))
}

/// A thread for each offset and each entry, up to as many as run at once.
fn index_shape(gpu: &Gpu, cuts: &Cuts<'_>, capacity: usize) -> Shape {
    let useful = IndexOffsets::entries(capacity).max(cuts.segments().most()).div_ceil(256);
    Shape::new(useful.min(8 * gpu.device().multiprocessors as usize) as u32, 256)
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

/// Scans the lengths into offsets, indexes those, and copies each item from its segment's place in the source.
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
    let entries = IndexOffsets::entries(room.most());
    let scan = gpu.plan_tiles::<_, i64>(&gpu.tables().scan, &sizes, Bounds::chain::<i64>().max_threads)?;
    let needs = Needs::control(Chain::<i64>::control_words(scan.tiles))
        .and::<i64>(runs + 1)
        .and::<usize>(entries)
        .and_count()
        .and_count();

    // SAFETY: each kernel reads only what the one before it has written and counted.
    gpu.queue(needs, |batch| unsafe {
        let (mut offsets, mut index) = (batch.temporary::<i64>(runs + 1), batch.temporary::<usize>(entries));
        let ((offsets_tally, offsets_len), (items_tally, items_len)) = (batch.count(), batch.count());

        let (kind, tiling) = (ScanKind::Offsets, scan.tiling(batch.control()));
        let (op, initial, total) = (Sum, 0.into(), Outcome::NONE);
        batch.launch(
            scan.shape,
            Scan { source: sizes, sink: offsets.slice_mut(..), op, kind, initial, total, tally: offsets_tally, tiling },
        )?;

        let cuts = Cuts::at(offsets.as_slice().take(offsets_len));
        let shape = index_shape(gpu, &cuts, room.most());
        batch.launch(shape, IndexOffsets { cuts, index: index.slice_mut(..), capacity: room, tally: items_tally })?;

        let items = Expand::new(cuts, index.as_slice(), items_len.within(0, room.most()));
        add_copy(batch, items.repeating(source), sink, Some(tally))
    })
}
