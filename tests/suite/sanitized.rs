//! Small cases of every kernel family, for `cargo xtask test-gpu --sanitize`.
//!
//! The core's inputs are fresh memory that ends with their last item, so that the sanitizer sees any access past that.

use crate::support::{
    Case, Outcome, assert_same, gpu, real_gpu, running_totals, samples, test_each, tiny_tiles, upload,
};
use fastrand::Rng;
use std::sync::Arc;
use warpfold::{
    pool::DriverPool,
    prelude::*,
    tuning::{Tables, Tuning},
};
use warpfold_tests::items::{ByKey, KeyBelow, Sample, Then};

/// Checks under the default tuning and a tiny one, with no cache to hide a buffer's life from the sanitizer.
pub fn each_setting(mut check: impl FnMut(&Gpu, usize, usize) -> Outcome) -> Outcome {
    let gpu = gpu();
    let gpu = gpu.with_memory(Arc::new(DriverPool::new(&gpu)));
    let settings = [(&gpu, 0, 0), (&gpu, 37, 0), (&gpu, 48, 1), (&gpu, 20_001, 3), (&tiny_tiles(&gpu), 3001, 0)];
    settings.into_iter().try_for_each(|(gpu, len, offset)| check(gpu, len, offset))
}

test_each!(core_algorithms: one_byte = u8, three_bytes = [u8; 3], four_bytes = u32, sixteen_bytes = warpfold_tests::items::Matrix);
fn core_algorithms<T: Sample>() -> Outcome {
    each_setting(|gpu, len, offset| {
        let all = samples::<T>(&mut Rng::with_seed(len as u64), offset + len);
        let (buffer, items) = (upload(gpu, &all), &all[offset..]);
        let (view, totals) = (buffer.slice(offset..), running_totals(None, items, T::then));
        assert_eq!(view.reduce(gpu, Then)?.get()?, totals.last().copied());
        assert_eq!(
            view.min_element_by(gpu, ByKey)?.get()?,
            items.iter().copied().enumerate().min_by_key(|(_, item)| item.key())
        );
        assert_eq!(view.position(gpu, KeyBelow(0))?.get()?, None);
        assert_same(&view.inclusive_scan(gpu, Then)?.to_vec()?, &totals, len);

        let mut kept = Vec::from_iter(items.iter().copied().filter(|item| item.key() < 100));
        kept.dedup();
        assert_same(&view.collect(gpu)?.select(gpu, KeyBelow(100))?.unique(gpu)?.collect(gpu)?.to_vec()?, &kept, len);
        Ok(())
    })
}

#[test]
fn sums_fills_flags_offsets_and_faults() -> Outcome {
    each_setting(|gpu, len, offset| {
        let mut items = repeat(1u16, offset + len).collect(gpu)?;
        items.slice_mut(offset..).sequence_by(gpu, 2, 0)?;
        assert_eq!(items.slice(offset..).sum(gpu)?.get()?, 2 * len as u16);
        assert_eq!(items.slice(offset..).select_flagged(gpu, &upload(gpu, &vec![true; len]))?.len(), len);
        assert_eq!(warpfold::uniform_offsets(gpu, 1, len as u32, 1, 9)?.reduce(gpu, Max)?.get()?, Some(len as u32));
        assert_eq!(items.unique_into(gpu, &mut DeviceVec::zeroed(gpu, 0)?)?.get().is_err(), len > 0);
        Ok(())
    })
}

#[test]
fn element_wise_queries_partitions_and_histograms() -> Outcome {
    use crate::{elementwise, histogram, partition, queries, scatter};
    let checks = [
        elementwise::check_reorders::<u8>,
        elementwise::check_bytes,
        elementwise::check_survey,
        scatter::check_scatter::<u8>,
        scatter::check_scatter_reduce,
        queries::check_queries,
    ];
    // These choose among several algorithms by their length.
    let choosing = [partition::check_partition::<u8>, partition::check_partition::<u32>, histogram::check_histograms];
    each_setting(|gpu, len, offset| {
        checks.iter().try_for_each(|check| check(&Case::new(gpu, len, offset)))?;
        (len..len + 6).try_for_each(|len| choosing.iter().try_for_each(|check| check(&Case::new(gpu, len, offset))))?;
        warpfold::uniform(1, 0f32..1.0, len)?.collect(gpu)?.to_vec().map(drop)
    })
}

#[test]
fn segments_and_runs() -> Outcome {
    crate::runs::expansions_with_and_without_an_index()?;
    crate::segments::giant_segments_are_shared_among_blocks()?;
    each_setting(crate::segments::check_in_tight_buffers).and(each_setting(crate::runs::check_in_tight_buffers))
}

#[test]
fn sorts_merges_and_top_k() -> Outcome {
    use crate::{merge, sort, sort_segments, top_k};
    each_setting(|gpu, len, offset| {
        let mut random = Rng::with_seed(len as u64);
        for case in (len..len + 3).map(|len| Case::new(gpu, len, offset)) {
            sort::check_some_form::<u8, u16>(&case).and(sort::check_some_form::<u32, u32>(&case))?;
            sort_segments::check_offsets::<u32>(gpu, &mut random, case.len)?;
            merge::check_sort::<u32>(&case).and(merge::check_merge::<u8>(&case))?;
        }
        top_k::check_whole::<u32>(gpu, &mut random, "many ties", len, 50)?;
        top_k::check_whole::<u32>(gpu, &mut random, "random", len, len)?;
        top_k::check_rows(gpu, &mut random, (2, len, len + offset), 7)
    })?;
    // With so many tiles for each block, a merge searches in a launch of its own.
    let few_blocks =
        gpu().with_tables(Tables::uniform(Tuning { threads: 32, rows: 1, blocks: 1, lookahead_kib: 0 }))?;
    merge::check_merge::<u32>(&Case::new(&few_blocks, 400 * few_blocks.device().multiprocessors as usize, 1))?;
    sort_segments::short_segments::<u8>()?;
    sort_segments::copies_of_a_key_may_trade_places_but_zeroes_may_not()?;
    merge::collectives::<u16>()
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_top_k_of_many_keys() -> Outcome {
    crate::top_k::check_whole::<u32>(&real_gpu(), &mut Rng::with_seed(1), "random", 1 << 22, 600)
}

#[test]
fn graphs() -> Outcome {
    each_setting(|gpu, len, _| crate::graphs::check_replays(gpu, len, 2, |_| Ok(())))
}
