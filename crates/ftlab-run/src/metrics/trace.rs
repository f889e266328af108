//! What a result says of its trace.

use ftlab_trace::{Summary, Units};
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct TraceInfo {
    pub name: String,
    pub format: &'static str,
    pub digest: String,
    pub volumes: usize,
    /// Bytes of address space that it takes as laid out, before any folding.
    pub extent_bytes: u64,
    /// `None` for generated requests.
    pub reading: Option<Reading>,
    /// Only for a job file: whether any job has `direct=0`, and ran as direct all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffered: Option<bool>,
}

impl TraceInfo {
    pub(crate) fn is_generated(&self) -> bool {
        ["synth", "jobs"].contains(&self.format)
    }
}

/// How a trace's files were read.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    pub files: usize,
    /// `None` if the files have no times.
    pub time_unit: Option<&'static str>,
    pub offset_unit: String,
    pub size_unit: String,
    /// The tick over which requests that shared a timestamp were spread, if any was.
    pub tick_ns: Option<u64>,
    pub skipped_lines: u64,
    pub out_of_order: u64,
    pub rounds: u64,
}

impl From<&Summary> for Reading {
    fn from(summary: &Summary) -> Self {
        Self {
            files: summary.files,
            time_unit: summary.timed.then(|| summary.units.time.name()),
            offset_unit: Units::size_name(summary.units.offset),
            size_unit: Units::size_name(summary.units.size),
            tick_ns: summary.tick_ns,
            skipped_lines: summary.skipped_lines,
            out_of_order: summary.out_of_order,
            rounds: summary.rounds,
        }
    }
}
