//! Reductions, extrema, searches and scans of each segment, by offsets and by rows.

use crate::support::{
    Case, Guarded, Outcome, assert_fails_saying, assert_same, gpu, random_offsets, real_gpu, running_totals, samples,
    scan_each, sweep, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use std::{fmt::Debug, ops::Range};
use warpfold::{
    Argument, Error, Offset,
    algorithms::{Keyed, MaybeElement, MaybeIndex, Segmented},
    ops::{BinaryOp, Primitive},
    prelude::*,
    tuning::{Tables, Tuning},
};
use warpfold_tests::{
    items::{ByKey, KeyBelow, Large, Matrix, Sample, Then},
    probes::{OnlyEights, Tally},
    segments::{combine_rows, of_indices, sums_as_floats},
};

/// A case's items, cut up in one of the ways that there are.
struct Cut<'a, T> {
    on_device: Segmented<'a, Slice<'a, T>>,
    items: &'a [T],
    segments: Vec<Range<usize>>,
    /// Those, and the items before and after them that a scan covers too.
    scanned: Vec<Range<usize>>,
}

impl<T> Cut<'_, T> {
    fn each<R>(&self, function: impl Fn(&[T]) -> R) -> Vec<R> {
        self.segments.iter().map(|segment| function(&self.items[segment.clone()])).collect()
    }
}

/// Draws rows, or offsets of some type that may leave items out and may have their length on the device.
fn with_cut<T: Sample>(case: &Case, check: impl Fn(Cut<'_, T>, &str) -> Outcome) -> Outcome {
    fn narrowed<O: Offset>(gpu: &Gpu, offsets: &[usize]) -> DeviceVec<O> {
        upload(
            gpu,
            &Vec::from_iter([1].iter().chain(offsets).chain(&[0; 50]).map(|&offset| O::truncate(offset as u64))),
        )
    }
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let (input, len) = (case.input(&items), Scalar::new(gpu, case.len)?);
    let view = if random.bool() { input.view() } else { input.view().take(&len) };

    if random.u8(..4) == 0 {
        let columns = [random.usize(..5), random.usize(..200), case.len / 3][random.usize(..3)];
        let pitch = columns + [0, 1, random.usize(..100)][random.usize(..3)];
        let rows = (case.len + pitch - columns).checked_div(pitch).unwrap_or(77);
        let segments = Vec::from_iter((0..rows).map(|row| row * pitch..row * pitch + columns));
        let cut =
            Cut { on_device: view.rows(rows, columns, pitch)?, items: &items, scanned: segments.clone(), segments };
        return check(cut, &format!("{rows} rows of {columns} at a pitch of {pitch} in {case:?}"));
    }

    let (shape, mut offsets) = random_offsets(&mut random, case.len);
    if random.u8(..4) == 0 {
        offsets.drain(..random.usize(..=offsets.len() / 3));
        offsets.truncate(offsets.len() - random.usize(..=offsets.len() / 3));
    }
    let ranges = |offsets: &[usize]| Vec::from_iter(offsets.windows(2).map(|pair| pair[0]..pair[1]));
    let (narrow, wide) = (narrowed::<i32>(gpu, &offsets), narrowed::<u64>(gpu, &offsets));
    let count = Scalar::new(gpu, offsets.len())?;
    let on_device = match random.u8(..3) {
        0 => view.segments(narrow.slice(1..=offsets.len())),
        1 => view.segments(wide.slice(1..=offsets.len())),
        _ => view.segments(narrow.slice(1..).take(&count)),
    };
    let scanned = ranges(&[&[0], &offsets[..], &[case.len]].concat());
    check(Cut { on_device, items: &items, segments: ranges(&offsets), scanned }, &format!("{shape} in {case:?}"))
}

test_each!(folds: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32,
    sixteen_bytes = super::Matrix, large_struct = super::Large);
fn folds<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.segments, check_fold::<T>)
}

