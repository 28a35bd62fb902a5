//! The cases of element-wise algorithms, queries, partitions and histograms. `peer/breadth.cuh` has the same.

use crate::{
    Answer,
    cases::{Buffers, Case, Task},
    data::{Data, Layout, Number, Sample, digest},
};
use alloc::{boxed::Box, vec::Vec};
use warpfold::{Result, bf16, f16, prelude::*, source::Summand, uniform};

/// The items of a sorted table, and the bins of a scattered sum.
const TABLE_LEN: usize = 1 << 16;

/// Every case.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::from_iter([any_size::<u8>(), any_size::<i32>(), any_size::<i64>()].into_iter().flatten());
    cases.extend([
        Case::plain::<i32>("any", |gpu, input, _| input.any(gpu, equal_to(100)).map(Answer::Verdict)),
        Case::plain::<i32>("all", |gpu, input, _| input.all(gpu, within(..100)).map(Answer::Verdict)),
        Case::plain::<i32>("mismatch", |gpu, input, _| {
            let (front, back) = halves(input);
            front.mismatch(gpu, back).map(Answer::Position)
        })
        .on(Data::Constant),
        Case::plain::<i32>("inner_product", |gpu, input, _| {
            let (front, back) = halves(input);
            front.inner_product(gpu, back).map(Answer::Total)
        }),
        Case::plain::<i32>("copy", |gpu, input, output| written(input.collect_into(gpu, output))),
        Case::plain::<i32>("replace", |gpu, input, output| {
            written(input.replace(within(..50), 0).collect_into(gpu, output))
        }),
        Case::plain::<i32>("enumerate", |gpu, input, output| {
            written(input.enumerate().map(gpu!(|(index, x)| x ^ index as i32)).collect_into(gpu, output))
        }),
        Case::plain::<i32>("step_by2", |gpu, input, output| written(input.step_by(2).collect_into(gpu, output)))
            .writing(0.5),
        Case::plain::<i32>("transform_zip", |gpu, input, output| {
            let (front, back) = halves(input);
            written(front.zip(back).map(gpu!(|(a, b)| 3 * a + b)).collect_into(gpu, output))
        })
        .writing(0.5),
        Case::plain::<i32>("unzip", |gpu, input, output| {
            let outputs = output.split_at(input.len() / 2);
            written(halves(input).0.map(gpu!(|x| (x / 10, x % 10))).collect_into(gpu, outputs))
        })
        .reading(0.5),
        Case::plain::<i32>("uniform", |gpu, input, output| {
            written(uniform(1, 0..1000, input.len())?.collect_into(gpu, output))
        })
        .reading(0.0),
        Case::plain::<i32>("transform_in_place", |gpu, _, mut items| {
            written(items.transform_in_place(gpu, gpu!(|x| x.wrapping_add(x))))
        })
        .in_place(),
        Case::plain::<i32>("reverse_in_place", |gpu, _, mut items| written(items.reverse_in_place(gpu))).in_place(),
        // These leave data on which the next call does the same work.
        Case::plain::<i32>("remove_none_in_place", |gpu, _, mut items| {
            items.remove_if_in_place(gpu, equal_to(100)).map(Answer::Counted)
        })
        .in_place(),
        Case::plain::<i32>("unique_in_place", |gpu, _, mut items| items.unique_in_place(gpu).map(Answer::Counted))
            .in_place()
            .on(Data::Ascending),
        Case::plain::<i32>("partition_in_place", |gpu, _, mut items| {
            written(items.partition_in_place(gpu, within(..50)))
        })
        .in_place(),
        Case::plain("sum", half_sum::<f16>).on(Data::Centred),
        Case::plain("sum", half_sum::<bf16>).on(Data::Centred),
    ]);
    cases.extend(indexed());
    cases.extend(histograms());
    cases
}

