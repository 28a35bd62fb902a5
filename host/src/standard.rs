//! The kernels that this crate's own build compiles, so that users of them need no `build.rs`.
//!
//! Nothing here is ever called. It is all generic, so that the device pass of a dependent crate does not compile it
//! again.
#![allow(clippy::extra_unused_type_parameters)]

use crate::{
    Argument, AtomicInteger, Index, Offset, Result,
    algorithms::Binned,
    bf16, f16,
    ops::{BinaryOp, Compare, Number, Primitive, RadixKey, TotalOrder, UnorderedSum, Within},
    prelude::*,
    source::{Drawable, Summand},
    uniform, uniform_offsets,
};
use core::hint::black_box;

macro_rules! keep {
    ($function:ident: $($($argument:ty),+);+) => {
        $(black_box($function::<$($argument),+> as *const ());)+
    };
}

// The four parts are compiled side by side. They are of about one size, and share hardly any kernel.

pub fn sorts<Unused>() {
    keep!(sorting: u8; u16; u32; u64; usize; i8; i16; i32; i64; isize; f16; bf16; f32; f64; bool);
}

pub fn segmented<Unused>() {
    // Integers of one size share these kernels.
    keep!(segments: u8; u16; u32; u64; f32; f64);
    keep!(segment_queries: f16; bf16);
    keep!(offsets: i32; u32; i64; u64);
}

pub fn narrow_items<Unused>() {
    keep!(primitive: u8; u16; i8; i16);
    keep!(number: f16; bf16);
    keep!(float: f16; bf16);
    keep!(widened_sum: u8, u32; u8, u64; u16, u32; u16, u64; bool, usize; i8, i32; i8, i64; i16, i32; i16, i64);
    keep!(any_item: bool);
    keep!(comparing: u8, Less; u16, Less; f16, Less; bf16, Less; f16, Greater; bf16, Greater);
}

pub fn wide_items<Unused>() {
    keep!(primitive: u32; u64; usize; i32; i64; isize; f32; f64);
    keep!(float: f32; f64);
    keep!(widened_sum: u32, u64; i32, i64; f32, f64);
    keep!(atomic_integer: u32; u64; usize; i32; i64);
    keep!(atomic_float: f32; f64);
    keep!(comparing: u32, Less; u64, Less; f32, Less; f64, Less; f32, Greater; f64, Greater);
    black_box(Scalar::<u64>::increment as *const ());
}

fn any<T>() -> T {
    black_box(None).expect("nothing here is called")
}

/// Runs a statement with each type of index.
macro_rules! with_indices {
    (|$indices:ident| $call:expr) => {
        with_indices!(|$indices| $call; u32 i32 usize)
    };
    (|$indices:ident| $call:expr; $($index:ty)*) => {$({
        let $indices = indices::<$index>();
        $call?;
    })*};
}

fn indices<I: Index>() -> Slice<'static, I> {
    any()
}

fn any_item<T: Item + PartialEq>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>) -> Result<()> {
    items.select_flagged(gpu, any::<Slice<bool>>())?;
    items.unique(gpu)?;
    items.collect(gpu)?;
    items.rev().collect(gpu)?;
    items.step_by(1).collect(gpu)?;
    items.equal(gpu, items)?;
    with_indices!(|indices| items.gather(indices).collect(gpu));
    with_indices!(|indices| items.scatter_into(gpu, indices, &mut *output));
    output.reverse_in_place(gpu)?;
    output.fill(gpu, any())
}

fn number<T: Binned + Summand>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>, range: Within<T>) -> Result<()>
where
    Product: BinaryOp<T::Total>,
{
    any_item(gpu, items, output)?;
    items.sum(gpu)?;
    items.reduce(gpu, Min)?;
    items.reduce(gpu, Max)?;
    items.min_element(gpu)?;
    items.max_element(gpu)?;
    items.min_element_by(gpu, Greater)?;
    items.max_element_by(gpu, Greater)?;
    items.minmax_element(gpu)?;
    items.inclusive_sum(gpu)?;
    items.inclusive_scan(gpu, Min)?;
    items.inclusive_scan(gpu, Max)?;
    items.select(gpu, range)?;
    items.position(gpu, range)?;
    items.count_if(gpu, range)?;
    items.inner_product(gpu, items)?;
    items.is_sorted(gpu)?;
    items.lower_bounds(gpu, items)?;
    items.histogram_even(gpu, .., 1)?;
    items.histogram(gpu, items)?;
    output.replace_in_place(gpu, range, any())?;
    output.partition_in_place(gpu, range).map(drop)
}

