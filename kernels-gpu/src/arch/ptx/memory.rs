//! Loads, stores, prefetches, and moving bytes between registers.

use crate::arch::{Address, Global, Tagged, Vector, Word};
use core::{arch::asm, mem::MaybeUninit};

/// Loads in assembly name their memory, so they become `LDG` and `LDS` rather than the slower generic `LD`.
macro_rules! load {
    ($space:literal, $register:ident $address:expr, $bytes:expr) => {{
        let [mut a, mut b, mut c, mut d] = [0u32; 4];
        match $bytes {
            1 => asm!(concat!("ld.", $space, ".u8 {}, [{}];"), out(reg32) a, in($register) $address, options(nostack, readonly)),
            2 => asm!(concat!("ld.", $space, ".u16 {}, [{}];"), out(reg32) a, in($register) $address, options(nostack, readonly)),
            4 => asm!(concat!("ld.", $space, ".b32 {}, [{}];"), out(reg32) a, in($register) $address, options(nostack, readonly)),
            8 => asm!(
                concat!("ld.", $space, ".v2.b32 {{{}, {}}}, [{}];"),
                out(reg32) a, out(reg32) b, in($register) $address, options(nostack, readonly),
            ),
            _ => asm!(
                concat!("ld.", $space, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in($register) $address, options(nostack, readonly),
            ),
        }
        [Word::new(a), Word::new(b), Word::new(c), Word::new(d)]
    }};
}

macro_rules! store {
    ($space:literal, $register:ident $address:expr, $bytes:expr, $vector:expr) => {{
        let [a, b, c, d] = $vector;
        match $bytes {
            1 => asm!(concat!("st.", $space, ".u8 [{}], {};"), in($register) $address, in(reg16) start_of::<u8>(a), options(nostack)),
            2 => asm!(concat!("st.", $space, ".u16 [{}], {};"), in($register) $address, in(reg16) start_of::<u16>(a), options(nostack)),
            4 => asm!(concat!("st.", $space, ".b32 [{}], {};"), in($register) $address, in(reg32) a, options(nostack)),
            8 => asm!(
                concat!("st.", $space, ".v2.b32 [{}], {{{}, {}}};"),
                in($register) $address, in(reg32) a, in(reg32) b, options(nostack),
            ),
            _ => asm!(
                concat!("st.", $space, ".v4.b32 [{}], {{{}, {}, {}, {}}};"),
                in($register) $address, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d, options(nostack),
            ),
        }
    }};
}

/// A narrow operand spares clearing the bytes that a store ignores anyway.
#[inline(always)]
fn start_of<T>(word: Word) -> MaybeUninit<T> {
    // SAFETY: `T` is at most a word, and may hold anything.
    unsafe { core::mem::transmute_copy(&word) }
}

#[inline(always)]
pub(crate) unsafe fn load_global(address: *const u8, bytes: usize) -> Vector {
    // SAFETY: the promise of `Address::load`.
    unsafe { load!("global", reg64 address, bytes) }
}

#[inline(always)]
pub(crate) unsafe fn store_global(address: *mut u8, bytes: usize, vector: Vector) {
    // SAFETY: the promise of `Address::store`.
    unsafe { store!("global", reg64 address, bytes, vector) }
}

/// An address in a block's shared memory.
#[derive(Clone, Copy)]
pub struct SharedAddress(pub(super) u32);

impl SharedAddress {
    /// The same place in the form that atomics take.
    #[inline(always)]
    pub(in crate::arch) fn pointer(self) -> *mut u8 {
        core::ptr::without_provenance_mut(self.0 as usize)
    }
}

impl Address for SharedAddress {
    const IS_BANKED: bool = true;

    #[inline(always)]
    fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u32))
    }

    #[inline(always)]
    fn minus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_sub(bytes as u32))
    }

    #[inline(always)]
    fn misalignment(self, alignment: usize) -> usize {
        self.0 as usize & (alignment - 1)
    }

    #[inline(always)]
    unsafe fn load(self, bytes: usize) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { load!("shared", reg32 self.0, bytes) }
    }

    #[inline(always)]
    unsafe fn store(self, bytes: usize, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { store!("shared", reg32 self.0, bytes, vector) }
    }
}

