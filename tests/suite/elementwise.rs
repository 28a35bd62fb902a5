//! Adaptors, sinks, changes in place, and closures that are lent views.

use crate::support::{
    Case, Guarded, Outcome, assert_fails_saying, assert_same, gpu, running_totals, sweep, test_each, upload,
};
use warpfold::{Error, closure::Lend, prelude::*};
use warpfold_tests::{items::Sample, lending};

test_each!(reorders: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32);
fn reorders<T: Sample>() -> Outcome {
    sweep::<T>(|tables| tables.copy, check_reorders::<T>)
}

pub fn check_reorders<T: Sample>(case: &Case) -> Outcome {
    let (gpu, items, mut random) = (&case.gpu, case.items::<T>(), case.random());
    let (mut input, mut output) = (case.input(&items), case.output(case.len));
    let reversed = Vec::from_iter(items.iter().copied().rev());
    input.view().rev().collect_into(gpu, output.view_mut())?;
    output.assert_holds(&reversed, case);

    let step = random.usize(1..9);
    assert_same(
        &input.view().step_by(step).collect(gpu)?.to_vec()?,
        &Vec::from_iter(items.iter().copied().step_by(step)),
        case,
    );
    let indices = Vec::from_iter((0..case.len / 2).map(|_| random.u32(..case.len as u32)));
    let gathered = Vec::from_iter(indices.iter().map(|&index| items[index as usize]));
    assert_same(&input.view().gather(case.input(&indices).view()).collect(gpu)?.to_vec()?, &gathered, case);

    input.view_mut().reverse_in_place(gpu)?;
    input.assert_holds(&reversed, case);
    Ok(())
}

#[test]
fn functions_of_bytes_and_their_neighbours() -> Outcome {
    sweep::<u8>(|tables| tables.select, check_bytes)
}

pub fn check_bytes(case: &Case) -> Outcome {
    let (gpu, mut random) = (&case.gpu, case.random());
    let items = Vec::from_iter((0..case.len).map(|_| random.u8(..3)));
    let neighbours = |items: &[u8], join: fn(u8, u8) -> u8| {
        Vec::from_iter(items.first().copied().into_iter().chain(items.windows(2).map(|pair| join(pair[1], pair[0]))))
    };
    let mut input = case.input(&items);
    assert_same(
        &input.view().adjacent_difference().collect(gpu)?.to_vec()?,
        &neighbours(&items, u8::wrapping_sub),
        case,
    );

    let reversed = Vec::from_iter(items.iter().copied().rev());
    let mut bends = neighbours(&neighbours(&reversed, u8::wrapping_sub), |a, b| a ^ b);
    bends.dedup();
    assert_same(&lending::runs_of_bends(gpu, input.view())?.to_vec()?, &bends, case);

    let (mut wide, mut odd, sums) =
        (case.output(case.len), DeviceVec::zeroed(gpu, case.len)?, running_totals(None, &items, u8::wrapping_add));
    let runs = lending::scan_into_two(gpu, input.view(), wide.view_mut(), odd.as_slice_mut())?;
    assert_eq!(runs.get()?, items.chunk_by(u8::eq).count());
    wide.assert_holds(&Vec::from_iter(sums.iter().map(|&sum| u64::from(sum))), case);
    assert_same(&odd.to_vec()?, &Vec::from_iter(sums.iter().map(|sum| sum % 2 == 1)), case);

    let thirds = Vec::from_iter(items.iter().map(|&item| 3 * u32::from(item)));
    assert_same(
        &lending::scan_gathered(gpu, 7, input.view())?.to_vec()?,
        &running_totals(None, &thirds, u32::wrapping_add),
        case,
    );

    let words = case.items::<u32>();
    let mut changed = case.input(&words);
    lending::double_and_add(gpu, changed.view_mut(), input.view())?;
    changed.assert_holds(
        &Vec::from_iter(words.iter().zip(&items).map(|(word, &byte)| word.wrapping_mul(2).wrapping_add(byte.into()))),
        case,
    );

    input.view_mut().replace_in_place(gpu, !equal_to(1), 9)?;
    input.assert_holds(&Vec::from_iter(items.iter().map(|&item| if item == 1 { 1 } else { 9 })), case);
    Ok(())
}

