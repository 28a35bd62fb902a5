//! Compiles the standard kernels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "standard-kernels") {
        warpfold_build::Builder::new(".").host_feature("cuda").host_feature("cudarc").host_feature("emulator").build();
    }
}
