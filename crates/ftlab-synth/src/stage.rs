//! A stretch of requests that are all drawn alike.

use crate::Pattern;

#[derive(Clone, Debug)]
pub struct Stage {
    pub pattern: Pattern,
    pub requests: u64,
    /// The bytes in each request, of which offsets from `start` are multiples; for a stand-in,
    /// the mean. Must be positive.
    pub size: u64,
    /// The first byte addressed.
    pub start: u64,
    /// The bytes addressed; at least `size`.
    pub span: u64,
    /// The share of all requests that are reads.
    pub read_ratio: f64,
    /// The share of all requests that are trims.
    pub trim_ratio: f64,
    /// The share of all requests that are flushes.
    pub flush_ratio: f64,
    /// Requests a second; must be positive.
    pub rate: f64,
    /// Whether arrivals are Poisson rather than evenly spaced.
    pub poisson: bool,
    /// For [`Pattern::Zipf`] and stand-ins: rank `k` is drawn in proportion to `k` to the minus this.
    pub zipf_exponent: f64,
    /// For [`Pattern::HotCold`]: the share of the span, at its start, that is hot.
    pub hot_share: f64,
    /// For [`Pattern::HotCold`]: the share of requests that go to the hot part.
    pub hot_traffic: f64,
    pub hints: Hints,
}

/// The placement hints of a stage's writes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hints {
    /// Of all writes that are not marked as hot.
    pub plain: u8,
    /// Of writes to the hot part, or to as large a share of the most popular ranks.
    pub hot: Option<u8>,
    /// The share of writes that get the other of the two.
    pub wrong: f64,
}

impl Stage {
    pub fn write_ratio(&self) -> f64 {
        let rest = 1.0 - (self.read_ratio + self.trim_ratio + self.flush_ratio);
        // Shares that add up to 1 on paper can fall just short of it.
        if rest > 1e-9 { rest } else { 0.0 }
    }

    /// The fields that its pattern uses, for the digest.
    pub(super) fn identity(&self, seed: u64) -> Vec<u8> {
        let mut words = vec![
            self.requests,
            self.size,
            self.span,
            self.poisson.into(),
            seed,
        ];
        let mut reals = vec![self.read_ratio, self.trim_ratio, self.rate];
        match self.pattern {
            Pattern::Zipf => reals.push(self.zipf_exponent),
            Pattern::HotCold => reals.extend([self.hot_share, self.hot_traffic]),
            Pattern::StandIn(paper) => reals.extend([self.zipf_exponent, paper.sequential_ratio]),
            _ => {}
        }
        // Adding 0 turns -0 into 0.
        words.extend(reals.iter().map(|real| (real + 0.0).to_bits()));
        // Only where they are set, so that stored results keep their digests.
        if self.flush_ratio > 0.0 || self.start > 0 {
            words.extend([(self.flush_ratio + 0.0).to_bits(), self.start]);
        }
        if self.hints != Hints::default() {
            let Hints { plain, hot, wrong } = self.hints;
            let heat = hot.map_or([0; 3], |hot| {
                [hot.into(), wrong.to_bits(), self.hot_share.to_bits()]
            });
            words.extend([plain.into()].into_iter().chain(heat));
        }
        let name = self.pattern.name().bytes();
        name.chain(words.into_iter().flat_map(u64::to_le_bytes))
            .collect()
    }
}
