use super::plan::{Job, Plan};
use crate::{
    Argument, AsSliceMut, DeviceVec, Gpu, IntoSink, IntoSource, Item, Result, Sink, SliceMut, Source,
    algorithms::{
        check_room,
        sharing::{has_integers, is_standard_order, is_view, order_as, output_as, share, view_as},
    },
    gpu::{Needs, bound},
    ops::Compare,
};
use warpfold_kernels::{
    Extent,
    device::{
        Tally,
        merge::{MergeSort, Passes},
    },
};

/// Stable merge sort, under any comparator. Where the order is that of a key, [`Sort`](crate::algorithms::Sort) is
/// several times as fast.
///
/// `less` says whether its first argument comes strictly before its second. If it is inconsistent, the items come out
/// in some order.
///
/// ```
/// # use warpfold::{ops::TotalOrder, prelude::*};
/// # let gpu = warpfold_emulator::gpu();
/// let items = DeviceVec::from_slice(&gpu, &[0.0f32, 2.5, -0.0])?;
/// assert_eq!(format!("{:?}", items.sort_by(&gpu, TotalOrder)?.to_vec()?), "[-0.0, 0.0, 2.5]");
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("DeviceMergeSort", "stable_sort"))]
pub trait SortBy: IntoSource<Item: Item> {
    /// The items in order.
    fn sort_by(self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<DeviceVec<Self::Item>> {
        gpu.call("sort_by", self.into_source(), less, |gpu, source, less| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, bound(&source)?, |output, tally| {
                    sort(gpu, source, less, output, false, tally)
                })
            }
        })
    }

    /// Writes the items in order to the front of `output`.
    fn sort_by_into(
        self,
        gpu: &Gpu,
        less: impl Compare<Self::Item> + Argument,
        output: impl IntoSink<Item = Self::Item>,
    ) -> Result<()> {
        gpu.call("sort_by_into", self.into_source(), (less, output.into_sink()), |gpu, source, (less, output)| {
            check_room(bound(&source)?, &output)?;
            sort(gpu, source, less, output, false, Tally::CHECK)
        })
    }
}

impl<S: IntoSource<Item: Item>> SortBy for S {}

/// [`SortBy`], within one buffer.
pub trait SortByInPlace: AsSliceMut {
    /// Puts the items in order.
    fn sort_by_in_place(&mut self, gpu: &Gpu, less: impl Compare<Self::Item> + Argument) -> Result<()> {
        gpu.call("sort_by_in_place", self.as_slice_mut(), less, |gpu, items, less| {
            // SAFETY: only the first pass reads the source, and each of its tiles writes where it has read.
            sort(gpu, unsafe { items.alias() }, less, items, true, Tally::CHECK)
        })
    }
}

impl<B: AsSliceMut> SortByInPlace for B {}

fn sort<S: Source<Item = T>, T: Item, C: Compare<T> + Argument, K: Sink<Item = T>>(
    gpu: &Gpu,
    source: S,
    less: C,
    mut sink: K,
    is_in_place: bool,
    tally: Tally<'_>,
) -> Result<()> {
    share!(if has_integers::<S>() && is_view::<K>() && is_standard_order::<C>(), T as U => {
        // SAFETY: they are integers of one size.
        let (source, sink) = unsafe { (view_as::<U, S>(&source), output_as::<U, K>(&mut sink)) };
        launch(gpu, source, order_as::<U, T, C>(), sink, is_in_place, tally)
    }, else launch(gpu, source, less, sink, is_in_place, tally))
}

fn launch<S: Source<Item = T>, T: Item, K: Sink<Item = T>>(
    gpu: &Gpu,
    source: S,
    less: impl Compare<T> + Argument,
    mut sink: K,
    is_in_place: bool,
    tally: Tally<'_>,
) -> Result<()> {
    let len = bound(&source)?.0;
    let plan @ Plan { layout, tiles, .. } = Plan::new::<T>(gpu, &gpu.tables().merge_sort, len, Job::Sort)?;
    // A view that is sure to have room serves as one of the two buffers.
    let has_room = const { is_view::<K>() } && (is_in_place || (sink.extent() == Extent::Exact && sink.len() >= len));
    let lens = [tiles > 2 && !has_room, tiles > 1].map(|is_needed| if is_needed { len } else { 0 });
    let words = Passes::control_words(Passes::tasks(tiles as usize, layout.tiles_log2));

    // SAFETY: the batch has its needs, each pass reads only what the one before it has written, and the kernel allows
    // the alias.
    gpu.queue(Needs::control(words).and::<T>(lens[0]).and::<T>(lens[1]), |batch| unsafe {
        let mut buffers = (batch.temporary(lens[0]), batch.temporary(lens[1]));
        if has_room {
            // A second name for the sink's items, which outlives this borrow.
            buffers.0 = core::mem::transmute::<SliceMut<'_, T>, SliceMut<'_, T>>(output_as(&mut sink));
        }
        let control = batch.control();
        batch.launch(plan.shape(plan.resident), MergeSort { source, sink, buffers, less, tally, layout, control })
    })
}