fn primitive<T: Primitive + Binned + Drawable>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>) -> Result<()>
where
    Product: BinaryOp<T>,
{
    number(gpu, items, output, any())?;
    items.reduce(gpu, Product)?;
    items.inclusive_scan(gpu, Product)?;
    items.adjacent_difference().collect(gpu)?;
    uniform::<T>(0, .., 0)?.collect(gpu)?;
    output.sequence(gpu)
}

fn float<T: Number>(gpu: &Gpu, items: Slice<T>) -> Result<()>
where
    TotalOrder: Compare<T>,
{
    items.sort_by(gpu, TotalOrder)?;
    items.min_element_by(gpu, TotalOrder)?;
    items.max_element_by(gpu, TotalOrder).map(drop)
}

fn atomic_integer<T: Item + AtomicInteger>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>) -> Result<()> {
    with_indices!(|indices| items.scatter_reduce_into(gpu, indices, Sum, &mut *output));
    with_indices!(|indices| items.scatter_reduce_into(gpu, indices, Min, &mut *output));
    with_indices!(|indices| items.scatter_reduce_into(gpu, indices, Max, &mut *output));
    Ok(())
}

fn atomic_float<T: Item + crate::AtomicNumber>(gpu: &Gpu, items: Slice<T>, output: &mut DeviceVec<T>) -> Result<()> {
    with_indices!(|indices| items.scatter_reduce_into(gpu, indices, UnorderedSum, &mut *output));
    Ok(())
}

fn widened_sum<T: Item, Wide: Primitive + From<T>>(gpu: &Gpu, items: Slice<T>) -> Result<()> {
    items.widen::<Wide>().sum(gpu)?;
    items.widen::<Wide>().inclusive_scan(gpu, Sum).map(drop)
}

fn offsets<T: Offset>(gpu: &Gpu, total: T, min: T, max: T) -> Result<DeviceVec<T>> {
    let (offsets, items) = (any::<Slice<T>>(), any::<Slice<u8>>());
    crate::expand(gpu, offsets, 0)?.collect(gpu)?;
    items.run_length_encode::<T>(gpu)?;
    items.run_length_decode(gpu, offsets, 0)?;
    uniform_offsets(gpu, 0, total, min, max)
}

fn segment_queries<T: Number + Summand>(
    gpu: &Gpu,
    items: Slice<T>,
    offsets: Slice<u32>,
    range: Within<T>,
) -> Result<()> {
    items.segments(offsets).sum(gpu)?;
    items.segments(offsets).min_element(gpu)?;
    items.segments(offsets).max_element(gpu)?;
    items.segments(offsets).position(gpu, range)?;
    items.by_key(offsets).sum(gpu)?;
    items.by_key(offsets).unique(gpu)?;
    items.run_length_decode(gpu, offsets, 0).map(drop)
}

fn segments<T: Primitive>(gpu: &Gpu, items: Slice<T>, offsets: Slice<u32>) -> Result<()>
where
    Product: BinaryOp<T>,
{
    macro_rules! with_operators {
        ($($op:expr),+) => {$(
            items.segments(offsets).fold(gpu, T::ZERO, $op)?;
            items.segments(offsets).inclusive_scan(gpu, $op)?;
            items.by_key(offsets).reduce(gpu, $op)?;
        )+};
    }
    with_operators!(Sum, Product, Min, Max);
    segment_queries(gpu, items, offsets, any())
}

/// Sorting rows with padding takes every kernel that other radix sorts do.
fn sorting<K: RadixKey>(gpu: &Gpu, keys: Slice<K>, order: Order) -> Result<()> {
    let rows = keys.rows(any(), any(), any())?;
    rows.sort(gpu, order)?;
    rows.sort_pairs(gpu, any::<Slice<u8>>(), order)?;
    rows.sort_pairs(gpu, any::<Slice<u16>>(), order)?;
    rows.sort_pairs(gpu, any::<Slice<u32>>(), order)?;
    rows.sort_pairs(gpu, any::<Slice<u64>>(), order)?;
    keys.top_k(gpu, any(), order).map(drop)
}

fn comparing<T: Item, C: Compare<T> + Argument>(gpu: &Gpu, items: Slice<T>, less: C) -> Result<()> {
    items.sort_by(gpu, less)?;
    items.merge(gpu, items, less)?;
    items.set_union(gpu, items, less).map(drop)
}
