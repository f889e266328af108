//! Discrete-event timing: work waits for tickets, then for its die, channel or resource.
//!
//! While timing is off, every call gives [`Ticket::DONE`], so the same FTL code runs untimed.

mod clock;
mod events;
mod graph;
mod job;
mod meters;
mod observer;
mod paths;
mod queue;
mod recorder;
mod servers;
mod slots;
mod slow;
#[cfg(test)]
mod tests;
mod timeline;

pub use clock::Clock;
pub use graph::{Gather, Ticket};
pub use job::{Job, Phases, Semaphore};
pub use meters::Meter;
pub use recorder::{Span, Wait};
pub use servers::{BusyTime, DieRules};
pub use slow::{Purpose, SlowRequest};
pub use timeline::{Promise, Resource, Timeline};
