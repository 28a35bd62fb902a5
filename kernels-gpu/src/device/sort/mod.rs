//! Radix sort.
//!
//! A [`Sweep`] counts every digit of every key, and then makes a pass over memory for each digit that varies, from the
//! least significant up. If the counts suggest that the top few digits cut the keys into buckets that fit in shared
//! memory, it sorts by those alone. [`Finish`] then sorts each bucket by all other digits at once.
//!
//! A bucket that does not fit after all is listed as a *span*, and a second sweep sorts each span by itself. A
//! segmented sort is just those last two steps, with segments for buckets. A few thousand keys take [`SortFew`]
//! instead.

mod board;
mod cargo;
mod count;
mod few;
mod finish;
mod ledger;
mod order;
mod pass;
mod payload;
mod runs;
mod sweep;
mod window;

pub use cargo::{Cargo, Numbering, Shuttle};
pub use few::SortFew;
pub use finish::Finish;
pub use ledger::Ledger;
pub use order::{Digits, Judge, Score};
pub use payload::{Nothing, Payload, Raw};
pub use runs::WriteRuns;
pub use sweep::Sweep;
