use crate::{Argument, Fingerprint, Item};
use core::mem::MaybeUninit;

/// What moves along with each key: the [`Raw`] bits of a value, or [`Nothing`].
pub trait Payload: Item {
    /// Whether there is any.
    const EXISTS: bool = true;

    /// One that is its key's index.
    fn of_index(index: usize) -> Self;
}

/// No payload.
#[derive(Item, Clone, Copy)]
pub struct Nothing(u8);

impl Payload for Nothing {
    const EXISTS: bool = false;

    #[inline(always)]
    fn of_index(_: usize) -> Self {
        Self(0)
    }
}

/// Any value that is laid out as a `U`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Raw<U: Copy>(MaybeUninit<U>);

// SAFETY: it holds no pointer.
unsafe impl<U: Item> Argument for Raw<U> {
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Self>().part::<U>();
}

// SAFETY: any bytes are one.
unsafe impl<U: Item> Item for Raw<U> {}

macro_rules! payloads {
    ($($bits:ty)*) => {$(
        impl Payload for Raw<$bits> {
            #[inline(always)]
            fn of_index(index: usize) -> Self {
                Self(MaybeUninit::new(index as $bits))
            }
        }
    )*};
}
payloads!(u8 u16 u32 u64);
