use super::{Map, Source};
use crate::{
    Item,
    ops::{Additive, ToF32},
};

/// An item that can be summed: one that is [`Additive`], or a 16-bit float, whose sums are `f32`.
pub trait Summand: Item {
    /// The type of its sums.
    type Total: Additive;

    #[doc(hidden)]
    type Terms<S: Source<Item = Self>>: Source<Item = Self::Total>;

    #[doc(hidden)]
    fn terms<S: Source<Item = Self>>(source: S) -> Self::Terms<S>;
}

impl<T: Additive> Summand for T {
    type Total = T;
    type Terms<S: Source<Item = T>> = S;

    fn terms<S: Source<Item = T>>(source: S) -> S {
        source
    }
}

macro_rules! halves {
    ($($half:ty)*) => {$(
        impl Summand for $half {
            type Total = f32;
            type Terms<S: Source<Item = Self>> = Map<S, ToF32>;

            fn terms<S: Source<Item = Self>>(source: S) -> Map<S, ToF32> {
                Map::new(source, ToF32)
            }
        }
    )*};
}
halves!(half::f16 half::bf16);
