/// Auto traits see through closures, so this rejects whatever a closure captures that points to host memory.
#[diagnostic::on_unimplemented(
    message = "a GPU closure captures `{Self}`, which points to host memory",
    note = "copy the value into a local variable, and capture that with `move`"
)]
pub auto trait DeviceSafe {}

impl<T: ?Sized> !DeviceSafe for &T {}
impl<T: ?Sized> !DeviceSafe for &mut T {}
impl<T: ?Sized> !DeviceSafe for *const T {}
impl<T: ?Sized> !DeviceSafe for *mut T {}

// It holds nothing, whatever it names.
impl<T: ?Sized> DeviceSafe for core::marker::PhantomData<T> {}

// One impl for an arity turns the automatic one off for every function pointer of that arity, whatever its ABI.
macro_rules! reject_function_pointers {
    () => {
        impl<R> !DeviceSafe for fn() -> R {}
    };
    ($first:ident $($rest:ident)*) => {
        impl<R, $first, $($rest),*> !DeviceSafe for fn($first, $($rest),*) -> R {}
        reject_function_pointers!($($rest)*);
    };
}
reject_function_pointers!(A B C D E F G H I J K L M N O P);
