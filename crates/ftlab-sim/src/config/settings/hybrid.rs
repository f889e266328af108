//! The block-mapped and hybrid schemes.

use super::*;

settings!(HybridSettings, "hybrid." {
    /// The share of the device's blocks that are log blocks.
    log_share: f64 = "0.03", SHARE;
});

pub(super) fn unused(_: &Settings) -> Vec<Unused> {
    Vec::new()
}