/// Reads a tagged word that another block may be writing.
#[inline(always)]
pub(crate) unsafe fn load_tagged(address: Global) -> Tagged {
    let (word, tag): (u32, u32);
    // SAFETY: the caller passes a valid, aligned address.
    unsafe {
        asm!(
            "{{ .reg .b64 both; ld.relaxed.gpu.global.b64 both, [{2}]; mov.b64 {{{0}, {1}}}, both; }}",
            out(reg32) word, out(reg32) tag, in(reg64) address.0, options(nostack),
        );
    }
    Tagged { word: Word::new(word), tag }
}

/// Writes a tagged word for another block, or the host, to read.
#[inline(always)]
pub(crate) unsafe fn store_tagged(address: Global, Tagged { word, tag }: Tagged) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe {
        asm!(
            "{{ .reg .b64 both; mov.b64 both, {{{0}, {1}}}; st.relaxed.sys.global.b64 [{2}], both; }}",
            in(reg32) word, in(reg32) tag, in(reg64) address.0, options(nostack),
        );
    }
}

/// Reads a flag before anything that follows. With a fence in a kernel, ptxas would have all its atomics return a
/// value.
#[inline(always)]
pub(crate) unsafe fn acquire_flag(flag: Global) -> u32 {
    let value;
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { asm!("ld.acquire.sys.global.b32 {}, [{}];", out(reg32) value, in(reg64) flag.0, options(nostack)) };
    value
}

/// Writes a flag after all that came before, as the host sees it too.
#[inline(always)]
pub(crate) unsafe fn release_flag(flag: Global, value: u32) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { asm!("st.release.sys.global.b32 [{}], {};", in(reg64) flag.0, in(reg32) value, options(nostack)) }
}

/// Adds to a counter after all that came before, as this GPU's threads see it.
#[inline(always)]
pub(crate) unsafe fn release_count(counter: Global, more: u32) {
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { asm!("red.release.gpu.global.add.u32 [{}], {};", in(reg64) counter.0, in(reg32) more, options(nostack)) }
}

/// Reads such a counter before anything that follows.
#[inline(always)]
pub(crate) unsafe fn acquire_count(counter: Global) -> u32 {
    let count;
    // SAFETY: the caller passes a valid, aligned address.
    unsafe { asm!("ld.acquire.gpu.global.b32 {}, [{}];", out(reg32) count, in(reg64) counter.0, options(nostack)) };
    count
}

/// Counts up to `last` and then wraps to zero, which leaves the counter ready for the next launch. Returns the old
/// count.
#[inline(always)]
pub(crate) unsafe fn draw_ticket(counter: Global, last: u32) -> u32 {
    let ticket;
    // SAFETY: the caller passes a valid, aligned address.
    unsafe {
        asm!(
            "atom.relaxed.gpu.global.inc.u32 {}, [{}], {};",
            out(reg32) ticket, in(reg64) counter.0, in(reg32) last, options(nostack),
        );
    }
    ticket
}

/// Whether this is the sm_90 build. rustc compiles for both at once: the host drops each line of assembly that is
/// marked for the other, and ptxas then the branch that is never taken.
#[inline(always)]
fn is_hopper() -> bool {
    let is_hopper: u32;
    // SAFETY: it touches only registers.
    unsafe {
        asm!("/*sm_90*/mov.b32 {0}, 1;", "/*sm_75*/mov.b32 {0}, 0;", out(reg32) is_hopper, options(pure, nomem, nostack))
    };
    is_hopper != 0
}

