//! The README's closure, and a call of another library's generic function on a type that it does not export.
#![no_std]

use warpfold::{Result, prelude::*};

pub fn revenue(gpu: &Gpu, price: Slice<f32>, units: Slice<u32>, floor: f32) -> Result<Scalar<f32>> {
    price.zip(units).map(gpu!(move |(p, n)| if p >= floor { p * n as f32 } else { 0.0 })).sum(gpu)
}

pub fn bargains(gpu: &Gpu, price: Slice<f32>) -> Result<Scalar<usize>> {
    tally::count_below(gpu, price, 5.0)
}

warpfold::export!(revenue, bargains);
