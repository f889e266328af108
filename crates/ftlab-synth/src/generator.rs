//! The requests of a stage, and of several stages in turn or blended.

use ftlab_core::{Op, Request, Rng};
use ftlab_trace::{BATCH, Result, Source};

use crate::addresses::Addresses;
use crate::arrivals::ArrivalTimes;
use crate::{Hints, Stage};

// A stream each, so that changing the rate or the mix leaves the addresses alone.
const ADDRESS_STREAM: u64 = 0;
const OP_STREAM: u64 = 1;
const TIME_STREAM: u64 = 2;
/// The one before it gives the stages their seeds.
const HINT_STREAM: u64 = 4;

pub(super) struct Generator {
    remaining: u64,
    start: u64,
    /// A draw below the first is a read, below the second a trim, and below the third a flush.
    op_bounds: [f64; 3],
    addresses: Addresses,
    address_rng: Rng,
    op_rng: Rng,
    arrivals: ArrivalTimes,
    hints: Hints,
    hint_rng: Rng,
}

impl Generator {
    pub fn new(stage: &Stage, seed: u64) -> Generator {
        let trims_end = stage.read_ratio + stage.trim_ratio;
        Generator {
            remaining: stage.requests,
            start: stage.start,
            op_bounds: [stage.read_ratio, trims_end, trims_end + stage.flush_ratio],
            addresses: Addresses::new(stage),
            address_rng: Rng::new(seed, ADDRESS_STREAM),
            op_rng: Rng::new(seed, OP_STREAM),
            arrivals: ArrivalTimes::new(stage.rate, stage.poisson, Rng::new(seed, TIME_STREAM)),
            hints: stage.hints,
            hint_rng: Rng::new(seed, HINT_STREAM),
        }
    }

    /// Fills in blank requests, but for their times.
    #[inline]
    fn draw(&mut self, requests: &mut [Request]) {
        if self.op_bounds.iter().any(|&bound| bound > 0.0) {
            let (mut rng, bounds) = (self.op_rng.clone(), self.op_bounds);
            for request in requests.iter_mut() {
                // A count, since no processor can foresee a branch on a random draw.
                let draw = rng.unit();
                let passed = bounds.iter().filter(|&&bound| draw >= bound).count();
                request.op = [Op::Read, Op::Trim, Op::Flush, Op::Write][passed];
            }
            self.op_rng = rng;
        }
        self.addresses
            .address(requests, self.start, &mut self.address_rng);
        if self.hints != Hints::default() {
            self.hint(requests);
        }
    }

    fn hint(&mut self, requests: &mut [Request]) {
        let Hints { plain, hot, wrong } = self.hints;
        for request in requests {
            let seems_hot = (request.hint == 1) != (self.hint_rng.unit() < wrong);
            request.hint = match request.op {
                Op::Write => hot.filter(|_| seems_hot).unwrap_or(plain),
                _ => 0,
            };
        }
    }
}

/// Each stage begins when the one before would have made its next request.
pub(super) struct Sequence {
    /// Last first.
    stages: Vec<Generator>,
    /// `None` if times are not wanted.
    began_ns: Option<u64>,
}

impl Sequence {
    pub fn new(mut stages: Vec<Generator>, timed: bool) -> Sequence {
        stages.reverse();
        Sequence {
            stages,
            began_ns: timed.then_some(0),
        }
    }
}

impl Source for Sequence {
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()> {
        batch.clear();
        while let Some(mut ended) = self.stages.pop_if(|stage| stage.remaining == 0) {
            if let Some(began_ns) = &mut self.began_ns {
                let mut next = [Request::BLANK];
                ended.arrivals.stamp(&mut next, *began_ns);
                *began_ns = next[0].arrival_ns;
            }
        }
        if let Some(stage) = self.stages.last_mut() {
            let count = stage.remaining.min(BATCH as u64);
            stage.remaining -= count;
            batch.resize(count as usize, Request::BLANK);
            stage.draw(batch);
            if let Some(began_ns) = self.began_ns {
                stage.arrivals.stamp(batch, began_ns);
            }
        }
        Ok(())
    }
}

/// Endless requests, a batch from each stage in turn, as often as its weight asks. All arrive at 0.
pub(super) struct Blend {
    /// Each with its weight, and the batches that it has given.
    stages: Vec<(f64, f64, Generator)>,
}

impl Blend {
    pub fn new(stages: impl Iterator<Item = (f64, Generator)>) -> Blend {
        let stages = stages.map(|(weight, stage)| (weight, 0.0, stage)).collect();
        Blend { stages }
    }
}

impl Source for Blend {
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()> {
        batch.clear();
        let due = |(weight, given, _): &&mut (f64, f64, Generator)| (given + 0.5) / weight;
        let next = (self.stages.iter_mut()).min_by(|a, b| due(a).total_cmp(&due(b)));
        if let Some((_, given, stage)) = next {
            *given += 1.0;
            batch.resize(BATCH, Request::BLANK);
            stage.draw(batch);
        }
        Ok(())
    }
}
