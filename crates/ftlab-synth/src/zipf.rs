//! Zipf's law in constant time and memory, by Hörmann and Derflinger's rejection-inversion.
//! `rand_distr` has it too, but on the platform's `pow`, whose last bit varies.

use ftlab_core::Rng;
use libm::{exp, expm1, log, log1p};

/// Beyond this, rank 2 is rarer than any draw can tell.
const MAX_EXPONENT: f64 = 64.0;

pub(super) struct Zipf {
    ranks: u64,
    exponent: f64,
    /// The range of `area` to draw from.
    low: f64,
    high: f64,
    /// A draw no further than this below its rank is accepted without the exact test.
    squeeze: f64,
}

impl Zipf {
    pub fn new(ranks: u64, exponent: f64) -> Zipf {
        // Written so that a NaN, which would never be accepted, becomes 0.
        let exponent = if exponent > 0.0 {
            exponent.min(MAX_EXPONENT)
        } else {
            0.0
        };
        Zipf {
            ranks,
            exponent,
            low: area(1.5, exponent) - 1.0,
            high: area(ranks as f64 + 0.5, exponent),
            squeeze: 2.0 - area_inverse(area(2.5, exponent) - weight(2.0, exponent), exponent),
        }
    }

    /// From 1, the most popular, to `ranks`.
    pub fn rank(&self, rng: &mut Rng) -> u64 {
        loop {
            let draw = self.low + rng.unit() * (self.high - self.low);
            let x = area_inverse(draw, self.exponent);
            let rank = ((x + 0.5) as u64).clamp(1, self.ranks);
            let k = rank as f64;
            if k - x <= self.squeeze
                || draw >= area(k + 0.5, self.exponent) - weight(k, self.exponent)
            {
                return rank;
            }
        }
    }
}

fn weight(x: f64, exponent: f64) -> f64 {
    exp(-exponent * log(x))
}

/// The integral of `weight` from 1 to `x`, in a form that stays accurate near an exponent of 1.
fn area(x: f64, exponent: f64) -> f64 {
    match 1.0 - exponent {
        0.0 => log(x),
        power => expm1(power * log(x)) / power,
    }
}

fn area_inverse(area: f64, exponent: f64) -> f64 {
    match 1.0 - exponent {
        0.0 => exp(area),
        power => exp(log1p((power * area).max(-1.0)) / power),
    }
}
