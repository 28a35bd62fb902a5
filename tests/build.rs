//! Compiles the suite's kernels.

fn main() {
    warpfold_build::Builder::new(".").host_feature("cuda").build();
}
