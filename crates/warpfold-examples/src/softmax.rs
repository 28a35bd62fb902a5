//! A kernel of your own: the softmax of each row, written with the block collectives.

use alloc::format;
use warpfold::{Argument, Error, Kernel, Result, Shape, Sink, Source, block::Block, math, prelude::*};

const MOST_THREADS: usize = 256;
const MOST_BLOCKS: usize = 1 << 16;

/// A block takes a row at a time.
#[derive(Argument)]
struct Softmax<'a> {
    input: Slice<'a, f32>,
    output: SliceMut<'a, f32>,
    rows: usize,
    columns: usize,
}

// SAFETY: all threads of a block take the same rows, and so reach each reduction. Each writes items of its own.
unsafe impl Kernel for Softmax<'_> {
    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        for row in (block.index() as usize..self.rows).step_by(block.blocks() as usize) {
            let start = row * self.columns;
            let indices = (start + block.thread() as usize..start + self.columns).step_by(block.threads() as usize);
            let items = indices.clone().filter_map(|index| self.input.get(block, index));

            // With the greatest taken off, no `exp` overflows.
            let greatest = block.reduce(items.clone().fold(f32::NEG_INFINITY, f32::max), Max);
            let weights = items.map(|item| math::exp(item - greatest));
            let total: f32 = block.reduce(weights.clone().sum(), Sum);
            for (index, weight) in indices.zip(weights) {
                self.output.set(block, index, weight / total);
            }
        }
    }
}

/// The softmax of each row of `columns` items.
pub fn softmax(gpu: &Gpu, input: Slice<f32>, columns: usize) -> Result<DeviceVec<f32>> {
    if columns == 0 || !input.len().is_multiple_of(columns) {
        return Err(Error::InvalidArgument(format!("{} items make no rows of {columns}", input.len())));
    }
    let (rows, mut output) = (input.len() / columns, DeviceVec::zeroed(gpu, input.len())?);
    let shape = Shape::new(rows.clamp(1, MOST_BLOCKS) as u32, columns.min(MOST_THREADS).next_multiple_of(32) as u32);
    gpu.launch(shape, Softmax { input, output: output.slice_mut(..), rows, columns })?;
    Ok(output)
}
