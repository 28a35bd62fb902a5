//! Items packed into words, which is how they cross memory and warps.

use crate::arch::{self, Address, VECTOR_BYTES, Vector, Word};
use core::{mem::MaybeUninit, ops::Range, ptr};

/// How many items of `bytes` each make a chunk: a vector's worth if they pack evenly into one, and otherwise one.
pub const fn chunk_len(bytes: usize) -> usize {
    if bytes > 0 && VECTOR_BYTES.is_multiple_of(bytes) { VECTOR_BYTES / bytes } else { 1 }
}

/// `0..count`, for a loop over the words of a `T`. For large items it hides the count, so that the loop stays rolled:
/// they do not fit in registers anyway, and unrolled code for them takes the driver seconds to compile.
#[inline(always)]
pub(crate) fn steps<T>(count: usize) -> Range<usize> {
    0..if size_of::<T>() > 96 { arch::opaque(count as u32) as usize } else { count }
}

/// Up to [`Chunk::LEN`] consecutive items.
///
/// Indices and lengths passed to it should be constants once inlined, or it cannot stay in registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub union Chunk<T: Copy> {
    vector: Vector,
    item: MaybeUninit<T>,
}

impl<T: Copy> Chunk<T> {
    /// Items in a full chunk.
    pub const LEN: usize = chunk_len(size_of::<T>());

    /// Words that one item covers.
    pub const WORDS: usize = size_of::<T>().div_ceil(4);

    /// Several items share each word.
    const NARROW: bool = matches!(size_of::<T>(), 1 | 2);

    /// A chunk that holds no item yet.
    #[inline(always)]
    pub fn empty() -> Self {
        // SAFETY: both fields take any bytes.
        unsafe { core::mem::zeroed() }
    }

    /// A chunk of one item.
    #[inline(always)]
    pub fn of(item: T) -> Self {
        let mut chunk = Self::empty();
        // SAFETY: there is room for an item, suitably aligned.
        unsafe { (&raw mut chunk).cast::<T>().write(item) };
        chunk
    }

    /// A chunk of one item, or of none.
    #[inline(always)]
    pub fn of_optional(item: Option<T>) -> Self {
        item.map_or(Self::empty(), Self::of)
    }

    /// A chunk of `item(0)` to `item(len - 1)`.
    #[inline(always)]
    pub fn from_fn(len: usize, mut item: impl FnMut(usize) -> T) -> Self {
        assert!(len <= Self::LEN);
        let mut chunk = Self::empty();
        for index in 0..len {
            let (item, offset) = (item(index), index * size_of::<T>());
            if Self::NARROW {
                let part = Self::of(item).word(0);
                let word = match offset % 4 {
                    0 => part,
                    within => arch::insert(chunk.word(offset / 4), part, within, size_of::<T>()),
                };
                chunk.set_word(offset / 4, word);
            } else {
                // SAFETY: the index is below `LEN`.
                unsafe { (&raw mut chunk).cast::<T>().add(index).write(item) };
            }
        }
        chunk
    }

