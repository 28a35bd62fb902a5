use super::{Cargo, Judge, Payload, Score, cargo::Stop};
use crate::{
    Argument,
    arch::{self, LANES},
    block::Block,
    kernel::Kernel,
    ops::{RadixKey, Sum},
};
use core::marker::PhantomData;

/// Loads of one lane that are under way together.
const BATCH: usize = 8;

/// Sorts so few keys that each can have a warp, which counts those of its segment that come before it.
///
/// That is quadratic, but nothing is quicker while it leaves most of the GPU idle. No input may be an output.
#[derive(Argument)]
#[allow(missing_docs)]
pub struct SortFew<'a, K, V, B> {
    pub cargo: Cargo<'a, K, V>,
    pub judge: Judge,
    pub score: PhantomData<B>,
}

// SAFETY: all threads reach the vote on the offsets, and a warp's lanes stay together. Each key has a place of its own.
unsafe impl<K: RadixKey, V: Payload, B: Score> Kernel for SortFew<'_, K, V, B> {
    const MAX_THREADS: u32 = 256;

    #[inline(always)]
    fn run(&self, block: Block<'_>) {
        let (Self { cargo, judge, .. }, warp) = (self, block.warp());
        let (cuts, len, trip) = (&cargo.cuts, cargo.checked_len(block), cargo.trip(Stop::Input, Stop::Output, true));
        let index = (block.index() * block.warps() + warp.index()) as usize;

        // SAFETY: segments lie within the keys, for which there is room.
        unsafe {
            // Bad offsets could give two keys one place, so then all are one segment.
            let is_cut = cuts.len() > 0
                && !block.any(!cargo.check_offsets(block, block.thread() as usize, block.threads() as usize));
            if index >= len {
                return;
            }
            let (key, mut segment) = (trip.keys.read(index), 0..len);
            let value = (V::EXISTS && !trip.numbers_keys).then(|| trip.values.read(index));
            if is_cut {
                segment = cuts.before(block, warp.partition_point(0..cuts.len(), |cut| cuts.get(cut) <= index), len);
            }

            let (own, others) =
                ((judge.score::<K, B>(key), (index - segment.start) as u32), trip.keys.skip(segment.start));
            let (mut first, mut before) = (warp.lane(), 0u32);
            while first < segment.len() as u32 {
                arch::keep_loop_rolled();
                // Past the end it reads its own key, which does not count.
                let ranks: [u32; BATCH] = core::array::from_fn(|row| {
                    Some(first + row as u32 * LANES).filter(|&rank| rank < segment.len() as u32).unwrap_or(own.1)
                });
                let keys = ranks.map(|rank| others.read(rank as usize));
                arch::end_load_batch();
                for row in 0..BATCH {
                    let score = judge.score::<K, B>(keys[row]);
                    before += u32::from((score < own.0) | (score == own.0) & (ranks[row] < own.1));
                }
                first += BATCH as u32 * LANES;
            }

            let place = segment.start + warp.reduce(before, Sum) as usize;
            if warp.lane() == 0 && trip.writes_keys {
                trip.keys.write(place, key);
            }
            if warp.lane() == 0 && V::EXISTS {
                let number = if cargo.numbering.restarts { own.1 as usize } else { index };
                trip.values.write(place, value.unwrap_or(V::of_index(number)));
            }
        }
    }
}
