//! Generated workloads. All arithmetic is IEEE or `libm`, so a seed gives the same bits anywhere.

mod addresses;
mod arrivals;
mod generator;
mod papers;
mod pattern;
mod settings;
mod stage;
mod stand_in;
mod workload;
mod zipf;

pub use papers::StandIn;
pub use pattern::Pattern;
pub use settings::{Arrivals, PhaseSettings, WORKLOAD, WorkloadSettings};
pub use stage::{Hints, Stage};
pub use workload::Workload;
