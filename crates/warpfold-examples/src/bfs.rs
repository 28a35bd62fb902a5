//! Breadth-first search. A level's work is shared out by edges, so a vertex with a million costs no more for each.

use alloc::format;
use warpfold::{Error, Result, expand, prelude::*, uniform};

/// The depth of a vertex that no path leads to.
pub const UNREACHED: u32 = u32::MAX;

/// `len` random edges, as their tails and heads. Vertex 0 has the most, and degrees fall off by a power law.
pub fn power_law_edges(gpu: &Gpu, seed: u64, vertices: u32, len: usize) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    let ends = |seed| {
        let vertex = gpu!(move |share: f64| (share * share * share * f64::from(vertices)) as u32);
        uniform(seed, 0.0..1.0, len)?.map(vertex).collect(gpu)
    };
    Ok((ends(seed)?, ends(seed.wrapping_add(1))?))
}

/// A directed graph in compressed sparse rows.
pub struct Csr {
    /// Vertex `v`'s edges are `offsets[v]..offsets[v + 1]`.
    offsets: DeviceVec<usize>,
    heads: DeviceVec<u32>,
}

impl Csr {
    /// The graph with an edge from each of `tails` to the matching one of `heads`.
    pub fn from_edges(gpu: &Gpu, vertices: u32, tails: Slice<u32>, heads: Slice<u32>) -> Result<Self> {
        let (tails, heads) = tails.sort_pairs(gpu, heads, Order::ASCENDING)?;
        let offsets = sequence(0, 1, vertices as usize + 1).lower_bounds(gpu, &tails)?;
        Ok(Self { offsets, heads })
    }

    /// The fewest edges from `root` to each vertex, or [`UNREACHED`]. It waits once for each level.
    pub fn depths_from(&self, gpu: &Gpu, root: u32) -> Result<DeviceVec<u32>> {
        let (offsets, heads, vertices) = (&self.offsets, &self.heads, self.offsets.len() - 1);
        if root as usize >= vertices {
            return Err(Error::InvalidArgument(format!("there is no vertex {root} among {vertices}")));
        }
        let mut depths = repeat(UNREACHED, vertices).collect(gpu)?;
        depths.write(root as usize, 0)?;

        let (mut frontier, mut depth) = (DeviceVec::from_slice(gpu, &[root])?, 0);
        while frontier.settle()? > 0 {
            depth += 1;
            let degree = gpu!(with(offsets) move |vertex| (offsets.get(vertex + 1) - offsets.get(vertex)) as u64);
            let first_edges = frontier.map(degree).offsets(gpu)?;
            let edges = expand(gpu, &first_edges, heads.len())?;
            let neighbours = edges.map(gpu!(with(frontier = &frontier, offsets, heads) move |(place, rank)| {
                heads.get(offsets.get(frontier.get(place)) + rank)
            }));
            // Of all the edges into a new vertex, one wins the exchange. The load spares a hub's cell the traffic.
            let claim = gpu!(with(depths = &mut depths) move |vertex| {
                depths.load(vertex) == UNREACHED && depths.compare_exchange(vertex, UNREACHED, depth).is_ok()
            });
            frontier = neighbours.select(gpu, claim)?;
        }
        Ok(depths)
    }
}
