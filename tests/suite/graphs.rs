//! Capturing a chain of algorithms, and replaying it.

use crate::support::{
    Outcome, assert_fails_saying, assert_same, deferred_gpu, delay, gpu, is_emulated, running_totals, samples,
    tiny_tiles, upload,
};
use fastrand::Rng;
use warpfold::{Error, prelude::*};
use warpfold_tests::items::{ByKey, KeyBelow, Sample, Then};

/// Captures every kind of kernel, and checks each replay on new data.
pub fn check_replays(
    gpu: &Gpu,
    len: usize,
    replays: u64,
    mut between: impl FnMut(&warpfold::Graph) -> Outcome,
) -> Outcome {
    let mut input = DeviceVec::<u32>::zeroed(gpu, len)?;
    let (graph, (kept, totals, total, least, position)) = gpu.capture(|gpu| {
        let kept = input.select(gpu, KeyBelow(100))?;
        let totals = kept.inclusive_scan(gpu, Then)?.collect(gpu)?;
        let (total, least) = (kept.reduce(gpu, Then)?, kept.min_element_by(gpu, ByKey)?);
        Ok((kept, totals, total, least, input.position(gpu, KeyBelow(1))?))
    })?;
    for seed in 0..replays {
        let items = samples::<u32>(&mut Rng::with_seed(seed), len);
        input.upload(&items)?;
        graph.replay(gpu)?;
        let expected = Vec::from_iter(items.iter().copied().filter(|item| item.key() < 100));
        let expected_totals = running_totals(None, &expected, u32::then);
        assert_eq!(total.get()?, expected_totals.last().copied());
        assert_eq!(least.get()?, expected.iter().copied().enumerate().min_by_key(|(_, item)| item.key()));
        assert_eq!(position.get()?, items.iter().position(|item| item.key() < 1));
        assert_same(&kept.to_vec()?, &expected, (len, seed));
        assert_same(&totals.to_vec()?, &expected_totals, (len, seed));
        between(&graph)?;
    }
    Ok(())
}

#[test]
fn a_chain_replays_on_new_data_at_any_size() -> Outcome {
    let gpu = gpu();
    for len in [0, 1, 501, 20_001, if is_emulated() { 50_000 } else { 30_000_001 }] {
        check_replays(&gpu, len, 3, |_| Ok(()))?;
    }
    check_replays(&tiny_tiles(&gpu), 5000, 3, |_| Ok(()))
}

#[test]
fn tags_start_afresh_before_they_wrap() -> Outcome {
    let mut replays_left = [2, 9, 9, 9, 1, 9, 9, 0, 9].into_iter();
    check_replays(&tiny_tiles(&gpu()), 3000, 9, |graph| match replays_left.next() {
        Some(left @ ..9) => graph.age(left),
        _ => Ok(()),
    })
}

#[test]
fn scalars_can_be_rewritten_between_replays() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &[1u32, 2, 3, 4]);
    let (mut len, mut initial) = (Scalar::new(&gpu, 2)?, items.sum(&gpu)?);
    let (graph, total) = gpu.capture(|gpu| items.take(&len).fold(gpu, &initial, Sum))?;
    graph.replay(&gpu)?;
    assert_eq!(total.get()?, 10 + 3);
    len.set(3).and(initial.set(100))?;
    graph.replay(&gpu)?;
    assert_eq!((total.get()?, initial.get()?, len.get()?), (106, 100, 3));
    Ok(())
}

#[test]
fn capturing_runs_nothing_and_shows_no_old_memory() -> Outcome {
    let gpu = gpu();
    let mut items = upload(&gpu, &[1u32, 2]);
    drop(upload(&gpu, &[0xdead_beef_u32; 2]));
    let (_graph, (copy, kept, total)) =
        gpu.capture(|gpu| Ok((items.collect(gpu)?, items.unique(gpu)?, items.exclusive_scan_in_place(gpu, 0, Sum)?)))?;
    assert_eq!((items.to_vec()?, copy.to_vec()?, kept.to_vec()?), (vec![1, 2], vec![0, 0], vec![]));
    assert_eq!(total.get(), Err(Error::NotReplayed));
    Ok(())
}

