//! The NAND layer: it keeps the rules of a chip, counts every operation, and orders them in time.

mod address;
mod behalf;
mod cells;
mod control;
mod counts;
mod fill;
mod flash;
mod geometry;
mod journal;
mod power;
mod runs;
mod timed;
mod units;

pub use address::{BlockId, Content, Lpn, Owner, Ppn, Tpn};
pub use cells::{Block, PageCounts};
pub use counts::{BufferCounts, Cause, OpCounts, OpKind, Tally};
pub use fill::Fill;
pub use flash::Flash;
pub(crate) use flash::Seen;
pub(crate) use geometry::Shape;
pub use geometry::{Geometry, Location};
pub use journal::Operation;
pub use power::Oob;
pub(crate) use timed::ChipTiming;
pub use units::UnitsUse;
