//! The device code of the test suite: what a user's `no_std` library would hold. The tests are in `suite/`.
#![no_std]

pub mod atomics;
pub mod closures;
pub mod collectives;
pub mod faulty;
pub mod instances;
pub mod items;
pub mod lending;
pub mod math;
pub mod probes;
pub mod segments;
pub mod sorting;
pub mod staging;

use items::{Large, Matrix};

warpfold::export!(
    instances::algorithms::<u8>,
    instances::algorithms::<u16>,
    instances::algorithms::<[u8; 3]>,
    instances::algorithms::<u32>,
    instances::algorithms::<[u8; 4]>,
    instances::algorithms::<u64>,
    instances::algorithms::<(u8, u32)>,
    instances::algorithms::<[u32; 3]>,
    instances::algorithms::<Matrix>,
    instances::algorithms::<Large>,
    instances::particular_algorithms,
    instances::kernels,
    closures::revenue,
    closures::negated_maxima,
    closures::max_of_zeros_then_one,
    closures::scan_affine_maps,
    closures::join_neighbours,
    closures::unique_within,
    closures::unique_by_tens,
    closures::min_by_coin_toss,
    closures::count_above::<i16>,
    closures::count_above::<f64>,
    closures::tabulate_random,
    closures::sum_unless,
    closures::sum_doubled_excess,
    lending::basket,
    lending::cheapest,
    lending::survey,
    lending::double_and_add,
    lending::scan_into_two,
    lending::runs_of_bends,
    lending::scan_gathered,
    math::integer_answers::<i8>,
    math::integer_answers::<u8>,
    math::integer_answers::<i16>,
    math::integer_answers::<u16>,
    math::integer_answers::<i32>,
    math::integer_answers::<u32>,
    math::integer_answers::<i64>,
    math::integer_answers::<u64>,
    math::sqrt_and_fma::<f32>,
    math::sqrt_and_fma::<f64>,
    math::exp_and_ln,
    segments::algorithms::<u8>,
    segments::algorithms::<[u8; 3]>,
    segments::algorithms::<u32>,
    segments::algorithms::<Matrix>,
    segments::algorithms::<Large>,
    segments::particular_algorithms,
    segments::combine_rows,
    segments::sums_as_floats,
    segments::sum_by_tens,
    segments::sum_of_products,
    segments::of_indices,
    segments::encode_quotients,
    sorting::by_radix::<i128>,
    sorting::by_radix::<(i8, f32)>,
    sorting::by_comparing::<u8>,
    sorting::by_comparing::<[u8; 3]>,
    sorting::by_comparing::<u32>,
    sorting::by_comparing::<Matrix>,
    sorting::by_comparing::<Large>,
    sorting::particular_algorithms,
    sorting::by_first_entry,
    sorting::squares,
    sorting::sort_zipped,
    sorting::misplaced_in_shuffle,
);
