//! Compiles the library's closures and structs for the GPU.

fn main() {
    warpfold_build::Builder::new(".").host_feature("cuda").build();
}
