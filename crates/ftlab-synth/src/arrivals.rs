//! When generated requests arrive.

use ftlab_core::{Request, Rng};

pub(super) enum ArrivalTimes {
    Even {
        gap_ns: f64,
        issued: u64,
    },
    Poisson {
        mean_gap_ns: f64,
        rng: Rng,
        now_ns: u64,
        /// The fraction of a nanosecond carried over, so that rounding doesn't bias the rate.
        carry_ns: f64,
    },
}

impl ArrivalTimes {
    pub fn new(rate: f64, poisson: bool, rng: Rng) -> ArrivalTimes {
        let gap_ns = 1e9 / rate;
        if !poisson {
            return ArrivalTimes::Even { gap_ns, issued: 0 };
        }
        ArrivalTimes::Poisson {
            mean_gap_ns: gap_ns,
            rng,
            now_ns: 0,
            carry_ns: 0.0,
        }
    }

    /// Gives each request its time, counted from `began_ns`. Casts from `f64` saturate, and so do
    /// these times.
    pub fn stamp(&mut self, requests: &mut [Request], began_ns: u64) {
        match self {
            ArrivalTimes::Even { gap_ns, issued } => {
                for request in requests {
                    let (whole_ns, fraction) = split(*issued as f64 * *gap_ns);
                    let arrival_ns = whole_ns.saturating_add(u64::from(fraction >= 0.5));
                    request.arrival_ns = began_ns.saturating_add(arrival_ns);
                    *issued += 1;
                }
            }
            ArrivalTimes::Poisson {
                mean_gap_ns,
                rng,
                now_ns,
                carry_ns,
            } => {
                // Apart from the sums, which wait for each other, many logarithms run at once.
                let mut logs = [0.0; 64];
                for requests in requests.chunks_mut(logs.len()) {
                    let logs = &mut logs[..requests.len()];
                    logs.fill_with(|| 1.0 - rng.unit());
                    logs.iter_mut().for_each(|draw| *draw = libm::log(*draw));
                    for (request, log) in requests.iter_mut().zip(logs) {
                        request.arrival_ns = began_ns.saturating_add(*now_ns);
                        let whole_ns;
                        (whole_ns, *carry_ns) = split(*carry_ns - *log * *mean_gap_ns);
                        *now_ns = now_ns.saturating_add(whole_ns);
                    }
                }
            }
        }
    }
}

/// A time's whole nanoseconds, and what is left of it.
#[inline(always)]
fn split(time_ns: f64) -> (u64, f64) {
    // Processors convert signed integers faster.
    if (0.0..1e18).contains(&time_ns) {
        let whole_ns = time_ns as i64;
        return (whole_ns as u64, time_ns - whole_ns as f64);
    }
    let whole_ns = time_ns as u64;
    (whole_ns, time_ns - whole_ns as f64)
}
