fn main() {
    warpfold_build::build()
}
