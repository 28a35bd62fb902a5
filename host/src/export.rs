/// Names the functions of this crate whose kernels should be compiled for the GPU.
///
/// Call it once, at the root of a `no_std` library whose `build.rs` calls `warpfold_build::build()`. Whatever those
/// functions launch is compiled, through any depth of calls. Name a generic function once for each set of arguments:
///
/// ```text
/// warpfold::export!(revenue, offsets::<i32>, offsets::<u64>);
/// ```
#[cfg(not(target_os = "cuda"))]
#[macro_export]
macro_rules! export {
    ($($function:expr),+ $(,)?) => {
        #[allow(unexpected_cfgs)]
        const _: () = {
            // A name that is wrong fails here, in the editor, and not only in the device pass.
            #[allow(dead_code)]
            fn exports() {
                $(let _ = $function;)+
            }
            // rust-analyzer cannot expand this `include!`, and would mark it as an error.
            #[cfg(not(rust_analyzer))]
            const _: () = {
                static KERNELS: $crate::registry::Build = include!(env!(
                    "WARPFOLD_KERNELS",
                    "`warpfold::export!` needs a build.rs with `fn main() { warpfold_build::build() }`"
                ));
                $crate::__private::inventory::submit!($crate::registry::Export(&KERNELS));
            };
        };
    };
}

/// Gives the builder's wrapper crate what it calls.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! export {
    ($($function:expr),+ $(,)?) => {
        #[doc(hidden)]
        pub use $crate::__private::abort as __warpfold_abort;

        // Generic, so that it is compiled only for this crate's own wrapper, and not for those of its dependents.
        #[doc(hidden)]
        pub const fn __warpfold_exports<WarpfoldWrapper>() -> &'static [*const ()] {
            const { &[$($function as *const ()),+] }
        }
    };
}
