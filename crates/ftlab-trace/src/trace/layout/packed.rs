//! One address space with the gaps between its extents closed.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Packed {
    runs: Vec<Stretch>,
    /// `buckets[b]` counts the runs that start below `b << shift`. With about as many buckets as
    /// runs, a look-up searches a few neighbours rather than the whole table.
    buckets: Vec<usize>,
    shift: u32,
}

#[derive(Clone, Debug)]
struct Stretch {
    start: u64,
    on_drive: u64,
}

impl Packed {
    /// Lays sorted `extents` end to end from `next_free`, and advances it.
    pub fn new(extents: &[Range<u64>], next_free: &mut u64) -> Packed {
        let mut runs = Vec::with_capacity(extents.len());
        for extent in extents {
            runs.push(Stretch {
                start: extent.start,
                on_drive: *next_free,
            });
            *next_free = next_free.saturating_add(extent.end - extent.start);
        }
        let highest = runs.last().map_or(0, |run| run.start);
        let shift = (highest / runs.len().max(1) as u64 + 1)
            .next_power_of_two()
            .ilog2();
        let mut buckets = vec![0; (highest >> shift) as usize + 2];
        for run in &runs {
            buckets[(run.start >> shift) as usize + 1] += 1;
        }
        for bucket in 1..buckets.len() {
            buckets[bucket] += buckets[bucket - 1];
        }
        Packed {
            runs,
            buckets,
            shift,
        }
    }

    #[inline]
    pub fn place(&self, offset: u64) -> u64 {
        let bucket = (offset >> self.shift).min(self.buckets.len() as u64 - 2) as usize;
        let (from, to) = (self.buckets[bucket], self.buckets[bucket + 1]);
        let count = from + self.runs[from..to].partition_point(|run| run.start <= offset);
        let run = self.runs[..count].last();
        run.map_or(0, |run| run.on_drive.saturating_add(offset - run.start))
    }
}
