//! How kernels are launched on each architecture. It is plain data, so a sweep can try others without compiling.

use crate::{
    ops::BinaryOp,
    source::{Source, reading_len},
};

/// The largest block of a kernel that holds `T`s. It leaves each thread 64 registers or, for large items, all 255.
pub const fn max_threads<T>() -> u32 {
    if size_of::<T>() <= 16 { 1024 } else { 256 }
}

/// The launch bounds of a kernel that needs more registers than that.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// Its largest block.
    pub max_threads: u32,
    /// How many of those must fit on a multiprocessor.
    pub min_blocks: u32,
}

impl Bounds {
    /// For reductions. Keeping the order takes as many registers as an extremum.
    pub const fn reduce<T, Op: BinaryOp<T>>() -> Self {
        if Op::COMMUTATIVE { Self { max_threads: max_threads::<T>(), min_blocks: 1 } } else { Self::extremum::<T>() }
    }

    /// For copies, and whatever else is one.
    pub const fn copy<S: Source>() -> Self {
        let is_small = size_of::<S::Item>() <= 16 && size_of::<S::Fetched>() <= 32;
        Self { max_threads: if is_small { 1024 } else { 256 }, min_blocks: 1 }
    }

    /// For searches.
    pub const fn find<S: Source>() -> Self {
        match size_of::<S::Fetched>() {
            ..=16 => Self::tuned(256, if reading_len::<S>() == 8 { 3 } else { 4 }),
            // Unpacking pairs of narrow items takes more.
            17..=32 => Self::tuned(256, if reading_len::<S>() >= 8 { 2 } else { 3 }),
            _ => Self::tuned(256, 1),
        }
    }

    /// For extrema.
    pub const fn extremum<T>() -> Self {
        if size_of::<T>() <= 16 { Self::tuned(384, 2) } else { Self::tuned(256, 1) }
    }

    /// For both extrema at once.
    pub const fn min_max<T>() -> Self {
        if size_of::<T>() <= 16 { Self::tuned(256, 2) } else { Self::tuned(256, 1) }
    }

    /// For scans and selections.
    pub const fn chain<T>() -> Self {
        match size_of::<T>() {
            ..=8 => Self::tuned(256, 3),
            9..=16 => Self::tuned(256, 2),
            _ => Self::tuned(256, 1),
        }
    }

    /// For merge sorts, merges and set operations.
    pub const fn merge<T>() -> Self {
        match size_of::<T>() {
            1 | 4 => Self::tuned(384, 2),
            ..=16 => Self::tuned(320, 2),
            _ => Self::tuned(256, 1),
        }
    }

    /// For reductions and scans by offsets or rows.
    pub const fn segments<T>() -> Self {
        match size_of::<T>() {
            ..=4 => Self::tuned(256, 2),
            5..=16 => Self::tuned(192, 2),
            _ => Self::tuned(256, 1),
        }
    }

    /// For reductions of short rows, which need many threads to keep the memory busy.
    pub const fn teams<S: Source>() -> Self {
        match size_of::<S::Item>() {
            4 if reading_len::<S>() <= 4 => Self::tuned(256, 5),
            size @ ..=8 if size * reading_len::<S>() < 64 => Self::tuned(256, 4),
            ..=16 => Self::tuned(256, 3),
            _ => Self::tuned(256, 1),
        }
    }

    /// For reductions that give each segment a block.
    pub const fn blocks<S: Source>() -> Self {
        match size_of::<S::Item>() {
            ..=8 => Self::tuned(256, 4),
            9..=16 => Self::tuned(256, if reading_len::<S>() <= 4 { 3 } else { 2 }),
            _ => Self::tuned(256, 1),
        }
    }

    /// For reductions and scans by key.
    pub const fn by_key<T>() -> Self {
        Self::tuned(256, if size_of::<T>() <= 16 { 2 } else { 1 })
    }

    const fn tuned(max_threads: u32, min_blocks: u32) -> Self {
        Self { max_threads, min_blocks }
    }
}

/// A build of the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    /// Portable: runs on Turing and everything later.
    Sm75,
    /// Tuned: uses Hopper's instructions, and runs on it and everything later.
    Sm90,
}

