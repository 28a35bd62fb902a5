//! The cases on segments and on runs of keys. `peer/segments.cuh` has the same shapes and digests.

use crate::{
    cases::{Case, MAX_LEN, Prepared, Work},
    data::{Data, Layout, Number, digest, generate},
};
use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;
use warpfold::{
    Result,
    algorithms::{MaybeElement, MaybeIndex},
    expand,
    prelude::*,
    uniform_offsets,
};

/// How the input is cut.
#[derive(Clone, Copy)]
enum Shape {
    /// Offsets, from each segment's size.
    Sizes(fn(&Gpu, usize) -> Result<DeviceVec<i32>>),
    /// Keys, in runs of random lengths with this mean.
    Runs(u32),
    /// Rows of so many columns, at a pitch.
    Rows(usize, usize),
}

/// What a job has written.
enum Written {
    /// So many items of the output.
    Output(usize),
    /// That many keys and items.
    Runs(Scalar<usize>),
    Elements,
    Positions,
}

type Job<T> = fn(&Gpu, &mut Buffers<T>, Range<usize>) -> Result<Written>;

/// Every case.
pub fn cases() -> Vec<Case> {
    macro_rules! sizes {
        (|$index:pat_param, $len:pat_param| $size:expr) => {
            Shape::Sizes(|gpu, len| {
                offsets(
                    gpu,
                    len,
                    gpu!(move |index| {
                        let ($index, $len) = (index, len);
                        $size
                    }),
                )
            })
        };
    }
    let ones = Shape::Sizes(|gpu, len| equal_offsets(gpu, len, 1));
    let eights = Shape::Sizes(|gpu, len| equal_offsets(gpu, len, 8));
    let pages = Shape::Sizes(|gpu, len| equal_offsets(gpu, len, 4096));
    let quarters = Shape::Sizes(|gpu, len| equal_offsets(gpu, len, len / 4));
    let uniform = Shape::Sizes(|gpu, len| uniform_offsets(gpu, 1, len as i32, 1, 16));
    // One in k has at least k items.
    let power_law = sizes!(|index, _| (1 << 24) / (random(index) % (1 << 24) + 1));
    let mostly_empty = sizes!(|index, _| if random(index).is_multiple_of(16) { random(index) / 16 % 41 } else { 0 });
    let giant = sizes!(|index, len| if index == len / 16 { len as u32 / 2 } else { 1 + random(index) % 3 });
    Vec::from([
        case::<u8>("segsum_len8", eights, 1.0, sum),
        case::<i32>("segsum_len8", eights, 1.0, sum),
        case::<i64>("segsum_len8", eights, 1.0, sum),
        case::<i32>("segsum_len1", ones, 1.0, sum),
        case::<i32>("segsum_len4096", pages, 1.0, sum),
        case::<i32>("segsum_4segs", quarters, 1.0, sum),
        case::<i32>("segsum_uniform", uniform, 1.0, sum),
        case::<i32>("segsum_power_law", power_law, 1.0, sum),
        case::<i32>("segsum_mostly_empty", mostly_empty, 1.0, sum),
        case::<i32>("segsum_giant", giant, 1.0, sum),
        case::<i32>("rowsum_len8", Shape::Rows(8, 8), 1.0, sum),
        case::<i32>("rowsum_len1024", Shape::Rows(1024, 1024), 1.0, sum),
        case::<i32>("rowsum_pitched", Shape::Rows(100, 128), 100.0 / 128.0, sum),
        case("segargmax_uniform", uniform, 1.0, argmax),
        case("rowargmax_len1024", Shape::Rows(1024, 1024), 1.0, argmax),
        case("segfind_uniform", uniform, 1.0, find),
        case("segscan_uniform", uniform, 1.0, scan),
        case("segscan_len4096", pages, 1.0, scan),
        case("segscan_4segs", quarters, 1.0, scan),
        case::<u8>("reduce_by_key", Shape::Runs(16), 5.0, reduce_by_key),
        case::<i32>("reduce_by_key", Shape::Runs(16), 2.0, reduce_by_key),
        case::<i64>("reduce_by_key", Shape::Runs(16), 1.5, reduce_by_key),
        case::<i32>("reduce_by_key_len1", Shape::Runs(1), 2.0, reduce_by_key),
        case::<i32>("reduce_by_key_long", Shape::Runs(100_000), 2.0, reduce_by_key),
        case("unique_by_key", Shape::Runs(16), 2.0, unique_by_key),
        case("scan_by_key", Shape::Runs(16), 2.0, scan_by_key),
        case("run_length_encode", Shape::Runs(16), 1.0, encode),
        case("run_length_decode", uniform, 1.0 / 8.5, decode),
        case("expand", uniform, 0.0, ranks),
        case("segsort_len8", eights, 1.0, sort).on(Data::Bits),
        case("segsort_uniform", uniform, 1.0, sort).on(Data::Bits),
        case("segsort_len4096", pages, 1.0, sort).on(Data::Bits),
        case("segsort_len4096_ties", pages, 1.0, sort),
        case("segsort_power_law", power_law, 1.0, sort).on(Data::Bits),
        case("segsort_4segs", quarters, 1.0, sort).on(Data::Bits),
    ])
}