/// Starts copying aligned vectors to shared memory. All lanes of a warp call it alike.
#[inline(always)]
pub(crate) unsafe fn start_staging(lane: u32, from: Global, to: SharedAddress, vectors: u32) {
    let mut offset = 16 * lane;
    if is_hopper() {
        while offset < 16 * vectors {
            let (from, to) = (from.plus(offset as usize).0, to.plus(offset as usize).0);
            // SAFETY: the caller passes valid ranges.
            unsafe {
                asm!("/*sm_90*/cp.async.cg.shared.global [{}], [{}], 16;", in(reg32) to, in(reg64) from, options(nostack))
            };
            offset += 16 * 32;
        }
        return;
    }
    while offset < 16 * vectors {
        let offsets =
            [0, 1, 2, 3].map(|row| offset + row * 16 * 32).map(|row| if row < 16 * vectors { row } else { offset });
        // SAFETY: likewise. Past the end a lane repeats its own first vector.
        unsafe {
            let loaded = offsets.map(|offset| from.plus(offset as usize).load(16));
            for row in 0..4 {
                to.plus(offsets[row] as usize).store(16, loaded[row]);
            }
        }
        offset += 4 * 16 * 32;
    }
}

/// Waits for this thread's share of the copies.
#[inline(always)]
pub(crate) fn finish_staging() {
    // SAFETY: it only waits.
    unsafe { asm!("/*sm_90*/cp.async.wait_all;", options(nostack)) }
}

/// Starts moving `bytes` of an allocation into the L2 cache. All lanes of a warp call it alike.
#[inline(always)]
pub(crate) unsafe fn prefetch(lane: u32, start: Global, bytes: u32) {
    let skew = start.misalignment(16);
    let (start, bytes) = (start.minus(skew), (bytes + skew as u32) & !15);
    if !is_hopper() {
        for offset in (lane * 128..bytes).step_by(32 * 128) {
            // SAFETY: the address is within the vectors that the caller's range touches.
            unsafe {
                asm!("prefetch.global.L2 [{}];", in(reg64) start.plus(offset as usize).0, options(nostack, readonly))
            };
        }
    } else if lane == 0 && bytes > 0 {
        // SAFETY: the range is aligned, and within the vectors that the caller's range touches.
        unsafe { prefetch_vectors(start, bytes) };
    }
}

/// The same for one thread and some aligned vectors. Before Hopper it does nothing.
#[inline(always)]
pub(crate) unsafe fn prefetch_vectors(start: Global, bytes: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("/*sm_90*/cp.async.bulk.prefetch.L2.global [{}], {};", in(reg64) start.0, in(reg32) bytes, options(nostack, readonly))
    };
}

/// The four bytes that start `bytes` into `low` and run on into `high`.
#[inline(always)]
pub(crate) fn funnel(low: Word, high: Word, bytes: usize) -> Word {
    let word: u32;
    // SAFETY: it touches only registers.
    unsafe {
        asm!(
            "shf.r.wrap.b32 {}, {}, {}, {};",
            out(reg32) word, in(reg32) low, in(reg32) high, in(reg32) bytes as u32 * 8, options(pure, nomem, nostack),
        );
    }
    Word::new(word)
}

/// A word that starts with the `bytes` at `offset` in `word`.
#[inline(always)]
pub(crate) fn extract(word: Word, offset: usize, bytes: usize) -> Word {
    let part: u32;
    // SAFETY: it touches only registers. A shift in Rust would be narrowed to 16 bits, and take two instructions.
    unsafe {
        asm!(
            "bfe.u32 {}, {}, {}, {};",
            out(reg32) part, in(reg32) word, in(reg32) 8 * offset as u32, in(reg32) 8 * bytes as u32,
            options(pure, nomem, nostack),
        );
    }
    Word::new(part)
}

/// `word`, with the first `bytes` of `part` put at `offset`.
#[inline(always)]
pub(crate) fn insert(word: Word, part: Word, offset: usize, bytes: usize) -> Word {
    let replaced = ((1u32 << (4 * bytes)) - 1) << (4 * offset);
    let selector = (0x3210 & !replaced) | (0x7654 << (4 * offset) & replaced);
    let merged: u32;
    // SAFETY: it touches only registers.
    unsafe {
        asm!(
            "prmt.b32 {}, {}, {}, {};",
            out(reg32) merged, in(reg32) word, in(reg32) part, in(reg32) selector, options(pure, nomem, nostack),
        );
    }
    Word::new(merged)
}

/// `word`, with some value for its padding.
#[inline(always)]
pub(crate) fn freeze(word: Word) -> Word {
    // A register always has one, and only assembly stores words.
    word
}
