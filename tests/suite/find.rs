//! `position`.

use crate::support::{Outcome, gpu, sweep, test_each, tiny_tiles, upload};
use warpfold::prelude::*;
use warpfold_tests::{
    items::{KeyBelow, Sample},
    probes::{CountedTest, Tally},
};

test_each!(the_first_match_wins);
fn the_first_match_wins<T: Sample>() -> Outcome {
    sweep::<T>(
        |tables| tables.find,
        |case| {
            // Half the items around the view match too.
            let (mut random, matches) = (case.random(), |item: &T| item.key() < 128);
            let mut draws = std::iter::repeat_with(|| T::from_bits(random.u64(..)));
            let (hit, miss) = (draws.find(matches).unwrap(), draws.find(|item| !matches(item)).unwrap());
            for first in [case.len, case.len.saturating_sub(1), random.usize(..=case.len)] {
                let mut items = case.items::<T>();
                items[..first].fill(miss);
                items[first..].iter_mut().take(1).for_each(|item| *item = hit);
                let position = case.input(&items).view().position(&case.gpu, KeyBelow(128))?.get()?;
                assert_eq!(position, items.iter().position(matches), "{case:?}");
            }
            Ok(())
        },
    )
}

#[test]
fn in_a_misaligned_view() -> Outcome {
    let gpu = gpu();
    let items = upload(&gpu, &Vec::from_iter(0..=1024i16));
    assert_eq!(items.slice(1..).position(&gpu, equal_to(1024))?.get()?, Some(1023));
    assert_eq!(items.slice(1..).position(&gpu, equal_to(1))?.get()?, Some(0));
    assert_eq!(items.slice(1..).position(&gpu, equal_to(0))?.get()?, None);
    Ok(())
}

#[test]
fn a_predicate_sees_only_items() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    for len in [1, 5, 127, 129, 7001] {
        let items = upload(&gpu, &[&[0][..], &vec![1; len], &[0; 40]].concat());
        let calls = DeviceVec::zeroed(&gpu, 3)?;
        // SAFETY: only this kernel gets it.
        let predicate = CountedTest(unsafe { Tally::new(calls.as_slice()) });
        assert_eq!(items.slice(1..=len).position(&gpu, predicate)?.get()?, None);
        assert_eq!((calls.read(0)?, calls.read(2)?), (0, 0));
        assert!(calls.read(1)? as usize >= len);
    }
    Ok(())
}

#[test]
fn it_stops_soon_after_a_match() -> Outcome {
    let gpu = tiny_tiles(&gpu());
    let len = gpu.device().multiprocessors as usize * 250_000;
    let (mut items, calls) = (DeviceVec::<u32>::zeroed(&gpu, len)?, DeviceVec::zeroed(&gpu, 1)?);
    items.fill(&gpu, 1)?;
    // The emulator runs fewer blocks at once than there are, so this one match must not belong to any of them alone.
    items.write(100, 3)?;
    // SAFETY: only this kernel gets it.
    let predicate = CountedTest(unsafe { Tally::new(calls.as_slice()) });
    assert_eq!(items.position(&gpu, predicate)?.get()?, Some(100));
    assert!((calls.read(0)? as usize) < len / 10, "it tested {} of {len} items", calls.read(0)?);
    Ok(())
}
