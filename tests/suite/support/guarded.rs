//! Views that start anywhere in a buffer, between items that must not change.

use super::{assert_same, samples, upload};
use fastrand::Rng;
use std::{fmt::Debug, ops::Range};
use warpfold::prelude::*;
use warpfold_tests::items::Sample;

/// More than a vector of the smallest items.
const TRAILING_GUARDS: usize = 40;

pub struct Guarded<T> {
    buffer: DeviceVec<T>,
    original: Vec<T>,
    view: Range<usize>,
}

impl<T: Sample> Guarded<T> {
    /// A view of `items`, after `offset` random ones.
    pub fn holding(gpu: &Gpu, items: &[T], offset: usize) -> Self {
        let mut random = Rng::with_seed(items.len() as u64);
        let original = [&samples(&mut random, offset), items, &samples(&mut random, TRAILING_GUARDS)].concat();
        Self { buffer: upload(gpu, &original), original, view: offset..offset + items.len() }
    }

    /// A view of `len` random items.
    pub fn with_room(gpu: &Gpu, len: usize, offset: usize) -> Self {
        Self::holding(gpu, &samples(&mut Rng::with_seed(!0), len), offset)
    }

    pub fn view(&self) -> Slice<'_, T> {
        self.buffer.slice(self.view.clone())
    }

    pub fn view_mut(&mut self) -> SliceMut<'_, T> {
        self.buffer.slice_mut(self.view.clone())
    }

    /// Checks that the view starts with `expected`, and that nothing else in the buffer has changed.
    #[track_caller]
    pub fn assert_holds(&self, expected: &[T], context: impl Debug) {
        let (actual, start) = (self.buffer.to_vec().unwrap(), self.view.start);
        let end = start + expected.len();
        assert_same(&actual[start..end], expected, &context);
        assert_same(&actual[..start], &self.original[..start], ("before the output", &context));
        assert_same(&actual[end..], &self.original[end..], ("after the output", &context));
    }
}
