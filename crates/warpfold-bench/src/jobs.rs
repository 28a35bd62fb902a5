//! One call of the public API each, from an input to an output of the same length.

use crate::data::{Affine, Number, Sample, digest};
use warpfold::{Argument, Kernel, Result, Shape, block::Block, prelude::*, uniform_offsets_into};

/// What a job leaves.
pub enum Answer<T> {
    /// One item.
    Total(Scalar<T>),
    /// One sum that is wider than the items.
    WideTotal(Scalar<u64>),
    /// A sum of 16-bit floats.
    FloatTotal(Scalar<f32>),
    /// A number of items.
    Count(Scalar<usize>),
    /// Yes or no.
    Verdict(Scalar<bool>),
    /// Two indices and items.
    Ends(Scalar<Option<[(usize, T); 2]>>),
    /// An index and an item.
    Element(Scalar<Option<(usize, T)>>),
    /// An index.
    Position(Scalar<Option<usize>>),
    /// That many items of the output.
    Counted(Scalar<usize>),
    /// So many items of the output.
    Front(usize),
    /// The whole output.
    Written,
    /// Only a buffer of the job's own.
    Elsewhere,
}

impl<T: Sample> Answer<T> {
    /// Waits until the host has the result, and all output is written. Returns a digest of that result.
    pub fn wait(&self, gpu: &Gpu) -> Result<u64> {
        Ok(match self {
            Self::Total(total) => total.get()?.digest(),
            Self::WideTotal(total) => total.get()?,
            Self::FloatTotal(total) => total.get()?.digest(),
            Self::Count(count) => count.get()? as u64,
            Self::Verdict(verdict) => verdict.get()?.into(),
            Self::Ends(ends) => ends.get()?.map_or(u64::MAX, |[least, greatest]| (least.0 << 32 ^ greatest.0) as u64),
            Self::Element(element) => {
                element.get()?.map_or(u64::MAX, |(index, item)| (index as u64) << 32 ^ item.digest())
            }
            Self::Position(position) => position.get()?.map_or(u64::MAX, |index| index as u64),
            Self::Counted(count) => gpu.wait().and(count.get())? as u64,
            Self::Front(len) => gpu.wait().map(|()| *len as u64)?,
            Self::Written | Self::Elsewhere => gpu.wait().map(|()| 0)?,
        })
    }

    /// How many items of the output were written.
    pub fn written(&self, len: usize) -> Result<usize> {
        match self {
            Self::Counted(count) => count.get(),
            Self::Front(len) => Ok(*len),
            Self::Written => Ok(len),
            _ => Ok(0),
        }
    }

    /// A digest of the result and the output.
    pub fn digest(&self, gpu: &Gpu, output: Slice<T>) -> Result<u64> {
        Ok(self.wait(gpu)?.wrapping_add(digest(gpu, output.slice(..self.written(output.len())?))?))
    }
}

