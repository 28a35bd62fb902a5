//! The buddy system's bookkeeping: a binary tree over the arena, which has nodes only where it is split.
//!
//! A range's *order* is the log2 of its size, and never 0.

use alloc::vec::Vec;

#[derive(Clone, Copy)]
struct Node {
    /// The order of the largest free block in it, or 0.
    largest_free: u32,
    /// Which pair holds its halves, or `WHOLE`.
    halves: u32,
}

const WHOLE: u32 = u32::MAX;

impl Node {
    const USED: Self = Self::whole(0);

    const fn whole(largest_free: u32) -> Self {
        Self { largest_free, halves: WHOLE }
    }
}

pub(super) struct BuddyTree {
    root: Node,
    order: u32,
    /// Pairs are recycled, since a request may split and merge at every level, and must not call `malloc` for each.
    pairs: Vec<[Node; 2]>,
    spare_pairs: Vec<u32>,
}

impl BuddyTree {
    /// An arena of `bytes` that are all free. The rest of its power of two counts as used.
    pub fn new(bytes: usize) -> Self {
        let order = bytes.next_power_of_two().ilog2();
        let mut tree = Self { root: Node::USED, order, pairs: Vec::new(), spare_pairs: Vec::new() };
        tree.root = tree.with_free_front(order, bytes);
        tree
    }

    /// Takes a block of a power-of-two size, and returns its offset.
    pub fn take(&mut self, bytes: usize) -> Option<usize> {
        let (block, mut offset) = (bytes.ilog2(), 0);
        (self.root.largest_free >= block)
            .then(|| self.root = self.take_from(self.root, self.order, block, &mut offset))?;
        Some(offset)
    }

    /// Frees a block that was taken.
    pub fn give_back(&mut self, offset: usize) {
        self.root = self.free_in(self.root, self.order, offset);
    }

    fn with_free_front(&mut self, order: u32, free: usize) -> Node {
        let half = 1 << (order - 1);
        if free == 0 || free == 2 * half {
            return if free == 0 { Node::USED } else { Node::whole(order) };
        }
        let [left, right] =
            [free.min(half), free.saturating_sub(half)].map(|free| self.with_free_front(order - 1, free));
        Node { largest_free: left.largest_free.max(right.largest_free), halves: self.new_pair([left, right]) }
    }

    fn take_from(&mut self, node: Node, order: u32, block: u32, offset: &mut usize) -> Node {
        if order == block {
            return Node::USED;
        }
        if node.halves == WHOLE {
            // Each split leaves its right half free.
            return (block..order).fold(Node::USED, |left, half| Node {
                largest_free: half,
                halves: self.new_pair([left, Node::whole(half)]),
            });
        }
        // The tighter fit leaves large blocks whole.
        let halves = self.pairs[node.halves as usize];
        let [left, right] = halves.map(|half| half.largest_free);
        let side = usize::from(left < block || (block..left).contains(&right));
        *offset += side << (order - 1);
        let taken = self.take_from(halves[side], order - 1, block, offset);
        self.with_half(node, side, taken)
    }

    fn free_in(&mut self, node: Node, order: u32, offset: usize) -> Node {
        if node.halves == WHOLE {
            return Node::whole(order);
        }
        let (halves, side) = (self.pairs[node.halves as usize], offset >> (order - 1) & 1);
        let freed = self.free_in(halves[side], order - 1, offset);
        if freed.largest_free == order - 1 && halves[1 - side].largest_free == order - 1 {
            self.spare_pairs.push(node.halves);
            return Node::whole(order);
        }
        self.with_half(node, side, freed)
    }

    fn with_half(&mut self, node: Node, side: usize, half: Node) -> Node {
        let halves = &mut self.pairs[node.halves as usize];
        halves[side] = half;
        Node { largest_free: half.largest_free.max(halves[1 - side].largest_free), ..node }
    }

    fn new_pair(&mut self, halves: [Node; 2]) -> u32 {
        let pair = self.spare_pairs.pop().unwrap_or_else(|| {
            self.pairs.push(halves);
            self.pairs.len() as u32 - 1
        });
        self.pairs[pair as usize] = halves;
        pair
    }
}
