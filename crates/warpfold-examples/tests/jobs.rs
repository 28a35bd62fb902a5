//! Checks each example's job against plain Rust, on the backend that the programs would choose.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use warpfold::{bf16, prelude::*};
use warpfold_examples::{
    bfs::{Csr, UNREACHED, power_law_edges},
    group_by::{Orders, Takings},
    monte_carlo::estimate_pi,
    program::open_gpu,
    sampling::Sampler,
    softmax::softmax,
    words::commonest,
};

type Outcome = warpfold::Result<()>;

#[test]
fn word_counts_are_exact_and_ties_are_in_byte_order() -> Outcome {
    let (gpu, mut random) = (open_gpu()?, fastrand::Rng::with_seed(1));
    // Words that differ only past their prefix, or in zeroes that look like its padding.
    let pieces: [&[u8]; 9] = [b" ", b"\n", b"\r\n\t", b"a", b"\0", b"\xff", b"b", b"sevench", b"eightchr"];
    for (len, k) in [(0, 5), (1, 5), (40, 0), (40, usize::MAX), (20_000, 30), (20_000, 1000)] {
        let text: Vec<u8> = (0..len).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
        let mut counts = BTreeMap::new();
        for word in text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
            *counts.entry(word).or_insert(0u64) += 1;
        }
        let mut expected: Vec<_> = counts.into_iter().map(|(word, count)| (count, word)).collect();
        expected.sort_by_key(|&(count, _)| !count);
        expected.truncate(k);

        let found = commonest(&gpu, DeviceVec::from_slice(&gpu, &text)?.as_slice(), k)?;
        assert_eq!(found.into_iter().map(|(count, place)| (count, &text[place])).collect::<Vec<_>>(), expected);
    }
    Ok(())
}

#[test]
fn replays_draw_the_nucleus_in_proportion() -> Outcome {
    const VOCABULARY: usize = 100;
    const ROWS: usize = 40;
    const REPLAYS: usize = 50;
    // Top-k leaves the first five. The first four have 0.96 of their weight, and the first three only 0.88.
    const LIKELY: [(usize, f32); 6] = [(70, 3.0), (3, 2.5), (99, 2.0), (41, 1.25), (0, 0.5), (8, 0.25)];
    let mut row = [bf16::ZERO; VOCABULARY];
    for (token, logit) in LIKELY {
        row[token] = bf16::from_f32(logit);
    }

    let gpu = open_gpu()?;
    let (logits, mut latest) = (DeviceVec::from_slice(&gpu, &row.repeat(ROWS))?, DeviceVec::zeroed(&gpu, ROWS)?);
    let sampler = Sampler { vocabulary: VOCABULARY, top_k: 5, top_p: 0.9, seed: 7 };
    let (graph, ()) = gpu.capture(|gpu| sampler.draw(gpu, logits.as_slice(), latest.slice_mut(..)))?;
    let mut drawn = [0.0; VOCABULARY];
    for _ in 0..REPLAYS {
        graph.replay(&gpu)?;
        latest.to_vec()?.into_iter().for_each(|latest| drawn[latest.token] += 1.0);
    }

    let (nucleus, draws) = (&LIKELY[..4], (ROWS * REPLAYS) as f32);
    assert_eq!(nucleus.iter().map(|&(token, _)| drawn[token]).sum::<f32>(), draws);
    let weight: f32 = nucleus.iter().map(|(_, logit)| logit.exp()).sum();
    let deviations = nucleus.iter().map(|&(token, logit)| (drawn[token], draws * logit.exp() / weight));
    let chi_square: f32 = deviations.map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    // One fair sampler in a thousand exceeds this, at three degrees of freedom. Equal replays would give 50 times more.
    assert!(chi_square < 16.27, "{chi_square}");
    Ok(())
}

#[test]
fn a_nucleus_may_be_wider_than_a_warp() -> Outcome {
    let gpu = open_gpu()?;
    // All tie, so the candidates are the first 80 tokens, and 70 of those have 0.875 of their weight.
    let sampler = Sampler { vocabulary: 90, top_k: 80, top_p: 0.87, seed: 3 };
    let (logits, mut latest) = (DeviceVec::zeroed(&gpu, 100 * 90)?, DeviceVec::zeroed(&gpu, 100)?);
    let mut seen = BTreeSet::new();
    for _ in 0..8 {
        sampler.draw(&gpu, logits.as_slice(), latest.slice_mut(..))?;
        seen.extend(latest.to_vec()?.iter().map(|latest| latest.token));
    }
    assert_eq!(seen, BTreeSet::from_iter(0..70));
    Ok(())
}

