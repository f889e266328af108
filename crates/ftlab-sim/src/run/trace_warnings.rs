//! Warnings that the trace file itself gives cause for.

use ftlab_trace::Summary;

use super::warnings::LEAST_REQUESTS;
use crate::config::{Precondition, Settings, Volumes};
use crate::metrics::Report;

pub(super) fn of_file(settings: &Settings, summary: &Summary) -> [Option<String>; 5] {
    let volumes = summary.volumes.len();
    [
        (volumes > 1 && settings.trace.volumes == Volumes::Shared).then(|| {
            format!(
                "The trace's {volumes} volumes share one address space, and overwrite each \
                 other. Set trace.volumes=separate."
            )
        }),
        (summary.out_of_order > 0 && settings.replays_by_arrival()).then(|| {
            format!(
                "{} requests are stamped earlier than one before them; each arrived with that \
                 one. Sort the file by time, or set host.replay=closed.",
                summary.out_of_order
            )
        }),
        (summary.empty_requests > 0).then(|| {
            format!(
                "{} requests of size 0 were left out.",
                summary.empty_requests
            )
        }),
        (summary.trims == 0
            && (summary.bytes_read.saturating_add(summary.bytes_written)) / summary.requests < 512)
            .then(|| {
                format!(
                    "The mean request is under 512 bytes, which suggests sizes in sectors; {} has \
                 them in bytes. Convert that column, or check --format.",
                    summary.format.name()
                )
            }),
        odd_rate(summary).filter(|_| settings.replays_by_arrival()),
    ]
}

/// Milliseconds read as nanoseconds, or the reverse, are off by a million.
fn odd_rate(summary: &Summary) -> Option<String> {
    const SHORTEST_GAP_NS: u64 = 200;
    const LONGEST_GAP_NS: u64 = 10_000_000_000;
    let gap_ns = summary.span_ns / summary.requests;
    let too_slow = gap_ns > LONGEST_GAP_NS && summary.format.name() == "disksim";
    (summary.requests >= LEAST_REQUESTS && (gap_ns < SHORTEST_GAP_NS || too_slow)).then(|| {
        format!(
            "{} requests arrive in {} s, a rate that suggests a wrong time unit; the file was \
             read as {}. Name the format with --format (mqsim is in nanoseconds, disksim in \
             milliseconds), or set host.replay=closed.",
            summary.requests,
            summary.span_ns as f64 / 1e9,
            summary.format.name()
        )
    })
}

/// Overwrites of less than the spare never need a copy, however often they are repeated.
pub(super) fn repeated(settings: &Settings, report: &Report) -> Option<String> {
    let (written, spare) = (
        report.host.pages_written,
        report.device.raw_pages - report.device.logical_pages,
    );
    let from_file = settings.precondition == Precondition::Trace && report.trace.format != "synth";
    (from_file && written < spare).then(|| {
        format!(
            "Preconditioning repeated the trace's {written} page writes, fewer than the {spare} \
             spare pages, so whole blocks die together and write amplification is hidden. Set \
             precondition=steady or trace.fit=active, or use a longer trace."
        )
    })
}
