//! What can be done with requests besides replaying them.

mod stats;
mod write;

pub use stats::{Gaps, Locality, Stats};
pub use write::{Target, Writer};
