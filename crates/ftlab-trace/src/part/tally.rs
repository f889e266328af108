//! What a pass over requests adds up to.

use ftlab_core::{Op, Request};
use xxhash_rust::xxh3::Xxh3Default;

use super::outline::{Outline, widened};
use crate::format::Times;

#[derive(Clone)]
pub(crate) struct Tally {
    /// These two are indexed by [`Op`].
    pub counts: [u64; 4],
    pub bytes: [u64; 4],
    pub has_fua: bool,
    pub has_hints: bool,
    first_ns: Option<u64>,
    /// The earliest and latest time of all, and of the requests that carry data.
    pub all_ns: (u64, u64),
    data_ns: (u64, u64),
    finer_than_ms: bool,
    /// The numbers of the volumes seen, in order of appearance, each with its end.
    pub volumes: Vec<(u32, u64)>,
    /// For each number, its index in `volumes`; past their end if it has not been seen.
    appearances: Vec<u32>,
    hasher: Xxh3Default,
}

impl Default for Tally {
    fn default() -> Self {
        Tally {
            counts: [0; 4],
            bytes: [0; 4],
            has_fua: false,
            has_hints: false,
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
        if let Some(outline) = Outline::of(batch) {
            self.add_outlined(batch, outline);
        }
    }

    pub(super) fn add_outlined(&mut self, batch: &[Request], outline: Outline) {
        let first_ns = *self.first_ns.get_or_insert(batch[0].arrival_ns);
        let flushes = self.counts[Op::Flush as usize];
        // Hashing many requests at a time is several times faster than one by one.
        let mut encoded = [[[0; 8]; 4]; 128];
        for chunk in batch.chunks(encoded.len()) {
            let mut done = 0;
            loop {
                done += self.count(&chunk[done..], first_ns, &mut encoded[done..]);
                let Some(stranger) = chunk.get(done) else {
                    break;
                };
                self.meet(stranger.volume);
            }
            let bytes = encoded[..chunk.len()].as_flattened().as_flattened();
            self.hasher.update(bytes);
        }
        self.all_ns = widened(self.all_ns, outline.range_ns());
        self.data_ns = match self.counts[Op::Flush as usize] == flushes {
            true => widened(self.data_ns, outline.range_ns()),
            false => (batch.iter().filter(|request| request.op != Op::Flush))
                .map(|request| (request.arrival_ns, request.arrival_ns))
                .fold(self.data_ns, widened),
        };
        let is_finer = |request: &Request| !request.arrival_ns.is_multiple_of(1_000_000);
        self.finer_than_ms = self.finer_than_ms || batch.iter().any(is_finer);
    }

    /// Counts and encodes the requests before the first of a new volume, and gives their number.
    #[inline(never)]
    fn count(&mut self, chunk: &[Request], first_ns: u64, encoded: &mut [[[u8; 8]; 4]]) -> usize {
        // A request has at most 2^48 bytes, so a chunk's count can ride above its bytes.
        const ONE: u64 = 1 << 56;
        let (mut sums, mut done, mut has_fua, mut hints) = ([0; 4], 0, false, 0);
        let (appearances, volumes) = (&self.appearances[..], &mut self.volumes[..]);
        for (request, bytes) in chunk.iter().zip(encoded) {
            let &Request { offset, size, .. } = request;
            let Some(&index) = appearances.get(request.volume as usize) else {
                break;
            };
            let Some((_, end)) = volumes.get_mut(index as usize) else {
                break;
            };
            if offset + size > *end {
                *end = offset + size;
            }
            sums[request.op as usize] += ONE + size;
            let kind =
                u64::from(index) << 16 | u64::from(request.hint) << 8 | request.code() as u64;
            let time_ns = request.arrival_ns.wrapping_sub(first_ns);
            *bytes = [time_ns, offset, size, kind].map(u64::to_le_bytes);
            has_fua |= request.fua;
            hints |= request.hint;
            done += 1;
        }
        self.has_fua |= has_fua;
        self.has_hints |= hints > 0;
        for (op, sum) in sums.into_iter().enumerate() {
            self.counts[op] += sum / ONE;
            self.bytes[op] = self.bytes[op].saturating_add(sum % ONE);
        }
        done
    }

    #[cold]
    fn meet(&mut self, volume: u32) {
        let length = self.appearances.len().max(volume as usize + 1);
        self.appearances.resize(length, u32::MAX);
        self.appearances[volume as usize] = self.volumes.len() as u32;
        self.volumes.push((volume, 0));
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
