//! Copying a source's memory into shared memory, as it is, before any closure runs.
//!
//! All of a tile is then requested at once, and takes no registers on its way. That matters to scan and select, where
//! the slowest tile holds up all later ones.

use crate::{
    arch::{self, Address, Global, SharedAddress, VECTOR_BYTES},
    chunk::chunk_len,
    warp::Warp,
};

/// The slices that a source reads.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// The most items to fetch at once: a chunk of the widest slice. `None` if there is no slice.
    pub chunk_len: Option<usize>,
    /// Bytes for one index, in all slices together.
    pub item_bytes: usize,
    /// The same in the first slice.
    first_bytes: usize,
    /// Bytes around the staged items.
    margins: usize,
    /// Whether it uses the margin for the item before the first.
    pub(super) looks_back: bool,
}

/// Staged items keep their place within a vector, so they may end up to a vector late. 32 keeps sectors whole.
const MARGIN_AFTER: usize = 32;

impl Footprint {
    /// That of a computed source.
    pub const NONE: Self = Self { chunk_len: None, first_bytes: 0, item_bytes: 0, margins: 0, looks_back: false };

    /// That of a computed source whose items are best taken so many at a time.
    pub const fn computed(chunk_len: usize) -> Self {
        Self { chunk_len: Some(chunk_len), ..Self::NONE }
    }

    /// That of one slice.
    pub const fn of<T>() -> Self {
        let bytes = size_of::<T>();
        Self {
            chunk_len: Some(chunk_len(bytes)),
            first_bytes: bytes,
            item_bytes: bytes,
            margins: margin_before::<T>() + MARGIN_AFTER,
            looks_back: false,
        }
    }

    /// That of both, with `self` staged first.
    pub const fn and(self, other: Self) -> Self {
        match (self.chunk_len, other.chunk_len) {
            (None, _) => other,
            (_, None) => self,
            (Some(len), Some(other_len)) => Self {
                chunk_len: Some(if len < other_len { len } else { other_len }),
                first_bytes: self.first_bytes,
                item_bytes: self.item_bytes + other.item_bytes,
                margins: self.margins + other.margins,
                looks_back: self.looks_back || other.looks_back,
            },
        }
    }

    /// The same, with the item before the first.
    pub(super) const fn looking_back(self) -> Self {
        Self { looks_back: true, ..self }
    }

    /// The same chunks, read from device memory even when there is a stage.
    pub(super) const fn unstaged(self) -> Self {
        Self { chunk_len: self.chunk_len, ..Self::NONE }
    }

    /// The shared memory that `capacity` staged items take.
    #[inline(always)]
    pub const fn bytes(self, capacity: usize) -> usize {
        capacity * self.item_bytes + self.margins
    }

    /// How far ahead to stage, so that `T`s written from the start in order never overtake the items still to be read.
    #[inline(always)]
    pub const fn lead<T>(self, capacity: usize) -> usize {
        capacity * size_of::<T>().saturating_sub(self.first_bytes)
    }
}

/// Room for the item before the first.
const fn margin_before<T>() -> usize {
    size_of::<T>().next_multiple_of(32)
}

/// Where a warp stages a source's items.
#[derive(Clone, Copy)]
pub struct Stage {
    pub(crate) address: SharedAddress,
    /// The index of the first.
    pub(crate) start: usize,
    /// How many there is room for, a multiple of 32.
    pub(crate) capacity: u32,
}

impl Stage {
    /// The stage that follows one for `footprint`.
    #[inline(always)]
    pub(super) fn after(self, footprint: Footprint) -> Self {
        Self { address: self.address.plus(footprint.bytes(self.capacity as usize)), ..self }
    }

    /// Where a slice's item lies, if the first lies `skew` bytes into a vector.
    #[inline(always)]
    pub(super) fn address_of<T>(self, index: usize, skew: usize) -> SharedAddress {
        self.address.plus(margin_before::<T>() + skew).plus(index.wrapping_sub(self.start).wrapping_mul(size_of::<T>()))
    }
}

/// Starts copying `bytes` to shared memory, in whole vectors. The whole warp calls it alike.
///
/// It stops short of a last vector that runs past the `readable` bytes, into memory that may never have been written.
///
/// # Safety
/// Those lie in an allocation. Both addresses lie alike within a vector, and the stage has room for the vectors.
#[inline(always)]
pub(crate) unsafe fn stage_bytes(warp: Warp<'_>, from: Global, to: SharedAddress, bytes: u32, readable: u32) {
    let early = from.misalignment(VECTOR_BYTES);
    let (from, to) = (from.minus(early), to.minus(early));
    let end = (early as u32 + bytes).next_multiple_of(VECTOR_BYTES as u32).min(early as u32 + readable);
    let byte = (end / VECTOR_BYTES as u32 * VECTOR_BYTES as u32 + warp.lane()) as usize;
    // SAFETY: allocations start at a whole vector, and the caller's promise.
    unsafe {
        arch::start_staging(warp.lane(), from, to, end / VECTOR_BYTES as u32);
        if byte < end as usize {
            to.plus(byte).store(1, from.plus(byte).load(1));
        }
    }
}
