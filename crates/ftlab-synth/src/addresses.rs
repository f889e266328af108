//! Where generated requests go.

use ftlab_core::{Op, Permutation, Request, Rng};

use crate::stand_in::Likeness;
use crate::zipf::Zipf;
use crate::{Pattern, Stage};

/// Draws from the span cut into `count` slots of one request each.
pub(super) struct Addresses {
    count: u64,
    size: u64,
    /// The ranks that count as hot, if hot requests are to be marked.
    hot_ranks: Option<u64>,
    draw: Draw,
}

enum Draw {
    Uniform,
    Sequential { next: u64 },
    Shuffled { next: u64, keys: [u64; 2] },
    Zipf(Zipf),
    HotCold { hot: u64, traffic: f64 },
    StandIn(Likeness),
}

impl Addresses {
    pub fn new(stage: &Stage) -> Addresses {
        let count = (stage.span / stage.size.max(1)).max(1);
        let share = stage.hot_share;
        let draw = match stage.pattern {
            Pattern::Sequential => Draw::Sequential { next: 0 },
            Pattern::Shuffled => Draw::Shuffled {
                next: 0,
                keys: [0; 2],
            },
            Pattern::Zipf => Draw::Zipf(Zipf::new(count, stage.zipf_exponent)),
            Pattern::HotCold if count > 1 && share > 0.0 && share < 1.0 => Draw::HotCold {
                hot: (libm::round(count as f64 * share) as u64).clamp(1, count - 1),
                traffic: stage.hot_traffic,
            },
            Pattern::StandIn(paper) => Draw::StandIn(Likeness::new(stage, paper)),
            // With one part empty, all of hot-cold's requests go to the other.
            Pattern::HotCold | Pattern::Uniform | Pattern::Phases => Draw::Uniform,
        };
        Addresses {
            count,
            size: stage.size,
            hot_ranks: (stage.hints.hot).map(|_| libm::round(count as f64 * share) as u64),
            draw,
        }
    }

    /// Gives each request an offset from `start`, and a size. A flush takes none, or it would
    /// leave a hole in a sequential pass. If hot requests are to be marked, their hint becomes 1.
    pub fn address(&mut self, requests: &mut [Request], start: u64, shared: &mut Rng) {
        let requests = requests
            .iter_mut()
            .filter(|request| request.op != Op::Flush);
        // A copy can stay in registers.
        let (mut rng, count, size) = (shared.clone(), self.count, self.size);
        if matches!(self.draw, Draw::Uniform) {
            for request in requests {
                (request.offset, request.size) = (start + rng.below(count) * size, size);
            }
            *shared = rng;
            return;
        }
        for request in requests {
            let (offset, size) = self.next(shared, &mut request.hint);
            (request.offset, request.size) = (start + offset, size);
        }
    }

    /// An offset within the span, and a size.
    #[inline]
    fn next(&mut self, rng: &mut Rng, is_hot: &mut u8) -> (u64, u64) {
        let count = self.count;
        let step = |next: &mut u64| std::mem::replace(next, turned(*next, 1, count));
        let slot = match &mut self.draw {
            Draw::Uniform => rng.below(count),
            Draw::Sequential { next } => step(next),
            Draw::Shuffled { next, keys } => {
                // Each pass has an order of its own; in one order, blocks would die whole.
                if *next == 0 {
                    *keys = [rng.below(count), rng.below(count)];
                }
                let round = |slot, &key| Permutation::fixed(count).apply(turned(slot, key, count));
                keys.iter().fold(step(next), round)
            }
            Draw::Zipf(zipf) => {
                let rank = zipf.rank(rng);
                *is_hot = self.hot_ranks.is_some_and(|hot| rank <= hot).into();
                Permutation::fixed(count).apply(rank - 1)
            }
            Draw::HotCold { hot, traffic } => {
                if rng.unit() < *traffic {
                    *is_hot = self.hot_ranks.is_some().into();
                    rng.below(*hot)
                } else {
                    *hot + rng.below(count - *hot)
                }
            }
            Draw::StandIn(likeness) => return likeness.next(rng),
        };
        (slot * self.size, self.size)
    }
}

/// `(slot + by) % count`, without overflow.
#[inline]
fn turned(slot: u64, by: u64, count: u64) -> u64 {
    slot.checked_sub(count - by).unwrap_or_else(|| slot + by)
}
