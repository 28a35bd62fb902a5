use super::{Cargo, Judge, Payload, Score, cargo::Stop};
use crate::{
    Argument,
    arch::{self, LANES},
    block::Block,
    chunk::Chunk,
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
            let key = trip.keys.fetch(index, index < len, Chunk::empty());
            let value = trip.values.fetch(index, V::EXISTS && index < len && !trip.numbers_keys, Chunk::empty());

            // Bad offsets could give two keys one place, so then all are one segment.
            let is_cut = cuts.len() > 0 && !block.any(!cargo.check_offsets(block, 0..cargo.offsets()));
            if index >= len {
                return;
            }
            let segment = if is_cut { cuts.around(warp, index as u32, len as u32) } else { 0..len as u32 };

            let (others, own_rank, batch_len) =
                (trip.keys.skip(segment.start as usize), index as u32 - segment.start, BATCH as u32 * LANES);
            let (batches, mut before) = ((segment.len() as u32).div_ceil(batch_len), 0u32);
            // The warps start at different batches, so that each brings some into the cache for the others.
            let mut batch = warp.index() * batches / (Self::MAX_THREADS / LANES);
            for _ in 0..batches {
                arch::keep_loop_rolled();
                // Past the end it reads its own key, which does not count.
                let ranks: [u32; BATCH] = core::array::from_fn(|row| {
                    let rank = batch * batch_len + row as u32 * LANES + warp.lane();
                    if rank < segment.len() as u32 { rank } else { own_rank }
                });
                let keys = ranks.map(|rank| others.fetch(rank as usize, true, key));
                arch::end_load_batch();
                let own = judge.score::<K, B>(key.get(0));
                for row in 0..BATCH {
                    let score = judge.score::<K, B>(keys[row].get(0));
                    before += u32::from((score < own) | (score == own) & (ranks[row] < own_rank));
                }
                batch = if batch + 1 < batches { batch + 1 } else { 0 };
            }

            let place = (segment.start + warp.reduce(before, Sum)) as usize;
            if warp.lane() == 0 && trip.writes_keys {
                trip.keys.write(place, key.get(0));
            }
            if warp.lane() == 0 && V::EXISTS {
                let number = if cargo.numbering.restarts { own_rank as usize } else { index };
                trip.values.write(place, if trip.numbers_keys { V::of_index(number) } else { value.get(0) });
            }
        }
    }
}
