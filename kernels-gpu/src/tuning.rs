//! How kernels are launched on each architecture. It is plain data, so a sweep can try others without compiling.

use crate::ops::BinaryOp;

/// The largest block of a kernel that holds `T`s. It leaves each thread 64 registers or, for large items, all 255.
pub const fn max_threads<T>() -> u32 {
    if size_of::<T>() <= 16 { 1024 } else { 256 }
}

/// The largest block of a reduction. Keeping the order takes more registers.
pub const fn max_reduce_threads<T, Op: BinaryOp<T>>() -> u32 {
    if Op::COMMUTATIVE { max_threads::<T>() } else { max_extremum_threads::<T>() }
}

/// The largest block of an extremum, which needs more: 80 registers a thread.
pub const fn max_extremum_threads<T>() -> u32 {
    if size_of::<T>() <= 16 { 768 } else { 256 }
}

/// The largest block of a scan or a selection.
pub const MAX_CHAIN_THREADS: u32 = 256;

/// How many of those must fit on a multiprocessor. Only Hopper has the shared memory for three, at 80 registers a thread.
pub const fn min_chain_blocks<T>() -> u32 {
    match size_of::<T>() {
        ..=8 if cfg!(target_feature = "sm_90") => 3,
        ..=16 => 2,
        _ => 1,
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
    /// How far ahead of their tiles scan and select prefetch, in KiB.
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
    /// Searches for a first match.
    pub find: Table,
    /// Scans.
    pub scan: Table,
    /// Selection and `unique`.
    pub select: Table,
    /// Fill, sequence, tabulate and copy.
    pub copy: Table,
}

impl Tables {
    /// One tuning for everything.
    pub const fn uniform(tuning: Tuning) -> Self {
        let table = Table::uniform(tuning);
        Self {
            reduce: table,
            ordered_reduce: table,
            extremum: table,
            find: table,
            scan: table,
            select: table,
            copy: table,
        }
    }

    /// Every entry of every table.
    pub fn tunings(&self) -> impl Iterator<Item = Tuning> {
        let Self { reduce, ordered_reduce, extremum, find, scan, select, copy } = *self;
        [reduce, ordered_reduce, extremum, find, scan, select, copy].into_iter().flat_map(|table| table.0)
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
    find: Table::uniform(tuning(256, 4, 4, 0)),
    scan: Table::uniform(tuning(128, 7, 4, 0)),
    select: Table::uniform(tuning(128, 7, 4, 0)),
    copy: Table::uniform(tuning(256, 4, 32, 0)),
};

const SM_90: Tables = Tables {
    reduce: Table::uniform(tuning(512, 8, 2, 0)),
    ordered_reduce: Table::uniform(tuning(384, 9, 2, 0)),
    extremum: Table::uniform(tuning(384, 4, 2, 0)),
    find: Table([tuning(256, 4, 4, 0), FIND, FIND, FIND, FIND]),
    scan: Table([tuning(256, 17, 3, 1024), SCAN, SCAN, SCAN, tuning(128, 25, 4, 1024)]),
    select: Table([tuning(256, 17, 3, 0), SELECT, SELECT, SELECT, tuning(128, 24, 4, 2048)]),
    copy: Table::uniform(tuning(256, 2, 65535, 0)),
};

/// As little in flight as still fills the memory bus, since all of it is read before a match can stop the search.
const FIND: Tuning = tuning(256, 4, 3, 0);

// These fill Hopper's shared memory with tiles, which is what hides the wait for earlier ones.
const SCAN: Tuning = tuning(128, 17, 6, 1024);
const SELECT: Tuning = tuning(160, 16, 5, 2048);
