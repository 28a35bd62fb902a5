//! The caller's own scratch and result slots.

use crate::support::{
    Guarded, Outcome, assert_fails_saying, assert_same, gpu, running_totals, tiny_tiles, upload, watched,
};
use std::sync::atomic::Ordering::Relaxed;
use warpfold::{Error, prelude::*};

#[test]
fn algorithms_run_in_dirty_scratch_with_no_allocation_at_all() -> Outcome {
    let (counts, gpu) = watched()?;
    let (gpu, items) = (tiny_tiles(&gpu), Vec::from_iter(0..5000u64));
    let (input, mut kept, mut sums) =
        (upload(&gpu, &items), DeviceVec::zeroed(&gpu, 5000)?, DeviceVec::zeroed(&gpu, 5000)?);
    let mut chain = |gpu: &Gpu, len| {
        let count = input.slice(..len).select_into(gpu, within(10..), &mut kept)?;
        kept.take(&count).inclusive_scan_into(gpu, Sum, &mut sums)?;
        sums.take(&count).max_element(gpu)
    };
    let bytes = gpu.scratch_bytes(|gpu| chain(gpu, 5000))?;
    assert_eq!(counts.launches.load(Relaxed), 0);

    // Every word of it carries the first launch's tag.
    let in_scratch = gpu.with_scratch(upload(&gpu, &vec![1; bytes]))?;
    let allocations = gpu.memory().statistics().allocations;
    counts.allocations_left.store(0, Relaxed);
    let expected = running_totals(None, &items[10..], u64::wrapping_add);
    for len in [100, 5000, 11, 5000] {
        assert_eq!(chain(&in_scratch, len)?.get()?, Some((len - 11, expected[len - 11])));
    }
    assert_eq!((counts.allocations_left.load(Relaxed), gpu.memory().statistics().allocations), (0, allocations));
    assert_same(&sums.slice(..4990).to_vec()?, &expected, "the sums");
    Ok(())
}

#[test]
fn temporaries_and_lengths_work_in_scratch_and_in_graphs() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let (mut len, indices) =
        (Scalar::new(&gpu, 0)?, upload(&gpu, &Vec::from_iter((0..3000u32).map(|index| index / 2))));
    let [mut items, mut scattered, mut counts] =
        [3000, 1500, 4].map(|len| DeviceVec::<u32>::zeroed(&gpu, len).unwrap());
    let mut chain = |gpu: &Gpu, len: &Scalar<usize>| {
        items.sequence(gpu)?;
        let mut live = items.as_slice_mut().take(len);
        live.partition_in_place(gpu, !within(..100))?;
        let live = live.as_slice();
        live.scatter_into(gpu, indices.take(len), &mut scattered)?;
        live.histogram_even_into(gpu, 0..4000, &mut counts)?;
        let ends = live.minmax_element(gpu)?;
        Ok((ends, live.is_sorted(gpu)?, scattered.slice(..2).inner_product(gpu, counts.slice(..2))?))
    };
    let in_scratch = gpu.with_scratch(upload(&gpu, &vec![1; gpu.scratch_bytes(|gpu| chain(gpu, &len))?]))?;
    let (graph, replayed) = gpu.capture(|gpu| chain(gpu, &len))?;
    for live in [3000, 1200, 3000] {
        len.set(live).and(graph.replay(&gpu))?;
        let allocations = gpu.memory().statistics().allocations;
        for (ends, is_sorted, product) in [&chain(&in_scratch, &len)?, &replayed] {
            assert_eq!(
                (ends.get()?, is_sorted.get()?),
                (Some([(live - 100, 0), (live - 101, live as u32 - 1)]), false)
            );
            assert_eq!(product.get()?, 100 * 1000 + 102 * (live as u32 - 1000).min(1000));
        }
        assert_eq!(gpu.memory().statistics().allocations, allocations);
    }
    Ok(())
}

#[test]
fn too_little_scratch_is_refused_with_the_size_needed() -> Outcome {
    let gpu = gpu();
    let mut items = upload(&gpu, &[1u32; 100]);
    let needed = gpu.scratch_bytes(|gpu| items.sum(gpu))?;
    assert_eq!(gpu.scratch_bytes(|gpu| items.fill(gpu, 2))?, 0);
    let cramped = gpu.with_scratch(DeviceVec::zeroed(&gpu, 32)?)?;
    assert_eq!(items.sum(&cramped).err(), Some(Error::ScratchTooSmall { needed, len: 32 }));
    items.slice_mut(..50).fill(&cramped, 3)?;
    assert_eq!(items.sum(&gpu)?.get()?, 200);

    let mut shared = DeviceVec::zeroed(&gpu, needed)?;
    let _graph = gpu.capture(|gpu| shared.fill(gpu, 1))?;
    assert_fails_saying(gpu.with_scratch(shared), &["a graph still uses"]);
    Ok(())
}

#[test]
fn results_land_in_the_callers_slot() -> Outcome {
    let gpu = gpu();
    let (items, mut kept) = (upload(&gpu, &[4u8, 9, 9]), DeviceVec::zeroed(&gpu, 3)?);
    let (mut byte, mut count) = (Guarded::with_room(&gpu, 1, 3), upload(&gpu, &[7usize; 2]));
    assert_eq!(gpu.deliver_to(byte.view_mut(), |gpu| items.sum(gpu))?.get()?, 22);
    byte.assert_holds(&[22u8], "the sum");

    gpu.deliver_to(count.slice_mut(..1), |gpu| items.unique_into(gpu, &mut kept))?;
    gpu.deliver_to(count.slice_mut(1..), |gpu| items.position(gpu, equal_to(0)))?;
    assert_eq!(count.to_vec()?, [2, 7]);
    let (graph, _) = gpu.capture(|gpu| gpu.deliver_to(count.slice_mut(1..), |gpu| items.position(gpu, equal_to(9))))?;
    graph.replay(&gpu)?;
    assert_eq!(count.to_vec()?, [2, 1]);

    assert_fails_saying(gpu.deliver_to(count.slice_mut(..1), |gpu| items.sum(gpu)), &["no algorithm", "usize"]);
    assert_fails_saying(gpu.deliver_to(&mut kept, |gpu| items.sum(gpu)), &["lengths 3 and 1"]);
    Ok(())
}
