//! How much detail a result holds.

use super::*;

settings!(ReportSettings, "report." {
    /// How many of the slowest requests the result explains.
    slowest: u64 = "0", Count(0, 1000);
});

pub(super) fn unused(_: &Settings) -> Vec<Unused> {
    Vec::new()
}
