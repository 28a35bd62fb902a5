//! Operators, comparators and predicates: the traits for your own, and the standard ones.

mod adaptors;
mod arithmetic;
mod half;
mod neighbours;
mod order;
mod primitive;
mod radix;
mod unary;

pub use adaptors::Replace;
#[doc(hidden)]
pub use adaptors::{Combine, Differ, Flagged, Increment, Is, Judge, KeepIf, Search};
pub use arithmetic::{Additive, Product, Progression, Sum};
pub use half::ToF32;
pub use neighbours::{Adjacent, Difference, NeighbourOp};
#[doc(hidden)]
pub use neighbours::{Descends, StartsRun};
pub use order::{Equal, First, Greater, Less, Max, Min, Ordered, Reversed, TotalOrder};
pub(crate) use primitive::inclusive_bounds;
pub use primitive::{Number, Primitive};
pub use radix::RadixKey;
pub use unary::{Widen, Within, equal_to, within};

/// Combines two items into one, for reductions and scans.
///
/// It must be associative. It needs no identity, and always gets the earlier item on the left.
///
/// Collectives take any closure. Device-wide algorithms take one in [`gpu!`](crate::gpu), or a struct that derives
/// [`Item`](crate::Item).
#[diagnostic::on_unimplemented(message = "`{Self}` does not combine two `{T}`s into one")]
pub trait BinaryOp<T>: Copy {
    /// Set this if swapping the operands never matters. Reductions then take a faster path.
    const COMMUTATIVE: bool = false;

    /// Combines two neighbours.
    fn combine(&self, left: T, right: T) -> T;

    /// Combines whichever of the two are there.
    #[inline(always)]
    fn combine_present(&self, left: Option<T>, right: Option<T>) -> Option<T> {
        match right {
            Some(right) => Some(self.append(left, right)),
            None => left,
        }
    }

    /// Combines `right` with what comes before it, if anything does.
    #[inline(always)]
    fn append(&self, left: Option<T>, right: T) -> T {
        match left {
            Some(left) => self.combine(left, right),
            None => right,
        }
    }
}

impl<T, F: Fn(T, T) -> T + Copy> BinaryOp<T> for F {
    #[inline(always)]
    fn combine(&self, left: T, right: T) -> T {
        self(left, right)
    }
}

/// A function of one item, for maps. With `bool` as its output it is a predicate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a GPU function of `{T}`",
    note = "wrap a closure in `gpu!(..)`"
)]
pub trait UnaryOp<T>: Copy {
    /// What it returns.
    type Output;

    /// Calls it.
    fn apply(&self, item: T) -> Self::Output;
}

/// A relation between two items: a strict order such as [`Less`], or an equality such as [`Equal`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not compare two `{T}`s on the GPU",
    note = "wrap a closure in `gpu!(..)`"
)]
pub trait Compare<T>: Copy {
    /// Whether `left` stands in this relation to `right`.
    fn holds(&self, left: T, right: T) -> bool;
}

impl<T, F: Fn(T, T) -> bool + Copy> Compare<T> for F {
    #[inline(always)]
    fn holds(&self, left: T, right: T) -> bool {
        self(left, right)
    }
}
