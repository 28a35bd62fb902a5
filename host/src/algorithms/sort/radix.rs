//! Turns any keys and values into the few kinds that the kernels take.

use super::{
    Order,
    plan::{Input, Plan},
};
use crate::{
    Gpu, Index, IntoSource, Item, Result, SliceMut, Source,
    algorithms::{
        check_room,
        fill::add_copy,
        sharing::{is_plain, recast_mut, view_as},
    },
    discard,
    gpu::{Batch, Needs, bound},
    ops::RadixKey,
    source::Take,
};
use warpfold_kernels::{
    Extent,
    device::{
        Tally,
        segments::Cuts,
        sort::{Nothing, Payload, Raw},
    },
};

type Stored<S> = <<S as Source>::Item as RadixKey>::Stored;

/// What to sort by, and where it goes if it is wanted.
pub(super) struct Keys<'a, S: Source> {
    pub source: S,
    pub order: Order,
    /// Without padding.
    pub cuts: Option<Cuts<'a>>,
    pub sorted: Option<SliceMut<'a, S::Item>>,
}

impl<'a, S: Source<Item: RadixKey>> Keys<'a, S> {
    pub fn whole(source: S, order: Order, sorted: Option<SliceMut<'a, S::Item>>) -> Self {
        Self { source, order, cuts: None, sorted }
    }

    pub fn sort(self, gpu: &Gpu, tally: Tally<'_>) -> Result<()> {
        let plan = self.plan::<Nothing>(gpu)?;
        // SAFETY: the batch has its needs.
        gpu.queue(plan.needs(Needs::default(), true), |batch| unsafe {
            self.add(batch, &plan, (Input::NONE, None), tally)
        })
    }

    /// `I` is a 32- or 64-bit integer that holds every index.
    pub fn sort_indices<I: Item>(self, gpu: &Gpu, output: SliceMut<'_, I>, tally: Tally<'_>) -> Result<()> {
        if const { size_of::<I>() == 4 } {
            self.number::<I, Raw<u32>>(gpu, output, tally)
        } else {
            self.number::<I, Raw<u64>>(gpu, output, tally)
        }
    }

    /// Values that are laid out as integers move with their keys. For others an index does, and they are gathered at
    /// the end.
    pub fn sort_values<W: Source<Item = T>, T: Item>(
        self,
        gpu: &Gpu,
        values: W,
        output: SliceMut<'_, T>,
        tally: Tally<'_>,
    ) -> Result<()> {
        const fn is_like<T, U>() -> bool {
            size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>()
        }
        check_room((self.len(), bound(&self.source.zip(values))?.1), &output)?;
        if const { is_like::<T, u8>() } {
            self.carry::<W, Raw<u8>>(gpu, values, output, tally)
        } else if const { is_like::<T, u16>() } {
            self.carry::<W, Raw<u16>>(gpu, values, output, tally)
        } else if const { is_like::<T, u32>() } {
            self.carry::<W, Raw<u32>>(gpu, values, output, tally)
        } else if const { is_like::<T, u64>() } {
            self.carry::<W, Raw<u64>>(gpu, values, output, tally)
        } else if self.source.len() <= u32::MAX as usize {
            self.gather::<W, u32, Raw<u32>>(gpu, values, output, tally)
        } else {
            self.gather::<W, usize, Raw<u64>>(gpu, values, output, tally)
        }
    }

    fn number<I: Item, V: Payload>(self, gpu: &Gpu, output: SliceMut<'_, I>, tally: Tally<'_>) -> Result<()> {
        check_room((self.len(), bound(&self.source)?.1), &output)?;
        let plan = self.plan::<V>(gpu)?;
        // SAFETY: the batch has its needs, and an index is laid out as a `V`.
        gpu.queue(plan.needs(Needs::default(), false), |batch| unsafe {
            self.add(batch, &plan, (Input::Indices { restart: true }, Some(recast_mut(output))), tally)
        })
    }

