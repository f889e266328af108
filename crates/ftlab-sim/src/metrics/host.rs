//! What the host saw: its requests, and how long they took.

use ftlab_trace::Op;

use super::latency::{self, Distribution};
use super::{Host, Latencies, Quantiles, Throughput};
use crate::Completion;

#[derive(Default)]
pub struct HostMetrics {
    pub counts: Host,
    timed: bool,
    /// By `Op`. A request that never queued is recorded once: its latency is its service time.
    unqueued: [Distribution; 3],
    queued: [Distribution; 3],
    queued_service: Distribution,
    queued_wait: Distribution,
    /// Apart from the rest, whose mean they would lower on a drive with nothing to flush.
    flushes: Distribution,
}

impl HostMetrics {
    pub fn new(timed: bool) -> Self {
        Self {
            timed,
            ..Self::default()
        }
    }

    #[inline]
    pub fn record(&mut self, done: &Completion) {
        let counts = &mut self.counts;
        match done.request.op {
            Op::Read => {
                counts.reads += 1;
                counts.bytes_read += done.request.size;
                counts.pages_read += done.pages;
            }
            Op::Write => {
                counts.writes += 1;
                counts.bytes_written += done.request.size;
                counts.pages_written += done.pages;
            }
            Op::Trim => counts.trims += 1,
            Op::Flush => {
                counts.flushes += 1;
                if self.timed {
                    self.flushes
                        .record(done.finish_ns - done.request.arrival_ns);
                }
                return;
            }
        }
        counts.requests += 1;
        if !self.timed {
            return;
        }
        let (op, arrival_ns) = (done.request.op as usize, done.request.arrival_ns);
        if done.start_ns == arrival_ns {
            self.unqueued[op].record(done.finish_ns - arrival_ns);
        } else {
            self.queued[op].record(done.finish_ns - arrival_ns);
            self.queued_service.record(done.finish_ns - done.start_ns);
            self.queued_wait.record(done.start_ns - arrival_ns);
        }
    }

    pub fn latencies(&self) -> (Latencies, Option<Quantiles>) {
        let of = |op: Op| [&self.unqueued[op as usize], &self.queued[op as usize]];
        let unqueued = self.unqueued.iter();
        let zeros = unqueued.clone().map(Distribution::len).sum();
        let all = Distribution::merged(unqueued.clone().chain(&self.queued), 0);
        let [read, write] = [Op::Read, Op::Write].map(|op| Distribution::merged(of(op), 0));
        let service = Distribution::merged(unqueued.chain([&self.queued_service]), 0);
        let queue = Distribution::merged([&self.queued_wait], zeros);
        let latencies = Latencies {
            all: all.summary(),
            read: read.summary(),
            write: write.summary(),
            flush: Distribution::merged([&self.flushes], 0).summary(),
            service: service.summary(),
            queue: queue.summary(),
        };
        let quantiles = latency::quantiles(all.len());
        let distribution = self.timed.then(|| Quantiles {
            all: all.quantiles_us(&quantiles),
            read: read.quantiles_us(&quantiles),
            write: write.quantiles_us(&quantiles),
            service: service.quantiles_us(&quantiles),
            queue: queue.quantiles_us(&quantiles),
            quantiles,
        });
        (latencies, distribution)
    }

    pub fn throughput(&self, span_ns: Option<u64>) -> Throughput {
        let span_s = span_ns.map(|ns| ns as f64 / 1e9);
        let rate = |amount: f64| span_s.filter(|&s| s > 0.0).map(|s| amount / s);
        let bytes = self.counts.bytes_read + self.counts.bytes_written;
        Throughput {
            iops: rate(self.counts.requests as f64),
            mb_per_s: rate(bytes as f64 / 1e6),
            span_s,
        }
    }
}
