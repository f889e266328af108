//! Feeding requests to the drive, and measuring what comes back.

use std::borrow::BorrowMut;

use ftlab_trace::{Op, Request};

use super::Phase;
use super::progress::Pacer;
use super::trace::Placed;
use crate::config::Settings;
use crate::ftl::Status;
use crate::metrics::{HostMetrics, Logs, RamSplit, Sampler};
use crate::nand::PageCounts;
use crate::{Drive, Error, Result};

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
    middle: u64,
    late: u64,
}

impl Load {
    /// Starts the sums anew, for so many counted requests.
    pub fn expect(&mut self, counted: u64) {
        (self.middle, self.late) = (counted / 2, counted - counted / 4);
        (self.early_latency_ns, self.late_latency_ns) = (0, 0);
    }

    /// `index` is the request's place among those counted.
    #[inline]
    pub fn add(&mut self, index: u64, latency_ns: u64) {
        if index < self.middle {
            self.early_latency_ns += u128::from(latency_ns);
        } else if index >= self.late {
            self.late_latency_ns += u128::from(latency_ns);
        }
    }
}

/// After how many of the counted requests the RAM split is sampled: at most 100 times.
pub(super) fn ram_sample_points(counted: u64) -> impl Iterator<Item = u64> {
    let gap = counted.div_ceil(100);
    (1..=counted.div_ceil(gap)).map(move |sample| counted.min(sample * gap))
}

/// A started drive and its measurements, whether a trace or a caller brings the requests.
pub(super) struct Replayer<L> {
    pub drive: Drive,
    pub logs: L,
    pub measured: Measured,
    pub submitted: u64,
    by_arrival: bool,
    warmup: u64,
}

impl<L: BorrowMut<Logs>> Replayer<L> {
    pub fn new(mut drive: Drive, settings: &Settings, mut logs: L) -> Result<Self> {
        drive.start(logs.borrow().wants_ops())?;
        logs.borrow_mut().begin(settings)?;
        Ok(Self {
            measured: Measured {
                host: HostMetrics::new(settings.timing.enabled),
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
            submitted: 0,
            by_arrival: settings.replays_by_arrival(),
            warmup: settings.host.warmup,
        })
    }

    pub fn replay(
        &mut self,
        settings: &Settings,
        placed: &Placed,
        pacer: &mut Pacer,
    ) -> Result<()> {
        let (total, warmup) = (placed.requests(), self.warmup);
        self.measured.load.expect(total - warmup);
        let mut samples = ram_sample_points(total - warmup).map(|counted| warmup + counted);
        let (mut next_sample, mut host_work) = (samples.next().unwrap_or(0), 0);
        placed.for_each(|request, upcoming| {
            self.drive.prefetch(upcoming);
            self.submit(request)?;
            if self.submitted == next_sample {
                let split = self.ram_split(settings);
                self.measured.ram_split.extend(split);
                next_sample = samples.next().unwrap_or(0);
            }
            host_work += request.size / 4096 + 1;
            let work = host_work + self.drive.flash().issued();
            pacer.tick(work, Phase::Replaying, self.submitted, total)
        })
    }

    /// The next request is read only when the device has room, so an overload takes no memory.
    #[inline(always)]
    pub fn submit(&mut self, mut request: Request) -> Result<()> {
        while self.drive.is_full() {
            if !self.drive.step()? {
                return Err(stalled());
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

    /// Lets all work end, with the final flush if the settings ask for one.
    pub fn finish(&mut self, settings: &Settings, pacer: &mut Pacer) -> Result<()> {
        self.drain(pacer)?;
        self.measured.status = self.drive.status();
        if settings.host.flush_at_end {
            self.drive.flush()?;
            self.drain(pacer)?;
        }
        self.logs.borrow_mut().flush()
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

    /// `None` for a scheme with no buffer, and during the warm-up.
    #[cold]
    pub fn ram_split(&self, settings: &Settings) -> Option<RamSplit> {
        self.measured.status.buffer?;
        let (status, budget) = (self.drive.status(), settings.mapping.cache as f64);
        Some(RamSplit {
            requests: self.submitted.checked_sub(self.warmup)?,
            mapping: status.cached_map_bytes as f64 / budget,
            data: status.buffer?.bytes as f64 / budget,
        })
    }

    #[cold]
    fn start_counting(&mut self, first: &Request) -> Result<()> {
        self.drive.advance_to(first.arrival_ns)?;
        self.drive.restart_counts(self.logs.borrow().wants_ops());
        self.measured.pages = self.drive.flash().page_counts();
        self.measured.warm_up_in_flight = self.drive.in_flight() as u64;
        self.measured.start_ns = self.drive.now();
        self.measured.load.first_arrival_ns = first.arrival_ns;
        self.logs.borrow_mut().start_counting(self.drive.flash());
        Ok(())
    }

    #[inline(always)]
    pub fn take_finished(&mut self) -> Result<()> {
        let (logs, measured) = (self.logs.borrow_mut(), &mut self.measured);
        for done in self.drive.take_finished() {
            logs.request(&done)?;
            let Some(index) = done.id.checked_sub(self.warmup) else {
                let is_write = done.request.op == Op::Write;
                measured.warm_up_pages_written += done.pages * u64::from(is_write);
                continue;
            };
            let latency_ns = done.finish_ns - done.request.arrival_ns;
            measured.load.add(index, latency_ns);
            measured.load.last_finish_ns = done.finish_ns;
            measured.host.record(&done);
            if done.request.op != Op::Flush {
                measured.sampler.finished(index, latency_ns);
            }
        }
        while logs.wants_ops()
            && let Some(operation) = self.drive.take_operation()
        {
            if self.submitted > self.warmup {
                logs.operation(&operation, self.drive.flash().geometry())?;
            }
        }
        Ok(())
    }
}

#[cold]
pub(super) fn stalled() -> Error {
    Error::fault("the run stalled: no request in the device can finish")
}
