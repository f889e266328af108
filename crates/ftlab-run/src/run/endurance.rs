//! Write amplification and lifetime, where the run can know them.

use ftlab_core::settings::Settings;
use ftlab_nand::Flash;

use super::precondition::is_level;
use crate::config::STEADY;
use crate::metrics::{Lifetime, Reason, Report};

pub(super) fn conclude(report: &mut Report, settings: &Settings, flash: &Flash) {
    if report.precondition.reason == Some(Reason::TooLarge) && !has_settled(report, settings) {
        report.write_amplification = None;
    }
    report.lifetime = Lifetime::of(report, settings, flash);
}

/// Whether a run on a drive that was only filled is long enough to have aged it, and its write
/// amplification as a whole is that of its end.
fn has_settled(report: &Report, settings: &Settings) -> bool {
    let series: Vec<_> = (report.series.write_amplification.iter().flatten().copied()).collect();
    let late = &series[series.len() / 2..];
    let late = late.iter().sum::<f64>() / late.len() as f64;
    let tolerance = settings[STEADY].tolerance;
    let spare = report.device.raw_pages - report.device.logical_pages;
    report.host.pages_written >= 2 * spare
        && is_level(&series, tolerance)
        && (report.write_amplification).is_some_and(|all| (all - late).abs() <= tolerance * late)
}
