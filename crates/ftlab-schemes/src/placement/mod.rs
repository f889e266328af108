//! Placement policies: the host's own groups, and those that guess or know when a page will die.

mod by_host;
mod dac;
mod mida;
mod oracle;
mod patient;
mod sepbit;
mod two_region;

use ftlab_core::settings::Settings;
use ftlab_core::{choices, settings};
use ftlab_ftl::gc::Placement;

pub use by_host::{INVALID_HINTS, USUAL_HANDLES};

pub const POLICIES: &[&Placement] = &[
    &by_host::HINTS,
    &by_host::TENANTS,
    &dac::DAC,
    &sepbit::SEPBIT,
    &mida::MIDA,
    &two_region::TWO_REGION,
    &oracle::ORACLE,
];

/// As many as NVMe allows a namespace to have placement handles.
pub const MOST_STREAMS: u64 = 128;

choices!(Isolation { Initial = "initial", Persistent = "persistent" });

settings!(STREAMS: StreamSettings, "placement." => {
    /// The streams that take host writes, or for `mida` all streams. `auto` is one for each hint
    /// or tenant of the workload, and 6 for the drive's own policies.
    streams: Option<u64> = "auto", auto(Count(1, MOST_STREAMS));
});

settings!(HANDLES: HandleSettings, "placement." => {
    /// Whether the copies of all the host's streams share one further stream (`initial`), or those
    /// of each have their own (`persistent`).
    isolation: Isolation = "initial", one_of::<Isolation>();
    /// Whether collection passes over the block of each of those streams that lost a page last,
    /// which lets a log's blocks die whole.
    patient: bool = "true", Switch;
});

/// For the drive's own policies. SepBIT's paper gives each of them six.
fn classes(settings: &Settings) -> usize {
    settings[STREAMS].streams.unwrap_or(6) as usize
}
