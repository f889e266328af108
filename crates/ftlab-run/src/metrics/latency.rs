//! A distribution of times, in constant memory.

use hdrhistogram::Histogram;

use super::Latency;

/// Percentiles are then within 0.1%.
const SIGNIFICANT_DIGITS: u8 = 3;

/// Times that differ only below their top 11 bits share one of the histogram's buckets.
const BUCKET_BITS: u32 = 10;

/// Below 2^16.
#[inline(always)]
pub fn bucket_of(time_ns: u64) -> u64 {
    let shift = (time_ns >> BUCKET_BITS | 1).ilog2();
    (u64::from(shift) << BUCKET_BITS) + (time_ns >> shift)
}

pub fn bucket_range(bucket: u64) -> std::ops::Range<u64> {
    let shift = (bucket >> BUCKET_BITS).saturating_sub(1);
    let least_ns = (bucket - (shift << BUCKET_BITS)) << shift;
    least_ns..least_ns + (1 << shift)
}

/// Times as they come. It counts in the histogram's buckets, at a fifth of the histogram's cost.
pub struct Times {
    counts: Vec<u64>,
    sum_ns: u128,
    /// Squares are taken about the first value, which keeps their sum from swamping the variance.
    first_ns: u64,
    squares: f64,
    least_ns: u64,
    most_ns: u64,
}

impl Default for Times {
    fn default() -> Self {
        Self {
            counts: Vec::new(),
            sum_ns: 0,
            first_ns: 0,
            squares: 0.0,
            least_ns: u64::MAX,
            most_ns: 0,
        }
    }
}

impl Times {
    #[inline(always)]
    pub fn record(&mut self, time_ns: u64) {
        let bucket = bucket_of(time_ns) as usize;
        if time_ns < self.least_ns || time_ns > self.most_ns {
            self.widen(time_ns, bucket);
        }
        self.counts[bucket] += 1;
        self.sum_ns += u128::from(time_ns);
        let deviation = difference(time_ns, self.first_ns);
        self.squares += deviation * deviation;
    }

    #[cold]
    fn widen(&mut self, time_ns: u64, bucket: usize) {
        if self.counts.is_empty() {
            self.first_ns = time_ns;
        }
        self.counts.resize(self.counts.len().max(bucket + 1), 0);
        self.least_ns = self.least_ns.min(time_ns);
        self.most_ns = self.most_ns.max(time_ns);
    }

    pub fn len(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The least time of each bucket that has any, and its count.
    fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let used = (0u64..).zip(&self.counts).filter(|&(_, &count)| count > 0);
        used.map(|(bucket, &count)| (bucket_range(bucket).start, count))
    }
}

pub struct Distribution {
    histogram: Histogram<u64>,
    sum_ns: u128,
    first_ns: Option<u64>,
    squares: f64,
    least_ns: u64,
    most_ns: u64,
}

impl Default for Distribution {
    fn default() -> Self {
        Self {
            histogram: Histogram::new(SIGNIFICANT_DIGITS).expect("these digits are legal"),
            sum_ns: 0,
            first_ns: None,
            squares: 0.0,
            least_ns: u64::MAX,
            most_ns: 0,
        }
    }
}

#[inline]
fn difference(a_ns: u64, b_ns: u64) -> f64 {
    a_ns.wrapping_sub(b_ns) as i64 as f64
}

/// The sum of each of `count` times less the first.
fn deviations(sum_ns: u128, first_ns: u64, count: u64) -> f64 {
    (sum_ns as i128 - i128::from(first_ns) * i128::from(count)) as f64
}

/// Every 2% up to 90%, then eight steps for each further nine, as far as `count` times reach; and 1.
pub fn quantiles(count: u64) -> Vec<f64> {
    let body = (0..=45).map(|step| f64::from(step) / 50.0);
    let steps = (3..12).flat_map(|digits| {
        [80, 60, 50, 40, 30, 20, 15, 10].map(|beyond: u64| (beyond, 10u64.pow(digits)))
    });
    let tail = steps.take_while(|&(beyond, whole)| beyond.saturating_mul(count) >= whole);
    let tail = tail.map(|(beyond, whole)| (whole - beyond) as f64 / whole as f64);
    body.chain(tail).chain([1.0]).collect()
}

impl Distribution {
    /// All the times of `parts`, and `zeros` times of 0.
    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Times>, zeros: u64) -> Self {
        let mut whole = Self::default();
        if zeros > 0 {
            whole.histogram.saturating_record_n(0, zeros);
            (whole.first_ns, whole.least_ns) = (Some(0), 0);
        }
        for part in parts.into_iter().filter(|part| !part.counts.is_empty()) {
            let (first_ns, len) = (part.first_ns, part.len());
            let shift = difference(first_ns, *whole.first_ns.get_or_insert(first_ns));
            let deviations = deviations(part.sum_ns, first_ns, len);
            whole.squares += part.squares + shift * (2.0 * deviations + shift * len as f64);
            for (time_ns, count) in part.buckets() {
                let recorded = whole.histogram.record_n(time_ns, count);
                recorded.expect("the histogram grows to take any time");
            }
            whole.sum_ns += part.sum_ns;
            whole.least_ns = whole.least_ns.min(part.least_ns);
            whole.most_ns = whole.most_ns.max(part.most_ns);
        }
        whole
    }

    pub fn len(&self) -> u64 {
        self.histogram.len()
    }

    fn quantile_us(&self, share: f64) -> f64 {
        let highest = self.histogram.value_at_quantile(share);
        let middle = self.histogram.median_equivalent(highest);
        // The buckets of the extremes give those, so that a lone request's figures are exact.
        let extreme = [self.most_ns, self.least_ns].into_iter();
        let mut extreme = extreme.filter(|&ns| self.histogram.equivalent(ns, highest));
        match share > 0.0 {
            true => extreme.next().unwrap_or(middle) as f64 / 1000.0,
            false => self.least_ns as f64 / 1000.0,
        }
    }

    pub fn quantiles_us(&self, shares: &[f64]) -> Option<Vec<f64>> {
        (self.len() > 0).then(|| shares.iter().map(|&s| self.quantile_us(s)).collect())
    }

    pub fn summary(&self) -> Latency {
        let count = self.len();
        if count == 0 {
            return Latency::default();
        }
        let shift = deviations(self.sum_ns, self.first_ns.unwrap_or(0), count) / count as f64;
        let variance = self.squares / count as f64 - shift * shift;
        let us = |ns: f64| Some(ns / 1000.0);
        let percentile = |share| Some(self.quantile_us(share));
        Latency {
            mean: us(self.sum_ns as f64 / count as f64),
            std: us(variance.max(0.0).sqrt()),
            p50: percentile(0.5),
            p99: percentile(0.99),
            p999: percentile(0.999),
            p9999: percentile(0.9999),
            max: us(self.most_ns as f64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_buckets_are_the_histogram_s_own() {
        let (mut times, mut expected) = (Times::default(), Distribution::default().histogram);
        let edges = (0..62).flat_map(|power| [0, 1, 2].map(|step| (1 << power) + step - 1));
        for time_ns in edges.chain((0..5000).map(|step| step * step * 7)) {
            times.record(time_ns);
            expected += time_ns;
        }
        assert!(Distribution::merged([&times], 0).histogram == expected);
    }
}
