//! Runs slices of all integers of one size in the same kernels, since each standard kernel costs every user build time.
//!
//! Sums and products are the same bits with a sign as without. An order differs from that of unsigned integers only by
//! some flipped bits, which can be an argument.

use crate::{
    Argument, Initial, Item, Result, Sink, Slice, SliceMut, Source, bf16, f16,
    ops::{BinaryOp, First, Greater, Less, Max, Min, Product, Reversed, Sum, Within},
};
use core::{any::type_name, mem::transmute_copy};
use warpfold_kernels::device::segments::{Bits, Flipped, Span};

/// Evaluates `shared`, with `bits` as the unsigned type of `item`'s size, if `condition` holds, and otherwise `own`.
/// The other is not compiled.
macro_rules! share {
    (if $condition:expr, $item:ty as $bits:ident => $shared:expr, else $own:expr) => {
        share!(@sizes [u8 u16 u32 u64] $condition, $item, $bits, $shared, $own)
    };
    (@sizes [$($size:ty)*] $condition:expr, $item:ty, $bits:ident, $shared:expr, $own:expr) => {
        $(if const { $condition && size_of::<$item>() == size_of::<$size>() } {
            type $bits = $size;
            $shared
        } else)* {
            $own
        }
    };
}
pub(super) use share;

/// Whether a type is one of some others.
macro_rules! is {
    ($type:ty: $($other:ty),+) => {
        $(<$type as Argument>::FINGERPRINT.finish() == <$other as Argument>::FINGERPRINT.finish())||+
    };
}

const fn is_signed<T: Item>() -> bool {
    is!(T: i8, i16, i32, i64, isize)
}

/// Whether it is a plain view.
pub(super) const fn is_plain<S: Source<Item: Item>>() -> bool {
    is!(S: Slice<'_, S::Item>)
}

/// Whether it is a plain view of built-in integers.
pub(super) const fn has_integers<S: Source<Item: Item>>() -> bool {
    is!(S: Slice<'_, S::Item>) && (is_signed::<S::Item>() || is!(S::Item: u8, u16, u32, u64, usize))
}

/// Whether it is a plain view of built-in numbers or `bool`s.
pub(super) const fn has_primitives<S: Source<Item: Item>>() -> bool {
    has_integers::<S>() || (is!(S: Slice<'_, S::Item>) && is!(S::Item: f16, bf16, f32, f64, bool))
}

/// Whether it is a plain view.
pub(super) const fn is_view<K: Sink<Item: Item>>() -> bool {
    is!(K: SliceMut<'_, K::Item>)
}

pub(super) const fn is_standard_order<C: Argument>() -> bool {
    is!(C: Less, Greater, Reversed<Less>, Reversed<Greater>)
}

pub(super) const fn is_range<T: Item, P: Argument>() -> bool {
    is!(P: Within<T>)
}

/// # Safety
/// The source is a plain view, whose items are laid out as `U`s.
pub(super) unsafe fn view_as<'a, U: Item, S: Source<Item: Item>>(source: &'a S) -> Slice<'a, U> {
    assert!(type_name::<S>() == type_name::<Slice<'_, S::Item>>());
    // SAFETY: the caller's promise.
    unsafe {
        let view: Slice<'a, S::Item> = transmute_copy(source);
        Slice::from_raw_parts(view.address(0), view.length(), view.owner())
    }
}

/// # Safety
/// The sink is a plain view, whose items are laid out as `U`s, and any `U` is one of them.
pub(super) unsafe fn output_as<'a, U: Item, K: Sink<Item: Item>>(sink: &'a mut K) -> SliceMut<'a, U> {
    assert!(type_name::<K>() == type_name::<SliceMut<'_, K::Item>>());
    // SAFETY: the caller's promise.
    unsafe { recast_mut((*core::ptr::from_mut(sink).cast::<SliceMut<'a, K::Item>>()).slice_mut(..)) }
}

/// # Safety
/// The items are laid out as `U`s, and only `U`s that are such items are written.
pub(super) unsafe fn recast_mut<T: Item, U: Item>(view: SliceMut<'_, T>) -> SliceMut<'_, U> {
    // SAFETY: the caller's promise, and the exclusive view is given up.
    unsafe {
        let view = view.alias();
        SliceMut::from_raw_parts(view.address(0), view.length(), view.owner())
    }
}

/// An algorithm that combines items into items.
pub(super) trait Combine {
    fn run<S: Source<Item = T>, T: Item>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: impl BinaryOp<T> + Argument,
        output: impl Sink<Item = T>,
    ) -> Result<()>;

    /// Runs it, in a shared kernel if there is one.
    fn run_shared<S: Source<Item = T>, T: Item, Op: BinaryOp<T> + Argument, K: Sink<Item = T>>(
        self,
        source: S,
        initial: Initial<'_, T>,
        op: Op,
        mut output: K,
    ) -> Result<()>
    where
        Self: Sized,
    {
        share!(if has_integers::<S>() && is_view::<K>() && is!(Op: Sum, Product, Min, Max), T as U => {
            // SAFETY: they are integers of one size.
            let (source, initial, output) =
                unsafe { (view_as::<U, S>(&source), initial.cast(), output_as(&mut output)) };
            if const { is!(Op: Sum) } {
                self.run(source, initial, Sum, output)
            } else if const { is!(Op: Product) } {
                self.run(source, initial, Product, output)
            } else {
                self.run(source, initial, Flipped::<U>::new(is_signed::<T>(), is!(Op: Max)), output)
            }
        }, else share!(if has_primitives::<S>() && is_view::<K>() && is!(Op: First), T as U => {
            // SAFETY: they are of one size, and only copied.
            unsafe { self.run(view_as::<U, S>(&source), initial.cast(), First, output_as(&mut output)) }
        }, else self.run(source, initial, op, output)))
    }
}

/// What a [standard order](is_standard_order) is on `T`s.
pub(super) fn order_as<U: Bits, T: Item, C: Argument>() -> Flipped<U> {
    Flipped::new(is_signed::<T>(), is!(C: Greater, Reversed<Less>))
}

/// # Safety
/// The predicate [is a range](is_range) of `T`s, which are integers of `U`'s size.
pub(super) unsafe fn range_as<U: Bits, T: Item, P: Argument>(predicate: &P) -> Span<U> {
    // SAFETY: ranges of items that are laid out alike are too.
    Span::new(unsafe { transmute_copy(predicate) }, is_signed::<T>())
}
