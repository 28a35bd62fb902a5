//! The benchmark matrix, less its sizes.

use crate::{
    Answer,
    data::{Affine, Data, Layout, Number, Sample, generate},
    jobs,
};
use alloc::{boxed::Box, format, string::String, vec::Vec};
use warpfold::{Result, prelude::*};

/// The longest input. A shorter one is repeated through as many items.
pub const MAX_LEN: usize = 1 << 28;

type Job<T> = fn(&Gpu, Slice<T>, SliceMut<T>) -> Result<Answer<T>>;

type Prepare = dyn Fn(&Gpu, Data, Layout) -> Result<Box<dyn Prepared>>;

/// One row of the matrix.
pub struct Case {
    /// Such as `scan_offset_i32`.
    pub name: String,
    /// What the peer calls the same job, and its item type.
    pub peer: (&'static str, &'static str),
    /// What the input holds.
    pub data: Data,
    /// Items by which input and output start past an aligned address.
    pub offset: usize,
    /// Items by which the input falls short of a power of two.
    pub shortfall: usize,
    /// Bytes in an item.
    pub item_bytes: usize,
    /// The share of the input that the job must read.
    pub reads: f64,
    /// How many items the job must write for each that its answer counts.
    pub writes: f64,
    /// Whether it works on its output, which starts as a copy of the input.
    pub is_in_place: bool,
    /// Its only lengths, if it does not take those of the matrix.
    pub lens: Option<&'static [usize]>,
    pub(crate) prepare: Box<Prepare>,
}

impl Case {
    /// Where the inputs of about `len` items lie.
    pub fn layout(&self, len: usize) -> Layout {
        Layout { len: len - self.shortfall, stride: len.next_multiple_of(256) + 256, offset: self.offset }
    }

    /// Makes the buffers.
    pub fn prepare(&self, gpu: &Gpu, layout: Layout) -> Result<Box<dyn Prepared>> {
        let mut work = (self.prepare)(gpu, self.data, layout)?;
        if self.is_in_place {
            work.work_in_place();
        }
        Ok(work)
    }

    pub(crate) fn new<T: Sample>(name: &str, peer: &'static str, job: Job<T>) -> Self {
        Self::preparing::<T>(
            name,
            peer,
            Box::new(move |gpu, data, layout| Ok(Box::new(Buffers::new(gpu, job, data, layout)?))),
        )
    }

    pub(crate) fn preparing<T: Sample>(name: &str, peer: &'static str, prepare: Box<Prepare>) -> Self {
        Self {
            name: format!("{name}_{}", T::NAME),
            peer: (peer, T::NAME),
            data: if T::NAME.starts_with('f') { Data::Centred } else { Data::Random },
            offset: 0,
            shortfall: 0,
            item_bytes: size_of::<T>(),
            reads: 1.0,
            writes: 1.0,
            is_in_place: false,
            lens: None,
            prepare,
        }
    }

    pub(crate) fn plain<T: Sample>(name: &'static str, job: Job<T>) -> Self {
        Self::new(name, name, job)
    }

    pub(crate) fn on(self, data: Data) -> Self {
        Self { data, ..self }
    }

    pub(crate) fn reading(self, reads: f64) -> Self {
        Self { reads, ..self }
    }

    pub(crate) fn writing(self, writes: f64) -> Self {
        Self { writes, ..self }
    }

    pub(crate) fn in_place(self) -> Self {
        Self { is_in_place: true, ..self }
    }
}

/// Every case.
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    cases.extend([integers::<u8>(), integers::<i16>(), integers::<i32>(), integers::<i64>()].into_iter().flatten());
    cases.extend([numbers::<f32>(), numbers::<f64>()].into_iter().flatten());
    cases.extend([awkward::<u8>(), awkward::<i32>()].into_iter().flatten());
    cases.extend([
        Case::plain("uniform_offsets", jobs::offsets).reading(0.0),
        Case::plain("sum_mapped", jobs::sum_mapped),
        Case::plain("sum_widened", jobs::sum_widened),
        Case::plain("sum_zip", jobs::sum_zip),
        Case::new("argmax_closure", "argmax", jobs::argmax_closure),
        Case::new("argmax_ascending", "argmax", jobs::argmax::<i32>).on(Data::Ascending),
        Case::plain("scan_closure", jobs::scan_closure),
        Case::plain("scan_mapped", jobs::scan_mapped),
        Case::plain("select50_mapped", jobs::select_mapped),
        Case::new("select50_sorted", "select50", jobs::select::<i32, 50>).on(Data::Sorted),
        Case::new("unique_constant", "unique", jobs::unique::<i32>).on(Data::Constant),
        Case::new("unique_skewed", "unique", jobs::unique::<i32>).on(Data::Skewed),
        Case::plain::<Affine>("reduce", jobs::compose),
        Case::plain::<Affine>("scan", jobs::scan_compose),
    ]);
    cases.extend(crate::breadth::cases());
    cases.extend(crate::segments::cases());
    cases.extend(crate::sorting::cases());
    cases
}

fn numbers<T: Number>() -> Vec<Case> {
    Vec::from([
        Case::plain("sum", jobs::sum::<T>),
        Case::plain("argmax", jobs::argmax::<T>),
        Case::plain("scan", jobs::scan::<T>),
    ])
}