fn check_fold<T: Sample>(case: &Case) -> Outcome {
    with_cut::<T>(case, |cut, context| {
        let (initial, mut output) = (T::from_bits(case.len as u64 * 0x1234_5679), case.output(cut.segments.len() + 1));
        cut.on_device.fold_into(&case.gpu, initial, Then, output.view_mut())?;
        output.assert_holds(&cut.each(|items| items.iter().copied().fold(initial, T::then)), context);
        Ok(())
    })
}

test_each!(scans: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32,
    sixteen_bytes = super::Matrix, large_struct = super::Large);
fn scans<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.segments,
        |case| {
            with_cut::<T>(case, |cut, context| {
                let (initial, mut output) =
                    ((case.len % 2 == 1).then(|| T::from_bits(0x9e37_79b9_7f4a)), case.output(case.len));
                match initial {
                    None => cut.on_device.inclusive_scan_into(&case.gpu, Then, output.view_mut())?,
                    Some(initial) => cut.on_device.exclusive_scan_into(&case.gpu, initial, Then, output.view_mut())?,
                }
                let parts = cut.scanned.iter().map(|part| &cut.items[part.clone()]);
                output.assert_holds(&scan_each(parts, initial, T::then), context);
                Ok(())
            })
        },
    )
}

/// Sums, extrema and searches commute, and so read long segments another way.
#[test]
fn sums_extrema_and_positions() -> Outcome {
    sweep::<u32>(
        |tables| tables.segments,
        |case| with_cut(case, |cut, context| check_commuting(&case.gpu, &cut, context)),
    )
}

fn check_commuting(gpu: &Gpu, cut: &Cut<'_, u32>, context: &str) -> Outcome {
    let sums = cut.each(|items| items.iter().copied().fold(0, u32::wrapping_add));
    assert_same(&cut.on_device.sum(gpu)?.to_vec()?, &sums, context);

    let parts = cut.scanned.iter().map(|part| &cut.items[part.clone()]);
    assert_same(
        &cut.on_device.inclusive_scan(gpu, Sum)?.to_vec()?,
        &scan_each(parts, None, u32::wrapping_add),
        context,
    );

    let least =
        Vec::from_iter(cut.on_device.min_element_by(gpu, ByKey)?.to_vec()?.into_iter().map(|found| found.get()));
    assert_same(
        &least,
        &cut.each(|items| items.iter().copied().enumerate().min_by_key(|(_, item)| item.key())),
        context,
    );

    let first =
        Vec::from_iter(cut.on_device.position(gpu, KeyBelow(9))?.to_vec()?.into_iter().map(|found| found.get()));
    assert_same(&first, &cut.each(|items| items.iter().position(|item| item.key() < 9)), context);
    Ok(())
}

/// Blocks get whole segments: one each in a reduction, and in a scan more than 32. One long one spoils that.
#[test]
fn long_segments_of_like_lengths() -> Outcome {
    let mut random = Rng::with_seed(9);
    let few_blocks =
        gpu().with_tables(Tables::uniform(Tuning { threads: 96, rows: 3, blocks: 1, lookahead_kib: 64 }))?;
    let many = 35 * few_blocks.device().multiprocessors as usize;
    for (gpu, segments, giant) in [(gpu(), 5, 0), (few_blocks.clone(), many, 0), (few_blocks, 40, 300_000)] {
        let mut offsets = vec![77];
        for segment in 0..segments {
            let len = if segment == 3 { giant } else { random.usize(2000..5000) };
            offsets.push(offsets[segment] + len);
        }
        let items = samples::<u32>(&mut random, offsets[segments] + 5);
        let (input, on_device) =
            (upload(&gpu, &items), upload(&gpu, &Vec::from_iter(offsets.iter().map(|&at| at as u32))));
        let ranges = |offsets: &[usize]| Vec::from_iter(offsets.windows(2).map(|pair| pair[0]..pair[1]));
        let scanned = ranges(&[&[0], &offsets[..], &[items.len()]].concat());
        let cut = Cut { on_device: input.segments(&on_device), items: &items, segments: ranges(&offsets), scanned };
        check_commuting(&gpu, &cut, "long segments")?;
        let folds = cut.each(|items| items.iter().copied().fold(1, u32::then));
        assert_same(&cut.on_device.fold(&gpu, 1, Then)?.to_vec()?, &folds, segments);
    }
    Ok(())
}