fn case<T: Number>(name: &'static str, shape: Shape, reads: f64, job: Job<T>) -> Case {
    let mut case = Case::preparing::<T>(
        name,
        name,
        Box::new(move |gpu, data, layout| Ok(Box::new(Buffers::new(gpu, job, shape, data, layout)?))),
    );
    case.reads = reads;
    case
}

fn random(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0xa076_1d64_78bd_642f);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

fn equal_offsets(gpu: &Gpu, len: usize, size: usize) -> Result<DeviceVec<i32>> {
    counting(0..=len.div_ceil(size)).map(gpu!(move |index| (index * size).min(len) as i32)).collect(gpu)
}

/// Adds up sizes until they reach `len`, in at most `len` segments.
fn offsets(
    gpu: &Gpu,
    len: usize,
    size: impl warpfold::ops::UnaryOp<usize, Output = u32> + warpfold::Argument,
) -> Result<DeviceVec<i32>> {
    let (limit, mut sizes) = (len as i32, DeviceVec::zeroed(gpu, len + 1)?);
    sizes.tabulate(gpu, size)?;
    sizes.write(len - 1, len as u32)?;
    let mut offsets = sizes.map(gpu!(|size| size as i32)).exclusive_scan(gpu, 0, gpu!(move |a, b| limit.min(a + b)))?;
    offsets.truncate(offsets.position(gpu, equal_to(limit))?.get()?.unwrap_or(len) + 1);
    Ok(offsets)
}

struct Buffers<T> {
    job: Job<T>,
    shape: Shape,
    input: DeviceVec<T>,
    output: DeviceVec<T>,
    /// The offsets, or a key for each item of the input.
    cuts: DeviceVec<i32>,
    /// Each segment's size, or room for each run's key.
    sizes_or_keys: DeviceVec<i32>,
    elements: DeviceVec<MaybeElement<T>>,
    positions: DeviceVec<MaybeIndex>,
    segments: usize,
    layout: Layout,
    next_start: usize,
    written: Written,
}

impl<T: Number> Buffers<T> {
    fn new(gpu: &Gpu, job: Job<T>, shape: Shape, data: Data, layout: Layout) -> Result<Self> {
        let (mut input, output) = (DeviceVec::zeroed(gpu, MAX_LEN + 256)?, DeviceVec::zeroed(gpu, MAX_LEN + 256)?);
        generate(gpu, &mut input, data, layout)?;
        let (segments, cuts, sizes_or_keys) = match shape {
            Shape::Sizes(offsets) => {
                let mut offsets = offsets(gpu, layout.len)?;
                let segments = offsets.settle()? - 1;
                let sizes = offsets
                    .slice(1..)
                    .zip(offsets.slice(..segments))
                    .map(gpu!(|(end, start)| end - start))
                    .collect(gpu)?;
                (segments, offsets, sizes)
            }
            Shape::Runs(mean) => {
                let heads =
                    counting(0..input.len()).map(gpu!(move |index| i32::from(random(index).is_multiple_of(mean))));
                (0, heads.inclusive_scan(gpu, Sum)?, DeviceVec::zeroed(gpu, layout.len)?)
            }
            Shape::Rows(_, pitch) => (layout.len / pitch, DeviceVec::zeroed(gpu, 0)?, DeviceVec::zeroed(gpu, 0)?),
        };
        let (elements, positions) = (DeviceVec::zeroed(gpu, segments)?, DeviceVec::zeroed(gpu, segments)?);
        let written = Written::Output(0);
        Ok(Self {
            job,
            shape,
            input,
            output,
            cuts,
            sizes_or_keys,
            elements,
            positions,
            segments,
            layout,
            next_start: 0,
            written,
        })
    }
}

impl<T: Number> Work for Buffers<T> {
    fn queue(&mut self, gpu: &Gpu) -> Result<()> {
        let Layout { len, stride, .. } = self.layout;
        let start = if self.next_start + stride <= self.input.len() { self.next_start } else { 0 };
        self.next_start = start + stride;
        self.written = (self.job)(gpu, self, start..start + len)?;
        Ok(())
    }

    fn wait(&self, gpu: &Gpu) -> Result<()> {
        gpu.wait()?;
        if let Written::Runs(count) = &self.written { count.get().map(drop) } else { Ok(()) }
    }
}

