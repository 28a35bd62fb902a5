//! Ways to cut items into segments.

use fastrand::Rng;

/// Draws a segment's size, given how many items there are in all.
type Sizes = fn(&mut Rng, usize) -> usize;

const SHAPES: [(&str, Sizes); 9] = [
    ("ones", |_, _| 1),
    ("whole chunks", |random, _| 16 * random.usize(..5)),
    ("short", |random, _| random.usize(1..=16)),
    ("medium", |random, _| random.usize(..300)),
    ("a power law", |random, _| 50_000 / random.usize(1..=50_000)),
    ("mostly empty", |random, _| if random.u8(..8) == 0 { random.usize(..40) } else { 0 }),
    ("a few long", |random, len| random.usize(..=len / 2 + 1)),
    ("giants among tiny", |random, len| if random.usize(..len / 8 + 2) == 0 { len / 3 } else { random.usize(..3) }),
    ("one", |_, len| len),
];

/// Offsets from 0 to `len` in a random shape, and its name. Some have a long stretch of empty segments somewhere.
pub fn random_offsets(random: &mut Rng, len: usize) -> (&'static str, Vec<usize>) {
    let (name, size) = SHAPES[random.usize(..SHAPES.len())];
    let mut offsets = vec![0];
    while offsets[offsets.len() - 1] < len {
        offsets.push(len.min(offsets[offsets.len() - 1] + size(random, len)));
    }
    if random.u8(..4) == 0 {
        let at = [0, offsets.len() - 1, random.usize(..offsets.len())][random.usize(..3)];
        offsets.splice(at..at, vec![offsets[at]; random.usize(1000..5000)]);
    }
    (name, offsets)
}

/// The scan of each part: exclusive with an initial value, and otherwise inclusive.
pub fn scan_each<'a, T: Copy + 'a>(
    parts: impl Iterator<Item = &'a [T]>,
    initial: Option<T>,
    op: fn(T, T) -> T,
) -> Vec<T> {
    parts.flat_map(|part| super::running_totals(initial, part, op).into_iter().take(part.len())).collect()
}
