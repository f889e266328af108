//! One run: fit the trace to the device, precondition, replay, audit, report.

mod feasible;
mod fit;
mod precondition;
mod progress;
mod replay;
mod trace;
mod trace_warnings;
mod warnings;
mod workload;

use std::time::Instant;

use serde_json::{Map, Value, json};

pub use progress::{Phase, Progress};
pub use trace::Trace;
pub use workload::resolve as resolve_workload;

use crate::config::{self, Config, Settings};
use crate::metrics::{
    self, Buffer, Busy, DeviceInfo, Energy, FlashCounts, Host, Logs, Mapping, Merges, Pcm, Perf,
    Preconditioning, Report, TranslationTime, Wear, WorkTime,
};
use crate::nand::Geometry;
use crate::timing::Meter;
use crate::{Drive, Error, Result};
use progress::Pacer;
use replay::Measured;
use trace::Placed;

/// A run whose settings are resolved and checked.
pub struct Run<'t> {
    settings: Settings,
    config: Map<String, Value>,
    geometry: Geometry,
    placed: Placed<'t>,
    verify: bool,
    memory_bytes: u64,
    warnings: Vec<String>,
}

impl<'t> Run<'t> {
    /// Refuses what can't work, before anything is simulated.
    pub fn new(
        trace: &'t Trace,
        config: &Config,
        verify: bool,
        progress: Progress,
    ) -> Result<Self> {
        let asked = &config.settings;
        let (mut config, mut warnings) = (config.clone(), Vec::new());
        config.settings.fix_for_scheme();
        Drive::check_settings(&config.settings)?;
        let placed = fit::place(trace, &mut config, &mut warnings, progress)?;
        warnings.extend(warnings::of_set_up(&config, &placed));

        let mut settings = config.settings;
        let geometry = Geometry::new(&settings)?;
        feasible::check_spare(&settings, &geometry)?;
        warnings.extend(crate::drive::spend_ram(&mut settings)?);
        let memory_bytes = feasible::check_memory(&settings, &geometry, &placed, verify)?;
        precondition::check(&settings, &geometry)?;
        if settings.host.warmup >= placed.requests() {
            return Err(Error::input(format!(
                "host.warmup is {}, which leaves none of the trace's {} requests to count; lower it",
                settings.host.warmup,
                placed.requests()
            )));
        }
        settings.geometry.blocks = Some(geometry.rows());
        settings.geometry.spare = Some(settings.spare()?);
        // What follows from the trace or the device stays `auto`, so that it follows them again
        // when these settings are given back with changes.
        let mut shown = settings.clone();
        (shown.trace, shown.workload) = (asked.trace.clone(), asked.workload.clone());
        let mut config = Map::from_iter([("schema".into(), config::SCHEMA.into())]);
        config.extend(shown.to_json());
        Ok(Self {
            config,
            settings,
            geometry,
            placed,
            verify,
            memory_bytes,
            warnings,
        })
    }

    /// What is known before the run: its settings, trace, warnings, and about the most memory.
    pub fn describe(&self) -> Value {
        json!({
            "config": self.config,
            "trace": self.placed.info(),
            "memory_bytes": self.memory_bytes,
            "warnings": self.warnings,
        })
    }

    pub fn execute(&self, logs: &mut Logs, progress: Progress) -> Result<Report> {
        let (settings, mut pacer) = (&self.settings, Pacer::new(progress));
        let began = Instant::now();
        let filled = precondition::filled_pages(settings, &self.geometry);
        let mut drive = Drive::new(settings, filled, self.verify)?;
        let aged = precondition::age(&mut drive, settings, &self.placed, &mut pacer)?;
        drive.start(logs.wants_ops())?;
        let (precondition_s, issued_before) =
            (began.elapsed().as_secs_f64(), drive.flash().issued());

        let measured = replay::replay(&mut drive, settings, &self.placed, logs, &mut pacer)?;
        let replay_s = began.elapsed().as_secs_f64() - precondition_s;
        let perf = Perf {
            precondition_s,
            replay_s,
            requests_per_s: self.placed.requests() as f64 / replay_s,
            flash_ops_per_s: (drive.flash().issued() - issued_before) as f64 / replay_s,
        };

        let verified_pages = drive.audit(&mut || pacer.report(Phase::Verifying, 0, 0))?;
        let counted = self.placed.requests() - settings.host.warmup;
        let finished = measured.host.counts.requests + measured.host.counts.flushes;
        if finished != counted {
            return Err(Error::fault(format!(
                "{finished} of {counted} requests finished"
            )));
        }
        let mut report = self.report(&drive, &measured, aged, perf);
        report.verified_pages = verified_pages;
        let shown: Vec<_> = warnings::of_outcome(settings, &report, &measured).collect();
        report.warnings.extend(shown);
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
        let span_ns = settings
            .timing
            .enabled
            .then(|| drive.now() - measured.start_ns);
        let ratio = |part: f64, whole: u64| (whole > 0).then(|| part / whole as f64);
        let (counts, tally) = (FlashCounts::of(flash.counts()), &flash.tally);
        let programmed = counts.programs.total() as f64 * self.geometry.page_size() as f64;
        let wear = Wear::of(flash);
        let metered_us = |meter| span_ns.map(|_| flash.timeline.metered_ns(meter) / 1000.0);
        let (latency_us, distribution) = measured.host.latencies();
        Report {
            schema: metrics::SCHEMA,
            version: env!("CARGO_PKG_VERSION"),
            ftl: settings.ftl.name,
            trace: self.placed.info(),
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
            host: Host {
                pages_read_unwritten: flash.unwritten_reads(),
                ..measured.host.counts.clone()
            },
            latency_us,
            throughput: measured.host.throughput(span_ns),
            busy: Busy::of(flash, span_ns),
            flash: counts,
            write_amplification: ratio(programmed, measured.host.counts.bytes_written),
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
            },
            buffer: status.buffer.map(|buffer| Buffer {
                hits: tally.buffer_hits,
                misses: tally.buffer_misses,
                hit_ratio: ratio(
                    tally.buffer_hits as f64,
                    tally.buffer_hits + tally.buffer_misses,
                ),
                dirty_pages: buffer.dirty_pages,
                ram_split: measured.ram_split.clone(),
            }),
            write_buffer: drive.write_buffer(),
            pcm: Pcm {
                reads: tally.pcm_reads,
                writes: tally.pcm_writes,
            },
            work_us: WorkTime::of(settings, flash),
            merges: Merges::of(flash),
            lifetime: wear.lifetime(
                settings.wear.cycles,
                measured.host.counts.bytes_written,
                span_ns,
            ),
            wear,
            energy_mj: Energy::of(settings, flash, span_ns),
            distribution,
            series: (measured.sampler).series(flash, span_ns.and(Some(measured.start_ns))),
            slowest: span_ns.map(|_| flash.timeline.slowest()),
            verified_pages: None,
            warnings: self.warnings.clone(),
            perf,
        }
    }
}
