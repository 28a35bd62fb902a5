//! The examples' own GPU code. Closures and structs for the GPU live in a `no_std` library such as this one.
#![no_std]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

pub mod bfs;
pub mod group_by;
pub mod monte_carlo;
#[cfg(not(target_os = "cuda"))]
pub mod program;
pub mod sales;
pub mod sampling;
pub mod softmax;
pub mod words;

warpfold::export!(
    bfs::power_law_edges,
    bfs::Csr::from_edges,
    bfs::Csr::depths_from,
    group_by::Orders::generate,
    group_by::Orders::by_store,
    monte_carlo::estimate_pi,
    sales::revenue,
    sales::best_sale,
    sales::bulk_sales,
    sales::first_square_ending_in,
    sampling::Sampler::draw,
    sampling::random_logits,
    softmax::softmax,
    words::commonest,
);

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
