use super::{PrimitiveKey, sharing::Combine};
use crate::{
    Argument, AsSlice, DeviceVec, Error, Gpu, Initial, IntoSink, Item, Offset, Result, Scalar, Sink, Slice, SliceMut,
    Source,
    algorithms::check_room,
    ops::{BinaryOp, Compare, First, Sum},
    repeat,
    source::{Repeat, Summand},
    tuning::Bounds,
};
use warpfold_kernels::{
    Extent,
    device::{
        Chain, Tally,
        segments::{ByKey, Carry, Keys, KeysBy, PrimitiveKeys, Untyped},
    },
};

/// Each run's first key, and something else for each run. Their lengths stay on the device.
type PerRun<Y, T> = (DeviceVec<<Y as IntoKeys>::Key>, DeviceVec<T>);

/// Keys: a buffer or view of built-in numbers under `==`, or what [`keys_by`](super::Segments::keys_by) returns.
///
/// # Safety
/// It is for this crate to implement.
pub unsafe trait IntoKeys: Copy {
    /// Their type.
    type Key: Item;

    #[doc(hidden)]
    type Keys: Keys;

    #[doc(hidden)]
    fn into_keys(self) -> Self::Keys;

    /// The first key and the length of each run. It is an error if there are more keys than an `L` can count.
    #[doc(alias("DeviceRunLengthEncode", "unique_count"))]
    fn run_length_encode<L: Offset>(self, gpu: &Gpu) -> Result<PerRun<Self, L>> {
        gpu.call("run_length_encode", self.into_keys(), (), |gpu, _, ()| ones(self)?.collect_runs(gpu, Sum))
    }

    /// Writes each run's first key and length to the fronts of `keys` and `lengths`, and returns how many runs there
    /// are.
    fn run_length_encode_into<'k, L: Offset>(
        self,
        gpu: &Gpu,
        keys: impl Into<SliceMut<'k, Self::Key>>,
        lengths: impl IntoSink<Item = L>,
    ) -> Result<Scalar<usize>> {
        gpu.call(
            "run_length_encode_into",
            self.into_keys(),
            (keys.into(), lengths.into_sink()),
            |gpu, _, (keys, lengths)| ones(self)?.count_runs(gpu, Sum, keys, lengths),
        )
    }
}

// SAFETY: they are `T`s.
unsafe impl<'a, T: PrimitiveKey> IntoKeys for Slice<'a, T> {
    type Key = T;
    type Keys = PrimitiveKeys<'a>;

    fn into_keys(self) -> PrimitiveKeys<'a> {
        PrimitiveKeys::new(self)
    }
}

// SAFETY: they are `T`s.
unsafe impl<'a, T: PrimitiveKey> IntoKeys for &'a DeviceVec<T> {
    type Key = T;
    type Keys = PrimitiveKeys<'a>;

    fn into_keys(self) -> PrimitiveKeys<'a> {
        PrimitiveKeys::new(self.as_slice())
    }
}

// SAFETY: they are the source's items.
unsafe impl<S: Source<Item: Item>, E: Compare<S::Item> + Argument> IntoKeys for KeysBy<S, E> {
    type Key = S::Item;
    type Keys = Self;

    fn into_keys(self) -> Self {
        self
    }
}

/// A source in [runs of equal keys](super::Segments::by_key).
///
/// The operator must be associative, and gets its operands in order. The `_into` forms write to the fronts of your
/// buffers.
#[derive(Clone, Copy)]
pub struct Keyed<S, Y> {
    pub(super) source: S,
    pub(super) keys: Y,
}

impl<S: Source<Item = T>, T: Item, Y: IntoKeys> Keyed<S, Y> {
    /// Each run's first key, and the sum of its items. That of `f16` or `bf16` is an `f32`.
    pub fn sum(self, gpu: &Gpu) -> Result<PerRun<Y, T::Total>>
    where
        T: Summand,
    {
        Keyed { source: T::terms(self.source), keys: self.keys }.reduce(gpu, Sum)
    }

    /// Each run's first key, and the combination of its items.
    pub fn reduce(self, gpu: &Gpu, op: impl BinaryOp<T> + Argument) -> Result<PerRun<Y, T>> {
        gpu.call("reduce_by_key", self.source, self.keys.into_keys(), |gpu, _, _| self.checked()?.collect_runs(gpu, op))
    }

