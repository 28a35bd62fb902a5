//! The buddy system's bookkeeping: a binary tree over the arena, which has nodes only where it is split.

use alloc::vec::Vec;

/// A range whose size is a power of two.
#[derive(Clone, Copy)]
struct Node {
    /// The largest free block in it.
    largest_free: usize,
    /// Which pair holds its halves, if it is split.
    halves: Option<usize>,
}

impl Node {
    const USED: Self = Self::whole(0);

    const fn whole(largest_free: usize) -> Self {
        Self { largest_free, halves: None }
    }
}

pub(super) struct BuddyTree {
    root: Node,
    size: usize,
    /// Pairs are recycled, since a request may split and merge at every level, and must not call `malloc` for each.
    pairs: Vec<[Node; 2]>,
    spare_pairs: Vec<usize>,
}

impl BuddyTree {
    /// An arena of `bytes` that are all free. The rest of its power of two counts as used.
    pub fn new(bytes: usize) -> Self {
        let size = bytes.next_power_of_two();
        let mut tree = Self { root: Node::USED, size, pairs: Vec::new(), spare_pairs: Vec::new() };
        tree.root = tree.with_free_front(size, bytes);
        tree
    }

    /// Takes a block of a power-of-two size, and returns its offset.
    pub fn take(&mut self, block: usize) -> Option<usize> {
        let mut offset = 0;
        (self.root.largest_free >= block)
            .then(|| self.root = self.take_from(self.root, self.size, block, &mut offset))?;
        Some(offset)
    }

    /// Frees a block that was taken.
    pub fn give_back(&mut self, offset: usize) {
        self.root = self.free_in(self.root, self.size, offset);
    }

    fn with_free_front(&mut self, size: usize, free: usize) -> Node {
        if free == 0 || free == size {
            return Node::whole(free);
        }
        let half = size / 2;
        let halves =
            [self.with_free_front(half, free.min(half)), self.with_free_front(half, free.saturating_sub(half))];
        let pair = self.new_pair(halves);
        self.parent_of(pair)
    }

    fn take_from(&mut self, node: Node, size: usize, block: usize, offset: &mut usize) -> Node {
        if size == block {
            return Node::USED;
        }
        let pair = node.halves.unwrap_or_else(|| self.new_pair([Node::whole(size / 2); 2]));
        // The tighter fit leaves large blocks whole.
        let [left, right] = self.pairs[pair].map(|half| half.largest_free);
        let side = usize::from(left < block || (block..left).contains(&right));
        *offset += side * size / 2;
        self.pairs[pair][side] = self.take_from(self.pairs[pair][side], size / 2, block, offset);
        self.parent_of(pair)
    }

    fn free_in(&mut self, node: Node, size: usize, offset: usize) -> Node {
        let Some(pair) = node.halves else { return Node::whole(size) };
        let side = usize::from(offset & (size / 2) != 0);
        self.pairs[pair][side] = self.free_in(self.pairs[pair][side], size / 2, offset);
        if self.pairs[pair].iter().all(|half| half.largest_free == size / 2) {
            self.spare_pairs.push(pair);
            return Node::whole(size);
        }
        self.parent_of(pair)
    }

    fn new_pair(&mut self, halves: [Node; 2]) -> usize {
        let pair = self.spare_pairs.pop().unwrap_or_else(|| {
            self.pairs.push(halves);
            self.pairs.len() - 1
        });
        self.pairs[pair] = halves;
        pair
    }

    fn parent_of(&self, pair: usize) -> Node {
        let [left, right] = self.pairs[pair];
        Node { largest_free: left.largest_free.max(right.largest_free), halves: Some(pair) }
    }
}