#[test]
fn groups_have_their_aggregates() -> Outcome {
    let gpu = open_gpu()?;
    let cases = [(0, 3, 0..365), (500, 3, 9..9), (20_000, 1, 0..365), (20_000, 700, 100..200), (50_001, 5000, 0..99)];
    for (len, stores, days) in cases {
        let mut orders = Orders::generate(&gpu, 3, len, stores)?;
        // Sums then pass 32 bits within a block.
        let dear = Vec::from_iter(orders.cents.to_vec()?.into_iter().map(|cents| cents * 80_000));
        orders.cents = DeviceVec::from_slice(&gpu, &dear)?;

        let rows = orders.store.to_vec()?.into_iter().zip(orders.day.to_vec()?).zip(dear);
        let mut expected = BTreeMap::new();
        for ((store, _), cents) in rows.filter(|((_, day), _)| days.contains(day)) {
            let group = expected.entry(store).or_insert(Takings { store, orders: 0, cents: 0, largest: 0 });
            group.orders += 1;
            group.cents += u64::from(cents);
            group.largest = group.largest.max(cents);
        }
        assert_eq!(orders.by_store(&gpu, days)?.to_vec()?, Vec::from_iter(expected.into_values()));
    }
    Ok(())
}

#[test]
fn depths_are_shortest_paths() -> Outcome {
    let gpu = open_gpu()?;
    for (vertices, edges, root) in [(1, 0, 0), (50, 0, 49), (3000, 4000, 0), (3000, 20_000, 1500)] {
        let (tails, heads) = power_law_edges(&gpu, 5, vertices, edges)?;
        let mut neighbours = vec![Vec::new(); vertices as usize];
        for (tail, head) in tails.to_vec()?.into_iter().zip(heads.to_vec()?) {
            neighbours[tail as usize].push(head as usize);
        }
        let (mut expected, mut queue) = (vec![UNREACHED; vertices as usize], VecDeque::from([(root as usize, 0)]));
        while let Some((vertex, depth)) = queue.pop_front() {
            if expected[vertex] == UNREACHED {
                expected[vertex] = depth;
                queue.extend(neighbours[vertex].iter().map(|&next| (next, depth + 1)));
            }
        }
        let graph = Csr::from_edges(&gpu, vertices, tails.as_slice(), heads.as_slice())?;
        assert_eq!(graph.depths_from(&gpu, root)?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn the_samples_mean_is_pi() -> Outcome {
    use std::f64::consts::PI;
    let statistics = estimate_pi(&open_gpu()?, 11, 200_000)?.get()?.unwrap();
    let error = ((4.0 + 2.0 * PI - PI * PI) / 200_000.0).sqrt();
    assert_eq!(statistics.count, 200_000);
    assert!((statistics.mean() - PI).abs() < 4.0 * error, "{statistics:?}");
    assert!((statistics.standard_error() / error - 1.0).abs() < 0.01, "{statistics:?}");
    assert!((2.0..2.001).contains(&statistics.min) && (3.999..=4.0).contains(&statistics.max), "{statistics:?}");
    Ok(())
}

#[test]
fn softmax_agrees_with_double_precision() -> Outcome {
    let (gpu, mut random) = (open_gpu()?, fastrand::Rng::with_seed(2));
    for (rows, columns) in [(0, 4), (3, 1), (5, 33), (4, 1000)] {
        // Without the greatest taken off, these would overflow.
        let input: Vec<f32> = (0..rows * columns).map(|_| 200.0 + 10.0 * random.f32()).collect();
        let output = softmax(&gpu, DeviceVec::from_slice(&gpu, &input)?.as_slice(), columns)?.to_vec()?;
        assert_eq!(output.len(), input.len());
        for (input, output) in input.chunks(columns).zip(output.chunks(columns)) {
            let total: f64 = input.iter().map(|&item| f64::from(item).exp()).sum();
            for (&item, &share) in input.iter().zip(output) {
                assert!((f64::from(share) * total / f64::from(item).exp() - 1.0).abs() < 1e-5, "{item}: {share}");
            }
        }
    }
    Ok(())
}
