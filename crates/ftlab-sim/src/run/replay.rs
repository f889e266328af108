//! Feeding a trace to the drive, and measuring what comes back.

use ftlab_trace::{Op, Request};

use super::Phase;
use super::progress::Pacer;
use super::trace::Placed;
use crate::config::Settings;
use crate::ftl::Status;
use crate::metrics::{HostMetrics, Logs, RamSplit, Sampler};
use crate::nand::PageCounts;
use crate::{Drive, Error, Result};

/// Samples of the RAM split in a run, at most.
const SAMPLES: u64 = 100;

pub(super) struct Measured {
    pub host: HostMetrics,
    pub sampler: Sampler,
    /// When counting started.
    pub pages: PageCounts,
    pub start_ns: u64,
    pub warm_up_in_flight: u64,
    pub warm_up_pages_written: u64,
    pub load: Load,
    pub ram_split: Vec<RamSplit>,
    /// After the last request, and before any final flush.
    pub status: Status,
}

/// How latency moved through the counted requests, which tells an overloaded drive.
#[derive(Default)]
pub(super) struct Load {
    pub first_arrival_ns: u64,
    pub last_arrival_ns: u64,
    pub last_finish_ns: u64,
    /// Summed over the first half of the requests, and over the last quarter.
    pub early_latency_ns: u128,
    pub late_latency_ns: u128,
}

struct Replayer<'a> {
    drive: &'a mut Drive,
    logs: &'a mut Logs,
    by_arrival: bool,
    warmup: u64,
    /// Ids below this are early, and those from `late` on are late.
    middle: u64,
    late: u64,
    submitted: u64,
    measured: Measured,
}

pub(super) fn replay(
    drive: &mut Drive,
    settings: &Settings,
    placed: &Placed,
    logs: &mut Logs,
    pacer: &mut Pacer,
) -> Result<Measured> {
    let (timed, warmup, total) = (
        settings.timing.enabled,
        settings.host.warmup,
        placed.requests(),
    );
    logs.begin(settings.ftl.name, timed, warmup);
    let mut replayer = Replayer {
        measured: Measured {
            host: HostMetrics::new(timed),
            sampler: Sampler::new(),
            pages: drive.flash().page_counts(),
            start_ns: 0,
            warm_up_in_flight: 0,
            warm_up_pages_written: 0,
            load: Load::default(),
            ram_split: Vec::new(),
            status: drive.status(),
        },
        drive,
        logs,
        by_arrival: settings.replays_by_arrival(),
        warmup,
        middle: warmup + (total - warmup) / 2,
        late: total - (total - warmup) / 4,
        submitted: 0,
    };
    let mut host_work = 0;
    let sample_gap = (total - warmup).div_ceil(SAMPLES);
    let mut next_sample = warmup + sample_gap;
    placed.for_each(|request, upcoming| {
        replayer.drive.prefetch(upcoming);
        replayer.submit(request)?;
        if replayer.submitted == next_sample {
            replayer.sample_ram(settings.mapping.cache);
            next_sample = total.min(next_sample + sample_gap);
        }
        host_work += request.size / 4096 + 1;
        let work = host_work + replayer.drive.flash().issued();
        pacer.tick(work, Phase::Replaying, replayer.submitted, total)
    })?;
    replayer.drain(pacer)?;
    replayer.measured.status = replayer.drive.status();
    if settings.host.flush_at_end {
        replayer.drive.flush()?;
        replayer.drain(pacer)?;
    }
    replayer.logs.flush()?;
    Ok(replayer.measured)
}

impl Replayer<'_> {
    /// The next request is read only when the device has room, so an overload takes no memory.
    #[inline]
    fn submit(&mut self, mut request: Request) -> Result<()> {
        while self.drive.is_full() {
            if !self.drive.step()? {
                return Err(Error::fault(
                    "the run stalled: no request in the device can finish",
                ));
            }
        }
        if !self.by_arrival {
            request.arrival_ns = self.drive.now();
        }
        if self.submitted == self.warmup {
            self.start_counting(&request)?;
        }
        self.submitted += 1;
        self.measured.load.last_arrival_ns = request.arrival_ns;
        self.drive.submit(request)?;
        if self.submitted > self.warmup {
            self.measured.sampler.entered(&request, self.drive.flash());
        }
        self.take_finished()
    }

    fn drain(&mut self, pacer: &mut Pacer) -> Result<()> {
        let mut steps = 0;
        while self.drive.step()? {
            self.take_finished()?;
            steps += 1;
            pacer.tick(steps, Phase::Replaying, self.submitted, self.submitted)?;
        }
        self.take_finished()
    }

    #[cold]
    fn sample_ram(&mut self, budget: u64) {
        let has_buffer = self.measured.status.buffer.is_some();
        if let Some(status) = has_buffer.then(|| self.drive.status()) {
            self.measured.ram_split.push(RamSplit {
                requests: self.submitted - self.warmup,
                mapping: status.cached_map_bytes as f64 / budget as f64,
                data: status.buffer.map_or(0, |buffer| buffer.bytes) as f64 / budget as f64,
            });
        }
    }

    #[cold]
    fn start_counting(&mut self, first: &Request) -> Result<()> {
        self.drive.advance_to(first.arrival_ns)?;
        self.drive.restart_counts(self.logs.wants_ops());
        self.measured.pages = self.drive.flash().page_counts();
        self.measured.warm_up_in_flight = self.drive.in_flight() as u64;
        self.measured.start_ns = self.drive.now();
        self.measured.load.first_arrival_ns = first.arrival_ns;
        Ok(())
    }

    #[inline(always)]
    fn take_finished(&mut self) -> Result<()> {
        for done in self.drive.take_finished() {
            if done.id < self.warmup {
                let is_write = done.request.op == Op::Write;
                self.measured.warm_up_pages_written += done.pages * u64::from(is_write);
                continue;
            }
            let load = &mut self.measured.load;
            let latency_ns = u128::from(done.finish_ns - done.request.arrival_ns);
            if done.id < self.middle {
                load.early_latency_ns += latency_ns;
            } else if done.id >= self.late {
                load.late_latency_ns += latency_ns;
            }
            load.last_finish_ns = done.finish_ns;
            self.measured.host.record(&done);
            if done.request.op != Op::Flush {
                (self.measured.sampler).finished(done.id - self.warmup, latency_ns as u64);
            }
            self.logs.request(&done)?;
        }
        while self.logs.wants_ops()
            && let Some(operation) = self.drive.take_operation()
        {
            if operation.request >= self.warmup {
                self.logs
                    .operation(&operation, self.drive.flash().geometry())?;
            }
        }
        Ok(())
    }
}
