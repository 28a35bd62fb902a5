//! Lays out a radix sort's memory, and launches its kernels.

use super::route::{Job, Route, bucket_len};
use crate::{
    Error, Faults, Gpu, Item, Kernel, Length, Result, Shape, Slice, SliceMut,
    algorithms::sharing::recast_mut,
    block::RADIX,
    gpu::{Batch, Needs},
    ops::RadixKey,
};
use core::marker::PhantomData;
use warpfold_kernels::{
    arch::{LANES, SCRATCH_BYTES},
    device::{
        Control, Tally,
        segments::Cuts,
        sort::{Cargo, Digits, Finish, Judge, Ledger, Numbering, Payload, Score, Shuttle, SortFew, Sweep, WriteRuns},
    },
};

/// A small input is spread over this many tiles.
const FEWEST_TILES: usize = 128;

/// The fewest keys that are worth a block of the finish.
const SHORTEST_SHARE: usize = 512;

/// Blocks of the finish come in up to this many waves, of this many windows each, which evens out their work.
const WAVES: usize = 8;

/// Writes keys or values to a buffer, and tallies them.
pub(in crate::algorithms) type Write<'a, T> =
    &'a mut dyn FnMut(&mut Batch<'_>, SliceMut<'_, T>, Tally<'_>) -> Result<()>;

/// Where keys or values come from.
pub(in crate::algorithms) enum Input<'a, T> {
    View(Slice<'a, T>),
    /// The output.
    InPlace,
    Computed(Write<'a, T>),
    /// Each value is its key's index, which may count from the start of its segment.
    Indices {
        restart: bool,
    },
}

impl<T> Input<'_, T> {
    /// For values that do not exist.
    pub const NONE: Self = Self::Indices { restart: false };
}

/// Evaluates `run` with `score` as the narrowest type that holds the digits of `key`.
macro_rules! with_score {
    ($key:ty as $score:ident => $run:expr) => {
        if const { <$key>::DIGITS <= 4 } {
            type $score = u32;
            $run
        } else if const { <$key>::DIGITS <= 8 } {
            type $score = u64;
            $run
        } else {
            type $score = u128;
            $run
        }
    };
}
pub(in crate::algorithms) use with_score;

/// A sort of up to `len` keys, each with a `V`.
pub(in crate::algorithms) struct Plan<'c, K, V> {
    len: usize,
    digits: Digits,
    cuts: Cuts<'c>,
    route: Route,
    /// The threads of a window and its keys, and the keys for each thread of a tile.
    threads: u32,
    capacity: u32,
    rows: u32,
    items: PhantomData<(K, V)>,
}

impl<'c, K: RadixKey, V: Payload> Plan<'c, K, V> {
    /// Tables go by the size of a key and its value.
    const CHUNK_LEN: usize = 16usize.div_ceil(Sweep::<K, V>::PAIR_BYTES.next_power_of_two());

