use crate::{
    arch::{Address, LANES, SharedAddress, VECTOR_BYTES, Word},
    block::Block,
    chunk::{self, Chunk},
    warp::{Marks, Warp},
};

/// [`Marks`] in the making: a byte of shared memory for each, so that any lane can set any, with no atomics.
pub(super) struct Flags<'k> {
    warp: Warp<'k>,
    start: SharedAddress,
}

impl<'k> Flags<'k> {
    #[inline(always)]
    pub const fn shared_bytes(threads: u32) -> u32 {
        threads * Marks::MAX_RUN
    }

    /// This warp's flags, none of them set.
    ///
    /// # Safety
    /// The launch's shared memory starts with `shared_bytes` that are used for nothing else.
    #[inline(always)]
    pub unsafe fn new(block: Block<'k>) -> Self {
        let flags =
            Self { warp: block.warp(), start: block.shared_address(Self::shared_bytes(block.warp().index() * LANES)) };
        flags.clear();
        flags
    }

    /// # Safety
    /// The flag exists, and a warp barrier separates this from `new` and `take`.
    #[inline(always)]
    pub unsafe fn set(&self, index: u32) {
        // SAFETY: the caller's promise.
        unsafe { chunk::write(self.start.plus(index as usize), 1u8) }
    }

    /// Packs them into bits, and clears them.
    #[inline(always)]
    pub fn take(&self) -> Marks<'k> {
        // SAFETY: these are this lane's flags, which have all been written.
        let words = unsafe { Chunk::<[u32; 16]>::load_aligned(self.of_lane(), 1).get(0) };
        self.clear();
        // The product gathers two bits from each byte in its top one.
        let bytes = core::array::from_fn(|byte| {
            (words[2 * byte] + 16 * words[2 * byte + 1]).wrapping_mul(0x0102_0408).to_be_bytes()[0]
        });
        Marks::new(self.warp, u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    fn clear(&self) {
        for vector in 0..4 {
            // SAFETY: these are this lane's flags.
            unsafe { self.of_lane().plus(vector * VECTOR_BYTES).store(VECTOR_BYTES, [Word::new(0); 4]) };
        }
    }

    #[inline(always)]
    fn of_lane(&self) -> SharedAddress {
        self.start.plus((self.warp.lane() * Marks::MAX_RUN) as usize)
    }
}