#[test]
fn closures_read_tables_and_values() -> Outcome {
    let gpu = gpu();
    let (mut products, prices, mut discount) =
        (upload(&gpu, &[2, 0, 1, 2]), upload(&gpu, &[30, 5, 20]), Scalar::new(&gpu, 10)?);
    assert_eq!(lending::cheapest(&gpu, products.as_slice(), &prices)?.get()?, Some((2, 1)));
    let (graph, total) =
        gpu.capture(|gpu| lending::basket(gpu, products.as_slice(), prices.as_slice(), &discount, 2))?;
    graph.replay(&gpu)?;
    assert_eq!(total.get()?, 2 * 40);
    discount.set(0).and(graph.replay(&gpu))?;
    assert_eq!(total.get()?, 2 * 75);

    for (product, error) in [(3, Error::IndexOutOfRange { index: 3, len: 3 }), (-1, Error::NegativeIndex { index: -1 })]
    {
        products.write(1, product).and(graph.replay(&gpu))?;
        assert_eq!(total.get(), Err(error));
    }
    let short = prices.take(&Scalar::new(&gpu, 2)?).collect(&gpu)?;
    assert_fails_saying(
        lending::basket(&gpu, products.slice(..1), short.as_slice(), &discount, 1)?.get(),
        &["index 2", "for 2 items"],
    );
    gpu.wait()
}

#[test]
fn for_each_runs_once_for_each_item() -> Outcome {
    sweep::<u32>(|tables| tables.copy, check_survey)
}

pub fn check_survey(case: &Case) -> Outcome {
    const KEYS: usize = 50;
    let (gpu, keys) = (&case.gpu, Vec::from_iter(case.items::<u32>().into_iter().map(|item| item / 2 % KEYS as u32)));
    let mut expected = [0, u32::MAX, 0, 0, 77].repeat(KEYS);
    let (mut cells, mut claims) = (upload(gpu, &expected), DeviceVec::zeroed(gpu, KEYS + 1)?);
    lending::survey(gpu, case.input(&keys).view(), &mut cells, &mut claims)?;
    for (position, &key) in (0..).zip(&keys) {
        let cell = &mut expected[5 * key as usize..][..4];
        cell.copy_from_slice(&[cell[0] + 1, cell[1].min(position), position, 77]);
    }
    assert_same(&cells.to_vec()?, &expected, case);
    assert_eq!(claims.read(KEYS)?, expected.chunks(5).filter(|cell| cell[0] > 0).count() as u64, "{case:?}");
    Ok(())
}

#[test]
fn an_index_out_of_range_touches_nothing() -> Outcome {
    let gpu = gpu();
    let (items, mut output) = (upload(&gpu, &[5u32, 6]), Guarded::with_room(&gpu, 3, 1));
    items.gather(&upload(&gpu, &[1, 2, 0])).collect_into(&gpu, output.view_mut())?;
    assert_eq!(gpu.wait(), Err(Error::IndexOutOfRange { index: 2, len: 2 }));
    output.assert_holds(&[6, 0, 5], "the others");

    let (mut cells, mut claims) = (DeviceVec::zeroed(&gpu, 5)?, DeviceVec::zeroed(&gpu, 1)?);
    lending::survey(&gpu, repeat(1, 100_000).collect(&gpu)?.as_slice(), &mut cells, &mut claims)?;
    assert_fails_saying(gpu.wait(), &["is out of range"]);
    assert_eq!((cells.to_vec()?, claims.to_vec()?), (vec![0; 5], vec![0]));
    Ok(())
}

#[test]
fn lengths_on_the_device_pass_through_adaptors() -> Outcome {
    let gpu = gpu();
    let mut kept = upload(&gpu, &[1u32, 9, 2, 4, 9, 7, 8]).select(&gpu, within(..9))?;
    assert_eq!(
        (kept.rev().collect(&gpu)?.to_vec()?, kept.step_by(2).collect(&gpu)?.to_vec()?),
        (vec![8, 7, 4, 2, 1], vec![1, 4, 8])
    );
    assert_eq!(
        kept.gather(&upload(&gpu, &[5u32])).collect(&gpu)?.to_vec(),
        Err(Error::IndexOutOfRange { index: 5, len: 5 })
    );
    kept.reverse_in_place(&gpu).and(kept.replace_in_place(&gpu, equal_to(4), 0))?;
    assert_eq!(kept.to_vec()?, [8, 7, 0, 2, 1]);
    Ok(())
}

#[test]
#[should_panic = "only a kernel can use"]
fn the_host_cannot_read_a_table() {
    upload(&gpu(), &[1]).as_slice().lend().get(0);
}

#[test]
#[should_panic = "a step must not be 0"]
fn a_step_of_zero_panics() {
    counting(0..1).step_by(0);
}