/// Offsets up to `len`, many of which lie on or beside a border between the stretches that share out long segments.
fn offsets_near_borders(random: &mut Rng, len: usize) -> Vec<u32> {
    let near_a_border = |random: &mut Rng| (len / 8 * random.usize(..=8) + random.usize(..3)).saturating_sub(1);
    let mut offsets = Vec::from_iter((0..random.usize(2..=12)).map(|_| match random.bool() {
        true => near_a_border(random).min(len) as u32,
        false => random.u32(..=len as u32),
    }));
    offsets.sort();
    offsets
}

#[test]
pub fn giant_segments_are_shared_among_blocks() -> Outcome {
    let (gpu, mut random, len) = (gpu(), Rng::with_seed(10), 1 << 18);
    let items = samples::<u32>(&mut random, len);
    let input = upload(&gpu, &items);
    let fold = |range: Range<usize>| items[range].iter().copied().fold(1, u32::then);
    for round in 0..12 {
        let (gpu, offsets) =
            (if round % 2 == 0 { tiny_tiles(&gpu) } else { gpu.clone() }, offsets_near_borders(&mut random, len));
        let folds = Vec::from_iter(offsets.windows(2).map(|pair| fold(pair[0] as usize..pair[1] as usize)));
        assert_same(&input.segments(&upload(&gpu, &offsets)).fold(&gpu, 1, Then)?.to_vec()?, &folds, &offsets);
    }
    let rows = Vec::from_iter((0..3).map(|row| fold(row * 80_001..row * 80_001 + 70_000)));
    assert_same(&input.rows(3, 70_000, 80_001)?.fold(&gpu, 1, Then)?.to_vec()?, &rows, "padded rows");
    Ok(())
}

/// Every item is 2, so an odd result was never written.
#[test]
fn bad_offsets_leave_no_giant_without_a_result() -> Outcome {
    let (gpu, mut random, len) = (tiny_tiles(&gpu()), Rng::with_seed(11), 1 << 18);
    let items = upload(&gpu, &vec![2u32; len]);
    for _ in 0..12 {
        let mut offsets = offsets_near_borders(&mut random, len);
        random.shuffle(&mut offsets);
        let mut output = upload(&gpu, &vec![1u32; offsets.len() - 1]);
        items.segments(&upload(&gpu, &offsets)).sum_into(&gpu, &mut output)?;
        assert_eq!(gpu.wait().is_ok(), offsets.is_sorted(), "{offsets:?}");
        assert!(output.to_vec()?.iter().all(|result| result % 2 == 0), "{offsets:?}");
    }
    // A look at every other offset sees nothing amiss.
    let (long, mut output) = (upload(&gpu, &vec![2u32; 1 << 20]), upload(&gpu, &[1u32; 300]));
    let offsets = Vec::from_iter((0..=300u32).map(|cut| if cut == 7 { 1 << 20 } else { cut }));
    long.segments(&upload(&gpu, &offsets)).sum_into(&gpu, &mut output)?;
    assert_fails_saying(gpu.wait(), &["index 8"]);
    assert!(output.to_vec()?.iter().all(|result| result % 2 == 0));

    let past_the_end = Err(Error::OffsetOutOfRange { index: 0, offset: len + 1, len });
    items.segments(&upload(&gpu, &[len as u32 + 1])).sum(&gpu)?;
    assert_eq!(gpu.wait(), past_the_end);
    Ok(())
}

