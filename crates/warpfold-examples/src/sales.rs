//! Closures and a struct, for the tour.

use warpfold::{Result, prelude::*};

/// One line of a day's sales.
#[derive(Item, Clone, Copy, Debug)]
pub struct Sale {
    /// The price of one unit.
    pub price: f32,
    /// How many were sold.
    pub units: u32,
}

impl Sale {
    fn value(self) -> f32 {
        self.price * self.units as f32
    }
}

/// What was taken for goods that cost at least `floor`. The map runs inside the sum's kernel.
pub fn revenue(gpu: &Gpu, sales: Slice<Sale>, floor: f32) -> Result<Scalar<f32>> {
    sales.map(gpu!(move |sale| if sale.price >= floor { sale.value() } else { 0.0 })).sum(gpu)
}

/// The sale that brought in the most, and its index.
pub fn best_sale(gpu: &Gpu, sales: Slice<Sale>) -> Result<Scalar<Option<(usize, Sale)>>> {
    sales.max_element_by(gpu, gpu!(|a, b| a.value() < b.value()))
}

/// The sales of at least `units` units, in order.
pub fn bulk_sales(gpu: &Gpu, sales: Slice<Sale>, units: u32) -> Result<DeviceVec<Sale>> {
    sales.select(gpu, gpu!(move |sale| sale.units >= units))
}

/// The first number below `limit` whose square ends in these six digits. No buffer ever holds the numbers.
pub fn first_square_ending_in(gpu: &Gpu, digits: u64, limit: u64) -> Result<Scalar<Option<usize>>> {
    counting(0..limit).position(gpu, gpu!(move |n| (n % 1_000_000).pow(2) % 1_000_000 == digits))
}
