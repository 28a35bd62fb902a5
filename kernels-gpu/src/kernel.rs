//! What a kernel is, and how the host pass and the device pass agree on one.

use crate::{Argument, Faults, Fingerprint, block::Block};

/// A GPU program, together with its arguments. Every thread of a launch runs [`Kernel::run`].
///
/// # Safety
/// In `run`, and in whatever it hands its [`Block`] to:
/// - all threads of a block reach each barrier and block collective together, as do a warp's lanes each warp
///   collective;
/// - no thread accesses memory that another writes, unless both use atomics or a barrier lies between them;
/// - the only views used are those in `self`, and no host code such as a download is called on them.
pub unsafe trait Kernel: Argument {
    /// The largest block it may be launched with. A smaller bound leaves each thread more registers.
    const MAX_THREADS: u32 = 1024;

    /// How many blocks of that size must fit on a multiprocessor at once, which caps registers further. It holds for
    /// the sm_90 build; the portable one takes the registers that it needs.
    const MIN_BLOCKS: u32 = 1;

    /// Whether it gives its result only once all threads are done with their checks.
    #[doc(hidden)]
    const GIVES_RESULT_LAST: bool = false;

    /// One thread's work. Mark it `#[inline(always)]`, and likewise any function of yours that calls a collective.
    fn run(&self, block: Block<'_>);
}

/// Identifies a kernel's machine code, from its type's name and fingerprint.
pub const fn key(name: &str, fingerprint: Fingerprint) -> u64 {
    fingerprint.text(name).finish()
}

/// Runs one thread of a kernel.
///
/// # Safety
/// The kernel is this thread's own copy of the launch's, and the mailbox is its stream's.
#[inline(always)]
pub unsafe fn start<K: Kernel>(kernel: K, faults: Faults, block: Block<'_>) {
    // The host's value is the one to drop.
    let mut kernel = core::mem::ManuallyDrop::new(kernel);
    // SAFETY: the caller's promise.
    unsafe { K::arrive(&mut kernel, block, faults) };
    kernel.run(block);
}

/// Makes rustc compile `K` for the device, by naming its entry point.
#[cfg(target_os = "cuda")]
pub fn instantiate<K: Kernel>() {
    unsafe extern "ptx-kernel" fn entry<K: Kernel>(kernel: K, faults: Faults, preload: crate::Preload) {
        crate::arch::stamp::<K>();
        crate::arch::follow_last_kernel();
        // SAFETY: this is the start of a kernel.
        unsafe {
            let block = Block::new(crate::arch::Thread::current());
            preload.begin(block);
            start(kernel, faults, block);
        }
    }
    // rustc has LLVM keep whatever a naked function names. So the entry outlives the host code, which is dropped early.
    #[unsafe(naked)]
    extern "C" fn keep<K: Kernel>() {
        core::arch::naked_asm!("// {}", sym entry::<K>)
    }
    core::hint::black_box(keep::<K> as *const ());
}