#[test]
fn empty_segments_and_none_at_all() -> Outcome {
    let gpu = gpu();
    let (items, offsets) = (upload(&gpu, &[5, 7]), upload(&gpu, &[0u32, 0, 2, 2]));
    assert_eq!(items.segments(&offsets).sum(&gpu)?.to_vec()?, [0, 12, 0]);
    assert_eq!(items.segments(&offsets).fold(&gpu, &items.sum(&gpu)?, Product)?.to_vec()?, [12, 420, 12]);
    let greatest = items.segments(&offsets).max_element(&gpu)?.to_vec()?;
    assert_eq!(Vec::from_iter(greatest.iter().map(|found| found.get())), [None, Some((1, 7)), None]);
    for len in [0, 1] {
        assert_eq!(items.segments(offsets.slice(..len)).sum(&gpu)?.to_vec()?, []);
        assert_eq!(items.segments(offsets.slice(..len)).exclusive_scan(&gpu, 1, Sum)?.to_vec()?, [1, 6]);
    }
    assert_eq!(items.rows(0, 9, 9)?.sum(&gpu)?.to_vec()?, []);
    assert_eq!(items.rows(3, 0, 0)?.sum(&gpu)?.to_vec()?, [0; 3]);
    Ok(())
}

#[test]
fn floats_keep_their_order_and_their_bits() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1.0, f32::NAN, f32::NAN, 0.0, -0.0, f32::NEG_INFINITY]);
    let greatest = items.segments(&upload(&gpu, &[0, 3, 5, 6])).max_element(&gpu)?.to_vec()?;
    assert_eq!(Vec::from_iter(greatest.iter().map(|found| found.get().unwrap().0)), [1, 0, 0]);

    let (tenths, offsets) = (upload(&gpu, &[0.1f32; 30_003]), upload(&gpu, &[0, 7, 19_000, 19_900, 30_000]));
    let sums_from = |offset| tenths.slice(offset..offset + 30_000).segments(&offsets).sum(&gpu)?.to_vec();
    for offset in 1..4 {
        assert_eq!(sums_from(offset)?, sums_from(0)?);
    }
    Ok(())
}

#[test]
fn an_operator_sees_no_padding_and_no_old_scratch() -> Outcome {
    for (gpu, rows) in [(gpu(), 3), (gpu(), 1537), (tiny_tiles(&gpu()), 201)] {
        let items = upload(&gpu, &Vec::from_iter((0..37 * rows).map(|index| if index % 37 < 29 { 8 } else { 0x55 })));
        let calls = DeviceVec::zeroed(&gpu, 2)?;
        // SAFETY: only these kernels get it.
        combine_rows(&gpu, items.as_slice(), rows, OnlyEights(unsafe { Tally::new(calls.as_slice()) }))?;
        assert!(calls.read(0)? as usize >= 2 * 28 * rows);
        assert_eq!(calls.read(1)?, 0, "calls with something other than eights, on {rows} rows");
    }
    Ok(())
}

#[test]
fn sums_may_be_of_another_type() -> Outcome {
    let gpu = gpu();
    let (ones, offsets) = (upload(&gpu, &[warpfold::bf16::ONE; 5001]), upload(&gpu, &[0u32, 1, 5001]));
    assert_eq!(ones.segments(&offsets).sum(&gpu)?.to_vec()?, [1.0, 5000.0]);
    assert_eq!(ones.by_key(&upload(&gpu, &[true; 5001])).sum(&gpu)?.1.to_vec()?, [5001.0]);

    let mut output = DeviceVec::zeroed(&gpu, 2)?;
    sums_as_floats(&gpu, upload(&gpu, &[3; 5001]).as_slice(), offsets.as_slice(), output.as_slice_mut())?;
    assert_eq!(output.to_vec()?, [3.0, 15_000.0]);
    Ok(())
}