    /// The item at `index`.
    ///
    /// # Safety
    /// The chunk holds one there.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> T {
        let offset = index * size_of::<T>();
        // SAFETY: the caller's promise. A word that holds several items was loaded, or built by `from_fn`.
        unsafe {
            // Shifting, rather than addressing bytes, keeps LLVM from spreading a word over four registers.
            if Self::NARROW {
                let word = arch::extract(self.word(offset / 4), offset % 4, size_of::<T>());
                (&raw const word).cast::<T>().read()
            } else {
                (&raw const *self).cast::<T>().add(index).read()
            }
        }
    }

    /// The same first bytes, as a chunk of other items.
    #[inline(always)]
    pub(crate) fn cast<U: Copy>(self) -> Chunk<U> {
        let mut chunk = Chunk::empty();
        // SAFETY: any bytes are a vector.
        chunk.vector = unsafe { self.vector };
        chunk
    }

    /// The indices of the words that one item covers.
    #[inline(always)]
    pub(crate) fn words() -> Range<usize> {
        steps::<T>(Self::WORDS)
    }

    /// The word at `index`.
    #[inline(always)]
    pub fn word(&self, index: usize) -> Word {
        assert!(index < size_of::<Self>() / 4);
        // SAFETY: the word is in the chunk, which is aligned for words.
        unsafe { (&raw const *self).cast::<Word>().add(index).read() }
    }

    /// Replaces the word at `index`.
    #[inline(always)]
    pub fn set_word(&mut self, index: usize, word: Word) {
        assert!(index < size_of::<Self>() / 4);
        // SAFETY: as in `word`.
        unsafe { (&raw mut *self).cast::<Word>().add(index).write(word) };
    }

    /// The widest access that moves `len` items in equal pieces. A chunk is aligned at a multiple of this.
    #[inline(always)]
    pub const fn access_bytes(len: usize) -> usize {
        1 << ((len * size_of::<T>()) | VECTOR_BYTES).trailing_zeros()
    }

    /// Loads `len` items from an aligned address.
    ///
    /// # Safety
    /// Runs in a kernel. `len` is at most `LEN`, and the items lie in an allocation.
    #[inline(always)]
    pub unsafe fn load_aligned(address: impl Address, len: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::load_pieces(address, len, Self::access_bytes(len)) }
    }

    /// Loads `len` items from each of `offsets` items past `start`. It starts all loads before it waits for any.
    ///
    /// # Safety
    /// As for `load_aligned`. `start` need only suit a `T`, but the offsets are multiples of `len`.
    #[inline(always)]
    pub unsafe fn load<const N: usize, A: Address>(start: A, offsets: [u32; N], len: usize) -> [Self; N] {
        // SAFETY: the caller's promise.
        unsafe { Self::load_among(start, offsets, len, 0) }
    }

    /// The same, where `readable` items from `start` on may be read. Misaligned bytes then take fewer loads.
    ///
    /// # Safety
    /// As for `load`, and those items lie in the allocation too.
    #[inline(always)]
    pub(crate) unsafe fn load_among<const N: usize, A: Address>(
        start: A,
        offsets: [u32; N],
        len: usize,
        readable: u32,
    ) -> [Self; N] {
        let addresses = offsets.map(|offset| start.plus(offset as usize * size_of::<T>()));
        let (widest, bytes) = (Self::access_bytes(len), len * size_of::<T>());
        let mut chunks = [Self::empty(); N];
        // SAFETY: the caller's promise, and each branch's accesses are aligned.
        unsafe {
            if widest <= align_of::<T>() || start.misalignment(widest) == 0 {
                for row in 0..N {
                    chunks[row] = Self::load_aligned(addresses[row], len);
                }
            } else if A::IS_BANKED && bytes == VECTOR_BYTES {
                let skew = start.misalignment(VECTOR_BYTES);
                for row in 0..N {
                    chunks[row] = Self::load_straddling(addresses[row].minus(skew), skew);
                }
            } else if align_of::<T>() >= 4 || widest < 4 || bytes > VECTOR_BYTES {
                for row in 0..N {
                    chunks[row] = Self::load_pieces(addresses[row], len, align_of::<T>().min(widest));
                }
            } else {
                let has_margin = align_of::<T>() == 1
                    && offsets.into_iter().fold(0, u32::max) < readable.saturating_sub(len as u32 + 3);
                chunks = Self::load_skewed(addresses, bytes / 4, start.misalignment(4), has_margin);
            }
        }
        chunks
    }

    /// Stores the first `len` items at an aligned address.
    ///
    /// # Safety
    /// As for `load_aligned`, and no other thread is using those items.
    #[inline(always)]
    pub unsafe fn store_aligned(&self, address: impl Address, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.store_pieces(address, len, Self::access_bytes(len)) }
    }

    /// Stores the first `len` items.
    ///
    /// # Safety
    /// As for `store_aligned`, but the address need only suit a `T`.
    #[inline(always)]
    pub unsafe fn store(&self, address: impl Address, len: usize) {
        let widest = Self::access_bytes(len);
        // SAFETY: the caller's promise, and each branch's accesses are aligned.
        unsafe {
            if widest <= align_of::<T>() || address.misalignment(widest) == 0 {
                self.store_aligned(address, len);
            } else {
                self.store_pieces(address, len, align_of::<T>());
            }
        }
    }

    #[inline(always)]
    unsafe fn load_pieces(address: impl Address, len: usize, piece: usize) -> Self {
        let mut chunk = Self::empty();
        for index in steps::<T>(len * size_of::<T>() / piece) {
            // SAFETY: the piece lies within both the items and the chunk.
            unsafe {
                let vector = address.plus(index * piece).load(piece);
                ptr::copy_nonoverlapping(
                    vector.as_ptr().cast(),
                    (&raw mut chunk).cast::<u8>().add(index * piece),
                    piece,
                );
            }
        }
        chunk
    }

    /// Loads both vectors that a full chunk straddles, and shifts it into place.
    #[inline(always)]
    unsafe fn load_straddling(first_vector: impl Address, skew: usize) -> Self {
        // SAFETY: each vector holds a byte of the items, and shared memory is whole vectors.
        let ([a, b, c, d], [e, f, g, h]) =
            unsafe { (first_vector.load(VECTOR_BYTES), first_vector.plus(VECTOR_BYTES).load(VECTOR_BYTES)) };
        // Drop two words, then one. Indexing by the skew would send them to local memory.
        let (a, b, c, d, e, f) = if skew & 8 == 0 { (a, b, c, d, e, f) } else { (c, d, e, f, g, h) };
        let words = if skew & 4 == 0 { [a, b, c, d, e] } else { [b, c, d, e, f] };
        let mut chunk = Self::empty();
        for word in 0..4 {
            let narrow = align_of::<T>() < 4;
            chunk.set_word(
                word,
                if narrow { arch::funnel(words[word], words[word + 1], skew % 4) } else { words[word] },
            );
        }
        chunk
    }

    /// Loads the words that narrow items straddle, and shifts them into place.
    #[inline(always)]
    unsafe fn load_skewed<const N: usize>(
        addresses: [impl Address; N],
        words: usize,
        skew: usize,
        has_margin: bool,
    ) -> [Self; N] {
        let (mut loaded, word_at) =
            ([[Word::new(0); 5]; N], |row: usize, word: usize| addresses[row].minus(skew).plus(4 * word));
        // SAFETY: each word holds a byte of the items or of the margin, and allocations start at a whole word.
        unsafe {
            if has_margin {
                for row in 0..N {
                    loaded[row][words] = word_at(row, words).load(4)[0];
                }
            } else {
                // The rest of the last word may never have been written, or may not exist.
                for row in 0..N {
                    let rest = word_at(row, words);
                    let pair = if skew & 2 != 0 { rest.load(2)[0] } else { Word::new(0) };
                    let byte = if align_of::<T>() == 1 && skew & 1 != 0 {
                        rest.plus(skew & 2).load(1)[0]
                    } else {
                        Word::new(0)
                    };
                    loaded[row][words] = arch::insert(pair, byte, skew & 2, 1);
                }
            }
            for row in 0..N {
                for word in 0..words {
                    loaded[row][word] = word_at(row, word).load(4)[0];
                }
            }
        }
        let mut chunks = [Self::empty(); N];
        for row in 0..N {
            for word in 0..words {
                chunks[row].set_word(word, arch::funnel(loaded[row][word], loaded[row][word + 1], skew));
            }
        }
        chunks
    }

    #[inline(always)]
    unsafe fn store_pieces(&self, address: impl Address, len: usize, piece: usize) {
        for index in steps::<T>(len * size_of::<T>() / piece) {
            let offset = index * piece;
            let mut vector = [self.word(offset / 4); 4];
            for word in 1..piece / 4 {
                vector[word] = self.word(offset / 4 + word);
            }
            if !offset.is_multiple_of(4) {
                vector[0] = arch::funnel(vector[0], vector[0], offset % 4);
            }
            // SAFETY: the piece lies within the items.
            unsafe { address.plus(offset).store(piece, vector) };
        }
    }
}

/// Reads the item at `address`.
///
/// # Safety
/// Runs in a kernel, and a valid `T` lies there.
#[inline(always)]
pub unsafe fn read<T: Copy>(address: impl Address) -> T {
    // SAFETY: the caller's promise.
    unsafe { Chunk::<T>::load(address, [0], 1)[0].get(0) }
}

/// Writes an item at `address`.
///
/// # Safety
/// Runs in a kernel. A `T` fits there, and no other thread is using it.
#[inline(always)]
pub unsafe fn write<T: Copy>(address: impl Address, item: T) {
    // SAFETY: the caller's promise.
    unsafe { Chunk::of(item).store(address, 1) }
}