#[test]
fn buffers_made_in_a_graph_start_afresh_each_replay() -> Outcome {
    let gpu = gpu();
    let (graph, (ones, zeroes, mut copied)) = gpu.capture(|gpu| {
        let (mut ones, mut zeroes) = (DeviceVec::from_slice(gpu, &[1u32; 3])?, DeviceVec::<u32>::zeroed(gpu, 3)?);
        ones.inclusive_scan_in_place(gpu, Sum)?;
        zeroes.exclusive_scan_in_place(gpu, 5, Sum)?;
        let mut copied = PinnedVec::zeroed(gpu, 3)?;
        copied.copy_from(gpu, &ones)?;
        Ok((ones, zeroes, copied))
    })?;
    for _ in 0..2 {
        copied.items_mut()?.fill(0);
        graph.replay(&gpu)?;
        assert_eq!((ones.to_vec()?, zeroes.to_vec()?, &*copied.items()?), (vec![1, 2, 3], vec![5; 3], &[1, 2, 3][..]));
    }
    let borrowed = copied.items()?;
    assert_eq!(graph.replay(&gpu), Err(Error::BufferHeld));
    drop(borrowed);
    graph.replay(&gpu)
}

#[test]
fn a_graph_keeps_its_buffers_and_is_ordered_with_other_streams() -> Outcome {
    let a = deferred_gpu();
    let (b, mut items, table) = (a.new_stream()?, upload(&a, &[1u32; 100]), upload(&a, &[7u32; 100]));
    let (graph, total) = a.capture(|gpu| items.inclusive_scan(gpu, Sum)?.fold(gpu, &table.sum(gpu)?, Sum))?;
    drop(table);
    let intruders = [upload(&a, &[9u32; 100]), upload(&a, &[9u32; 100])];

    delay(&a)?;
    items.fill(&a, 2)?;
    graph.replay(&b)?;
    drop(graph);
    items.fill(&a, 3)?;
    let reuser = repeat(0u32, 100).collect(&a)?;
    a.wait()?;
    assert_eq!((total.get()?, reuser.sum(&a)?.get()?), (700 + 10_100, 0));
    intruders.iter().try_for_each(|intruder| intruder.to_vec().map(|items| assert_eq!(items, [9; 100])))
}

#[test]
fn an_error_in_a_replay_is_returned_each_time() -> Outcome {
    let gpu = gpu();
    let (other, mut items, mut output) = (gpu.new_stream()?, upload(&gpu, &[1u32, 2, 3]), DeviceVec::zeroed(&gpu, 2)?);
    let (graph, count) = gpu.capture(|gpu| items.unique_into(gpu, &mut output))?;
    for stream in [&gpu, &other, &gpu] {
        graph.replay(stream)?;
        assert_eq!(stream.wait(), Err(Error::OutputTooShort { needed: 3, len: 2 }));
        assert_fails_saying(count.get(), &["3 are needed"]);
    }
    items.write(1, 1)?;
    graph.replay(&gpu)?;
    assert_eq!(count.get()?, 2);
    Ok(())
}

#[test]
fn what_needs_the_work_to_have_run_is_refused_during_a_capture() -> Outcome {
    let outer = gpu();
    let mut items = upload(&outer, &[1u32, 2]);
    let (empty, ()) = outer.capture(|_| Ok(()))?;
    let (_, escaped) = outer.capture(|gpu| {
        let (total, copy) = (items.sum(gpu)?, items.collect(gpu)?);
        assert_eq!((total.get().err(), copy.to_vec().err()), (Some(Error::BufferHeld), Some(Error::BufferHeld)));
        assert_eq!(
            (copy.sum(&outer).err(), items.write(0, 5).err()),
            (Some(Error::BufferHeld), Some(Error::BufferHeld))
        );
        assert_eq!(items.to_vec()?, [1, 2]);
        for refused in [gpu.wait(), empty.replay(gpu), gpu.new_stream().map(drop), gpu.capture(|_| Ok(())).map(drop)] {
            assert_fails_saying(refused, &["during a capture"]);
        }
        Ok(gpu.clone())
    })?;
    assert_fails_saying(items.sum(&escaped), &["capture that has ended"]);
    assert_fails_saying(
        outer.capture(|gpu| items.sum(gpu).and(items.select_flagged(gpu, &upload(gpu, &[true])))),
        &["lengths"],
    );
    items.write(0, 5).and(empty.replay(&outer))
}
