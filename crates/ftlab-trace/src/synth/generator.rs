//! The requests of a stage, and of several stages in turn or blended.

use super::Stage;
use super::addresses::Addresses;
use super::arrivals::Arrivals;
use crate::request::BATCH;
use crate::{Op, Request, Result, Rng, Source};

// A stream each, so that changing the rate or the mix leaves the addresses alone.
const ADDRESS_STREAM: u64 = 0;
const OP_STREAM: u64 = 1;
const TIME_STREAM: u64 = 2;

pub(super) struct Generator {
    remaining: u64,
    start: u64,
    /// A draw below the first is a read, below the second a trim, and below the third a flush.
    op_bounds: [f64; 3],
    addresses: Addresses,
    address_rng: Rng,
    op_rng: Rng,
    arrivals: Arrivals,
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
            arrivals: Arrivals::new(stage.rate, stage.poisson, Rng::new(seed, TIME_STREAM)),
        }
    }

    #[inline]
    fn next_request(&mut self, began_ns: u64) -> Request {
        let op = match self.op_rng.unit() {
            draw if draw < self.op_bounds[0] => Op::Read,
            draw if draw < self.op_bounds[1] => Op::Trim,
            draw if draw < self.op_bounds[2] => Op::Flush,
            _ => Op::Write,
        };
        // A flush takes no address, or it would leave a hole in a sequential pass.
        let (offset, size) = if op == Op::Flush {
            (0, 0)
        } else {
            let (offset, size) = self.addresses.next(&mut self.address_rng);
            (self.start + offset, size)
        };
        Request {
            arrival_ns: began_ns.saturating_add(self.arrivals.next_ns()),
            offset,
            size,
            volume: 0,
            hint: 0,
            op,
        }
    }
}

/// Each stage begins when the one before would have made its next request.
pub(super) struct Sequence {
    /// Last first.
    stages: Vec<Generator>,
    began_ns: u64,
}

impl Sequence {
    pub fn new(mut stages: Vec<Generator>) -> Sequence {
        stages.reverse();
        Sequence {
            stages,
            began_ns: 0,
        }
    }
}

impl Source for Sequence {
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()> {
        batch.clear();
        while let Some(mut ended) = self.stages.pop_if(|stage| stage.remaining == 0) {
            self.began_ns = self.began_ns.saturating_add(ended.arrivals.next_ns());
        }
        if let Some(stage) = self.stages.last_mut() {
            let count = stage.remaining.min(BATCH as u64);
            stage.remaining -= count;
            batch.extend((0..count).map(|_| stage.next_request(self.began_ns)));
        }
        Ok(())
    }
}

/// Endless requests, each from a stage drawn by weight. Their times mean nothing.
pub(super) struct Blend {
    /// Each with the sum of the weights up to its own.
    stages: Vec<(f64, Generator)>,
    total: f64,
    rng: Rng,
}

impl Blend {
    pub fn new(mut stages: Vec<(f64, Generator)>, rng: Rng) -> Option<Blend> {
        let mut total = 0.0;
        for (weight, _) in &mut stages {
            total += *weight;
            *weight = total;
        }
        (!stages.is_empty()).then_some(Blend { stages, total, rng })
    }
}

impl Source for Blend {
    fn next_batch(&mut self, batch: &mut Vec<Request>) -> Result<()> {
        let last = self.stages.len() - 1;
        batch.clear();
        batch.extend((0..BATCH).map(|_| {
            let draw = self.rng.unit() * self.total;
            let chosen = self.stages[..last].partition_point(|(sum, _)| *sum <= draw);
            self.stages[chosen].1.next_request(0)
        }));
        Ok(())
    }
}
