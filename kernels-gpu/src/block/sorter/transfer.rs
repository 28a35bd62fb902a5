//! Moves a sorter's items from and to device memory.

use super::{Runs, Sorter};
use crate::{
    arch::{self, Address, VECTOR_BYTES},
    chunk::Chunk,
    sink::Sink,
    source::{Source, moving_len, stage_bytes},
    warp::Reader,
};

/// Each warp loads whole cache lines.
const LINE_BYTES: u32 = 128;

impl<'k, T: Copy> Sorter<'k, T> {
    /// Replaces its items with those of a source from `start` on, as many as fit.
    #[inline(always)]
    pub fn load(&mut self, source: &impl Source<Item = T>, start: usize) {
        let len = source.len_from(start, self.capacity());
        // SAFETY: the items exist, and fit.
        let first = unsafe { self.request(source, start, len, self.spare()) };
        self.receive();
        (self.start, self.len) = (first, len);
    }

    /// Writes its items from `start` on, as far as the sink has room.
    #[inline(always)]
    pub fn store(&self, sink: &impl Sink<Item = T>, start: usize) {
        let (thread, threads, chunk_len) = (self.block.thread(), self.block.threads(), Chunk::<T>::LEN as u32);
        let len = sink.len().saturating_sub(start).min(self.len as usize) as u32;
        let address = |index: u32| self.block.shared_address(self.start + index * Self::ITEM_BYTES);

        // Single items lead up to a 32-byte boundary of the sink, and follow the last whole chunk.
        let head = if chunk_len > 1 { len.min(sink.items_until_aligned(start, 2 * Chunk::<T>::LEN) as u32) } else { 0 };
        let tail = (len - head) % chunk_len;
        // SAFETY: the items exist, the sink has room for them, and chunks start at multiples of their length from
        // `head`.
        unsafe {
            let mut index = head + thread * chunk_len;
            while index < len - tail {
                arch::keep_loop_rolled();
                let chunk = Chunk::load(address(index), [0], Chunk::<T>::LEN)[0];
                sink.write(start + index as usize, chunk, Chunk::<T>::LEN);
                index += threads * chunk_len;
            }
            let mut single = thread;
            while single < head + tail {
                arch::keep_loop_rolled();
                let index = if single < head { single } else { len - 1 - (single - head) };
                sink.write(start + index as usize, Chunk::load_aligned(address(index), 1), 1);
                single += threads;
            }
        }
    }

    /// Starts loading two runs, each given by its source, start and length. Until they are received, its items can
    /// still be stored.
    ///
    /// # Safety
    /// The items exist, and exceed the capacity by at most one.
    #[inline(always)]
    pub(crate) unsafe fn request_runs(
        &self,
        (left, left_start, left_len): (&impl Source<Item = T>, usize, u32),
        (right, right_start, right_len): (&impl Source<Item = T>, usize, u32),
    ) -> Runs<'k, T> {
        // SAFETY: the caller's promise, and the buffer has margins for both.
        unsafe {
            let left = self.request(left, left_start, left_len, self.spare());
            let rest = (left + left_len * Self::ITEM_BYTES).next_multiple_of(VECTOR_BYTES as u32);
            Runs::new(self.memory(), (left, left_len), (self.request(right, right_start, right_len, rest), right_len))
        }
    }

    /// Waits for what was requested, which takes the place of its items.
    #[inline(always)]
    pub(crate) fn receive(&mut self) {
        arch::finish_staging();
        self.swap();
    }

    /// Starts loading items to an offset less than a vector past `to`, and returns that.
    #[inline(always)]
    unsafe fn request<S: Source<Item = T>>(&self, source: &S, start: usize, len: u32, to: u32) -> u32 {
        let (warp, warps) = (self.block.warp(), self.block.warps());
        // A shift is much quicker than a division. A few warps may get nothing.
        let share = |total: u32, unit: u32| {
            let part = ((total >> warps.max(1).ilog2()) + 1).next_multiple_of(unit);
            (warp.index() * part, total.saturating_sub(warp.index() * part).min(part))
        };
        let access = Chunk::<T>::access_bytes(1);
        match source.address_of(start) {
            Some(from) if access <= align_of::<T>() || from.misalignment(access) == 0 => {
                let skew = from.misalignment(VECTOR_BYTES) as u32;
                let readable = skew + source.len_from(start, len + VECTOR_BYTES as u32) * Self::ITEM_BYTES;
                let (offset, bytes) = share(skew + len * Self::ITEM_BYTES, LINE_BYTES);
                if len > 0 && bytes > 0 {
                    let from = from.minus(skew as usize).plus(offset as usize);
                    // SAFETY: the caller's promise, and allocations start at a whole vector.
                    unsafe {
                        stage_bytes(warp, from, self.block.shared_address(to + offset), bytes, readable - offset)
                    };
                }
                to + skew
            }
            _ => {
                let (first, len) = share(len, 2 * Chunk::<T>::LEN as u32);
                let address = |index: u32| self.block.shared_address(to + (first + index) * Self::ITEM_BYTES);
                // SAFETY: the chunk length suits both ends, and each chunk's index is a multiple of it.
                unsafe {
                    Reader::new(warp, source, None, start + first as usize, len, moving_len::<S, T>()).for_each_chunk(
                        #[inline(always)]
                        |row| row.to_chunk().store_aligned(address(row.offset), row.len),
                    );
                }
                to
            }
        }
    }
}