    /// Without cuts all keys are one segment.
    pub fn new(gpu: &Gpu, len: usize, digits: Digits, cuts: Option<Cuts<'c>>) -> Result<Self> {
        let shared_bytes = gpu.device().shared_bytes - SCRATCH_BYTES;
        let [sweep, finish] =
            [gpu.tables().sweep, gpu.tables().finish].map(|table| table.for_chunk_len(Self::CHUNK_LEN));
        let fitting = (shared_bytes / Finish::<K, V, u32>::shared_bytes(LANES)) as u32 * LANES;
        let threads = finish.threads.min(fitting).min(Finish::<K, V, u32>::MAX_THREADS);
        let capacity = threads * finish.rows.min(Finish::<K, V, u32>::RUN);
        let wanted = len.div_ceil(RADIX as usize * FEWEST_TILES).min(sweep.rows as usize) as u32;
        let rows = Sweep::<K, V>::rows(wanted, shared_bytes);

        let is_byte = size_of::<K>() == 1 && !V::EXISTS && (digits.first_bit, digits.end_bit) == (0, 8);
        let route = Route::choose(Job { len, digits, cuts, is_byte }, capacity, gpu.device().multiprocessors);
        let plan = Self {
            len,
            digits,
            cuts: cuts.unwrap_or(Cuts::none()),
            route,
            threads,
            capacity,
            rows,
            items: PhantomData,
        };
        let limit = Ledger::MOST_TILES / 2 * capacity.min(plan.tile_len()) as usize;
        if len <= limit { Ok(plan) } else { Err(Error::TooLong { len, limit }) }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// `others`, and its own. Keys that nobody wants still need somewhere to go.
    pub fn needs(&self, others: Needs, keeps_keys: bool) -> Needs {
        let (spare, (spans, tiles)) = (self.spare_len(), self.spans_and_tiles());
        let control_words = others.control_words.or(self.route.sweeps().then_some(0));
        Needs { control_words, ..others }
            .and::<K>(spare)
            .and::<V>(if V::EXISTS { spare } else { 0 })
            .and::<u64>(Ledger::words(K::DIGITS, spans, tiles))
            .and::<K>(if keeps_keys { 0 } else { self.len })
            .and_count()
            .and_count()
    }

    /// # Safety
    /// The batch has its needs, no input is longer than planned, and there is an output for values if they exist.
    pub unsafe fn add(
        &self,
        batch: &mut Batch<'_>,
        (keys, sorted): (Input<'_, K>, Option<SliceMut<'_, K>>),
        (values, output): (Input<'_, V>, Option<SliceMut<'_, V>>),
        tally: Tally<'_>,
    ) -> Result<()> {
        let (&Self { digits, cuts, route, .. }, (spans, tiles)) = (self, self.spans_and_tiles());
        let is_aliased = !matches!((&keys, &values), (Input::View(_), Input::View(_) | Input::Indices { .. }));
        let in_output = matches!(keys, Input::InPlace) || route.likely_trips.is_multiple_of(2);
        let numbering = Numbering {
            is_on: matches!(values, Input::Indices { .. }),
            restarts: matches!(values, Input::Indices { restart: true }),
        };

        // SAFETY: each kernel reads only what those before it have written and counted, and knows of the aliases.
        unsafe {
            let spares =
                (batch.temporary(self.spare_len()), batch.temporary(if V::EXISTS { self.spare_len() } else { 0 }));
            let (mut words, keeps_keys) = (batch.temporary(Ledger::words(K::DIGITS, spans, tiles)), sorted.is_some());
            let sorted = sorted.unwrap_or_else(|| batch.temporary(self.len));
            let output = output.unwrap_or_else(|| batch.temporary(0));
            let mut keys = shuttle(batch, keys, sorted, spares.0, in_output)?;
            let mut values = shuttle(batch, values, output, spares.1, in_output)?;

            let mut tally = Some(tally);
            macro_rules! cargo {
                ($is_under_way:expr, $tally:expr) => {
                    Cargo {
                        keys: keys.reborrow(),
                        values: values.reborrow(),
                        cuts,
                        is_under_way: $is_under_way,
                        starts_in_output: is_aliased && in_output && !$is_under_way,
                        starts_in_spare: is_aliased && !in_output,
                        numbering,
                        keeps_keys,
                        tally: $tally,
                        known_len: None,
                        faults: Faults::PENDING,
                    }
                    .check_early()
                };
            }

            if route.is_few && !(is_aliased && in_output) {
                return with_score!(K as B => self.sort_few::<B>(batch, cargo!(false, tally)));
            }
            let (is_under_way, control) = (route.bucket_digits.is_some(), batch.control());
            if is_under_way {
                self.sweep(batch, cargo!(false, tally.take()), self.ledger(&mut words, control), route.bucket_digits)?;
            }
            if route.finishes {
                let (cargo, ledger) = (cargo!(is_under_way, tally.take()), self.ledger(&mut words, control));
                with_score!(K as B => self.finish::<B>(batch, cargo, ledger))?;
            }
            if route.spans > 0 {
                self.sweep(batch, cargo!(is_under_way, None), self.ledger(&mut words, control), None)?;
            }
            if const { size_of::<K>() == 1 && !V::EXISTS } && route.only_counts {
                write_runs(
                    batch,
                    keys.input.length(),
                    digits,
                    self.ledger(&mut words, control),
                    recast_mut(keys.output),
                )?;
            }
        }
        Ok(())
    }

    /// Without `bucket_digits` it takes the listed spans.
    fn sweep(
        &self,
        batch: &mut Batch<'_>,
        cargo: Cargo<'_, K, V>,
        ledger: Ledger<'_>,
        bucket_digits: Option<u32>,
    ) -> Result<()> {
        let gpu = batch.gpu();
        let each = gpu.tables().sweep.for_chunk_len(Self::CHUNK_LEN).blocks.min(Sweep::<K, V>::BLOCKS);
        // The block that clears the ledger starts to count late, unless there is one to spare.
        let blocks =
            (self.len.div_ceil(self.tile_len() as usize) + 1).min((each * gpu.device().multiprocessors) as usize);
        let sweep = Sweep {
            cargo,
            digits: self.digits,
            ledger,
            takes_spans: bucket_digits.is_none(),
            only_counts: self.route.only_counts,
            bucket_digits: bucket_digits.unwrap_or(0),
            bucket_len: bucket_len(self.capacity) as u32,
        };
        batch.launch(Shape::new(blocks as u32, RADIX).with_shared_bytes(Sweep::<K, V>::shared_bytes(self.rows)), sweep)
    }

    fn sort_few<B: Score>(&self, batch: &mut Batch<'_>, cargo: Cargo<'_, K, V>) -> Result<()> {
        let threads = SortFew::<K, V, B>::MAX_THREADS;
        let shape = Shape::new((self.len as u32).div_ceil(threads / LANES), threads);
        batch.launch(shape, SortFew { cargo, judge: Judge::new(self.digits), score: PhantomData::<B> })
    }

    fn finish<B: Score>(&self, batch: &mut Batch<'_>, cargo: Cargo<'_, K, V>, ledger: Ledger<'_>) -> Result<()> {
        let (gpu, capacity) = (batch.gpu(), self.capacity as usize);
        let tuning = gpu.tables().finish.for_chunk_len(Self::CHUNK_LEN);
        let resident = (tuning.blocks * gpu.device().multiprocessors) as usize;
        let waves = (self.len / (resident * capacity * WAVES)).clamp(1, WAVES);

        // Keys that fit in one window take one, whatever the offsets are. Blocks with no keys check those meanwhile.
        let segments = self.cuts.segments().most();
        let mean = self.len.checked_div(segments).unwrap_or(0);
        let shortest = if self.len <= capacity { capacity } else { mean.min(capacity).max(SHORTEST_SHARE) };
        let useful = self.len.div_ceil(shortest) + segments.div_ceil(8 * self.threads as usize);
        let has_one_digit = self.route.bucket_digits == Some(1);
        let shape =
            Shape::new(if has_one_digit { RADIX } else { useful.clamp(1, resident * waves) as u32 }, self.threads)
                .with_shared_bytes(Finish::<K, V, B>::shared_bytes(self.threads));
        let (judge, capacity, shortest) = (Judge::new(self.digits), self.capacity, shortest as u32);
        batch.launch(shape, Finish { cargo, judge, ledger, capacity, shortest, has_one_digit, score: PhantomData::<B> })
    }

    /// # Safety
    /// They are the words that its needs include.
    unsafe fn ledger<'a>(&self, words: &'a mut SliceMut<'_, u64>, control: Control) -> Ledger<'a> {
        let (spans, tiles) = self.spans_and_tiles();
        // SAFETY: the caller's promise.
        unsafe { Ledger::new(words.slice_mut(..), control, K::DIGITS, spans, tiles, self.tile_len()) }
    }

    fn tile_len(&self) -> u32 {
        self.rows * RADIX
    }

    fn spare_len(&self) -> usize {
        if self.route.is_few || self.route.sweeps() && !self.route.only_counts { self.len } else { 0 }
    }

    /// What the ledger has room for.
    fn spans_and_tiles(&self) -> (u32, u32) {
        let tiles = self.spare_len().div_ceil(self.tile_len() as usize) + self.route.spans;
        (self.route.spans.max(self.route.sweeps().into()) as u32, tiles as u32)
    }
}

/// An input that is no view of its own goes to the output or to the spare buffer.
///
/// # Safety
/// The batch needs a count for it.
unsafe fn shuttle<'a, 'b: 'a, 'i: 'a, T: Item>(
    batch: &mut Batch<'b>,
    input: Input<'i, T>,
    mut output: SliceMut<'a, T>,
    mut spare: SliceMut<'a, T>,
    in_output: bool,
) -> Result<Shuttle<'a, T>> {
    // SAFETY: the caller's promise, and the items below the count are written.
    let input = unsafe {
        match input {
            Input::View(view) => view,
            Input::Indices { .. } | Input::InPlace => output.alias(),
            Input::Computed(write) => {
                let (start, (tally, len)) = (if in_output { &mut output } else { &mut spare }, batch.count());
                write(batch, start.slice_mut(..), tally)?;
                Slice::from_raw_parts(
                    start.alias().address(0),
                    len.within(0, start.length().most()),
                    start.alias().owner(),
                )
            }
        }
    };
    Ok(Shuttle { input, output, spare })
}

#[inline]
fn write_runs(
    batch: &mut Batch<'_>,
    len: Length<'_>,
    digits: Digits,
    ledger: Ledger<'_>,
    output: SliceMut<'_, u8>,
) -> Result<()> {
    let blocks = batch.gpu().covering(len.most().div_ceil(16)).blocks;
    batch.launch(
        Shape::new(blocks, RADIX).with_shared_bytes(WriteRuns::SHARED_BYTES),
        WriteRuns { len, digits, ledger, output },
    )
}
