use super::Global;
use crate::{Faults, Fingerprint, Shape, block::Block};
use alloc::boxed::Box;
use core::mem::MaybeUninit;
use warpfold_kernels::Preload;

/// One piece of work for a stream. It owns what it says, so a graph can keep it.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Command {
    /// Runs a kernel.
    Launch(Launch),
    /// Sets bytes of device memory.
    Set { start: Global, bytes: usize, value: u8 },
    /// Copies bytes. Either end may be host memory, and they do not overlap.
    Copy { from: Global, to: Global, bytes: usize },
}

/// A kernel, ready to start.
#[derive(Clone)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's type.
    pub name: &'static str,
    /// With the name, it identifies the kernel's code.
    pub fingerprint: Fingerprint,
    /// The grid. Its shared memory includes what collectives use.
    pub shape: Shape,
    /// The kernel's value, which is its entry's first parameter.
    pub argument: Box<[MaybeUninit<u8>]>,
    /// The inputs that its blocks ask the cache for at once, which is its entry's third parameter.
    pub preload: Preload,
    /// Runs one thread on the host, given `argument`. It is there if the `emulator` feature is on.
    pub emulate: Option<Emulate>,
}

type Emulate = unsafe fn(&[MaybeUninit<u8>], Faults, Block<'_>);

#[cfg(not(target_os = "cuda"))]
impl Launch {
    pub(crate) fn new<K: crate::Kernel>(shape: Shape, kernel: &K, preloads: bool) -> Self {
        unsafe fn emulate<K: crate::Kernel>(argument: &[MaybeUninit<u8>], faults: Faults, block: Block<'_>) {
            // SAFETY: those are the bytes of a `K`, and this is one of its threads.
            unsafe { warpfold_kernels::kernel::start(argument.as_ptr().cast::<K>().read_unaligned(), faults, block) }
        }
        Self {
            name: core::any::type_name::<K>(),
            fingerprint: K::FINGERPRINT,
            shape,
            // SAFETY: any value is its size in bytes that may be uninitialised.
            argument: unsafe { core::slice::from_raw_parts(core::ptr::from_ref(kernel).cast(), size_of::<K>()) }.into(),
            preload: if preloads { Preload::of(kernel, shape.blocks) } else { Preload::NONE },
            emulate: if const { cfg!(feature = "emulator") } { Some(emulate::<K>) } else { None },
        }
    }

    /// The best build of this kernel that `arch` can run.
    pub fn image(&self, arch: crate::tuning::Arch) -> crate::Result<crate::registry::Image> {
        let key = warpfold_kernels::kernel::key(self.name, self.fingerprint);
        crate::registry::find(key, arch)
            .or_else(|| crate::registry::find(key, crate::tuning::Arch::Sm75))
            .ok_or(crate::Error::KernelNotCompiled { kernel: self.name, arch: arch.name() })
    }
}
