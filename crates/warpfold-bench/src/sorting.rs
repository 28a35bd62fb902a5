//! The cases of sorts, merges and top-k. `peer/sorting.cuh` has the same.

use crate::{
    Answer,
    cases::{Buffers, Case, Task},
    data::{Affine, Data, Number, Sample, digest},
};
use alloc::{boxed::Box, format, vec::Vec};
use warpfold::{Result, bf16, ops::RadixKey, prelude::*};

/// The columns of a row of logits.
const ROW_LEN: usize = 1 << 17;

/// Inputs that have slowed other sorts down.
const SPREADS: [(&str, Data); 5] = [
    ("sorted", Data::Rising),
    ("reversed", Data::Falling),
    ("constant", Data::Constant),
    ("few", Data::Few),
    ("low_bits", Data::Random),
];

/// Every case.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    cases.extend(
        [by_radix::<u8>(), by_radix::<i16>(), by_radix::<u32>(), by_radix::<i64>(), by_radix::<f32>()]
            .into_iter()
            .flatten(),
    );
    cases.extend(by_radix::<bf16>().map(|case| case.on(Data::Bell)));
    for (spread, data) in SPREADS {
        cases.extend(
            [sort::<u32>(&format!("sort_{spread}")), top_50::<u32>(&format!("topk50_{spread}"))]
                .map(|case| case.on(data)),
        );
    }
    cases.extend([
        sort::<f32>("sort_nans").on(Data::Holes),
        top_50::<f32>("topk50_nans").on(Data::Holes),
        Case { shortfall: 3, offset: 1, ..sort::<u32>("sort_offset") },
        pairs::<u8, i32>("sort_pairs"),
        pairs::<u32, i32>("sort_pairs"),
        pairs::<i64, i32>("sort_pairs"),
        pairs::<u32, Affine>("sort_wide_pairs"),
        top_k::<u32>("topk_1pct", "topk_1pct", |len| len / 100),
        Case { lens: Some(&[ROW_LEN, 64 * ROW_LEN, 1024 * ROW_LEN]), ..row_top_50() },
        Case::plain::<Affine>("sort_by", |gpu, input, output| {
            input.sort_by_into(gpu, gpu!(|a, b| a.shift < b.shift), output).map(|()| Answer::Written)
        })
        .on(Data::Bits),
    ]);
    let compared =
        [by_comparing::<u8>(Data::CoarseHalves), by_comparing::<i32>(Data::Halves), by_comparing::<i64>(Data::Halves)];
    cases.extend(compared.into_iter().flatten());
    macro_rules! set_operations {
        ($($name:literal $method:ident)*) => {[$(
            Case::plain::<i32>($name, |gpu, input, output| {
                let half = input.len() / 2;
                input.slice(..half).$method(gpu, input.slice(half..), Less, output).map(Answer::Counted)
            })
            .on(Data::Halves)
        ),*]};
    }
    cases.extend(set_operations!("set_union" set_union_into "set_intersection" set_intersection_into "set_difference" set_difference_into));
    cases
}

fn by_radix<K: Sample + RadixKey>() -> [Case; 2] {
    [sort::<K>("sort"), top_50::<K>("topk50")]
}

fn by_comparing<T: Number>(halves: Data) -> [Case; 2] {
    [
        Case::plain::<T>("sort_by", |gpu, input, output| {
            input.sort_by_into(gpu, gpu!(|a, b| a < b), output).map(|()| Answer::Written)
        })
        .on(Data::Bits),
        Case::plain::<T>("merge", |gpu, input, output| {
            let half = input.len() / 2;
            input.slice(..half).merge_into(gpu, input.slice(half..), Less, output).map(|()| Answer::Written)
        })
        .on(halves),
    ]
}

fn sort<K: Sample + RadixKey>(name: &str) -> Case {
    Case::new::<K>(name, "sort", |gpu, input, output| {
        input.sort_into(gpu, Order::ASCENDING, output).map(|()| Answer::Written)
    })
    .on(Data::Bits)
}

fn pairs<K: Sample + RadixKey, V: Sample>(name: &'static str) -> Case {
    let share = 1.0 + size_of::<V>() as f64 / size_of::<K>() as f64;
    let case = with_values::<K, V>(
        name,
        name,
        |len| len,
        |gpu, keys, output, values, moved| {
            keys.sort_pairs_into(gpu, values, Order::ASCENDING, output, moved).map(|()| Answer::Written)
        },
    );
    case.reading(share).writing(share)
}

fn top_50<K: Sample + RadixKey>(name: &str) -> Case {
    top_k::<K>(name, "topk50", |_| 50)
}

fn top_k<K: Sample + RadixKey>(name: &str, peer: &'static str, k: fn(usize) -> usize) -> Case {
    with_values::<K, i32>(name, peer, k, |gpu, keys, output, _, indices| {
        let k = indices.len();
        keys.top_k_into(gpu, k, Order::DESCENDING, output, indices).map(|()| Answer::Front(k))
    })
}

fn row_top_50() -> Case {
    let case = with_values::<bf16, i32>(
        "row_topk50",
        "row_topk50",
        |len| 50 * (len / ROW_LEN),
        |gpu, keys, output, _, columns| {
            let (rows, places) = (keys.rows(keys.len() / ROW_LEN, ROW_LEN, ROW_LEN)?, columns.len());
            rows.top_k_into(gpu, 50, Order::DESCENDING, output, columns).map(|()| Answer::Front(places))
        },
    );
    case.on(Data::Bell)
}

/// Gets keys and their output, and then values and theirs.
type Job<K, V> = fn(&Gpu, Slice<K>, SliceMut<K>, Slice<V>, SliceMut<V>) -> Result<Answer<K>>;

struct WithValues<K, V> {
    job: Job<K, V>,
    values: DeviceVec<V>,
    moved: DeviceVec<V>,
}

/// Gives each key its index as a value. The job writes `written(len)` of them.
fn with_values<K: Sample, V: Sample>(
    name: &str,
    peer: &'static str,
    written: fn(usize) -> usize,
    job: Job<K, V>,
) -> Case {
    let case = Case::preparing::<K>(
        name,
        peer,
        Box::new(move |gpu, data, layout| {
            let values = counting(0..layout.len as i64).map(gpu!(|index| V::from_value(index))).collect(gpu)?;
            let task = WithValues { job, values, moved: DeviceVec::zeroed(gpu, written(layout.len))? };
            Ok(Box::new(Buffers::new(gpu, task, data, layout)?))
        }),
    );
    case.on(Data::Bits)
}

impl<K: Sample, V: Sample> Task<K> for WithValues<K, V> {
    fn run(&mut self, gpu: &Gpu, input: Slice<K>, output: SliceMut<K>) -> Result<Answer<K>> {
        (self.job)(gpu, input, output, self.values.as_slice(), self.moved.as_slice_mut())
    }

    fn digest(&self, gpu: &Gpu) -> Result<u64> {
        digest(gpu, self.moved.as_slice())
    }
}