impl Arch {
    /// Every build.
    pub const ALL: [Self; 2] = [Self::Sm75, Self::Sm90];

    /// Its name in PTX, such as `sm_90`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sm75 => "sm_75",
            Self::Sm90 => "sm_90",
        }
    }

    /// Its tuning.
    pub const fn tables(self) -> Tables {
        match self {
            Self::Sm75 => SM_75,
            Self::Sm90 => SM_90,
        }
    }
}

/// How one kernel is launched on a large input. Small inputs get fewer rows and blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// Threads in a block.
    pub threads: u32,
    /// Chunks that each thread takes at a time. Odd numbers avoid bank conflicts in scans and ordered reductions.
    pub rows: u32,
    /// Blocks for each multiprocessor.
    pub blocks: u32,
    /// How far ahead of their tiles the blocks of a launch together prefetch, in KiB.
    pub lookahead_kib: u32,
}

impl Tuning {
    /// Whether kernels can run by it.
    pub fn is_valid(&self) -> bool {
        self.threads.is_multiple_of(32)
            && matches!((self.threads, self.rows, self.blocks), (32..=1024, 1..65536, 1..65536))
    }
}

/// A kernel's tuning for items of 1, 2, 4, 8, and more bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table(pub [Tuning; 5]);

impl Table {
    /// One tuning for every size.
    pub const fn uniform(tuning: Tuning) -> Self {
        Self([tuning; 5])
    }

    /// The tuning for items that move in chunks of `chunk_len`.
    pub const fn for_chunk_len(&self, chunk_len: usize) -> Tuning {
        self.0[4 - chunk_len.ilog2() as usize]
    }
}

/// Every kernel's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tables {
    /// Reductions under a commutative operator.
    pub reduce: Table,
    /// Reductions that keep their operands in order.
    pub ordered_reduce: Table,
    /// Extrema.
    pub extremum: Table,
    /// Histograms.
    pub histogram: Table,
    /// Searches for a first match.
    pub find: Table,
    /// Scans.
    pub scan: Table,
    /// Selection and `unique`.
    pub select: Table,
    /// Partitions, whose rows count both halves' shared memory.
    pub partition: Table,
    /// Merge sorts. A tile takes twice its rows of shared memory.
    pub merge_sort: Table,
    /// Merges and set operations, likewise.
    pub merge: Table,
    /// Copies, and whatever else works item by item.
    pub copy: Table,
    /// Those that compute their items from the index, such as fills.
    pub generate: Table,
    /// Reductions and scans by offsets or rows.
    pub segments: Table,
    /// Reductions and scans by key, whose rows count the keys' shared memory too.
    pub by_key: Table,
    /// The passes of a radix sort, by the size of a key and its value. A row is one key for each of 256 threads.
    pub sweep: Table,
    /// Sorts in shared memory, likewise. A row is one key for each thread.
    pub finish: Table,
    /// The pass of a top-k that reads every key.
    pub top_k: Table,
}

impl Tables {
    /// One tuning for everything.
    pub const fn uniform(tuning: Tuning) -> Self {
        let table = Table::uniform(tuning);
        Self {
            reduce: table,
            ordered_reduce: table,
            extremum: table,
            histogram: table,
            find: table,
            scan: table,
            select: table,
            partition: table,
            merge_sort: table,
            merge: table,
            copy: table,
            generate: table,
            segments: table,
            by_key: table,
            sweep: table,
            finish: table,
            top_k: table,
        }
    }

    /// Every entry of every table.
    pub fn tunings(&self) -> impl Iterator<Item = Tuning> {
        let whole = [self.reduce, self.ordered_reduce, self.extremum, self.histogram, self.find, self.top_k];
        let moving = [self.scan, self.select, self.partition, self.copy, self.generate, self.segments, self.by_key];
        let sorting = [self.sweep, self.finish, self.merge_sort, self.merge];
        whole.into_iter().chain(moving).chain(sorting).flat_map(|table| table.0)
    }
}

const fn tuning(threads: u32, rows: u32, blocks: u32, lookahead_kib: u32) -> Tuning {
    Tuning { threads, rows, blocks, lookahead_kib }
}