impl<T: Number> Prepared for Buffers<T> {
    /// The offsets count among the items written, so that the floor has them too.
    fn check(&mut self, gpu: &Gpu) -> Result<(u64, usize)> {
        self.next_start = 0;
        self.output.slice_mut(..self.layout.len).fill(gpu, T::from_value(-1))?;
        self.queue(gpu)?;
        let (len, bytes_each) = match &self.written {
            Written::Output(len) => (*len, size_of::<T>()),
            Written::Runs(count) => (count.get()?, size_of::<T>() + 4),
            Written::Elements => (self.segments, size_of::<MaybeElement<T>>()),
            Written::Positions => (self.segments, size_of::<MaybeIndex>()),
        };
        let output = self.output.slice(..len);
        let folded = match &self.written {
            Written::Output(_) => output.collect(gpu),
            Written::Runs(_) => output
                .zip(self.sizes_or_keys.slice(..len))
                .map(gpu!(|(item, key)| tagged(key as usize, item)))
                .collect(gpu),
            Written::Elements => self
                .elements
                .map(gpu!(|found| found.get().map_or(T::ZERO, |(index, item)| tagged(index, item))))
                .collect(gpu),
            Written::Positions => self
                .positions
                .map(gpu!(|found| T::from_value(found.get().map_or(-1, |index| index as i64))))
                .collect(gpu),
        }?;
        // The peer adds the count unless the whole output is written.
        let is_whole = self.segments != len && matches!(self.written, Written::Output(_));
        let offsets = if let Shape::Sizes(_) = self.shape { 4 * self.segments } else { 0 };
        let digest = digest(gpu, folded.as_slice())?.wrapping_add(if is_whole { 0 } else { len as u64 });
        Ok((digest, (len * bytes_each + offsets) / size_of::<T>()))
    }
}

fn tagged<T: Number>(tag: usize, item: T) -> T {
    item.plus(T::from_value((tag as i32).wrapping_mul(31).into()))
}

/// The input's `items` in segments. It is a macro so that the other buffers stay free to be written.
macro_rules! segmented {
    ($buffers:ident, $items:expr) => {
        match $buffers.shape {
            Shape::Rows(columns, pitch) => $buffers.input.slice($items).rows($buffers.segments, columns, pitch)?,
            _ => $buffers.input.slice($items).segments(&$buffers.cuts),
        }
    };
}

fn sum<T: Number>(gpu: &Gpu, buffers: &mut Buffers<T>, items: Range<usize>) -> Result<Written> {
    segmented!(buffers, items.clone()).sum_into(gpu, buffers.output.slice_mut(items))?;
    Ok(Written::Output(buffers.segments))
}

fn argmax(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    segmented!(buffers, items).max_element_by_into(gpu, Less, &mut buffers.elements).map(|()| Written::Elements)
}

fn find(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    segmented!(buffers, items).position_into(gpu, gpu!(|x| x == 0), &mut buffers.positions).map(|()| Written::Positions)
}

fn scan(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    segmented!(buffers, items.clone()).inclusive_scan_into(gpu, Sum, buffers.output.slice_mut(items))?;
    Ok(Written::Output(buffers.layout.len))
}

fn reduce_by_key<T: Number>(gpu: &Gpu, buffers: &mut Buffers<T>, items: Range<usize>) -> Result<Written> {
    let runs = buffers.input.slice(items.clone()).by_key(buffers.cuts.slice(items.clone()));
    runs.reduce_into(gpu, Sum, &mut buffers.sizes_or_keys, buffers.output.slice_mut(items)).map(Written::Runs)
}

fn unique_by_key(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    let runs = buffers.input.slice(items.clone()).by_key(buffers.cuts.slice(items.clone()));
    runs.unique_into(gpu, &mut buffers.sizes_or_keys, buffers.output.slice_mut(items)).map(Written::Runs)
}

fn scan_by_key(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    let runs = buffers.input.slice(items.clone()).by_key(buffers.cuts.slice(items.clone()));
    runs.inclusive_scan_into(gpu, Sum, buffers.output.slice_mut(items)).map(|()| Written::Output(buffers.layout.len))
}

fn encode(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    let keys = buffers.cuts.slice(items.clone());
    keys.run_length_encode_into(gpu, &mut buffers.sizes_or_keys, buffers.output.slice_mut(items)).map(Written::Runs)
}

fn decode(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    let runs = buffers.input.slice(items.start..items.start + buffers.segments);
    runs.run_length_decode_into(gpu, &buffers.sizes_or_keys, buffers.output.slice_mut(items))?;
    Ok(Written::Output(buffers.layout.len))
}

fn ranks(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    let ranks = expand(gpu, &buffers.cuts, items.len())?;
    ranks
        .map(gpu!(|(segment, rank)| tagged(segment, rank as i32)))
        .collect_into(gpu, buffers.output.slice_mut(items))?;
    Ok(Written::Output(buffers.layout.len))
}

fn sort(gpu: &Gpu, buffers: &mut Buffers<i32>, items: Range<usize>) -> Result<Written> {
    segmented!(buffers, items.clone()).sort_into(gpu, Order::ASCENDING, buffers.output.slice_mut(items))?;
    Ok(Written::Output(buffers.layout.len))
}
