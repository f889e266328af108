//! What a trace adds up to.

use ftlab_core::Op;

use crate::part::{Part, Tally};
use crate::{Format, Units};

/// The requests are described as shaped; what was left out or out of order, as read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The file's name without its folder, or `stdin`.
    pub name: String,
    pub files: usize,
    /// Files of a folder or an archive that are no traces, other than notes and checksums.
    pub passed_over: Vec<String>,
    /// The first file's, as are the `units`.
    pub format: Format,
    pub units: Units,
    /// Whether the format was detected rather than given.
    pub detected: bool,
    /// False if the files have no times, so that all requests arrive at 0.
    pub timed: bool,
    /// XXH3-128 of the decoded requests, in hexadecimal: the same however the file was saved.
    pub digest: String,
    /// Reads, writes and trims.
    pub requests: u64,
    pub reads: u64,
    pub writes: u64,
    pub trims: u64,
    pub flushes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// Whether any write has the FUA flag.
    pub has_fua: bool,
    pub has_hints: bool,
    /// From the first read, write or trim to the last.
    pub span_ns: u64,
    /// The tick over which requests that shared a timestamp were spread, if any was.
    pub tick_ns: Option<u64>,
    /// How often the clock starts again, within a file or from one to the next.
    pub restarts: u64,
    /// How often the requests come round; the last round may be cut short.
    pub rounds: u64,
    /// Requests stamped earlier than one before them in their file. They have been sorted.
    pub out_of_order: u64,
    /// How much earlier, at most.
    pub disorder_ns: u64,
    /// Requests of size 0, which are left out of the replay and of every other figure.
    pub empty_requests: u64,
    /// Requests recorded as neither read nor write, which are left out likewise.
    pub untyped_requests: u64,
    pub skipped_lines: u64,
    /// Where the first of those is, and what is wrong with it.
    pub first_skipped: Option<String>,
    /// Sorted by label, in natural order. [`Request::volume`](crate::Request) indexes this.
    pub volumes: Vec<Volume>,
}

/// An address space of its own within a trace: an ASU, a device, a host's disk or a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Volume {
    /// `3`, `hm_0`, `8:16` or a name.
    pub label: String,
    /// One past its highest byte.
    pub end: u64,
}

impl Summary {
    /// Also gives, for each of `labels`, its index in the volumes if it is among them.
    /// The caller fills in what it knows of the files as they were named.
    pub(super) fn of(parts: &[Part], labels: &[String], tally: &Tally) -> (Self, Vec<Option<u32>>) {
        let mut sorted = tally.volumes.clone();
        sorted.sort_by_cached_key(|&(number, _)| natural_key(&labels[number as usize]));
        let (mut volumes, mut ranks) = (Vec::new(), vec![None; labels.len()]);
        for (number, end) in sorted {
            ranks[number as usize] = Some(volumes.len() as u32);
            let label = labels[number as usize].clone();
            volumes.push(Volume { label, end });
        }
        let rank = |&(number, _): &(u32, u64)| ranks[number as usize];
        let found = || parts.iter().map(|part| &part.found);
        let summary = Summary {
            name: String::new(),
            files: parts.len(),
            passed_over: Vec::new(),
            format: parts[0].format(),
            units: parts[0].found.units,
            detected: false,
            timed: found().any(|found| found.timed),
            digest: tally.digest(tally.volumes.iter().filter_map(rank)),
            requests: tally.requests(),
            reads: tally.counts[Op::Read as usize],
            writes: tally.counts[Op::Write as usize],
            trims: tally.counts[Op::Trim as usize],
            flushes: tally.counts[Op::Flush as usize],
            bytes_read: tally.bytes[Op::Read as usize],
            bytes_written: tally.bytes[Op::Write as usize],
            has_fua: tally.has_fua,
            has_hints: tally.has_hints,
            span_ns: tally.span_ns(),
            tick_ns: None,
            restarts: 0,
            rounds: 1,
            out_of_order: parts.iter().map(|part| part.out_of_order.0).sum(),
            disorder_ns: parts
                .iter()
                .fold(0, |most, part| most.max(part.out_of_order.1)),
            empty_requests: found().map(|found| found.left_out.empty).sum(),
            untyped_requests: found().map(|found| found.left_out.untyped).sum(),
            skipped_lines: 0,
            first_skipped: None,
            volumes,
        };
        (summary, ranks)
    }
}

/// Orders runs of digits by length first, so that `src2` comes before `src10`.
pub(super) fn natural_key(label: &str) -> Vec<(usize, &[u8])> {
    let runs = label
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| match run[0] {
        b'0'..=b'9' => (run.len(), run),
        _ => (usize::MAX, run),
    })
    .collect()
}