#[test]
fn errors_name_the_numbers() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1u32; 10]);
    let sum = |offsets: &[i32]| items.segments(&upload(&gpu, offsets)).sum(&gpu)?.to_vec();
    assert_eq!(sum(&[0, 6, 4, 10]), Err(Error::OffsetDecreases { index: 2, offset: 4, previous: 6 }));
    assert_eq!(sum(&[0, 6, 11]), Err(Error::OffsetOutOfRange { index: 2, offset: 11, len: 10 }));
    assert_eq!(sum(&[-1, 6]), Err(Error::OffsetNegative { index: 0, offset: -1 }));
    let wide = upload(&gpu, &[0, i64::MIN, 3]);
    assert_fails_saying(
        items.segments(&wide).inclusive_scan(&gpu, Sum)?.to_vec(),
        &["index 1", "-9223372036854775808"],
    );

    let (four, mut short) = (Scalar::new(&gpu, 4)?, Guarded::<u32>::with_room(&gpu, 2, 1));
    let too_short = Err(Error::OutputTooShort { needed: 3, len: 2 });
    assert_eq!(items.rows(3, 3, 3)?.sum_into(&gpu, short.view_mut()), too_short);
    items.segments(upload(&gpu, &[0, 1, 4, 9, 9]).take(&four)).sum_into(&gpu, short.view_mut())?;
    assert_eq!(gpu.wait(), too_short);
    short.assert_holds(&[1, 3], "a short output");

    assert_eq!(items.rows(3, 3, 4)?.sum(&gpu).err(), Some(Error::RowsOutOfRange { needed: 11, len: 10 }));
    let sums = items.take(&four).rows(2, 2, 3)?.sum(&gpu)?;
    assert_eq!((gpu.wait(), sums.to_vec()?), (Err(Error::RowsOutOfRange { needed: 5, len: 4 }), vec![]));
    assert_fails_saying(items.rows(2, 3, 2).map(drop), &["pitch (2)", "columns (3)"]);
    assert_fails_saying(items.rows(usize::MAX, 0, 0).map(drop), &["at most"]);
    Ok(())
}

/// Every item is 2, so an odd result was never written.
#[test]
fn any_bad_offset_is_found_and_every_result_is_still_written() -> Outcome {
    let (gpu, mut random, len) = (gpu(), Rng::with_seed(5), 3000);
    let items = upload(&gpu, &vec![2u32; len]);
    for round in 0..40 {
        let gpu = if round % 2 == 0 { tiny_tiles(&gpu) } else { gpu.clone() };
        let mut offsets = Vec::from_iter(random_offsets(&mut random, len).1.into_iter().map(|offset| offset as u64));
        for _ in 0..[1, 1, 5, offsets.len()][random.usize(..4)] {
            let at = random.usize(..offsets.len());
            offsets[at] = [random.u64(..=len as u64), offsets[at].wrapping_sub(20), random.u64(..)][random.usize(..3)];
        }
        let is_bad = !offsets.is_sorted() || offsets[offsets.len() - 1] > len as u64;
        for scans in [false, true] {
            let room = if scans { len } else { offsets.len() - 1 };
            let mut output = upload(&gpu, &vec![1u32; room + 2]);
            let (offsets, inside) = (upload(&gpu, &offsets), output.slice_mut(1..=room));
            match scans {
                true => items.segments(&offsets).inclusive_scan_into(&gpu, Sum, inside)?,
                false => items.segments(&offsets).sum_into(&gpu, inside)?,
            }
            assert_eq!(gpu.wait().is_err(), is_bad, "round {round}");
            let output = output.to_vec()?;
            assert!(output[1..=room].iter().all(|result| result % 2 == 0), "round {round}");
            assert_eq!((output[0], output[room + 1]), (1, 1), "round {round}");
        }
    }
    Ok(())
}

