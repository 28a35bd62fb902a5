//! The types that device buffers hold.

use crate::{Argument, Buffer, Faults, Fingerprint, block::Block, closure::DeviceSafe};
use core::{marker::PhantomData, mem::offset_of};

/// The largest item. A larger one is a compile error.
pub const MAX_ITEM_BYTES: usize = 512;

/// A value that a GPU closure may capture: it is `Copy` and points to nothing.
pub trait Plain: Copy + Send + Sync + DeviceSafe + 'static {}

impl<T: Copy + Send + Sync + DeviceSafe + 'static> Plain for T {}

/// Plain data that can live in a device buffer: numbers, `bool`, and tuples, arrays and structs of items.
///
/// Derive it for your structs. They may have padding and need no `#[repr(C)]`.
///
/// # Safety
/// The type holds no pointer, and all zero bytes are a valid value.
#[diagnostic::on_unimplemented(note = "give a struct `#[derive(Clone, Copy, Item)]`")]
pub unsafe trait Item: Argument + Plain {}

macro_rules! primitives {
    ($($primitive:ty)*) => {$(
        // SAFETY: it holds no pointer.
        unsafe impl Argument for $primitive {
            const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().text(stringify!($primitive));
        }
        // SAFETY: zero is one of its values.
        unsafe impl Item for $primitive {}
    )*};
}
primitives!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);
primitives!(half::f16 half::bf16);

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        // SAFETY: it visits every field.
        unsafe impl<$($field: Argument),*> Argument for ($($field,)*) {
            const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>()$(.field::<$field>(offset_of!(Self, $index)))*;

            #[inline]
            fn visit(&self, visitor: &mut dyn FnMut(Buffer<'_>)) {
                $(self.$index.visit(visitor);)*
            }

            #[inline(always)]
            unsafe fn arrive(&mut self, block: Block<'_>, faults: Faults) {
                // SAFETY: the caller's promise.
                unsafe { $(self.$index.arrive(block, faults);)* }
            }
        }
        // SAFETY: every field is an item.
        unsafe impl<$($field: Item),*> Item for ($($field,)*) {}
    )*};
}
tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

// SAFETY: items point to no buffer.
unsafe impl<T: Item, const N: usize> Argument for [T; N] {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<T>();
}

// SAFETY: every element is an item.
unsafe impl<T: Item, const N: usize> Item for [T; N] {}

// SAFETY: it holds nothing.
unsafe impl<T: Plain> Item for PhantomData<T> {}