fn any_size<T: Number>() -> Vec<Case> {
    Vec::from([
        Case::plain::<T>("count_if", |gpu, input, _| {
            input.count_if(gpu, within(..T::from_value(50))).map(Answer::Count)
        }),
        Case::plain::<T>("equal", |gpu, input, _| {
            let (front, back) = halves(input);
            front.equal(gpu, back).map(Answer::Verdict)
        })
        .on(Data::Constant),
        Case::plain::<T>("minmax", |gpu, input, _| input.minmax_element(gpu).map(Answer::Ends)),
        Case::plain::<T>("is_sorted", |gpu, input, _| input.is_sorted(gpu).map(Answer::Verdict)).on(Data::Sorted),
        Case::plain::<T>("reverse", |gpu, input, output| written(input.rev().collect_into(gpu, output))),
        Case::plain::<T>("difference", |gpu, input, output| {
            written(input.adjacent_difference().collect_into(gpu, output))
        }),
        with::<T, T>("partition50", "partition50", None, Extra::Zeroes, |gpu, input, output, rejected| {
            input.partition_into(gpu, within(..T::from_value(50)), output, rejected).map(Answer::Counted)
        })
        .writing(2.0),
    ])
}

/// Cases that reach memory through indices.
fn indexed() -> Vec<Case> {
    let (each, table) = (None, Some(TABLE_LEN));
    Vec::from([
        with::<i32, u32>("gather", "gather", each, Extra::Permutation, |gpu, input, output, indices| {
            written(input.gather(&*indices).collect_into(gpu, output))
        })
        .reading(2.0),
        with::<i32, u32>("scatter", "scatter", each, Extra::Permutation, |gpu, input, output, indices| {
            // SAFETY: they are a permutation.
            written(unsafe { input.scatter_unique_into(gpu, &*indices, output) })
        })
        .reading(2.0),
        with::<i32, i32>("scatter_add", "scatter_add", table, Extra::Zeroes, |gpu, input, _, sums| {
            let (indices, items) = halves(input);
            items
                .scatter_reduce_into(gpu, indices.map(gpu!(|x| x as u32 % TABLE_LEN as u32)), Sum, sums)
                .map(|()| Answer::Elsewhere)
        })
        .on(Data::Wide),
        with::<i32, u32>("for_each", "for_each", table, Extra::Zeroes, |gpu, input, _, greatest| {
            input
                .for_each(gpu, gpu!(with(greatest) move |x| _ = greatest.max(x as u32 % TABLE_LEN as u32, x as u32)))
                .map(|()| Answer::Elsewhere)
        })
        .on(Data::Wide),
        with::<i32, i32>("lookup", "lookup", table, Extra::Ascending, |gpu, input, output, table| {
            written(input.map(gpu!(with(table = &*table) move |x| table.get(x))).collect_into(gpu, output))
        }),
        with::<i32, i32>("lower_bound", "lower_bound", table, Extra::Ascending, |gpu, input, output, sorted| {
            written(input.lower_bounds_by_into(gpu, &*sorted, Less, output.map_sink(gpu!(|index| index as i32))))
        })
        .on(Data::Wide),
        with::<i32, i32>("upper_bound", "upper_bound", None, Extra::Ascending, |gpu, input, output, sorted| {
            written(input.upper_bounds_by_into(gpu, &*sorted, Less, output.map_sink(gpu!(|index| index as i32))))
        })
        .on(Data::Ascending),
    ])
}

