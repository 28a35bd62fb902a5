use super::fill::copy;
use crate::{
    AsSlice, Error, Gpu, IntoSource, Result, Scalar, SliceMut,
    ops::Increment,
    source::{Drawable, Uniform},
};
use core::ops::RangeBounds;

/// `len` numbers drawn uniformly from `range`, as a source. One seed gives the same on every GPU, and on the emulator.
///
/// It is an error if the range is empty or, for floats, infinite. They are not fit for cryptography.
///
/// ```
/// # use warpfold::prelude::*;
/// # let gpu = warpfold_emulator::gpu();
/// let mut counter = Scalar::new(&gpu, 0)?;
/// let (graph, dice) = gpu.capture(|gpu| {
///     counter.increment(gpu)?;
///     warpfold::uniform(42, 1..=6u8, 100)?.at(&counter).collect(gpu)
/// })?;
/// graph.replay(&gpu)?;
/// let first = dice.to_vec()?;
/// graph.replay(&gpu)?;
/// assert_ne!(dice.to_vec()?, first);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[doc(alias("random", "uniform_int_distribution", "uniform_real_distribution"))]
pub fn uniform<'a, T: Drawable>(seed: u64, range: impl RangeBounds<T>, len: usize) -> Result<Uniform<'a, T>> {
    Uniform::new(seed, range, len)
        .ok_or_else(|| Error::InvalidArgument("cannot draw from an empty or infinite range".into()))
}

impl Scalar<u64> {
    /// Queues adding 1, which moves the counter of a [`uniform`] on to new numbers.
    #[inline]
    pub fn increment(&mut self, gpu: &Gpu) -> Result<()> {
        self.forget_mirror();
        let counter = self.as_slice();
        // SAFETY: the scalar is borrowed exclusively, and one thread reads the item and then writes it.
        let output = unsafe { SliceMut::from_raw_parts(counter.address(0), counter.length(), counter.owner()) };
        copy(gpu, counter.map(Increment), output, None)
    }
}
