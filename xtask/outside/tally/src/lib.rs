//! A closure library with a generic function, which it exports for `i32` only.
#![no_std]

use warpfold::{Result, ops::Primitive, prelude::*};

pub fn count_below<T: Primitive>(gpu: &Gpu, items: Slice<T>, limit: T) -> Result<Scalar<usize>> {
    items.count_if(gpu, gpu!(move |item| item < limit))
}

warpfold::export!(count_below::<i32>);
