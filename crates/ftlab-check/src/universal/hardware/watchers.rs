//! What a result says of the dies' time agrees with the log.

use ftlab_core::settings::SEED;
use ftlab_drive::{HOST, REPORT, Replay};
use ftlab_nand::{GEOMETRY, Suspend, TIMING};
use ftlab_synth::WORKLOAD;

use crate::Case;
use crate::logged::{Logged, number};

/// Runs a generated workload on the case's device, and has every request explained.
pub fn explanations_and_energy(case: &Case) {
    let mut settings = case.settings.clone();
    settings[WORKLOAD].size =
        Some((2 * settings[GEOMETRY].page_size).min(case.geometry().capacity()));
    (settings[WORKLOAD].requests, settings[WORKLOAD].read_ratio) = (150.into(), 0.5);
    (settings[HOST].replay, settings[HOST].warmup) = (Replay::Closed, settings[SEED].seed % 20);
    settings[REPORT].slowest = 150;
    let Logged { report, ops, .. } = Logged::run(&settings).unwrap_or_else(|e| panic!("{e}"));

    let slowest = report.slowest.expect("it was asked for");
    assert_eq!(
        slowest.len() as u64,
        report.host.requests - report.host.reads_unwritten
    );
    for slow in slowest {
        let in_flash = slow.translation_ns + slow.collection_ns + slow.other_requests_ns;
        let parts = slow.host_queue_ns + in_flash + slow.own_ns;
        assert_eq!(parts, slow.latency_ns, "{slow:?}");
    }
    for share in [report.busy.max_die, report.busy.max_channel] {
        assert!(share.is_none_or(|share| share <= 1.0), "busy {share:?}");
    }

    let timing = &settings[TIMING];
    let rows = ops.rows(["kind", "page", "bus_start_ns", "bus_end_ns"]);
    let work_ns = rows.iter().map(|&[kind, page, from, to]| {
        let times = match kind {
            "read" => timing.read_times(),
            "program" => timing.program_times(),
            _ => std::slice::from_ref(&timing.erase),
        };
        times[number(page) as usize % times.len()] + number(to) - number(from)
    });
    let extra_ns = report.work_us.flash * 1e3 - work_ns.sum::<u64>() as f64;
    let writes = rows.iter().filter(|row| row[0] != "read").count() as u64;
    let stop_ns = timing.suspend_program.max(timing.suspend_erase) + timing.resume;
    let most_ns = match timing.suspend {
        Suspend::None => 0,
        _ => writes * timing.suspend_limit * stop_ns,
    };
    // The log rounds each transfer, and the result doesn't.
    let slack_ns = rows.len() as f64;
    assert!(
        (-slack_ns..=most_ns as f64 + slack_ns).contains(&extra_ns),
        "the result has {extra_ns} ns more of work in flash than the log"
    );
}
