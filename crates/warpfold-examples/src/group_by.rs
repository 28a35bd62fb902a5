//! Filters, groups and aggregates columns. No step waits for the one before it, though each length is known only on
//! the device.

use core::ops::Range;
use warpfold::{Result, ops::BinaryOp, prelude::*, uniform};

/// A table of orders, by column.
pub struct Orders {
    /// Where each was placed.
    pub store: DeviceVec<u16>,
    /// On which day of the year, from 0.
    pub day: DeviceVec<u16>,
    /// What it cost.
    pub cents: DeviceVec<u32>,
}

/// The aggregates of a group of orders.
#[derive(Item, Clone, Copy, Debug, PartialEq)]
pub struct Takings {
    /// How many there are.
    pub orders: u64,
    /// What they cost together.
    pub cents: u64,
    /// What the dearest cost.
    pub largest: u32,
}

#[derive(Item, Clone, Copy)]
struct Merge;

impl BinaryOp<Takings> for Merge {
    const COMMUTATIVE: bool = true;

    fn combine(&self, a: Takings, b: Takings) -> Takings {
        Takings { orders: a.orders + b.orders, cents: a.cents + b.cents, largest: a.largest.max(b.largest) }
    }
}

impl Orders {
    /// `len` random orders at `stores` stores.
    pub fn generate(gpu: &Gpu, seed: u64, len: usize, stores: u16) -> Result<Self> {
        Ok(Self {
            store: uniform(seed, 0..stores, len)?.collect(gpu)?,
            day: uniform(seed.wrapping_add(1), 0..365, len)?.collect(gpu)?,
            cents: uniform(seed.wrapping_add(2), 100..=50_000, len)?.collect(gpu)?,
        })
    }

    /// `SELECT store, count(*), sum(cents), max(cents) WHERE day IN days GROUP BY store ORDER BY store`
    pub fn by_store(&self, gpu: &Gpu, days: Range<u16>) -> Result<(DeviceVec<u16>, DeviceVec<Takings>)> {
        let Range { start, end } = days;
        let wanted = self.day.map(gpu!(move |day| (start..end).contains(&day)));
        let kept = self.store.zip(&self.cents).select_flagged(gpu, wanted)?;

        let (store, cents) = (kept.map(gpu!(|(store, _)| store)), kept.map(gpu!(|(_, cents)| cents)));
        let (store, cents) = store.sort_pairs(gpu, cents, Order::ASCENDING)?;

        let takings = cents.map(gpu!(|cents| Takings { orders: 1, cents: cents.into(), largest: cents }));
        takings.by_key(&store).reduce(gpu, Merge)
    }
}