/// Queues a kernel that does nothing: the least that any launch costs.
pub fn empty(gpu: &Gpu) -> Result<()> {
    #[derive(Argument)]
    struct Empty(u32);

    // SAFETY: it does nothing.
    unsafe impl Kernel for Empty {
        fn run(&self, _: Block<'_>) {}
    }
    gpu.launch(Shape::new(1, 32), Empty(0))
}

type Done<T> = Result<Answer<T>>;

pub fn sum<T: Number>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Done<T> {
    input.sum(gpu).map(Answer::Total)
}

pub fn sum_closure<T: Number>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Done<T> {
    input.fold(gpu, T::ZERO, gpu!(|a, b| a.plus(b))).map(Answer::Total)
}

pub fn sum_mapped(gpu: &Gpu, input: Slice<i32>, _: SliceMut<i32>) -> Done<i32> {
    input.map(gpu!(|x| 3 * x + 1)).sum(gpu).map(Answer::Total)
}

pub fn sum_widened(gpu: &Gpu, input: Slice<u8>, _: SliceMut<u8>) -> Done<u8> {
    input.widen::<u64>().sum(gpu).map(Answer::WideTotal)
}

/// The inner product of the input's two halves.
pub fn sum_zip(gpu: &Gpu, input: Slice<i32>, _: SliceMut<i32>) -> Done<i32> {
    let half = input.len() / 2;
    input.slice(..half).zip(input.slice(half..2 * half)).map(gpu!(|(a, b)| a * b)).sum(gpu).map(Answer::Total)
}

pub fn compose(gpu: &Gpu, input: Slice<Affine>, _: SliceMut<Affine>) -> Done<Affine> {
    input.fold(gpu, Affine::IDENTITY, gpu!(|a, b| a.then(b))).map(Answer::Total)
}

pub fn argmax<T: Number>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Done<T> {
    input.max_element(gpu).map(Answer::Element)
}

pub fn argmax_closure(gpu: &Gpu, input: Slice<i32>, _: SliceMut<i32>) -> Done<i32> {
    input.max_element_by(gpu, gpu!(|a, b| a < b)).map(Answer::Element)
}

pub fn scan<T: Number>(gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Done<T> {
    input.exclusive_scan_into(gpu, T::ZERO, Sum, output).map(|_| Answer::Written)
}

pub fn scan_closure(gpu: &Gpu, input: Slice<i32>, output: SliceMut<i32>) -> Done<i32> {
    input.exclusive_scan_into(gpu, 0, gpu!(|a, b| a.wrapping_add(b)), output).map(|_| Answer::Written)
}

pub fn scan_mapped(gpu: &Gpu, input: Slice<i32>, output: SliceMut<i32>) -> Done<i32> {
    input.map(gpu!(|x| 3 * x + 1)).exclusive_scan_into(gpu, 0, Sum, output).map(|_| Answer::Written)
}

pub fn scan_compose(gpu: &Gpu, input: Slice<Affine>, output: SliceMut<Affine>) -> Done<Affine> {
    input.exclusive_scan_into(gpu, Affine::IDENTITY, gpu!(|a, b| a.then(b)), output).map(|_| Answer::Written)
}

pub fn select<T: Number, const BELOW: i64>(gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Done<T> {
    select_below(gpu, input, T::from_value(BELOW), output)
}

fn select_below<T: Number>(gpu: &Gpu, input: Slice<T>, limit: T, output: SliceMut<T>) -> Done<T> {
    input.select_into(gpu, gpu!(move |x| x < limit), output).map(Answer::Counted)
}

pub fn select_range<T: Number>(gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Done<T> {
    input.select_into(gpu, within(..T::from_value(50)), output).map(Answer::Counted)
}

pub fn select_mapped(gpu: &Gpu, input: Slice<i32>, output: SliceMut<i32>) -> Done<i32> {
    input.map(gpu!(|x| 3 * x + 1)).select_into(gpu, gpu!(|x| x < 150), output).map(Answer::Counted)
}

pub fn unique<T: Number>(gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Done<T> {
    input.unique_into(gpu, output).map(Answer::Counted)
}

pub fn find<T: Number>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Done<T> {
    let needle = T::from_value(100);
    input.position(gpu, gpu!(move |x| x == needle)).map(Answer::Position)
}

pub fn find_range<T: Number>(gpu: &Gpu, input: Slice<T>, _: SliceMut<T>) -> Done<T> {
    input.position(gpu, equal_to(T::from_value(100))).map(Answer::Position)
}

pub fn fill<T: Number>(gpu: &Gpu, _: Slice<T>, mut output: SliceMut<T>) -> Done<T> {
    output.fill(gpu, T::from_value(7)).map(|()| Answer::Written)
}

pub fn sequence<T: Number>(gpu: &Gpu, _: Slice<T>, mut output: SliceMut<T>) -> Done<T> {
    output.sequence(gpu).map(|()| Answer::Written)
}

pub fn transform<T: Number>(gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Done<T> {
    input.map(gpu!(|x| x.plus(x))).collect_into(gpu, output).map(|()| Answer::Written)
}

pub fn offsets(gpu: &Gpu, input: Slice<i32>, output: SliceMut<i32>) -> Done<i32> {
    uniform_offsets_into(gpu, 1, input.len() as i32, 1, 16, output).map(Answer::Counted)
}
