//! The drive as its host sees it: submit a request, advance to a time, take the finished ones.

mod arbiter;
mod drive;
mod firmware;
mod port;
mod queue;
mod settings;
mod verify;

pub use arbiter::Arbiter;
pub use drive::{Drive, LATEST_NS, PowerLoss};
pub use queue::Completion;
pub use settings::*;
