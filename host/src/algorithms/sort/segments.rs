use super::{Order, check_indices, radix::Keys};
use crate::{
    DeviceVec, Error, Gpu, IntoSource, Item, Result, SliceMut, Source,
    algorithms::{Count, Segmented},
    gpu::bound,
    ops::RadixKey,
};
use warpfold_kernels::{Extent, device::Tally};

/// Evaluates `run` with each source replaced, if need be, by one that has no padding between its rows.
macro_rules! unpadded {
    ($cuts:expr, $($source:ident),+ => $run:expr) => {
        if $cuts.padding > 0 {
            $(let $source = $source.gather($cuts.places_of_items());)+
            $run
        } else {
            $run
        }
    };
}

/// Each segment is [sorted](super::Sort) where it lies. The items before the first offset count as one more segment,
/// and so do those from the last on. Rows come out with nothing between them.
impl<S: Source<Item = K>, K: RadixKey> Segmented<'_, S> {
    /// Each segment's keys in order.
    #[doc(alias("DeviceSegmentedSort", "DeviceSegmentedRadixSort"))]
    pub fn sort(self, gpu: &Gpu, order: Order) -> Result<DeviceVec<K>> {
        gpu.call("segmented_sort", self.source, self.cuts, |gpu, _, _| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, self.items()?, |output, tally| self.sort_keys(gpu, order, output, tally))
            }
        })
    }

    /// Writes each segment's keys in order.
    pub fn sort_into<'o>(self, gpu: &Gpu, order: Order, output: impl Into<SliceMut<'o, K>>) -> Result<()> {
        gpu.call("segmented_sort_into", self.source, (self.cuts, output.into()), |gpu, _, (_, output)| {
            self.items().and_then(|_| self.sort_keys(gpu, order, output, Tally::CHECK))
        })
    }

    /// The indices of each segment's keys, in their order.
    pub fn argsort(self, gpu: &Gpu, order: Order) -> Result<DeviceVec<usize>> {
        gpu.call("segmented_argsort", self.source, self.cuts, |gpu, _, _| {
            // SAFETY: a sort writes as many items as it tallies.
            unsafe {
                DeviceVec::written_by(gpu, self.items()?, |output, tally| self.sort_indices(gpu, order, output, tally))
            }
        })
    }

    /// Writes those indices, as 32- or 64-bit integers. It is an error if one might not fit.
    pub fn argsort_into<'o, I: Count>(self, gpu: &Gpu, order: Order, output: impl Into<SliceMut<'o, I>>) -> Result<()> {
        gpu.call("segmented_argsort_into", self.source, (self.cuts, output.into()), |gpu, _, (_, output)| {
            let (len, _) = self.items()?;
            check_indices::<I>(self.cuts.columns().unwrap_or(len))?;
            self.sort_indices(gpu, order, output, Tally::CHECK)
        })
    }

    /// Each segment's keys in order, and the value of each. The values are laid out as the keys are.
    pub fn sort_pairs<V: Item>(
        self,
        gpu: &Gpu,
        values: impl IntoSource<Item = V>,
        order: Order,
    ) -> Result<(DeviceVec<K>, DeviceVec<V>)> {
        gpu.call("segmented_sort_pairs", self.source, (self.cuts, values.into_source()), |gpu, keys, (_, values)| {
            let (len, extent) = (self.items()?.0, bound(&keys.zip(values))?.1);
            // SAFETY: a sort writes as many keys and values as it tallies.
            unsafe {
                DeviceVec::pair_written_by(gpu, (len, extent), |sorted, output, tally| {
                    self.sort_values(gpu, values, order, (sorted, output), tally)
                })
            }
        })
    }

    /// Writes each segment's keys in order, and their values.
    pub fn sort_pairs_into<'k, 'v, V: Item>(
        self,
        gpu: &Gpu,
        values: impl IntoSource<Item = V>,
        order: Order,
        sorted_keys: impl Into<SliceMut<'k, K>>,
        sorted_values: impl Into<SliceMut<'v, V>>,
    ) -> Result<()> {
        let rest = (self.cuts, values.into_source(), (sorted_keys.into(), sorted_values.into()));
        gpu.call("segmented_sort_pairs_into", self.source, rest, |gpu, keys, (_, values, outputs)| {
            self.items().and(bound(&keys.zip(values)))?;
            self.sort_values(gpu, values, order, outputs, Tally::CHECK)
        })
    }

    /// How many items lie in segments, or at most.
    fn items(&self) -> Result<(usize, Extent)> {
        match bound(&self.source)? {
            (len, _) if self.cuts.reach() > len => Err(Error::RowsOutOfRange { needed: self.cuts.reach(), len }),
            (len, extent) => Ok((self.cuts.items(len), extent)),
        }
    }

    fn sort_keys(self, gpu: &Gpu, order: Order, output: SliceMut<'_, K>, tally: Tally<'_>) -> Result<()> {
        let (source, cuts) = (self.source, Some(self.cuts.unpadded()));
        unpadded!(self.cuts, source => Keys { source, order, cuts, sorted: Some(output) }.sort(gpu, tally))
    }

    fn sort_indices<I: Item>(self, gpu: &Gpu, order: Order, output: SliceMut<'_, I>, tally: Tally<'_>) -> Result<()> {
        let (source, cuts) = (self.source, Some(self.cuts.unpadded()));
        unpadded!(self.cuts, source => Keys { source, order, cuts, sorted: None }.sort_indices(gpu, output, tally))
    }

    fn sort_values<V: Item>(
        self,
        gpu: &Gpu,
        values: impl Source<Item = V>,
        order: Order,
        (sorted, output): (SliceMut<'_, K>, SliceMut<'_, V>),
        tally: Tally<'_>,
    ) -> Result<()> {
        let (source, cuts) = (self.source, Some(self.cuts.unpadded()));
        unpadded!(self.cuts, source, values => {
            Keys { source, order, cuts, sorted: Some(sorted) }.sort_values(gpu, values, output, tally)
        })
    }
}
