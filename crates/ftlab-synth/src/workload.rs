//! A workload: its stages, and the requests that they make.

use ftlab_core::Rng;
use ftlab_trace::Source;
use xxhash_rust::xxh3::xxh3_128;

use crate::generator::{Blend, Generator, Sequence};
use crate::{Pattern, Stage};

/// After the generator's own three.
const SEED_STREAM: u64 = 3;

/// One or more stages, each after the one before.
#[derive(Clone, Debug)]
pub struct Workload {
    /// What the user named: that of its one stage, or [`Pattern::Phases`].
    pub pattern: Pattern,
    /// In all stages.
    pub requests: u64,
    /// One past the highest byte that it may address.
    pub span: u64,
    /// These two are means over all requests.
    pub size: u64,
    pub read_ratio: f64,
    seed: u64,
    stages: Vec<Stage>,
}

impl Workload {
    pub fn new(pattern: Pattern, stages: Vec<Stage>, seed: u64) -> Workload {
        let ends = stages.iter().map(|stage| stage.start + stage.span);
        let requests: u64 = stages.iter().map(|stage| stage.requests).sum();
        let mean = |of: fn(&Stage) -> f64| -> f64 {
            let part = |stage: &Stage| stage.requests as f64 / requests as f64 * of(stage);
            stages.iter().map(part).sum()
        };
        Workload {
            pattern,
            requests,
            span: ends.max().unwrap_or(0),
            size: mean(|stage| stage.size as f64) as u64,
            read_ratio: mean(|stage| stage.read_ratio),
            seed,
            stages,
        }
    }

    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// A fresh pass. The first request arrives at 0, and times saturate.
    pub fn requests(&self) -> Box<dyn Source> {
        self.pass(true)
    }

    /// The same requests, all arriving at 0. Drawing times would take longer than all the rest.
    pub fn untimed_requests(&self) -> Box<dyn Source> {
        self.pass(false)
    }

    fn pass(&self, timed: bool) -> Box<dyn Source> {
        let generators = self.stages.iter().zip(seeds(self.seed));
        let generators = generators.map(|(stage, seed)| Generator::new(stage, seed));
        Box::new(Sequence::new(generators.collect(), timed))
    }

    /// The same workload with other draws.
    pub fn reseeded(&self, seed: u64) -> Workload {
        Workload {
            seed,
            ..self.clone()
        }
    }

    /// The bytes that it is expected to read, and to write.
    pub fn bytes_moved(&self) -> (f64, f64) {
        let moved = |ratio: fn(&Stage) -> f64| {
            let of = |stage: &Stage| stage.requests as f64 * stage.size as f64 * ratio(stage);
            self.stages.iter().map(of).sum()
        };
        (moved(|stage| stage.read_ratio), moved(Stage::write_ratio))
    }

    /// Requests like its own but drawn afresh, without end, each stage giving its share. All but
    /// the share `kept_reads` of the reads are left out, which must leave something.
    pub fn endless(&self, kept_reads: f64) -> Box<dyn Source> {
        let parts = (self.stages.iter().zip(seeds(!self.seed))).filter_map(|(stage, seed)| {
            let left = 1.0 - stage.read_ratio * (1.0 - kept_reads);
            let thinned = Stage {
                read_ratio: stage.read_ratio * kept_reads / left,
                trim_ratio: stage.trim_ratio / left,
                flush_ratio: stage.flush_ratio / left,
                ..stage.clone()
            };
            (left > 0.0).then(|| (stage.requests as f64 * left, Generator::new(&thinned, seed)))
        });
        Box::new(Blend::new(parts))
    }

    /// XXH3-128, in hexadecimal, of all that decides its requests.
    pub fn digest(&self) -> String {
        let stages = self
            .stages
            .iter()
            .flat_map(|stage| stage.identity(self.seed));
        format!("{:032x}", xxh3_128(&stages.collect::<Vec<_>>()))
    }
}

/// The first stage draws as it would alone, and the others apart from it and from other seeds.
fn seeds(seed: u64) -> impl Iterator<Item = u64> {
    let mut rng = Rng::new(seed, SEED_STREAM);
    std::iter::successors(Some(seed), move |_| Some(rng.below(u64::MAX)))
}
