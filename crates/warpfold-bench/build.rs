//! Compiles the benchmarks' kernels.

fn main() {
    warpfold_build::Builder::new(".").host_feature("cuda").host_feature("examples").build();
}
