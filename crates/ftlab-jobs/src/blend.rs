//! All jobs' requests in one stream without end, for ageing a drive.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ftlab_core::{Op, Request};

use crate::Workload;
use crate::job::Mix;
use crate::stream::Stream;

const BATCH: usize = 1 << 10;
/// A pass is finished only if all jobs write at most so many times their span in it.
const LONGEST_PASS: f64 = 4.0;

/// More would only put off the writes that ageing waits for.
const MOST_TRIMS_PER_WRITE: f64 = 16.0;

/// Each tenant gives its expected share, drawn afresh.
pub struct Blend<'w> {
    /// With the time between two of its requests, and the share of those that are reads.
    streams: Vec<(Stream<'w>, f64, f64)>,
    /// The bits of each one's next time, which sort as the times do.
    turns: BinaryHeap<Reverse<(u64, usize)>>,
    /// The busiest writer, if its passes are short enough to finish.
    leader: Option<usize>,
    /// 0 unless all jobs are paced.
    gap_ns: f64,
    drawn: u64,
}

impl<'w> Blend<'w> {
    /// All but the share `kept_reads` of the reads are left out, which must leave something.
    pub fn new(workload: &'w Workload, seed: u64, kept_reads: f64) -> Self {
        let (mut streams, mut leader) = (Vec::new(), (0.0, None));
        let (all_writes, all_written) = workload.moved(Op::Write);
        for (index, tenant) in workload.tenants.iter().enumerate() {
            let stream = Stream::new(workload, index, !seed, false);
            let (job, shares) = (stream.job, stream.job.shares());
            let share = |kind| shares.iter().find(|it| it.0 == kind).map_or(0.0, |it| it.1);
            let left = 1.0 - share(Op::Read) * (1.0 - kept_reads);
            let written = tenant.expected * share(Op::Write) * job.sizes_of(Op::Write).mean();
            let pass = tenant.size as f64 / written * all_written;
            if written > leader.0 {
                let is_short = pass <= LONGEST_PASS * workload.span as f64;
                leader = (written, is_short.then_some(streams.len()));
            }
            if left > 0.0 {
                let reads = share(Op::Read) * kept_reads / left;
                let count = match job.mix == Mix::Only(Op::Trim) && all_writes > 0.0 {
                    true => tenant.expected.min(MOST_TRIMS_PER_WRITE * all_writes),
                    false => tenant.expected * left,
                };
                streams.push((stream, 1.0 / count, reads));
            }
        }
        let paces = workload
            .tenants
            .iter()
            .map(|it| workload.jobs[it.job].paced_iops());
        Self {
            turns: (0..streams.len())
                .map(|index| Reverse((0, index)))
                .collect(),
            streams,
            leader: leader.1,
            gap_ns: 1e9 / paces.sum::<f64>(),
            drawn: 0,
        }
    }

    /// Whether the last batch ended partway through the busiest writer's pass over its region.
    pub fn is_within_pass(&self) -> bool {
        (self.leader).is_some_and(|leader| self.streams[leader].0.is_within_pass())
    }

    /// Refills `batch`, which ends early with a pass.
    pub fn fill(&mut self, batch: &mut Vec<Request>) {
        batch.clear();
        while batch.len() < BATCH {
            let was_within = self.is_within_pass();
            let Some(mut turn) = self.turns.peek_mut() else {
                return;
            };
            let Reverse((time, index)) = *turn;
            let (stream, gap, reads) = &mut self.streams[index];
            *turn = Reverse(((f64::from_bits(time) + *gap).to_bits(), index));
            drop(turn);
            let op = match stream.job.mix == Mix::ReadsAndWrites && stream.owed.is_none() {
                true if stream.rng.unit() < *reads => Op::Read,
                true => Op::Write,
                false => stream.direction(),
            };
            let arrival_ns = (self.drawn as f64 * self.gap_ns) as u64;
            let mut send = |request| {
                batch.push(Request {
                    arrival_ns,
                    ..request
                })
            };
            send(stream.draw(op));
            if stream.owed == Some(Op::Flush) {
                send(stream.draw(Op::Flush));
            }
            self.drawn += 1;
            if was_within && !self.is_within_pass() {
                return;
            }
        }
    }
}
