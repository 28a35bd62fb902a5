use core::marker::PhantomData;

/// Marks a closure to run on the device, as a map, a predicate, an operator or a comparator.
///
/// It may capture plain values, with `move`. Capturing a reference, a pointer or a view is a compile error. On the GPU
/// it sees the initial value of a `static`, whatever the host has stored there since, and integer overflow wraps.
///
/// To use device memory, lend it: `gpu!(with(prices, hits = &mut counts) |item| ..)`. In the closure a shared view is a
/// [`Table`](crate::closure::Table), an exclusive one [`Atomics`](crate::closure::Atomics), and a `&Scalar` a
/// [`Value`](crate::Value).
#[macro_export]
macro_rules! gpu {
    (with $views:tt move $($closure:tt)+) => { $crate::gpu!(with $views $($closure)+) };
    (with($($name:ident $(= $view:expr)?),+ $(,)?) $($closure:tt)+) => {
        'closure: {
            let item = ::core::marker::PhantomData;
            if false {
                break 'closure $crate::closure::With::infer(item);
            }
            let views = ($($crate::closure::Lend::lend($crate::__gpu!(@view $name $($view)?)),)+);
            $crate::__gpu!(@tagged With [_, _, _] $($name)+ $($closure)+)(item, views, move |($($name,)+)| {
                $crate::__gpu!($($closure)+)(item, move $($closure)+)
            })
        }
    };
    ($($closure:tt)+) => {
        'closure: {
            let item = ::core::marker::PhantomData;
            // Never taken. It gives the block its type, and so the item's, before the closure's body is checked.
            if false {
                break 'closure $crate::closure::Closure::infer(item);
            }
            $crate::__gpu!(@tagged Closure [_, _] $($closure)+)(item, $crate::__gpu!($($closure)+)(item, $($closure)+))
        }
    };
}

/// The parts of `gpu!`. Given just a closure, it picks the function that tells rustc that closure's signature.
#[doc(hidden)]
#[macro_export]
macro_rules! __gpu {
    // A constructor, tagged with where the closure stands and what it says.
    (@tagged $type:ident [$($inferred:tt)+] $($text:tt)+) => {
        $crate::closure::$type::<
            { line!() },
            { column!() },
            { $crate::Fingerprint::of::<()>().text(stringify!($($text)+)).finish() },
            $($inferred)+
        >::new
    };
    (@view $name:ident) => { $name };
    (@view $name:ident $view:expr) => { $view };
    ($(move)? |$item:pat_param| $($body:tt)+) => { $crate::closure::unary };
    ($(move)? |$left:pat_param, $right:pat_param| $($body:tt)+) => { $crate::closure::binary };
    ($(move)? |$left:tt: $type:ty, $($rest:tt)+) => { $crate::closure::binary };
    ($($annotated:tt)+) => { $crate::closure::annotated };
}

#[doc(hidden)]
#[inline(always)]
pub fn unary<T, U, F: Fn(T) -> U>(_item: PhantomData<T>, closure: F) -> F {
    closure
}

#[doc(hidden)]
#[inline(always)]
pub fn binary<T, U, F: Fn(T, T) -> U>(_item: PhantomData<T>, closure: F) -> F {
    closure
}

#[doc(hidden)]
#[inline(always)]
pub fn annotated<T, F>(_item: PhantomData<T>, closure: F) -> F {
    closure
}
