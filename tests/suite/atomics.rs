//! Atomics in device and shared memory, and fences.

use crate::support::{Outcome, gpu, test_each, upload};
use fastrand::Rng;
use num_traits::{AsPrimitive, PrimInt, WrappingAdd, float::FloatCore};
use std::{fmt::Debug, sync::atomic::Ordering};
use warpfold::{Scope, Shape, prelude::*};
use warpfold_tests::atomics::{Atom, Instruction, LastBlockSums, Operation, SharedHistogram, Update};

const ORDERINGS: [Ordering; 5] =
    [Ordering::Relaxed, Ordering::Acquire, Ordering::Release, Ordering::AcqRel, Ordering::SeqCst];

/// Has many threads update one cell, in each scope and ordering. If they did so one at a time, then each number that
/// was in the cell was either seen by exactly one thread or is still there.
fn check<T: Atom + PartialOrd + Debug>(
    gpu: &Gpu,
    operation: Operation,
    initial: T,
    mut draw: impl FnMut() -> T,
    update: impl Fn(T, T) -> T,
) -> Outcome {
    for (scope, blocks) in [(Scope::Block, 1), (Scope::Device, 4), (Scope::System, 4)] {
        for ordering in ORDERINGS {
            let values = Vec::from_iter((0..blocks * 96).map(|_| draw()));
            let (mut cell, mut olds) = (upload(gpu, &[initial]), upload(gpu, &values));
            let instruction = Instruction { operation, scope, ordering };
            let kernel = Update { cell: cell.as_slice_mut(), values: olds.as_slice_mut(), instruction };
            gpu.launch(Shape::new(blocks, 96), kernel)?;

            let (mut seen, last) = (olds.to_vec()?, cell.read(0)?);
            let mut stored = Vec::from_iter(seen.iter().zip(&values).map(|(&old, &value)| update(old, value)));
            seen.push(last);
            stored.push(initial);
            for numbers in [&mut seen, &mut stored] {
                numbers.sort_by(|a, b| a.partial_cmp(b).unwrap());
            }
            assert_eq!(seen, stored, "{instruction:?}");
            if !matches!(operation, Operation::Swap | Operation::CompareExchange) {
                assert_eq!(last, values.into_iter().fold(initial, &update), "{instruction:?}");
            }
        }
    }
    Ok(())
}

test_each!(on_integers: u32 i32 u64 i64 usize);
fn on_integers<T: Atom + PrimInt + WrappingAdd + Debug>() -> Outcome
where
    u64: AsPrimitive<T>,
{
    let (gpu, mut random, zero) = (gpu(), Rng::with_seed(16), T::zero());
    let mut draw = || random.u64(..).as_();
    check(&gpu, Operation::Swap, zero, &mut draw, |_, value| value)?;
    check(&gpu, Operation::Add, zero, &mut draw, |old, value| old.wrapping_add(&value))?;
    check(&gpu, Operation::Min, T::max_value(), &mut draw, T::min)?;
    check(&gpu, Operation::Max, T::min_value(), &mut draw, T::max)?;
    check(&gpu, Operation::And, !zero, &mut draw, T::bitand)?;
    check(&gpu, Operation::Or, zero, &mut draw, T::bitor)?;
    check(&gpu, Operation::Xor, zero, &mut draw, T::bitxor)?;
    check(&gpu, Operation::CompareExchange, zero, &mut draw, |old, value| if old == zero { value } else { old })
}

test_each!(on_floats: f32 f64);
fn on_floats<T: Atom + FloatCore + Debug>() -> Outcome {
    // Quarters add exactly, in any order.
    let (gpu, mut random) = (gpu(), Rng::with_seed(17));
    let mut draw = || T::from(f32::from(random.i8(..)) / 4.0).unwrap();
    check(&gpu, Operation::Swap, T::one(), &mut draw, |_, value| value)?;
    check(&gpu, Operation::Add, T::one(), &mut draw, T::add)
}

#[test]
fn in_shared_memory() -> Outcome {
    let (gpu, mut random) = (gpu(), Rng::with_seed(18));
    let items = Vec::from_iter((0..5001).map(|_| random.u8(..) & random.u8(..)));
    let expected = Vec::from_iter((0..=255).map(|bin| items.iter().filter(|&&item| item == bin).count() as u32));
    for threads in [32, 96, 256, 1024] {
        let (input, mut counts) = (upload(&gpu, &items), DeviceVec::zeroed(&gpu, 256)?);
        let kernel = SharedHistogram { items: input.as_slice(), counts: counts.as_slice_mut() };
        gpu.launch(Shape::new(5001u32.div_ceil(threads), threads).with_shared_bytes(1024), kernel)?;
        assert_eq!(counts.to_vec()?, expected, "{threads} threads");
    }
    Ok(())
}

#[test]
fn fences_publish_to_the_last_block() -> Outcome {
    let gpu = gpu();
    let mut cells = DeviceVec::zeroed(&gpu, 1002)?;
    let (sum, rest) = cells.as_slice_mut().split_at(1);
    let (finished, published) = rest.split_at(1);
    gpu.launch(Shape::new(1000, 32), LastBlockSums { published, finished, sum })?;
    assert_eq!(cells.slice(..2).to_vec()?, [500_500, 1000]);
    Ok(())
}
