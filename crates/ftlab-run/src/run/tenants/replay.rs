//! The loop that takes the tenants' requests to the drive, and their finishes back to them.

use std::borrow::BorrowMut;

use ftlab_core::settings::Settings;
use ftlab_core::{Error, Op, Request, Result};
use ftlab_drive::Arbiter;

use super::senders::Senders;
use crate::metrics::{Logs, TenantMetrics};
use crate::run::Phase;
use crate::run::progress::Pacer;
use crate::run::replay::Replayer;

/// A warm-up whose end is not yet known.
const UNENDED: u64 = 1 << 62;
const MOST_RAM_SAMPLES: usize = 100;

pub struct Queues<'a> {
    pub senders: &'a mut dyn Senders,
    pub arbiter: Arbiter,
    pub tenants: usize,
    /// Requests before counting starts, besides those of ramps.
    pub warmup: u64,
    /// About how many there are, to show progress.
    pub expected: u64,
}

impl Queues<'_> {
    /// Runs until every tenant has ended.
    pub fn replay<L: BorrowMut<Logs>>(
        mut self,
        replayer: &mut Replayer<L>,
        settings: &Settings,
        pacer: &mut Pacer,
    ) -> Result<Vec<TenantMetrics>> {
        let mut metrics = vec![TenantMetrics::default(); self.tenants];
        let (timed, mut ram_gap) = (replayer.measured.host.timed, 1);
        replayer.count_from(UNENDED);
        loop {
            let next_ns = self.senders.send(replayer.drive.now(), &mut self.arbiter)?;
            let has_room = !replayer.drive.is_full();
            if let Some(request) = has_room.then(|| self.arbiter.pop()).flatten() {
                self.submit(request, replayer, &mut metrics[request.volume as usize])?;
                sample_ram(replayer, settings, &mut ram_gap);
            } else if next_ns.is_some() || replayer.drive.in_flight() > 0 {
                replayer.drive.advance_to_finish(next_ns)?;
            } else {
                break;
            }
            let warmup = replayer.warmup;
            replayer.take_finished_with(|done| {
                self.senders.finished(done);
                let is_reported = done.id < warmup || self.senders.is_reported(&done.request);
                if is_reported && done.id >= warmup {
                    metrics[done.request.volume as usize].record(done, timed);
                }
                is_reported
            })?;
            let done = replayer.submitted;
            let work = done + replayer.drive.flash().ledger().issued;
            pacer.tick(work, Phase::Replaying, done, self.expected.max(done))?;
        }
        match replayer.warmup {
            UNENDED => Err(Error::input(
                "the run ended before any request was counted; lower host.warmup or ramp_time, \
                 or raise trace.duration",
            )),
            _ => Ok(metrics),
        }
    }

    #[inline]
    fn submit<L: BorrowMut<Logs>>(
        &mut self,
        request: Request,
        replayer: &mut Replayer<L>,
        tenant: &mut TenantMetrics,
    ) -> Result<()> {
        let is_reported = self.senders.is_reported(&request);
        if is_reported && self.warmup > 0 {
            self.warmup -= 1;
            tenant.warm_up.0 += 1;
            tenant.warm_up.1 += u64::from(request.op == Op::Flush);
        } else if is_reported && replayer.warmup == UNENDED {
            replayer.count_from(replayer.submitted);
            replayer.start_counting(request.arrival_ns)?;
        }
        let is_counted = is_reported && replayer.warmup != UNENDED;
        let unwritten = replayer.submit_one(request, is_counted)?;
        tenant.pages_read_unwritten += unwritten * u64::from(is_counted);
        Ok(())
    }
}

/// The run's length is not known, so the samples are thinned as they grow too many.
#[inline]
fn sample_ram<L: BorrowMut<Logs>>(replayer: &mut Replayer<L>, settings: &Settings, gap: &mut u64) {
    if replayer.submitted.wrapping_sub(replayer.warmup) & (*gap - 1) == 0
        && replayer.measured.status.buffer.is_some()
    {
        let split = replayer.ram_split(settings);
        let samples = &mut replayer.measured.ram_split;
        samples.extend(split);
        if samples.len() == MOST_RAM_SAMPLES {
            *gap *= 2;
            samples.retain(|sample| sample.requests.is_multiple_of(*gap));
        }
    }
}
