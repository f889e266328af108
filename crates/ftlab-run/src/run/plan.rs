//! What is settled before a run starts, and how its result is drawn up.

use std::borrow::BorrowMut;
use std::time::Instant;

use ftlab_core::numbers::ratio;
use ftlab_core::settings::Settings;
use ftlab_core::warning::Warning;
use ftlab_core::{Error, Result};
use ftlab_drive::Drive;
use ftlab_ftl::SCHEME;
use ftlab_nand::{Control, Geometry, TIMING};
use ftlab_schemes::{PCM_READS, PCM_WRITES};
use ftlab_timing::{Clock, Meter};
use serde_json::{Map, Value};

use super::progress::Pacer;
use super::replay::{Measured, Moment, Replayer};
use super::{Phase, warnings};
use crate::metrics;
use crate::metrics::{
    Buffer, Busy, DeviceInfo, Energy, FlashCounts, Host, Logs, Mapping, Merges, Pcm, Perf,
    Preconditioning, Report, TraceInfo, TranslationTime, Wear, WorkTime, WriteBufferUse,
};

#[derive(Clone)]
pub(super) struct Plan {
    pub settings: Settings,
    pub config: Map<String, Value>,
    pub geometry: Geometry,
    pub trace: TraceInfo,
    pub warnings: Vec<Warning>,
}

/// How the drive came to be ready for its first request.
pub(super) struct Prepared {
    pub aged: Preconditioning,
    pub precondition_s: f64,
    pub at: Instant,
    /// Flash operations so far.
    pub issued: u64,
}

impl Plan {
    /// Audits a drive whose work has all ended, and gives the result.
    pub fn conclude<L: BorrowMut<Logs>>(
        &self,
        replayer: &mut Replayer<L>,
        prepared: &Prepared,
        pacer: &mut Pacer,
    ) -> Result<Report> {
        let (drive, measured) = (&mut replayer.drive, &replayer.measured);
        let replay_s = prepared.at.elapsed().as_secs_f64();
        let perf = Perf {
            precondition_s: prepared.precondition_s,
            replay_s,
            requests_per_s: replayer.submitted as f64 / replay_s,
            flash_ops_per_s: (drive.flash().ledger().issued - prepared.issued) as f64 / replay_s,
        };

        let verified_pages = drive.audit(&mut || pacer.report(Phase::Verifying, 0, 0))?;
        let counted = replayer.submitted - replayer.warmup - measured.unreported.requests;
        let finished = measured.host.counts().requests + measured.host.counts().flushes;
        if finished != counted {
            return Err(Error::fault(format!(
                "{finished} of {counted} requests finished"
            )));
        }
        super::placement::check_foreseen(&self.settings, drive.future())?;
        let mut report = self.report(drive, measured, prepared.aged.clone(), perf);
        report.verified_pages = verified_pages;
        let intervals = measured.sampler.intervals(drive.flash());
        report.overloaded =
            replayer.follows_clock && measured.load.is_overload(&intervals, &report);
        super::endurance::conclude(&mut report, &self.settings, drive.flash());
        let shown: Vec<_> =
            warnings::of_outcome(&self.settings, &report, measured, drive).collect();
        report.warnings.extend(shown);
        report
            .warnings
            .extend(replayer.logs.borrow_mut().end(drive));
        Ok(report)
    }

    fn report(
        &self,
        drive: &Drive,
        measured: &Measured,
        aged: Preconditioning,
        perf: Perf,
    ) -> Report {
        let (flash, status, settings) = (drive.flash(), drive.status(), &self.settings);
        let (start, host) = (&measured.start, measured.host.counts());
        let end = measured.end.clone().unwrap_or_else(|| Moment::of(drive));
        let span_ns = settings[TIMING].enabled.then(|| end.ns - start.ns);
        // Warm-up requests that finish within the span take their share of it.
        let counted = host.requests + host.flushes;
        let served = (counted + measured.unreported.requests + start.in_flight - end.in_flight)
            as f64
            / counted as f64;
        let has_written = host.bytes_written > 0;
        let bytes_taken = host.bytes_written + measured.unreported.bytes_written;
        let (counts, tally) = (FlashCounts::of(flash.counts()), &flash.tally);
        let programmed = counts.programs.total() as f64 * self.geometry.flash_page_size() as f64;
        let metered_us = |meter| span_ns.map(|_| flash.timeline.metered_ns(meter) / 1000.0);
        let (latency_us, distribution) = measured.host.latencies();
        Report {
            schema: metrics::SCHEMA,
            version: env!("CARGO_PKG_VERSION"),
            ftl: settings[SCHEME].name().into(),
            trace: self.trace.clone(),
            config: self.config.clone(),
            device: DeviceInfo {
                capacity_bytes: self.geometry.capacity(),
                logical_pages: self.geometry.logical_pages(),
                raw_pages: self.geometry.raw_pages(),
                effective_spare: status.effective_spare,
                live_pages: measured.pages.live,
                dead_pages: measured.pages.dead,
                free_pages: measured.pages.free,
            },
            precondition: aged,
            throughput: host.throughput(span_ns, served),
            host: Host {
                pages_read_unwritten: flash.delivery().unwritten
                    - measured.unreported.pages_read_unwritten,
                ..host
            },
            overloaded: false,
            latency_us,
            tenants: Vec::new(),
            fairness: None,
            bytes_taken,
            busy: Busy::of(&end.busy.since(&start.busy), span_ns),
            flash: counts,
            write_amplification: ratio(programmed, bytes_taken).filter(|_| has_written),
            placement: metrics::PlacementUse::of(settings, tally),
            mapping: Mapping {
                hits: tally.mapping_hits,
                misses: tally.mapping_misses,
                hit_ratio: ratio(
                    tally.mapping_hits as f64,
                    tally.mapping_hits + tally.mapping_misses,
                ),
                ram_bytes: status.ram_bytes,
            },
            translation_us: TranslationTime {
                write_back: metered_us(Meter::WriteBack),
                loading: metered_us(Meter::Loading),
                waiting: metered_us(Meter::Waiting),
            },
            buffer: status
                .buffer
                .map(|now| Buffer::new(&tally.buffer, now, &measured.ram_split)),
            write_buffer: (status.write_buffer)
                .map(|now| WriteBufferUse::new(&tally.write_buffer, now)),
            mapping_units: flash.units_use(),
            slc: flash.slc_use(),
            pcm: Pcm {
                reads: tally.counted(PCM_READS),
                writes: tally.counted(PCM_WRITES),
            },
            counters: settings
                .counters()
                .map(|name| (name, tally.counted(name)))
                .collect(),
            work_us: WorkTime::of(settings, flash),
            merges: Merges::of(flash),
            lifetime: Default::default(),
            wear: Wear::of(flash, |block| block.counted_erases),
            wear_since_new: Wear::of(flash, |block| block.erases),
            energy_mj: Energy::of(settings, flash, status.ram_bytes, span_ns),
            distribution,
            series: (measured.sampler).series(flash, span_ns.and(Some(start.ns))),
            slowest: span_ns.map(|_| flash.timeline.slowest()),
            power_loss: drive.power_loss(),
            verified_pages: None,
            warnings: self.warnings.clone(),
            perf,
        }
    }
}
