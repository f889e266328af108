//! What can be done with any [`Source`](crate::Source) besides replaying it.

mod stats;
mod write;

pub use stats::{Gaps, Locality, Stats};
pub use write::{Target, Writer};