fn integers<T: Number>() -> Vec<Case> {
    let mut cases = numbers::<T>();
    cases.extend([
        Case::plain("select50", jobs::select::<T, 50>),
        Case::plain("select1", jobs::select::<T, 1>),
        Case::plain("unique", jobs::unique::<T>),
        Case::new("find_none", "find", jobs::find::<T>),
        Case::new("find_1pct", "find", jobs::find::<T>).on(Data::Needle).reading(0.01),
        Case::plain("fill", jobs::fill::<T>).reading(0.0),
        Case::plain("sequence", jobs::sequence::<T>).reading(0.0),
        Case::plain("transform", jobs::transform::<T>),
    ]);
    cases
}

/// Odd lengths, views that start one item in, and the other way to spell an operator or a predicate.
fn awkward<T: Number>() -> Vec<Case> {
    let jobs: [(_, _, Job<T>); 5] = [
        ("sum", "sum", jobs::sum),
        ("argmax", "argmax", jobs::argmax),
        ("scan", "scan", jobs::scan),
        ("select50", "select50", jobs::select::<T, 50>),
        ("find_none", "find", jobs::find),
    ];
    let mut cases = Vec::new();
    for (name, peer, job) in jobs {
        cases.push(Case { shortfall: 3, ..Case::new(&format!("{name}_odd"), peer, job) });
        cases.push(Case { offset: 1, ..Case::new(&format!("{name}_offset"), peer, job) });
    }
    cases.extend([
        Case::plain("sum_closure", jobs::sum_closure::<T>),
        Case::new("select50_range", "select50", jobs::select_range::<T>),
        Case::new("find_none_range", "find", jobs::find_range::<T>),
    ]);
    cases
}

/// Something to time.
pub trait Work {
    /// Queues the job on the next copy of the input.
    fn queue(&mut self, gpu: &Gpu) -> Result<()>;

    /// Waits as a user who needs the result would.
    fn wait(&self, gpu: &Gpu) -> Result<()>;
}

/// A case with its buffers.
pub trait Prepared: Work {
    /// Runs the job on the first copy. Returns a digest of all it gives, and how many items it wrote.
    fn check(&mut self, gpu: &Gpu) -> Result<(u64, usize)>;

    /// Has each check start the output as a copy of the input.
    fn work_in_place(&mut self) {}
}

/// A job, with any buffer of its own.
pub(crate) trait Task<T> {
    fn run(&mut self, gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Result<Answer<T>>;

    fn reset(&mut self, _gpu: &Gpu) -> Result<()> {
        Ok(())
    }

    fn digest(&self, _gpu: &Gpu) -> Result<u64> {
        Ok(0)
    }
}

impl<T> Task<T> for Job<T> {
    fn run(&mut self, gpu: &Gpu, input: Slice<T>, output: SliceMut<T>) -> Result<Answer<T>> {
        self(gpu, input, output)
    }
}

pub(crate) struct Buffers<T> {
    task: Box<dyn Task<T>>,
    is_in_place: bool,
    input: DeviceVec<T>,
    output: DeviceVec<T>,
    layout: Layout,
    next_start: usize,
    answer: Answer<T>,
}

impl<T: Sample> Buffers<T> {
    pub(crate) fn new(gpu: &Gpu, task: impl Task<T> + 'static, data: Data, layout: Layout) -> Result<Self> {
        let (mut input, output) = (DeviceVec::zeroed(gpu, MAX_LEN + 256)?, DeviceVec::zeroed(gpu, MAX_LEN + 256)?);
        generate(gpu, &mut input, data, layout)?;
        Ok(Self {
            task: Box::new(task),
            is_in_place: false,
            input,
            output,
            layout,
            next_start: 0,
            answer: Answer::Written,
        })
    }
}

impl<T: Sample> Work for Buffers<T> {
    fn queue(&mut self, gpu: &Gpu) -> Result<()> {
        let Layout { len, stride, offset } = self.layout;
        let start = if self.next_start + stride <= self.input.len() { self.next_start } else { 0 };
        let items = start + offset..start + offset + len;
        self.next_start = start + stride;
        self.answer = self.task.run(gpu, self.input.slice(items.clone()), self.output.slice_mut(items))?;
        Ok(())
    }

    fn wait(&self, gpu: &Gpu) -> Result<()> {
        self.answer.wait(gpu).map(drop)
    }
}

impl<T: Sample> Prepared for Buffers<T> {
    fn check(&mut self, gpu: &Gpu) -> Result<(u64, usize)> {
        let Layout { len, offset, .. } = self.layout;
        self.next_start = 0;
        match self.is_in_place {
            true => self.output.copy_from(gpu, &self.input)?,
            false => self.output.slice_mut(offset..offset + len).fill(gpu, T::from_value(-1))?,
        }
        self.task.reset(gpu)?;
        self.queue(gpu)?;
        let digest = self.answer.digest(gpu, self.output.slice(offset..offset + len))?;
        Ok((digest.wrapping_add(self.task.digest(gpu)?), self.answer.written(len)?))
    }

    fn work_in_place(&mut self) {
        self.is_in_place = true;
    }
}
