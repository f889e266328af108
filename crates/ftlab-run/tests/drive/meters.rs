//! Translation time, with one request at a time on one die, so that nothing queues.

use ftlab_nand::Cause;
use ftlab_run::{Logs, Report, Run, Trace};
use ftlab_synth::Pattern;

use crate::config;

/// The default cell times, and 4,096 bytes at 2.5 ns.
const READ_US: f64 = 60.24;
const PROGRAM_US: f64 = 510.24;

fn run(given: &str) -> Report {
    let config = config(&format!(
        "geometry.channels=1 geometry.dies=1 geometry.spare=0.3 host.queue_depth=1 \
         precondition=fill host.replay=closed workload.requests=300 timing.command=1ms {given}"
    ));
    let (trace, go_on) = (Trace::Synthetic(Pattern::Uniform), &mut |_, _, _| true);
    let run = Run::new(&trace, &config, true, go_on).unwrap();
    let report = run
        .execute(&mut Logs::new(None, None).unwrap(), go_on)
        .unwrap();
    assert_eq!(report.flash.erases.total(), 0);
    report
}

fn loads_us(report: &Report) -> f64 {
    report.flash.reads.of(Cause::MapLoad) as f64 * READ_US
}

#[test]
fn loading_leaves_out_the_controller() {
    for ftl in ["dftl", "cdftl", "parallel-dftl", "treeftl", "aps", "jtl"] {
        let report = run(&format!("ftl={ftl} workload.read_ratio=1"));
        let meters = &report.translation_us;
        assert!(loads_us(&report) > 0.0);
        assert!(
            (meters.loading.unwrap() - loads_us(&report)).abs() < 1e-6,
            "{ftl}: {meters:?}"
        );
        assert_eq!(meters.write_back, Some(0.0), "{ftl}");
    }
}

#[test]
fn evicting_a_translation_page_is_a_write_back() {
    let report = run("ftl=cdftl mapping.cache=4104B workload.read_ratio=0");
    let written_us = report.flash.programs.of(Cause::MapWriteBack) as f64 * PROGRAM_US;
    let [write_back, loading] = [
        report.translation_us.write_back,
        report.translation_us.loading,
    ]
    .map(Option::unwrap);
    assert!(written_us > 0.0 && write_back >= written_us);
    assert!((write_back + loading - written_us - loads_us(&report)).abs() < 1e-6);
}

#[test]
fn no_request_waits_for_the_final_flush() {
    // The buffer holds all 300 pages, so only the flush translates them.
    let report = run("ftl=aps mapping.cache=8MiB workload.read_ratio=0 host.flush_at_end=true");
    assert!(loads_us(&report) > 0.0);
    assert_eq!(report.translation_us.loading, Some(0.0));
}
