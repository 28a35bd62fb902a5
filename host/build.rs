//! Compiles the standard kernels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "standard-kernels") {
        let builder = warpfold_build::Builder::new(".").parts(4).put_off_for_checks();
        builder.host_feature("cuda").host_feature("cudarc").host_feature("emulator").build();
    }
}
