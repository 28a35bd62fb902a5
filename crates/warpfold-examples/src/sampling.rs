//! Draws a language model's next tokens, by top-k and top-p sampling.

use alloc::format;
use warpfold::{Error, Result, bf16, math, prelude::*, uniform};

/// How tokens are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// How many logits a row has.
    pub vocabulary: usize,
    /// Only this many of the likeliest tokens are candidates.
    pub top_k: usize,
    /// Of those, only the fewest that together have this share of their probability.
    pub top_p: f32,
    /// One seed gives the same draws on every run.
    pub seed: u64,
}

impl Sampler {
    /// Queues drawing a token for each row of `logits`. It advances `step`, so each replay of a graph draws anew.
    pub fn draw(self, gpu: &Gpu, logits: Slice<bf16>, step: &mut Scalar<u64>) -> Result<DeviceVec<usize>> {
        let Self { vocabulary, top_k, top_p, seed } = self;
        let k = top_k.min(vocabulary);
        if k == 0 || !(top_p > 0.0 && top_p <= 1.0) || !logits.len().is_multiple_of(vocabulary) {
            let needs = "whole rows of logits, a top-k of at least 1, and a top-p above 0 and up to 1";
            return Err(Error::InvalidArgument(format!("sampling needs {needs}, but got {self:?}")));
        }
        let rows = logits.len() / vocabulary;
        let (best, tokens) = logits.rows(rows, vocabulary, vocabulary)?.top_k(gpu, k, Order::DESCENDING)?;

        step.increment(gpu)?;
        let choose = gpu!(with(best = &best, tokens = &tokens) move |(row, draw)| {
            let logit = |rank| best.get(row * k + rank).to_f32();
            let greatest = logit(0);
            let weights = (0..k).map(|rank| math::exp(logit(rank) - greatest));
            let (_, nucleus) = reach(weights.clone(), top_p * weights.clone().sum::<f32>());
            tokens.get(row * k + reach(weights, draw * nucleus).0)
        });
        uniform(seed, 0.0..1.0f32, rows)?.at(&*step).enumerate().map(choose).collect(gpu)
    }
}

/// The first index at which the running sum of `weights` reaches `goal`, or else the last; and that sum.
fn reach(weights: impl Iterator<Item = f32>, goal: f32) -> (usize, f32) {
    let (mut last, mut sum) = (0, 0.0);
    for (index, weight) in weights.enumerate() {
        (last, sum) = (index, sum + weight);
        if sum >= goal {
            break;
        }
    }
    (last, sum)
}

/// Logits with a long upper tail, as a model's have.
pub fn random_logits(gpu: &Gpu, seed: u64, len: usize) -> Result<DeviceVec<bf16>> {
    uniform(seed, 0.0..1.0f32, len)?.map(gpu!(|share| bf16::from_f32(-1.5 * math::ln(1.0 - share)))).collect(gpu)
}
