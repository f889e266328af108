//! What a pass over requests adds up to.

use xxhash_rust::xxh3::Xxh3Default;

use crate::format::Times;
use crate::{Op, Request};

#[derive(Clone)]
pub(crate) struct Tally {
    /// These two are indexed by [`Op`].
    pub counts: [u64; 4],
    pub bytes: [u64; 4],
    /// Requests of whole sectors that start inside one.
    pub mid_sector: u64,
    first_ns: Option<u64>,
    /// The earliest and latest time of all, and of the requests that carry data.
    pub all_ns: (u64, u64),
    data_ns: (u64, u64),
    finer_than_ms: bool,
    /// The numbers of the volumes seen, in order of appearance, each with its end.
    pub volumes: Vec<(u32, u64)>,
    /// For each number, its index in `volumes`.
    appearances: Vec<Option<u32>>,
    hasher: Xxh3Default,
}

impl Default for Tally {
    fn default() -> Self {
        Tally {
            counts: [0; 4],
            bytes: [0; 4],
            mid_sector: 0,
            first_ns: None,
            all_ns: (u64::MAX, 0),
            data_ns: (u64::MAX, 0),
            finer_than_ms: false,
            volumes: Vec::new(),
            appearances: Vec::new(),
            hasher: Xxh3Default::new(),
        }
    }
}

impl Tally {
    pub fn add(&mut self, batch: &[Request]) {
        // Hashing many requests at a time is several times faster than one by one.
        let mut encoded = [[[0; 8]; 4]; 128];
        for chunk in batch.chunks(encoded.len()) {
            let first_ns = *self.first_ns.get_or_insert(chunk[0].arrival_ns);
            for (request, bytes) in chunk.iter().zip(&mut encoded) {
                let volume = self.count(request);
                let kind = volume << 16 | u64::from(request.hint) << 8 | request.op as u64;
                let time_ns = request.arrival_ns.wrapping_sub(first_ns);
                *bytes = [time_ns, request.offset, request.size, kind].map(u64::to_le_bytes);
            }
            let bytes = encoded[..chunk.len()].as_flattened().as_flattened();
            self.hasher.update(bytes);
        }
    }

    /// Returns the index of the request's volume in order of appearance.
    #[inline(always)]
    fn count(&mut self, request: &Request) -> u64 {
        let (time_ns, op) = (request.arrival_ns, request.op as usize);
        let widen = |(first, last): (u64, u64)| (first.min(time_ns), last.max(time_ns));
        self.all_ns = widen(self.all_ns);
        if request.op != Op::Flush {
            self.data_ns = widen(self.data_ns);
        }
        self.finer_than_ms = self.finer_than_ms || !time_ns.is_multiple_of(1_000_000);
        self.counts[op] += 1;
        self.mid_sector +=
            u64::from(!request.offset.is_multiple_of(512) && request.size.is_multiple_of(512));
        self.bytes[op] = self.bytes[op].saturating_add(request.size);
        let index = match self.appearances.get(request.volume as usize) {
            Some(&Some(index)) => index,
            _ => self.meet(request.volume),
        };
        let end = &mut self.volumes[index as usize].1;
        *end = (*end).max(request.offset + request.size);
        index.into()
    }

    #[cold]
    fn meet(&mut self, volume: u32) -> u32 {
        let length = self.appearances.len().max(volume as usize + 1);
        self.appearances.resize(length, None);
        self.volumes.push((volume, 0));
        *self.appearances[volume as usize].insert(self.volumes.len() as u32 - 1)
    }

    /// With flushes.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn requests(&self) -> u64 {
        self.total() - self.counts[Op::Flush as usize]
    }

    /// With flushes.
    pub fn length_ns(&self) -> u64 {
        self.all_ns.1.saturating_sub(self.all_ns.0)
    }

    pub fn span_ns(&self) -> u64 {
        self.data_ns.1.saturating_sub(self.data_ns.0)
    }

    pub fn mean_gap_ns(&self) -> u64 {
        self.length_ns() / self.total().saturating_sub(1).max(1)
    }

    pub fn times(&self) -> Times {
        Times {
            mean_gap_ns: self.mean_gap_ns(),
            all_whole_ms: !self.finer_than_ms,
        }
    }

    /// Equal for two passes only if they gave the same requests.
    pub fn fingerprint(&self) -> (u128, Option<u64>) {
        (self.hasher.digest128(), self.first_ns)
    }

    /// Of sorted requests. `ranks` gives each volume's place by label, in order of appearance.
    pub fn digest(&self, ranks: impl Iterator<Item = u32>) -> String {
        let mut hasher = self.hasher.clone();
        // The first arrival.
        hasher.update(&0u64.to_le_bytes());
        ranks.for_each(|rank| hasher.update(&rank.to_le_bytes()));
        format!("{:032x}", hasher.digest128())
    }
}