fn histograms() -> Vec<Case> {
    fn even<const BINS: usize>(name: &str, peer: &'static str) -> Case {
        with::<i32, u32>(name, peer, Some(BINS), Extra::Zeroes, |gpu, input, _, counts| {
            input.histogram_even_into(gpu, 0..1 << 30, counts).map(|()| Answer::Elsewhere)
        })
        .on(Data::Wide)
    }
    let bytes = |name| {
        with::<u8, u32>(name, "histogram", Some(256), Extra::Zeroes, |gpu, input, _, counts| {
            input.histogram_even_into(gpu, .., counts).map(|()| Answer::Elsewhere)
        })
    };
    Vec::from([
        bytes("histogram"),
        bytes("histogram_constant").on(Data::Constant),
        even::<2>("histogram2", "histogram2"),
        even::<256>("histogram256", "histogram256"),
        even::<4096>("histogram4096", "histogram4096"),
        even::<4096>("histogram4096_constant", "histogram4096").on(Data::Constant),
        even::<{ 1 << 21 }>("histogram2m", "histogram2m"),
        even::<{ 1 << 21 }>("histogram2m_constant", "histogram2m").on(Data::Constant),
        with::<f32, u32>("histogram", "histogram", Some(128), Extra::Zeroes, |gpu, input, _, counts| {
            input.histogram_even_into(gpu, -64.0..64.0, counts).map(|()| Answer::Elsewhere)
        }),
        // The edges come first in the buffer, and then the counts.
        with::<i32, i32>(
            "histogram_edges",
            "histogram_edges",
            Some(257 + 256),
            Extra::Squares,
            |gpu, input, _, both| {
                let (edges, counts) = both.as_slice_mut().split_at(257);
                input.histogram_into(gpu, edges.as_slice(), counts).map(|()| Answer::Elsewhere)
            },
        )
        .on(Data::Wide),
    ])
}

fn half_sum<T: Sample + Summand<Total = f32>>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Result<Answer<T>> {
    input.sum(gpu).map(Answer::FloatTotal)
}

fn halves<T: Item>(input: Slice<T>) -> (Slice<T>, Slice<T>) {
    let half = input.len() / 2;
    (input.slice(..half), input.slice(half..2 * half))
}

fn written<T, R>(queued: Result<R>) -> Result<Answer<T>> {
    queued.map(|_| Answer::Written)
}

/// What a case's third buffer starts with.
#[derive(Clone, Copy)]
enum Extra {
    Zeroes,
    /// Its indices, shuffled. Its length is a power of two.
    Permutation,
    /// Evenly from 0 to 2<sup>30</sup>.
    Ascending,
    Squares,
}

fn extra_value(extra: u8, len: usize, index: usize) -> i64 {
    // Each step is one to one on numbers of that many bits.
    let shuffle = |x: usize| (x ^ x >> (len.trailing_zeros() / 2)).wrapping_mul(0x9e37_79b1) & (len - 1);
    (match extra {
        _ if extra == Extra::Permutation as u8 => shuffle(shuffle(index)),
        _ if extra == Extra::Ascending as u8 => index * ((1 << 30) / len),
        _ if extra == Extra::Squares as u8 => (index * index) << 14,
        _ => 0,
    }) as i64
}

type JobWith<T, X> = fn(&Gpu, Slice<T>, SliceMut<T>, &mut DeviceVec<X>) -> Result<Answer<T>>;

/// A job with a third buffer, which counts in its digest.
struct With<T, X> {
    job: JobWith<T, X>,
    extra: Extra,
    buffer: DeviceVec<X>,
}

/// The buffer has `len` items, or as many as the input.
fn with<T: Sample, X: Sample>(
    name: &str,
    peer: &'static str,
    len: Option<usize>,
    extra: Extra,
    job: JobWith<T, X>,
) -> Case {
    Case::preparing::<T>(
        name,
        peer,
        Box::new(move |gpu, data, layout: Layout| {
            let mut task = With { job, extra, buffer: DeviceVec::zeroed(gpu, len.unwrap_or(layout.len))? };
            task.reset(gpu)?;
            Ok(Box::new(Buffers::new(gpu, task, data, layout)?))
        }),
    )
}

impl<T: Sample, X: Sample> Task<T> for With<T, X> {
    fn run(&mut self, gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Result<Answer<T>> {
        (self.job)(gpu, input, output, &mut self.buffer)
    }

    fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        reset(gpu, &mut self.buffer, self.extra)
    }

    fn digest(&self, gpu: &Gpu) -> Result<u64> {
        digest(gpu, self.buffer.as_slice())
    }
}

fn reset<X: Sample>(gpu: &Gpu, buffer: &mut DeviceVec<X>, extra: Extra) -> Result<()> {
    let (extra, len) = (extra as u8, buffer.len());
    buffer.tabulate(gpu, gpu!(move |index| X::from_value(extra_value(extra, len, index))))
}
