//! How much detail a result holds.

use super::*;

settings!(ReportSettings, "report." {
    /// How many of the slowest requests the result explains; `--report` makes 0 into 20.
    slowest: u64 = "0", Count(0, 1000);
});

pub(super) fn unused(settings: &Settings) -> Vec<Unused> {
    vec![(
        !settings.timing.enabled,
        &["report.slowest"],
        "it needs timing.enabled=true",
    )]
}
