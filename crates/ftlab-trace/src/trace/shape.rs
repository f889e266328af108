//! Keeps some of a trace's requests, changes their pace, and repeats them.

use ftlab_core::{Op, Request};

use super::MAX_SPAN_NS;
use super::join::Joined;
use super::summary::natural_key;
use crate::Shape;
use crate::error::{quote, span};
use crate::format::folded;
use crate::part::Tally;
use crate::stage::Boxed;

const MOST_REQUESTS: u64 = 1_000_000_000_000;

/// A [`Shape`], short of its repeats, checked against a trace.
pub(super) struct Cut {
    shape: Shape,
    /// Whether each volume is kept.
    volumes: Vec<bool>,
}

impl Cut {
    /// `None` if it would change nothing.
    pub fn new(shape: &Shape, trace: &Joined) -> Result<Option<Cut>, String> {
        let shape = Shape {
            repeat: 1,
            until_written: None,
            ..shape.clone()
        };
        if shape == Shape::default() {
            return Ok(None);
        }
        if shape.start_ns > trace.length_ns {
            let (start, length) = (span(shape.start_ns), span(trace.length_ns));
            return Err(format!(
                "trace.start is {start}, and the trace lasts {length}. Lower it."
            ));
        }
        let mut volumes = vec![shape.volumes.is_none(); trace.labels.len()];
        for wanted in shape.volumes.iter().flatten() {
            volumes[find(wanted, &trace.labels)?] = true;
        }
        Ok(Some(Cut { shape, volumes }))
    }

    /// Arrivals count from the first request that is kept.
    pub fn apply<'a>(&'a self, mut stage: Boxed<'a>) -> Boxed<'a> {
        let shape = &self.shape;
        let end_ns = shape
            .start_ns
            .saturating_add(shape.duration_ns.unwrap_or(u64::MAX));
        let (mut left, mut first_ns) = (shape.limit.unwrap_or(u64::MAX), None);
        Box::new(move |batch: &mut Vec<Request>| {
            if left == 0 || !stage.fill(batch)? {
                return Ok(false);
            }
            batch.retain_mut(|request| {
                if request.arrival_ns >= end_ns {
                    left = 0;
                }
                if left == 0 || !self.keeps(request) {
                    return false;
                }
                left -= u64::from(request.op != Op::Flush);
                let first_ns = *first_ns.get_or_insert(request.arrival_ns);
                request.arrival_ns =
                    paced(request.arrival_ns.saturating_sub(first_ns), shape.speed);
                true
            });
            Ok(true)
        })
    }

    fn keeps(&self, request: &Request) -> bool {
        request.arrival_ns >= self.shape.start_ns
            && self.volumes[request.volume as usize]
            && (self.shape.ops.as_ref()).is_none_or(|ops| ops.contains(&request.op))
    }
}

fn paced(time_ns: u64, speed: f64) -> u64 {
    // A double can't hold every nanosecond of a long trace.
    match speed {
        1.0 => time_ns,
        _ => (time_ns as f64 / speed).round() as u64,
    }
}

fn find(wanted: &str, labels: &[String]) -> Result<usize, String> {
    const SHOWN: usize = 30;
    let exact = labels.iter().position(|label| label == wanted);
    let loose = || {
        labels
            .iter()
            .position(|it| folded(it.as_bytes()) == folded(wanted.as_bytes()))
    };
    exact.or_else(loose).ok_or_else(|| {
        let mut known: Vec<_> = labels.iter().map(String::as_str).collect();
        known.sort_by_cached_key(|label| natural_key(label));
        let more = match known.len().saturating_sub(SHOWN) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        known.truncate(SHOWN);
        let (wanted, known) = (quote(wanted.as_bytes()), known.join(", "));
        format!("it has no volume {wanted}. Set trace.select to some of {known}{more}.")
    })
}

/// Rounds of the same requests, each starting one mean gap after the last has ended.
pub(super) struct Repeat {
    pub rounds: u64,
    period_ns: u64,
    until_written: u64,
    /// No fewer than it will give.
    pub most_requests: u64,
}

impl Repeat {
    /// `None` if it would change nothing.
    pub fn new(shape: &Shape, round: &Tally) -> Result<Option<Repeat>, String> {
        let (setting, rounds) = match (shape.until_written, round.bytes[Op::Write as usize]) {
            (None, _) if shape.repeat <= 1 => return Ok(None),
            (None, _) => ("trace.repeat", shape.repeat),
            (Some(_), 0) => {
                let problem = "it has no writes, so trace.until_written would never be reached. \
                               Set trace.repeat instead.";
                return Err(problem.into());
            }
            (Some(wanted), written) => ("trace.until_written", wanted.div_ceil(written).max(1)),
        };
        let period_ns = round.length_ns() + round.mean_gap_ns();
        let most_requests = rounds.saturating_mul(round.total());
        let excess = if most_requests > MOST_REQUESTS {
            "have over 10^12 requests. Lower it"
        } else if rounds.saturating_mul(period_ns) > MAX_SPAN_NS {
            "last over 100 years. Lower it, or raise trace.speed"
        } else {
            return Ok(Some(Repeat {
                rounds,
                period_ns,
                until_written: shape.until_written.unwrap_or(u64::MAX),
                most_requests,
            }));
        };
        Err(format!(
            "{setting} asks for {rounds} rounds, which would {excess}."
        ))
    }

    /// Ends with the write that reaches `until_written`.
    pub fn apply<'a>(&'a self, round: impl Fn() -> Boxed<'a> + 'a) -> Boxed<'a> {
        let (mut stage, mut done, mut unwritten) = (round(), 0, self.until_written);
        Box::new(move |batch: &mut Vec<Request>| {
            if done == self.rounds || unwritten == 0 {
                return Ok(false);
            }
            if !stage.fill(batch)? {
                (stage, done) = (round(), done + 1);
            }
            batch.retain_mut(|request| {
                let is_wanted = unwritten > 0;
                if request.op == Op::Write {
                    unwritten = unwritten.saturating_sub(request.size);
                }
                request.arrival_ns = request.arrival_ns.saturating_add(done * self.period_ns);
                is_wanted
            });
            Ok(true)
        })
    }
}