#[test]
fn a_graph_replays_in_scratch_on_new_offsets() -> Outcome {
    let (gpu, mut random) = (tiny_tiles(&gpu()), Rng::with_seed(6));
    let items = samples::<u32>(&mut random, 2000);
    let (input, mut offsets, mut count) =
        (upload(&gpu, &items), DeviceVec::<u64>::zeroed(&gpu, 20_000)?, Scalar::new(&gpu, 0)?);
    let fold = |gpu: &Gpu| input.segments(offsets.take(&count)).fold(gpu, 1, Then);
    let in_scratch = gpu.with_scratch(DeviceVec::zeroed(&gpu, gpu.scratch_bytes(fold)?)?)?;
    let (graph, totals) = gpu.capture(fold)?;
    for _ in 0..4 {
        let (shape, cuts) = random_offsets(&mut random, items.len());
        offsets.slice_mut(..cuts.len()).upload(&Vec::from_iter(cuts.iter().map(|&cut| cut as u64)))?;
        count.set(cuts.len())?;
        graph.replay(&gpu)?;
        let expected =
            Vec::from_iter(cuts.windows(2).map(|pair| items[pair[0]..pair[1]].iter().copied().fold(1, u32::then)));
        assert_same(&totals.to_vec()?, &expected, shape);
        assert_same(&input.segments(offsets.take(&count)).fold(&in_scratch, 1, Then)?.to_vec()?, &expected, shape);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn segments_beyond_2_to_32() -> Outcome {
    let (gpu, cuts) = (real_gpu(), [0, 3, (1 << 32) + 9, (1 << 32) + 9, (1 << 32) + 20, 3 << 31]);
    let below = |end: u64| (u128::from(end) * u128::from(end.max(1) - 1) / 2) as u64;
    // With so many empty segments it takes a walk.
    for empty in [0, 1 << 23] {
        let cuts = [&cuts[..], &vec![3 << 31; empty]].concat();
        let (sums, greatest) = of_indices(&gpu, 3 << 31, upload(&gpu, &cuts).as_slice())?;
        for ((pair, sum), greatest) in cuts.windows(2).zip(sums.to_vec()?).zip(greatest.to_vec()?) {
            assert_eq!(sum, below(pair[1]).wrapping_sub(below(pair[0])));
            assert_eq!(greatest.get(), (pair[0] < pair[1]).then(|| ((pair[1] - pair[0] - 1) as usize, pair[1] - 1)));
        }
    }
    Ok(())
}

/// For `cargo xtask test-gpu --sanitize`: each buffer ends with its last item.
pub fn check_in_tight_buffers(gpu: &Gpu, len: usize, offset: usize) -> Outcome {
    let mut random = Rng::with_seed(len as u64);
    let all = samples::<u32>(&mut random, offset + len);
    let (buffer, items) = (upload(gpu, &all), &all[offset..]);
    for round in 0..4 {
        let (shape, cuts) =
            if round == 0 { ("dealt", vec![0, len / 3, len]) } else { random_offsets(&mut random, len) };
        let offsets = upload(gpu, &Vec::from_iter(cuts.iter().map(|&cut| cut as u32)));
        let segments = Vec::from_iter(cuts.windows(2).map(|pair| pair[0]..pair[1]));
        let on_device = buffer.slice(offset..).segments(&offsets);
        check_commuting(gpu, &Cut { on_device, items, scanned: segments.clone(), segments }, shape)?;
    }
    let segments = Vec::from_iter((0..(len + 2) / 7).map(|row| 7 * row..7 * row + 5));
    let on_device = buffer.slice(offset..).rows(segments.len(), 5, 7)?;
    check_commuting(gpu, &Cut { on_device, items, scanned: segments.clone(), segments }, "rows")
}

// Integers of one size share their kernels, so each type's sign must still show.
test_each!(standard_operators: i8 u32 i32 f64);
fn standard_operators<T: Primitive + Debug>() -> Outcome
where
    Product: BinaryOp<T>,
{
    fn check_op<T: Primitive + Debug>(
        gpu: &Gpu,
        parts: &[&[T]],
        cut: Segmented<Slice<T>>,
        keyed: Keyed<Slice<T>, Slice<u8>>,
        op: impl BinaryOp<T> + Argument,
    ) -> Outcome {
        let scans = |initial| parts.iter().map(move |part| running_totals(initial, part, |a, b| op.combine(a, b)));
        let lasts = |initial| Vec::from_iter(scans(initial).filter_map(|totals| totals.last().copied()));
        assert_eq!(cut.fold(gpu, T::STEP, op)?.to_vec()?, lasts(Some(T::STEP)));
        assert_eq!(keyed.reduce(gpu, op)?.1.to_vec()?, lasts(None));
        assert_eq!(cut.inclusive_scan(gpu, op)?.to_vec()?, Vec::from_iter(scans(None).flatten()));
        Ok(())
    }
    // Those around 0, or for unsigned integers those at both ends.
    let (gpu, number) = (gpu(), |index| T::nth(T::ZERO.minus(T::nth(T::ZERO, T::STEP, 3)), T::STEP, index));
    let items = [4, 1, 5, 1, 5, 3, 0, 6].map(number);
    let (input, offsets, keys) =
        (upload(&gpu, &items), upload(&gpu, &[0, 5, 8]), upload(&gpu, &[7, 7, 7, 7, 7, 2, 2, 2]));
    let (parts, cut, keyed) = ([&items[..5], &items[5..]], input.segments(&offsets), input.by_key(keys.as_slice()));
    check_op(&gpu, &parts, cut, keyed, Sum)?;
    check_op(&gpu, &parts, cut, keyed, Product)?;
    check_op(&gpu, &parts, cut, keyed, Min)?;
    check_op(&gpu, &parts, cut, keyed, Max)?;

    let first_by = |wins: fn(&T, &T) -> bool| {
        parts.map(|part| {
            part.iter().copied().enumerate().reduce(|best, next| if wins(&next.1, &best.1) { next } else { best })
        })
    };
    let elements =
        |found: DeviceVec<MaybeElement<T>>| Vec::from_iter(found.to_vec().unwrap().into_iter().map(MaybeElement::get));
    assert_eq!(elements(cut.min_element(&gpu)?), first_by(T::lt));
    assert_eq!(elements(cut.max_element(&gpu)?), first_by(T::gt));

    for (least, greatest) in (0..7).flat_map(|least| [1, 4].map(|greatest| (number(least), number(greatest)))) {
        let (range, indices) =
            (least..=greatest, |found: Vec<MaybeIndex>| Vec::from_iter(found.into_iter().map(MaybeIndex::get)));
        let expected = |inside| parts.map(|part| part.iter().position(|item| range.contains(item) == inside));
        assert_eq!(indices(cut.position(&gpu, within(range.clone()))?.to_vec()?), expected(true), "{range:?}");
        assert_eq!(indices(cut.position(&gpu, !within(range.clone()))?.to_vec()?), expected(false), "{range:?}");
    }
    let lengths = upload(&gpu, &[2u64, 0, 1]);
    assert_eq!(input.slice(..3).run_length_decode(&gpu, &lengths, 3)?.to_vec()?, [items[0], items[0], items[2]]);
    Ok(())
}

test_each!(every_other_number_has_kernels: u8 u16 i16 u64 i64 usize isize f32);
fn every_other_number_has_kernels<T: Primitive + Debug>() -> Outcome {
    let (gpu, items) = (gpu(), [T::ZERO.minus(T::STEP), T::STEP]);
    let greatest = if items[0] > items[1] { items[0] } else { items[1] };
    assert_eq!(upload(&gpu, &items).rows(1, 2, 2)?.fold(&gpu, T::ZERO, Max)?.to_vec()?, [greatest]);
    Ok(())
}
