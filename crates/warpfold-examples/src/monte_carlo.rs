//! Estimates π from random samples. Drawing, evaluating and summing are one kernel, and no buffer holds a sample.

use warpfold::{Result, math, ops::BinaryOp, prelude::*, uniform};

/// What is kept of any number of samples.
#[derive(Item, Clone, Copy, Debug)]
pub struct Statistics {
    /// How many there are.
    pub count: u64,
    sum: f64,
    sum_of_squares: f64,
    /// The least of them.
    pub min: f64,
    /// The greatest of them.
    pub max: f64,
}

impl Statistics {
    fn of(sample: f64) -> Self {
        Self { count: 1, sum: sample, sum_of_squares: sample * sample, min: sample, max: sample }
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// How far the mean is likely to be from the true one.
    pub fn standard_error(&self) -> f64 {
        let variance = (self.sum_of_squares - self.sum * self.mean()) / (self.count - 1) as f64;
        math::sqrt(variance / self.count as f64)
    }
}

#[derive(Item, Clone, Copy)]
struct Pool;

impl BinaryOp<Statistics> for Pool {
    const COMMUTATIVE: bool = true;

    fn combine(&self, a: Statistics, b: Statistics) -> Statistics {
        Statistics {
            count: a.count + b.count,
            sum: a.sum + b.sum,
            sum_of_squares: a.sum_of_squares + b.sum_of_squares,
            min: a.min.min(b.min),
            max: a.max.max(b.max),
        }
    }
}

/// Samples 4 / (1 + x²), whose mean from 0 to 1 is π. No samples give `None`.
pub fn estimate_pi(gpu: &Gpu, seed: u64, samples: usize) -> Result<Scalar<Option<Statistics>>> {
    uniform(seed, 0.0..1.0f64, samples)?.map(gpu!(|x| Statistics::of(4.0 / (1.0 + x * x)))).reduce(gpu, Pool)
}
