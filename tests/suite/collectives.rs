//! Every warp and block collective, from kernels of a user's own.

use crate::support::{Outcome, gpu, samples, test_each, upload};
use fastrand::Rng;
use warpfold::{Shape, prelude::*};
use warpfold_tests::{
    collectives::{Answer, BlockCollectives, Questions, WarpCollectives},
    items::{KeyBelow, Sample},
};

const KEY_LIMIT: u8 = 30;
const PARTNER: u32 = 1061;

/// More than either kernel gives a thread.
const MOST_ANSWERS: usize = 20;

/// Each collective's name and what it should give, in the order in which the kernel calls them.
type Expected<T> = Vec<(&'static str, Answer<T>)>;

/// One thread of a warp or a block, with everyone's item and vote.
struct Member<'a, T> {
    group: &'a [(T, bool)],
    index: usize,
    initial: T,
}

impl<T: Sample> Member<'_, T> {
    fn present(&self, end: usize) -> impl Iterator<Item = T> {
        self.group[..end].iter().filter(|(_, vote)| *vote).map(|(item, _)| *item)
    }

    fn of_either(&self) -> Expected<T> {
        let &Self { group, index, initial } = self;
        let all = |end: usize| group[..end].iter().map(|(item, _)| *item);
        let partial = |end| Answer::item(self.present(end).reduce(T::then));
        let found = group.iter().position(|(item, vote)| *vote && item.key() < KEY_LIMIT);
        vec![
            ("reduce", Answer::item(all(group.len()).reduce(T::then))),
            ("reduce_partial", partial(group.len())),
            ("inclusive_scan", Answer::item(all(index + 1).reduce(T::then))),
            ("exclusive_scan", Answer::item(all(index).fold(initial, T::then))),
            ("scan_partial's exclusive", partial(index)),
            ("scan_partial's inclusive", partial(index + 1)),
            ("scan_partial's total", partial(group.len())),
            ("rank's before", Answer::number(self.present(index).count() as u32)),
            ("rank's total", Answer::number(self.present(group.len()).count() as u32)),
            ("position", Answer::number(group.iter().position(|(_, vote)| *vote).map(|at| at as u32))),
            ("find_if", Answer::found(found.map(|at| (at as u32, group[at].0)))),
            ("select", Answer::item(self.present(group.len()).nth(index))),
        ]
    }

    fn of_warp(&self) -> Expected<T> {
        let (item, vote) = self.group[(self.index * 7 + PARTNER as usize) % 32];
        let head = (0..=self.index).rfind(|&lane| self.group[lane].1).unwrap_or(0);
        let next_head = (self.index + 1..32).find(|&lane| self.group[lane].1).unwrap_or(32);
        let segment = |end| Answer::item(self.group[head..end].iter().map(|(item, _)| *item).reduce(T::then));
        vec![
            ("ballot", Answer::number((0..32).map(|lane| u32::from(self.group[lane].1) << lane).sum::<u32>())),
            ("shuffle", Answer::item(item)),
            ("shuffle_partial", Answer::item(vote.then_some(item))),
            ("segmented_reduce", segment(next_head)),
            ("segmented_scan", segment(self.index + 1)),
            ("barrier", Answer::item(self.group[self.index ^ 1].0)),
        ]
    }

    fn of_block(&self) -> Expected<T> {
        vec![
            ("any", Answer::number(u32::from(self.group.iter().any(|(_, vote)| *vote)))),
            ("broadcast", Answer::item(self.group[PARTNER as usize % self.group.len()].0)),
            ("broadcast_first", Answer::item(self.group[0].0)),
            ("warps", Answer::number(self.group.len() as u32 / 32)),
        ]
    }
}

/// One block's votes after another: none, all, partial tiles, single threads, whole warps missing, and random holes.
fn votes(threads: usize, random: &mut Rng) -> Vec<bool> {
    let mut votes = Vec::new();
    for range in [0..0, 0..threads, 0..1, 0..31, 0..33, 0..threads - 1, threads - 1..threads, threads / 2 + 1..threads]
    {
        votes.extend((0..threads).map(|thread| range.contains(&thread)));
    }
    votes.extend((0..threads).map(|thread| thread / 32 % 2 == 1));
    for one_in in [2, 5, 40] {
        votes.extend((0..threads).map(|_| random.u32(..one_in) == 0));
    }
    votes
}

/// Launches a kernel on blocks of `threads`, and checks each group of `group_len` threads.
fn check<T: Sample>(
    (threads, group_len): (usize, usize),
    launch: impl FnOnce(&Gpu, Shape, Questions<T>) -> Outcome,
    expected: impl Fn(&Member<T>) -> Expected<T>,
) -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(threads as u64));
    let (votes, initial) = (votes(threads, &mut random), T::from_bits(random.u64(..)));
    let items = Vec::from_iter(samples::<T>(&mut random, votes.len()).into_iter().zip(votes));
    let (input, mut answers) = (upload(&gpu, &items), DeviceVec::zeroed(&gpu, MOST_ANSWERS * items.len())?);
    let questions = Questions {
        items: input.as_slice(),
        initial,
        predicate: KeyBelow(KEY_LIMIT.into()),
        partner: PARTNER,
        answers: answers.as_slice_mut(),
    };
    let shape = Shape::new((items.len() / threads) as u32, threads as u32);
    launch(&gpu, shape.with_shared_bytes(16 + threads * size_of::<T>()), questions)?;

    let answers = answers.to_vec()?;
    for thread in 0..items.len() {
        let (group, index) = (thread / group_len, thread % group_len);
        let member = Member { group: &items[group * group_len..][..group_len], index, initial };
        for (turn, (name, answer)) in member.of_either().into_iter().chain(expected(&member)).enumerate() {
            assert_eq!(answers[turn * items.len() + thread], answer, "{name}: {index} of {group_len} in group {group}");
        }
    }
    Ok(())
}

test_each!(of_warps: bytes = u8, matrices = warpfold_tests::items::Matrix);
fn of_warps<T: Sample>() -> Outcome {
    [32, 256].into_iter().try_for_each(|threads| {
        check::<T>((threads, 32), |gpu, shape, all| gpu.launch(shape, WarpCollectives(all)), |member| member.of_warp())
    })
}

test_each!(of_blocks: bytes = u8, matrices = warpfold_tests::items::Matrix);
fn of_blocks<T: Sample>() -> Outcome {
    [32, 96, 256, 1024].into_iter().try_for_each(|threads| {
        let launch = |gpu: &Gpu, shape, all: Questions<T>| gpu.launch(shape, BlockCollectives(all));
        check((threads, threads), launch, |member| member.of_block())
    })
}
