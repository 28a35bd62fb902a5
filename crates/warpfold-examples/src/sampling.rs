//! Draws a language model's next tokens, by top-k and top-p sampling.

use alloc::format;
use warpfold::{
    Argument, Error, Kernel, Result, Shape, Sink, Source, bf16, block::Block, math, prelude::*, source::Uniform,
    uniform, warp::Warp,
};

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

/// What has been drawn for one row. It starts as zeroes.
#[derive(Item, Clone, Copy, Debug)]
pub struct Drawn {
    /// How many tokens. Each count has random numbers of its own, so each replay of a graph draws anew.
    pub count: u64,
    /// The latest.
    pub token: usize,
}

impl Sampler {
    /// Queues drawing the next token for each row of `logits`.
    pub fn draw(self, gpu: &Gpu, logits: Slice<bf16>, drawn: SliceMut<Drawn>) -> Result<()> {
        let (Self { vocabulary, top_k, top_p, seed }, rows) = (self, drawn.len());
        let k = top_k.min(vocabulary);
        if k == 0 || !(top_p > 0.0 && top_p <= 1.0) || rows.checked_mul(vocabulary) != Some(logits.len()) {
            let needs = "whole rows of logits, a top-k of at least 1, and a top-p above 0 and up to 1";
            return Err(Error::InvalidArgument(format!("sampling needs {needs}, but got {self:?}")));
        }
        let (best, tokens) = logits.rows(rows, vocabulary, vocabulary)?.top_k(gpu, k, Order::DESCENDING)?;
        let (best, tokens, shares) = (best.as_slice(), tokens.as_slice(), uniform(seed, 0.0..1.0, rows)?);
        let shape = Shape::new(rows.try_into().unwrap_or(u32::MAX), LANES as u32);
        gpu.launch(shape, Choose { best, tokens, k, top_p, shares, drawn })
    }
}

const LANES: usize = 32;

/// A warp chooses among the `k` likeliest tokens of a row, which are in order.
#[derive(Argument)]
struct Choose<'a> {
    best: Slice<'a, bf16>,
    tokens: Slice<'a, usize>,
    k: usize,
    top_p: f32,
    shares: Uniform<'a, f32>,
    drawn: SliceMut<'a, Drawn>,
}

// SAFETY: the lanes agree on every condition around a collective. Only the first touches the row's `Drawn`.
unsafe impl Kernel for Choose<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (warp, row, k) = (block.warp(), block.index() as usize, self.k);
        let before = if warp.lane() == 0 { self.drawn.as_slice().get(block, row) } else { None };
        let logit = |rank| self.best.get(block, row * k + rank).map_or(0.0, bf16::to_f32);
        let greatest = logit(0);
        let weight = |rank| math::exp(logit(rank) - greatest);

        let (_, total) = reach(warp, k, weight, f32::INFINITY);
        let (_, nucleus) = reach(warp, k, weight, self.top_p * total);
        let count = warp.shuffle(before.map_or(0, |before| before.count + 1), 0);
        let share = self.shares.at(count).get(block, row).unwrap_or(0.0);
        let (rank, _) = reach(warp, k, weight, share * nucleus);
        if let (0, Some(token)) = (warp.lane(), self.tokens.get(block, row * k + rank)) {
            self.drawn.set(block, row, Drawn { count, token });
        }
    }
}

/// The first rank below `k` at which the running sum of weights reaches `goal`, or else the last; and that sum.
#[inline(always)]
fn reach(warp: Warp<'_>, k: usize, weight: impl Fn(usize) -> f32, goal: f32) -> (usize, f32) {
    let mut before = 0.0;
    for first in (0..k).step_by(LANES) {
        let rank = first + warp.lane() as usize;
        let sum = before + warp.inclusive_scan(weight(rank.min(k - 1)), Sum);
        if let Some(lane) = warp.position(sum >= goal || rank == k - 1) {
            return (first + lane as usize, warp.shuffle(sum, lane));
        }
        before = warp.shuffle(sum, LANES as u32 - 1);
    }
    (0, 0.0)
}

/// Logits with a long upper tail, as a model's have.
pub fn random_logits(gpu: &Gpu, seed: u64, len: usize) -> Result<DeviceVec<bf16>> {
    uniform(seed, 0.0..1.0f32, len)?.map(gpu!(|share| bf16::from_f32(-1.5 * math::ln(1.0 - share)))).collect(gpu)
}
