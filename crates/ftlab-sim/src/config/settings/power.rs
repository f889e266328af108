//! Power cuts, and recovery from them.

use super::*;

choices!(Recovery { Scan = "scan", Directory = "directory" });

settings!(PowerSettings, "power." {
    /// Cuts the power at this time, from the start of the trace; `auto` is never.
    cut_time: Option<u64> = "auto", Auto(Measure(NANOSECONDS, 1 << 62));
    /// Cuts the power as the flash operation with this `id` in `--ops` starts; `auto` is never.
    cut_operation: Option<u64> = "auto", Auto(Count(0, 1 << 45));
    /// The map is rebuilt by a `scan` of every page's OOB record, or from the saved `directory`
    /// (for `hat`, from PCM).
    recovery: Recovery = "scan", one_of::<Recovery>();
    /// Requests between two saves of the directory; with 0 it is always current, as in
    /// battery-backed RAM.
    save_interval: u64 = "0", Count(0, MOST_REQUESTS);
    /// Bytes that a read of an OOB record transfers during recovery.
    oob_size: u64 = "16B", bytes(1, 512);
});

impl PowerSettings {
    pub fn is_armed(&self) -> bool {
        self.cut_time.is_some() || self.cut_operation.is_some()
    }
}

pub(super) fn unused(settings: &Settings) -> Vec<Unused> {
    let power = &settings.power;
    vec![
        (
            !power.is_armed(),
            &["power."],
            "it needs power.cut_time or power.cut_operation",
        ),
        (
            power.recovery != Recovery::Directory,
            &["power.save_interval"],
            "it needs power.recovery=directory",
        ),
        (
            settings.mapping.write_through && settings.ftl.uses("mapping.write_through"),
            &["mapping.lazy_copying", "mapping.batch_update"],
            "mapping.write_through leaves no entry dirty",
        ),
    ]
}