    fn carry<W: Source<Item: Item>, V: Payload>(
        self,
        gpu: &Gpu,
        values: W,
        output: SliceMut<'_, W::Item>,
        tally: Tally<'_>,
    ) -> Result<()> {
        let plan = self.plan::<V>(gpu)?;
        // SAFETY: the batch has its needs, and a value is laid out as a `V`.
        gpu.queue(plan.needs(Needs::default(), self.sorted.is_some()), |batch| unsafe {
            with_input(values, self.cuts, |values| self.add(batch, &plan, (values, Some(recast_mut(output))), tally))
        })
    }

    fn gather<W: Source<Item: Item>, I: Index, V: Payload>(
        self,
        gpu: &Gpu,
        values: W,
        output: SliceMut<'_, W::Item>,
        tally: Tally<'_>,
    ) -> Result<()> {
        let (keys, plan, (_, extent)) = (self.source, self.plan::<V>(gpu)?, bound(&self.source.zip(values))?);
        // SAFETY: the batch has its needs, an index is laid out as a `V`, and the sort writes as many as it counts.
        gpu.queue(
            plan.needs(Needs::default().and::<I>(plan.len()).and_count(), self.sorted.is_some()),
            |batch| unsafe {
                let (mut indices, (count, len)) = (batch.temporary::<I>(plan.len()), batch.count());
                self.add(
                    batch,
                    &plan,
                    (Input::Indices { restart: false }, Some(recast_mut(indices.slice_mut(..)))),
                    count,
                )?;
                let indices = indices.as_slice().take(len);
                if extent != Extent::Exact {
                    // Only a kernel can compare the lengths.
                    add_copy(batch, Take::new(keys.zip(values), 0.into()), discard(), None)?;
                }
                add_copy(batch, values.gather(indices), output, Some(tally))
            },
        )
    }

    /// A source may go on after its rows.
    fn len(&self) -> usize {
        self.cuts.map_or(self.source.len(), |cuts| cuts.items(self.source.len()))
    }

    fn plan<V: Payload>(&self, gpu: &Gpu) -> Result<Plan<'a, Stored<S>, V>> {
        let bound = (self.len(), bound(&self.source)?.1);
        self.sorted.iter().try_for_each(|sorted| check_room(bound, sorted))?;
        Plan::new(gpu, bound.0, self.order.digits::<S::Item>()?, self.cuts)
    }

    /// # Safety
    /// As for [`Plan::add`].
    unsafe fn add<V: Payload>(
        self,
        batch: &mut Batch<'_>,
        plan: &Plan<'_, Stored<S>, V>,
        values: (Input<'_, V>, Option<SliceMut<'_, V>>),
        tally: Tally<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and a key is laid out as its stored type.
        unsafe {
            let sorted = self.sorted.map(|sorted| recast_mut(sorted));
            with_input(self.source, self.cuts, |keys| plan.add(batch, (keys, sorted), values, tally))
        }
    }
}

pub(super) fn sort_in_place<K: RadixKey>(gpu: &Gpu, keys: SliceMut<'_, K>, order: Order) -> Result<()> {
    let plan = Plan::<K::Stored, Nothing>::new(gpu, keys.length().most(), order.digits::<K>()?, None)?;
    // SAFETY: the batch has its needs, and a key is laid out as its stored type.
    gpu.queue(plan.needs(Needs::default(), true), |batch| unsafe {
        plan.add(batch, (Input::InPlace, Some(recast_mut(keys))), (Input::NONE, None), Tally::CHECK)
    })
}

/// # Safety
/// The source's items are laid out as `U`s.
unsafe fn with_input<S: Source<Item: Item>, U: Item>(
    source: S,
    cuts: Option<Cuts<'_>>,
    run: impl FnOnce(Input<'_, U>) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let len = cuts.map_or(usize::MAX, |cuts| cuts.items(usize::MAX));
        if const { is_plain::<S>() } {
            run(Input::View(view_as(&source).take(len)))
        } else {
            let source = Take::new(source, len.into());
            run(Input::Computed(&mut |batch, sink, tally| {
                add_copy(batch, source, recast_mut::<U, S::Item>(sink), Some(tally))
            }))
        }
    }
}
