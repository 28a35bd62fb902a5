//! The kernels that this crate's own build compiles, so that users of them need no `build.rs`.
//!
//! Nothing here is ever called. It is all generic, so that the device pass of a dependent crate does not compile it
//! again.

use crate::{
    Offset, Result,
    ops::{BinaryOp, Primitive, TotalOrder, Within},
    prelude::*,
    uniform_offsets,
};
use core::hint::black_box;

#[allow(clippy::extra_unused_type_parameters)]
pub fn kernels<Wrapper>() {
    macro_rules! keep {
        ($function:ident: $($($argument:ty),+);+) => {
            $(black_box($function::<$($argument),+> as *const ());)+
        };
    }
    keep!(number: u8; u16; u32; u64; usize; i8; i16; i32; i64; isize; f32; f64);
    keep!(float: f32; f64);
    keep!(widened_sum: u8, u32; u8, u64; u16, u32; u16, u64; u32, u64; bool, usize; f32, f64);
    keep!(widened_sum: i8, i32; i8, i64; i16, i32; i16, i64; i32, i64);
    keep!(offsets: i32; u32; i64; u64);
    keep!(any_item: bool);
}

fn number<T: Primitive>(
    gpu: &Gpu,
    items: Slice<T>,
    flags: Slice<bool>,
    output: &mut DeviceVec<T>,
    range: Within<T>,
) -> Result<()>
where
    Product: BinaryOp<T>,
{
    any_item(gpu, items, flags, output, T::ZERO)?;
    items.sum(gpu)?;
    items.reduce(gpu, Product)?;
    items.reduce(gpu, Min)?;
    items.reduce(gpu, Max)?;
    items.min_element(gpu)?;
    items.max_element(gpu)?;
    items.min_element_by(gpu, Greater)?;
    items.max_element_by(gpu, Greater)?;
    items.inclusive_scan(gpu, Sum)?;
    items.inclusive_scan(gpu, Product)?;
    items.inclusive_scan(gpu, Min)?;
    items.inclusive_scan(gpu, Max)?;
    items.select(gpu, range)?;
    items.select(gpu, !range)?;
    items.position(gpu, range)?;
    items.position(gpu, !range)?;
    output.sequence(gpu)
}

fn any_item<T: Item + PartialEq>(
    gpu: &Gpu,
    items: Slice<T>,
    flags: Slice<bool>,
    output: &mut DeviceVec<T>,
    item: T,
) -> Result<()> {
    items.select_flagged(gpu, flags)?;
    items.unique(gpu)?;
    items.collect(gpu)?;
    output.fill(gpu, item)
}

fn float<T: Item>(gpu: &Gpu, items: Slice<T>) -> Result<()>
where
    TotalOrder: crate::ops::Compare<T>,
{
    items.min_element_by(gpu, TotalOrder)?;
    items.max_element_by(gpu, TotalOrder).map(drop)
}

fn widened_sum<T: Item, Wide: Primitive + From<T>>(gpu: &Gpu, items: Slice<T>) -> Result<()> {
    items.widen::<Wide>().sum(gpu)?;
    items.widen::<Wide>().inclusive_scan(gpu, Sum).map(drop)
}

fn offsets<T: Offset>(gpu: &Gpu, total: T, min: T, max: T) -> Result<DeviceVec<T>> {
    uniform_offsets(gpu, 0, total, min, max)
}