    /// Writes each run's first key and total, and returns how many runs there are. That is an error if either output
    /// has room for fewer.
    pub fn reduce_into<'k>(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<T> + Argument,
        keys: impl Into<SliceMut<'k, Y::Key>>,
        totals: impl IntoSink<Item = T>,
    ) -> Result<Scalar<usize>> {
        let rest = (self.keys.into_keys(), keys.into(), totals.into_sink());
        gpu.call("reduce_by_key_into", self.source, rest, |gpu, _, (_, keys, totals)| {
            self.checked()?.count_runs(gpu, op, keys, totals)
        })
    }

    /// Each run's first key, and its first item.
    #[doc(alias("unique_by_key", "UniqueByKey"))]
    pub fn unique(self, gpu: &Gpu) -> Result<PerRun<Y, T>> {
        self.reduce(gpu, First)
    }

    /// Writes each run's first key and first item, as [`reduce_into`](Self::reduce_into) does its totals.
    pub fn unique_into<'k>(
        self,
        gpu: &Gpu,
        keys: impl Into<SliceMut<'k, Y::Key>>,
        items: impl IntoSink<Item = T>,
    ) -> Result<Scalar<usize>> {
        self.reduce_into(gpu, First, keys, items)
    }

    /// For each item, combines those of its run up to and including it.
    pub fn inclusive_scan(self, gpu: &Gpu, op: impl BinaryOp<T> + Argument) -> Result<DeviceVec<T>> {
        self.scanned(gpu, "inclusive_scan_by_key", Initial::NONE, op)
    }

    /// Writes an inclusive scan.
    pub fn inclusive_scan_into(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<T> + Argument,
        output: impl IntoSink<Item = T>,
    ) -> Result<()> {
        self.scanned_into(gpu, "inclusive_scan_by_key_into", Initial::NONE, op, output.into_sink())
    }

    /// For each item, combines `initial` and those before it in its run.
    pub fn exclusive_scan<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
    ) -> Result<DeviceVec<T>> {
        self.scanned(gpu, "exclusive_scan_by_key", initial.into(), op)
    }

    /// Writes an exclusive scan.
    pub fn exclusive_scan_into<'i>(
        self,
        gpu: &Gpu,
        initial: impl Into<Initial<'i, T>>,
        op: impl BinaryOp<T> + Argument,
        output: impl IntoSink<Item = T>,
    ) -> Result<()> {
        self.scanned_into(gpu, "exclusive_scan_by_key_into", initial.into(), op, output.into_sink())
    }

    fn scanned(
        self,
        gpu: &Gpu,
        algorithm: &'static str,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
    ) -> Result<DeviceVec<T>> {
        gpu.call(algorithm, self.source, self.keys.into_keys(), |gpu, _, _| {
            let job = self.checked()?;
            // SAFETY: it writes each item that it counts.
            unsafe {
                DeviceVec::written_by(gpu, job.bound, |output, tally| {
                    job.run(gpu, initial, op, Untyped::absent(0), output, tally)
                })
            }
        })
    }

    fn scanned_into(
        self,
        gpu: &Gpu,
        algorithm: &'static str,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        output: impl Sink<Item = T>,
    ) -> Result<()> {
        gpu.call(algorithm, self.source, (self.keys.into_keys(), output), |gpu, _, (_, output)| {
            let job = self.checked()?;
            check_room(job.bound, &output)?;
            job.run(gpu, initial, op, Untyped::absent(0), output, Tally::CHECK)
        })
    }

    fn checked(self) -> Result<Job<S, Y>> {
        let (Self { source, keys }, right) = (self, keys_bound(self.keys)?);
        let left = crate::gpu::bound(&source)?;
        match left.1.and(right.1) {
            Extent::Exact if left.0 != right.0 => Err(Error::LengthMismatch { left: left.0, right: right.0 }),
            extent => Ok(Job { source, keys, bound: (left.0.min(right.0), extent) }),
        }
    }
}

/// Items and keys whose lengths agree, as far as the host can tell.
struct Job<S, Y> {
    source: S,
    keys: Y,
    bound: (usize, Extent),
}

/// A 1 for each key.
fn ones<L: Offset, Y: IntoKeys>(keys: Y) -> Result<Job<Repeat<L>, Y>> {
    let (bound, limit) = (keys_bound(keys)?, L::max_value().as_() as usize);
    if bound.0 > limit {
        return Err(Error::TooLong { len: bound.0, limit });
    }
    Ok(Job { source: repeat(L::one(), usize::MAX), keys, bound })
}

fn keys_bound(keys: impl IntoKeys) -> Result<(usize, Extent)> {
    match (keys.into_keys().len(), keys.into_keys().extent()) {
        (_, Extent::Mismatch(left, right)) => Err(Error::LengthMismatch { left, right }),
        bound => Ok(bound),
    }
}

impl<S: Source<Item = T>, T: Item, Y: IntoKeys> Job<S, Y> {
    fn collect_runs(self, gpu: &Gpu, op: impl BinaryOp<T> + Argument) -> Result<PerRun<Y, T>> {
        // SAFETY: it writes a key and a total for each run that it counts.
        unsafe {
            DeviceVec::pair_written_by(gpu, (self.bound.0, Extent::AtMost), |mut keys, totals, tally| {
                self.run(gpu, Initial::NONE, op, Untyped::writing(&mut keys), totals, tally)
            })
        }
    }

    fn count_runs(
        self,
        gpu: &Gpu,
        op: impl BinaryOp<T> + Argument,
        mut keys: SliceMut<'_, Y::Key>,
        totals: impl Sink<Item = T>,
    ) -> Result<Scalar<usize>> {
        Scalar::required(gpu, |count| {
            self.run(gpu, Initial::NONE, op, Untyped::writing(&mut keys), totals, Tally::new(count))
        })
    }

    fn run(
        self,
        gpu: &Gpu,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        first_keys: Untyped<'_>,
        output: impl Sink<Item = T>,
        tally: Tally<'_>,
    ) -> Result<()> {
        let launch = Launch { gpu, keys: self.keys.into_keys(), len: self.bound.0, first_keys, tally };
        launch.run_shared(self.source, initial, op, output)
    }
}

struct Launch<'a, K> {
    gpu: &'a Gpu,
    keys: K,
    len: usize,
    first_keys: Untyped<'a>,
    tally: Tally<'a>,
}

impl<K: Keys> Combine for Launch<'_, K> {
    fn run<S: Source<Item = T>, T: Item>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        sink: impl Sink<Item = T>,
    ) -> Result<()> {
        let Self { gpu, keys, len, first_keys, tally } = self;
        let shared_bytes = |threads, rows| keys.shared_bytes::<S>(threads, rows);
        let plan =
            gpu.plan_marked_tiles::<T>(&gpu.tables().by_key, len, &shared_bytes, Bounds::by_key::<T>().max_threads)?;
        gpu.launch_with_control(plan.shape, Chain::<Carry<T>>::control_words(plan.tiles), |control| ByKey {
            keys,
            source,
            sink,
            first_keys,
            op,
            initial,
            tally,
            tiling: plan.tiling(control),
        })
    }
}
