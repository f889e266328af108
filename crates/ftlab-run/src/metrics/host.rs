//! What the host saw: its requests, and how long they took.

use ftlab_core::{Op, Request};
use ftlab_drive::Completion;

use super::latency::{Distribution, Times};
use super::{Host, Latencies, Quantiles, Throughput, latency};

#[derive(Clone, Default)]
struct Amounts {
    requests: u64,
    bytes: u64,
    pages: u64,
}

#[derive(Clone, Default)]
pub struct Counts {
    by_op: [Amounts; 4],
    reads_unwritten: u64,
}

impl Counts {
    #[inline(always)]
    pub fn add(&mut self, done: &Completion) {
        let kind = &mut self.by_op[done.request.op as usize];
        kind.requests += 1;
        kind.bytes += done.request.size;
        kind.pages += done.pages;
        self.reads_unwritten += u64::from(done.found_nothing);
    }

    pub fn host(&self) -> Host {
        let [read, write, trim, flush] = &self.by_op;
        Host {
            requests: read.requests + write.requests + trim.requests,
            reads: read.requests,
            writes: write.requests,
            trims: trim.requests,
            flushes: flush.requests,
            bytes_read: read.bytes,
            bytes_written: write.bytes,
            pages_read: read.pages,
            pages_written: write.pages,
            pages_read_unwritten: 0,
            reads_unwritten: self.reads_unwritten,
        }
    }
}

#[derive(Default)]
struct OfKind {
    /// A request that never queued is recorded once: its latency is its service time.
    unqueued: Times,
    queued: Times,
}

#[derive(Default)]
pub struct HostMetrics {
    pub timed: bool,
    counts: Counts,
    by_op: [OfKind; 4],
    queued_service: Times,
    queued_wait: Times,
}

impl HostMetrics {
    pub fn new(timed: bool) -> Self {
        Self {
            timed,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn count(&mut self, done: &Completion) {
        self.counts.add(done);
    }

    #[inline(always)]
    pub fn time(&mut self, done: &Completion) {
        let Request { op, arrival_ns, .. } = done.request;
        let kind = &mut self.by_op[op as usize];
        // Flushes stay apart from the rest, whose mean they would lower.
        if done.start_ns == arrival_ns || op == Op::Flush {
            kind.unqueued.record(done.finish_ns - arrival_ns);
        } else {
            kind.queued.record(done.finish_ns - arrival_ns);
            self.queued_service.record(done.finish_ns - done.start_ns);
            self.queued_wait.record(done.start_ns - arrival_ns);
        }
    }

    pub fn counts(&self) -> Host {
        self.counts.host()
    }

    pub fn latencies(&self) -> (Latencies, Option<Quantiles>) {
        let [kinds @ .., flushes] = &self.by_op;
        let unqueued = kinds.iter().map(|kind| &kind.unqueued);
        let queued = kinds.iter().map(|kind| &kind.queued);
        let zeros = unqueued.clone().map(Times::len).sum();
        let all = Distribution::merged(unqueued.clone().chain(queued), 0);
        let [read, write, _] =
            (kinds.each_ref()).map(|kind| Distribution::merged([&kind.unqueued, &kind.queued], 0));
        let service = Distribution::merged(unqueued.chain([&self.queued_service]), 0);
        let queue = Distribution::merged([&self.queued_wait], zeros);
        let latencies = Latencies {
            all: all.summary(),
            read: read.summary(),
            write: write.summary(),
            flush: Distribution::merged([&flushes.unqueued], 0).summary(),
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
}

impl Host {
    /// `served` is the requests that finished in the span, for each that was counted.
    pub(crate) fn throughput(&self, span_ns: Option<u64>, served: f64) -> Throughput {
        let span_s = span_ns.map(|ns| ns as f64 / 1e9);
        let rate = |amount: f64| span_s.filter(|&s| s > 0.0).map(|s| amount * served / s);
        let bytes = self.bytes_read + self.bytes_written;
        Throughput {
            iops: rate(self.requests as f64),
            mb_per_s: rate(bytes as f64 / 1e6),
            span_s,
        }
    }
}