/// Sized for Turing's 1,024 threads and 64 KiB of shared memory on each multiprocessor, and a small L2 cache.
const SM_75: Tables = Tables {
    reduce: Table::uniform(tuning(512, 4, 2, 0)),
    ordered_reduce: Table::uniform(tuning(256, 3, 4, 0)),
    extremum: Table::uniform(tuning(256, 4, 4, 0)),
    histogram: Table::uniform(tuning(512, 4, 2, 0)),
    find: Table::uniform(tuning(256, 4, 4, 0)),
    scan: Table::uniform(tuning(128, 7, 4, 0)),
    select: Table::uniform(tuning(128, 7, 4, 0)),
    partition: Table::uniform(tuning(128, 7, 4, 0)),
    merge_sort: Table::uniform(tuning(128, 4, 3, 0)),
    merge: Table::uniform(tuning(128, 4, 3, 0)),
    copy: Table::uniform(tuning(256, 4, 32, 0)),
    generate: Table::uniform(tuning(256, 4, 32, 0)),
    segments: Table::uniform(tuning(128, 5, 3, 0)),
    by_key: Table::uniform(tuning(128, 10, 2, 0)),
    sweep: Table::uniform(tuning(256, 12, 2, 0)),
    finish: Table::uniform(tuning(256, 20, 1, 0)),
    top_k: Table::uniform(tuning(256, 4, 4, 0)),
};

const SM_90: Tables = Tables {
    reduce: Table::uniform(tuning(512, 8, 2, 0)),
    ordered_reduce: Table([LONG_ORDERED, ORDERED, ORDERED, ORDERED, LONG_ORDERED]),
    extremum: Table::uniform(tuning(384, 8, 2, 0)),
    histogram: Table([tuning(512, 4, 2, 0), HISTOGRAM, HISTOGRAM, HISTOGRAM, HISTOGRAM]),
    find: Table([tuning(256, 4, 4, 0), FIND, FIND, tuning(256, 4, 5, 0), FIND]),
    scan: Table([tuning(256, 17, 3, 1024), SCAN, SCAN, SCAN, tuning(128, 25, 4, 1024)]),
    select: Table([tuning(256, 17, 3, 0), SELECT, SELECT, SELECT, tuning(128, 24, 4, 2048)]),
    partition: Table([tuning(256, 24, 2, 2048), PARTITION, PARTITION, WIDE_PARTITION, WIDE_PARTITION]),
    merge_sort: Table::uniform(tuning(384, 8, 2, 0)),
    merge: Table::uniform(tuning(256, 8, 3, 0)),
    copy: Table::uniform(tuning(256, 2, 65535, 0)),
    generate: Table::uniform(tuning(256, 4, 65535, 0)),
    segments: Table([SEGMENTS, SEGMENTS, SEGMENTS, tuning(192, 23, 2, 4096), tuning(192, 29, 2, 4096)]),
    by_key: Table::uniform(tuning(160, 26, 3, 2048)),
    sweep: Table([SWEEP, SWEEP, tuning(256, 64, 2, 0), tuning(256, 40, 2, 0), tuning(256, 24, 2, 0)]),
    finish: Table::uniform(tuning(256, 20, 3, 0)),
    top_k: Table::uniform(tuning(256, 8, 4, 0)),
};

const ORDERED: Tuning = tuning(384, 9, 2, 0);
const LONG_ORDERED: Tuning = tuning(384, 11, 2, 0);

const SWEEP: Tuning = tuning(256, 32, 3, 0);

/// Longer tiles suit long segments, but leave too little L1 cache for the offsets of short ones.
const SEGMENTS: Tuning = tuning(256, 11, 2, 4096);

/// One block for each multiprocessor leaves room for many bins, and the fewest counters to add up.
const HISTOGRAM: Tuning = tuning(1024, 4, 1, 0);

/// As little in flight as still fills the memory bus, since all of it is read before a match can stop the search.
const FIND: Tuning = tuning(256, 4, 3, 0);

// These fill Hopper's shared memory with tiles, which is what hides the wait for earlier ones.
const SCAN: Tuning = tuning(128, 17, 6, 1024);
const SELECT: Tuning = tuning(160, 16, 5, 2048);
const PARTITION: Tuning = tuning(160, 20, 4, 2048);
const WIDE_PARTITION: Tuning = tuning(128, 24, 4, 2048);
