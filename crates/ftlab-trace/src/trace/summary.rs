//! What a pass over a trace adds up to.

use xxhash_rust::xxh3::Xxh3Default;

use crate::format::{Parsed, Record, Times};
use crate::{Format, Op, Request, Volume};

/// 100 years of 365.25 days.
const MAX_SPAN_NS: u64 = 36_525 * 86_400 * 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The file's name without its folder, or `stdin`.
    pub name: String,
    pub format: Format,
    /// Whether the format was detected rather than given.
    pub detected: bool,
    /// XXH3-128 of the decoded requests, in hexadecimal: the same however the file was saved.
    pub digest: String,
    pub requests: u64,
    pub reads: u64,
    pub writes: u64,
    pub trims: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// The latest time less the earliest.
    pub span_ns: u64,
    /// Requests stamped earlier than one before them. They are replayed in file order, at the
    /// latest time so far.
    pub out_of_order: u64,
    /// Requests of size 0, which are left out of the replay and of every other figure.
    pub empty_requests: u64,
    /// Sorted by label, in natural order. [`Request::volume`] indexes this.
    pub volumes: Vec<Volume>,
}

/// Equal for two passes only if they gave the same requests.
#[derive(PartialEq)]
pub(super) struct Fingerprint {
    hash: u128,
    first_ns: Option<u64>,
}

#[derive(Default)]
pub(super) struct Tally {
    /// These two are indexed by [`Op`].
    requests: [u64; 4],
    bytes: [u64; 4],
    first_ns: Option<u64>,
    pub earliest_ns: u64,
    latest_ns: u64,
    finer_than_ms: bool,
    out_of_order: u64,
    pub empty_requests: u64,
    hasher: Xxh3Default,
    encoded: Vec<u8>,
}

impl Tally {
    /// Counts a request, and returns the time at which to replay it.
    #[inline]
    pub fn count(&mut self, record: &Record) -> Parsed<u64> {
        if self.first_ns.is_none() {
            self.first_ns = Some(record.time_ns);
            self.earliest_ns = record.time_ns;
        }
        self.out_of_order += u64::from(record.time_ns < self.latest_ns);
        self.earliest_ns = self.earliest_ns.min(record.time_ns);
        self.latest_ns = self.latest_ns.max(record.time_ns);
        if self.latest_ns - self.earliest_ns > MAX_SPAN_NS {
            return Err("the time is over 100 years from that of an earlier line. \
                Correct the wrong one, or check the time unit and --format."
                .to_owned());
        }
        self.finer_than_ms = self.finer_than_ms || !record.time_ns.is_multiple_of(1_000_000);
        let op = record.op as usize;
        self.requests[op] += 1;
        self.bytes[op] = self.bytes[op].saturating_add(record.size);
        Ok(self.latest_ns)
    }

    /// Hashes counted requests a batch at a time, which is several times faster than one by one.
    pub fn hash(&mut self, batch: &[Request]) {
        let first_ns = self.first_ns.unwrap_or_default();
        self.encoded.resize(batch.len() * 32, 0);
        for (request, bytes) in batch.iter().zip(self.encoded.chunks_exact_mut(32)) {
            let kind =
                u64::from(request.volume) << 16 | u64::from(request.hint) << 8 | request.op as u64;
            let words = [
                request.arrival_ns - first_ns,
                request.offset,
                request.size,
                kind,
            ];
            bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        }
        self.hasher.update(&self.encoded);
    }

    pub fn times(&self) -> Times {
        let gaps = self.requests.iter().sum::<u64>().saturating_sub(1);
        Times {
            mean_gap_ns: (self.latest_ns - self.earliest_ns) / gaps.max(1),
            all_whole_ms: !self.finer_than_ms,
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            hash: self.hasher.digest128(),
            first_ns: self.first_ns,
        }
    }

    /// The earliest time and the order of volumes are known only at the end, so they come last.
    fn digest(&self, volume_ranks: &[u32]) -> String {
        let mut hasher = self.hasher.clone();
        let first_arrival_ns = self.first_ns.unwrap_or_default() - self.earliest_ns;
        hasher.update(&first_arrival_ns.to_le_bytes());
        for rank in volume_ranks {
            hasher.update(&rank.to_le_bytes());
        }
        format!("{:032x}", hasher.digest128())
    }

    /// The figures; the caller fills in the name, `detected` and the volumes.
    pub fn summary(&self, format: Format, volume_ranks: &[u32]) -> Summary {
        Summary {
            name: String::new(),
            format,
            detected: false,
            digest: self.digest(volume_ranks),
            requests: self.requests.iter().sum(),
            reads: self.requests[Op::Read as usize],
            writes: self.requests[Op::Write as usize],
            trims: self.requests[Op::Trim as usize],
            bytes_read: self.bytes[Op::Read as usize],
            bytes_written: self.bytes[Op::Write as usize],
            span_ns: self.latest_ns - self.earliest_ns,
            out_of_order: self.out_of_order,
            empty_requests: self.empty_requests,
            volumes: Vec::new(),
        }
    }
}
