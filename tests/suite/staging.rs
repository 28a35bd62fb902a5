//! Tiles, shared arrays and barriers, from kernels of a user's own.

use crate::support::{Guarded, Outcome, assert_same, gpu, running_totals, samples, test_each, upload};
use fastrand::Rng;
use warpfold::{Shape, block::Tile, prelude::*, registry, tuning::Arch};
use warpfold_tests::{
    items::{KeyBelow, Sample},
    staging::{BarrierBetweenBranches, Staged},
};

test_each!(tiles_load_and_store: bytes = u8, three_bytes = [u8; 3], matrices = warpfold_tests::items::Matrix);
fn tiles_load_and_store<T: Sample>() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(14));
    for (threads, rows) in [(32, 1), (32, 6), (96, 3), (256, 2), (1024, 1)] {
        let capacity = Tile::<Slice<T>>::capacity(threads, rows) as usize;
        for len in [0, 1, capacity - 1, capacity, capacity + 1, capacity + random.usize(..capacity)] {
            let items = samples::<T>(&mut random, len);
            let (input, context) = (Guarded::holding(&gpu, &items, random.usize(..3)), (threads, rows, len));
            let mut scanned = Guarded::with_room(&gpu, len + 5, random.usize(..3));
            let (mut kept, mut counts) = (Guarded::holding(&gpu, &items, random.usize(..3)), upload(&gpu, &[9; 2]));
            let kernel = Staged {
                items: input.view(),
                rows,
                predicate: KeyBelow(100),
                scanned: scanned.view_mut(),
                kept: kept.view_mut(),
                counts: counts.as_slice_mut(),
            };
            gpu.launch(
                Shape::new(2, threads).with_shared_bytes(32 + Tile::<Slice<T>>::shared_bytes(threads, rows)),
                kernel,
            )?;

            let totals = items.chunks(capacity).flat_map(|tile| running_totals(None, tile, T::then));
            scanned.assert_holds(&Vec::from_iter(totals), context);
            let (mut expected, mut expected_counts) = (items.clone(), [0; 2]);
            for (tile, count) in expected.chunks_mut(capacity).zip(&mut expected_counts) {
                let selected = Vec::from_iter(tile.iter().copied().filter(|item| item.key() < 100));
                tile[..selected.len()].copy_from_slice(&selected);
                *count = selected.len() as u32;
            }
            kept.assert_holds(&expected, context);
            assert_eq!(counts.to_vec()?, expected_counts, "{context:?}");
        }
    }
    Ok(())
}

#[test]
fn a_barrier_between_two_branches_holds() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(15));
    for threads in [32, 96, 256, 1024] {
        let items = Vec::from_iter((0..3 * threads).map(|_| random.u32(..1000)));
        let [input, mut odd, mut even] = [(); 3].map(|()| upload(&gpu, &items));
        let kernel =
            BarrierBetweenBranches { items: input.as_slice(), odd: odd.as_slice_mut(), even: even.as_slice_mut() };
        gpu.launch(Shape::new(3, threads as u32).with_shared_bytes(4 * threads), kernel)?;

        let opposite = items.chunks(threads).flat_map(|block| block.iter().rev());
        let stored = opposite.map(|item| if item % 2 == 1 { u32::MAX / item } else { item / 2 });
        let (expected_odd, expected_even): (Vec<_>, Vec<_>) = items
            .iter()
            .zip(stored)
            .map(|(&item, stored)| if item % 2 == 1 { (stored, item) } else { (item, !stored) })
            .unzip();
        assert_same(&odd.to_vec()?, &expected_odd, threads);
        assert_same(&even.to_vec()?, &expected_even, threads);
    }
    Ok(())
}

/// A GPU may well get the right answer from a copied barrier, so this looks at the code.
#[test]
fn a_barrier_between_two_branches_is_not_copied() {
    for arch in Arch::ALL {
        let ptx = registry::images(arch).find(|image| image.kernel.contains("BarrierBetweenBranches")).unwrap().ptx();
        let barriers = ptx.split_whitespace().filter(|word| word.starts_with("bar.") || word.starts_with("barrier."));
        assert_eq!(barriers.count(), 1, "{ptx}");
    }
}
