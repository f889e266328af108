//! A distribution of times that keeps only the buckets in use, so that each of many tenants can
//! have several. Its figures are those of [`Times`](super::latency::Times).

use super::Latency;
use super::latency::{bucket_of, bucket_range};

/// Times are counted once there are so many, and four for each bucket in use.
const LEAST_FRESH: usize = 1 << 14;

#[derive(Clone)]
pub struct Sparse {
    /// Buckets in rising order with their counts, and the buckets of the times since.
    counted: Vec<(u16, u64)>,
    fresh: Vec<u16>,
    sum_ns: u128,
    squares: u128,
    least_ns: u64,
    most_ns: u64,
}

impl Default for Sparse {
    fn default() -> Self {
        Self {
            counted: Vec::new(),
            fresh: Vec::new(),
            sum_ns: 0,
            squares: 0,
            least_ns: u64::MAX,
            most_ns: 0,
        }
    }
}

impl Sparse {
    #[inline]
    pub fn record(&mut self, time_ns: u64) {
        self.fresh.push(bucket_of(time_ns) as u16);
        self.sum_ns += u128::from(time_ns);
        self.squares = self.squares.saturating_add(u128::from(time_ns).pow(2));
        (self.least_ns, self.most_ns) = (self.least_ns.min(time_ns), self.most_ns.max(time_ns));
        if self.fresh.len() >= LEAST_FRESH.max(4 * self.counted.len()) {
            self.count();
        }
    }

    #[cold]
    pub fn count(&mut self) {
        self.fresh.sort_unstable();
        let runs = self.fresh.chunk_by(|a, b| a == b);
        (self.counted).extend(runs.map(|run| (run[0], run.len() as u64)));
        self.fresh.clear();
        self.counted.sort_by_key(|bucket| bucket.0);
        self.counted.dedup_by(|later, first| {
            first.1 += later.1 * u64::from(later.0 == first.0);
            later.0 == first.0
        });
    }

    /// Of all the times of `parts`.
    pub fn summary(parts: &[Self]) -> Latency {
        let mut all = Self::default();
        for part in parts {
            all.counted.extend(&part.counted);
            all.fresh.extend(&part.fresh);
            all.sum_ns += part.sum_ns;
            all.squares = all.squares.saturating_add(part.squares);
            all.least_ns = all.least_ns.min(part.least_ns);
            all.most_ns = all.most_ns.max(part.most_ns);
        }
        all.count();
        let count: u64 = all.counted.iter().map(|bucket| bucket.1).sum();
        if count == 0 {
            return Latency::default();
        }
        // Squares about the least time are exact, and small enough for a double to subtract from.
        let (least, mean_ns) = (u128::from(all.least_ns), all.sum_ns as f64 / count as f64);
        let excess = all.sum_ns - least * u128::from(count);
        let squares = (all.squares).saturating_sub(least.saturating_mul(all.sum_ns + excess));
        let variance = squares as f64 / count as f64 - (excess as f64 / count as f64).powi(2);
        let us = |ns: f64| Some(ns / 1000.0);
        let percentile = |share: f64| us(all.at((share * count as f64).ceil() as u64) as f64);
        Latency {
            mean: us(mean_ns),
            std: us(variance.max(0.0).sqrt()),
            p50: percentile(0.5),
            p99: percentile(0.99),
            p999: percentile(0.999),
            p9999: percentile(0.9999),
            max: us(all.most_ns as f64),
        }
    }

    /// The time of this rank, from 1: its bucket's middle, or an extreme that lies there.
    fn at(&self, rank: u64) -> u64 {
        let mut seen = 0;
        let bucket = self.counted.iter().find(|bucket| {
            seen += bucket.1;
            seen >= rank
        });
        let range = bucket_range(bucket.map_or(0, |bucket| bucket.0.into()));
        let extreme = [self.most_ns, self.least_ns]
            .into_iter()
            .find(|ns| range.contains(ns));
        extreme.unwrap_or(range.start.midpoint(range.end))
    }
}
