//! A distribution of times, in constant memory.

use hdrhistogram::Histogram;

use super::Latency;

/// Percentiles are then within 0.1%.
const SIGNIFICANT_DIGITS: u8 = 3;

pub struct Distribution {
    histogram: Histogram<u64>,
    sum_ns: u128,
    /// Squares are taken about the first value, which keeps their sum from swamping the variance.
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
    #[inline]
    pub fn record(&mut self, time_ns: u64) {
        self.histogram += time_ns;
        self.sum_ns += u128::from(time_ns);
        let deviation = difference(time_ns, *self.first_ns.get_or_insert(time_ns));
        self.squares += deviation * deviation;
        self.least_ns = self.least_ns.min(time_ns);
        self.most_ns = self.most_ns.max(time_ns);
    }

    /// All the times of `parts`, and `zeros` times of 0.
    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>, zeros: u64) -> Self {
        let mut whole = Self::default();
        if zeros > 0 {
            whole.histogram.saturating_record_n(0, zeros);
            (whole.first_ns, whole.least_ns) = (Some(0), 0);
        }
        for part in parts {
            let Some(own_first_ns) = part.first_ns else {
                continue;
            };
            let shift = difference(own_first_ns, *whole.first_ns.get_or_insert(own_first_ns));
            whole.squares +=
                part.squares + shift * (2.0 * part.deviations() + shift * part.len() as f64);
            whole.histogram += &part.histogram;
            whole.sum_ns += part.sum_ns;
            whole.least_ns = whole.least_ns.min(part.least_ns);
            whole.most_ns = whole.most_ns.max(part.most_ns);
        }
        whole
    }

    pub fn len(&self) -> u64 {
        self.histogram.len()
    }

    /// The sum of each time less the first.
    fn deviations(&self) -> f64 {
        let firsts = i128::from(self.first_ns.unwrap_or(0)) * i128::from(self.len());
        (self.sum_ns as i128 - firsts) as f64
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
        let shift = self.deviations() / count as f64;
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
