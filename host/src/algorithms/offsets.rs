use super::{IntoSource, scan::Job};
use crate::{DeviceVec, Error, Gpu, Initial, Offset, Result, Scalar, SliceMut, counting};
use alloc::format;
use warpfold_kernels::{
    Extent,
    device::{ClampedSum, OffsetsSink, Outcome, Tally, UniformSize},
};

/// Cuts `total` items into segments whose sizes are drawn uniformly from `min..=max`, and returns their offsets.
///
/// The first offset is 0, the last is `total`, and none is less than the one before. Only the last segment may be
/// shorter than `min`. A `total` of 0 gives `[0]`. One seed gives the same offsets on every GPU, and on the emulator.
///
/// It is an error if an argument is negative, if `min > max`, or if `max` is 0 and `total` is not.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let offsets = warpfold::uniform_offsets(&gpu, 7, 10u32, 4, 4)?;
/// assert_eq!(offsets.to_vec()?, [0, 4, 8, 10]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub fn uniform_offsets<T: Offset>(gpu: &Gpu, seed: u64, total: T, min: T, max: T) -> Result<DeviceVec<T>> {
    gpu.call("uniform_offsets", (), (), |gpu, (), ()| {
        let bound = (draws(total.extend(), min.extend(), max.extend())?.saturating_add(1), Extent::AtMost);
        // SAFETY: it writes the offsets that it counts.
        unsafe { DeviceVec::written_by(gpu, bound, |output, tally| draw(gpu, seed, [total, min, max], output, tally)) }
    })
}

/// Writes [`uniform_offsets`] to the front of `output`, and returns how many there are.
///
/// If `min` is at least 1, room for `total + 2` is always enough. With too little, the count is an error that says how
/// much is needed.
pub fn uniform_offsets_into<'o, T: Offset>(
    gpu: &Gpu,
    seed: u64,
    total: T,
    min: T,
    max: T,
    output: impl Into<SliceMut<'o, T>>,
) -> Result<Scalar<usize>> {
    gpu.call("uniform_offsets_into", (), output.into(), |gpu, (), output| {
        Scalar::required(gpu, |count| draw(gpu, seed, [total, min, max], output, Tally::new(count)))
    })
}

fn draw<T: Offset>(
    gpu: &Gpu,
    seed: u64,
    [total, min, max]: [T; 3],
    offsets: SliceMut<'_, T>,
    tally: Tally<'_>,
) -> Result<()> {
    let draws = draws(total.extend(), min.extend(), max.extend())?;
    let sizes = UniformSize::new(seed, min, max);
    let starts = Job::exclusive(counting(0..draws).map(sizes), Initial::from(T::ZERO), ClampedSum);
    starts.run(gpu, OffsetsSink { offsets, sizes, total, max, tally }, Outcome::NONE, Tally::CHECK)
}

/// How many sizes to draw so that they reach `total`. For a large total that is barely more than the mean needs.
fn draws(total: i128, min: i128, max: i128) -> Result<usize> {
    let invalid = |message| Err(Error::InvalidArgument(message));
    if let Some((name, value)) =
        [("total", total), ("min", min), ("max", max)].into_iter().find(|(_, value)| *value < 0)
    {
        return invalid(format!("{name} must not be negative, but is {value}"));
    } else if min > max {
        return invalid(format!("min ({min}) must not be greater than max ({max})"));
    } else if total == 0 {
        return Ok(1);
    } else if max == 0 {
        return invalid(format!("max is 0, so no number of segments can reach the total of {total}"));
    }

    // By Hoeffding's inequality, n draws fall short with a chance below 2^-128 once n·mean − total ≥ range·√(45 n).
    let (total, min, max) = (total as u64, min as u64, max as u64);
    let (mean, spread) = ((min as f64 + max as f64) / 2.0, (max - min) as f64 * libm::sqrt(45.0));
    let root = (spread + libm::sqrt(spread * spread + 4.0 * mean * total as f64)) / (2.0 * mean);
    let likely = ((root * root * (1.0 + 1e-9)) as u64).saturating_add(1);
    Ok(if min > 0 { likely.min(total.div_ceil(min)) } else { likely } as usize)
}
