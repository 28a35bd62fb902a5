//! Device memory, on the host's heap.

use std::alloc::{self, Layout};

/// What fresh memory holds, so that reading it shows. As a float it is a NaN.
pub const POISON: u8 = 0xff;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.max(1), 256).ok()
}

pub fn allocate(bytes: usize, contents: u8) -> Option<*mut u8> {
    // SAFETY: the layout is not empty, and only memory that was allocated is written.
    unsafe {
        let start = alloc::alloc(layout(bytes)?);
        (!start.is_null()).then(|| start.write_bytes(contents, bytes))?;
        Some(start)
    }
}

/// # Safety
/// It came from `allocate(bytes, _)`, and is not used again.
pub unsafe fn free(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { alloc::dealloc(start, layout(bytes).expect("it was allocated")) }
}
