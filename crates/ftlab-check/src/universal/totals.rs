//! Every figure of a result can be worked out again from the rows of the logs.

use std::collections::HashSet;
use std::ops::Range;

use ftlab_core::Rng;
use ftlab_core::settings::{SEED, Settings};
use ftlab_drive::{CONTROLLER, HOST, REPORT, Replay};
use ftlab_nand::{Cause, GEOMETRY, OpKind};
use ftlab_synth::WORKLOAD;

use crate::logged::{Logged, number};
use crate::{Case, Record};

pub fn counts_equal_operations(record: &Record) {
    assert!(
        (0..).zip(&record.operations).all(|(id, op)| op.id == id),
        "operations are not numbered in turn"
    );
    for kind in [OpKind::Read, OpKind::Program, OpKind::Erase] {
        for &cause in Cause::ALL {
            let rows = record.operations.iter();
            let rows = rows
                .filter(|op| (op.kind, op.cause) == (kind, cause))
                .count() as u64;
            assert_eq!(
                record.counts.get(kind, cause),
                rows,
                "count of {kind:?} {cause:?}"
            );
        }
    }
}

/// Runs a generated workload on the case's device, with and without warm-up.
pub fn report_equals_logs(case: &Case) {
    let mut settings = workload(case);
    let run = |settings: &Settings| {
        let logged = Logged::run(settings).unwrap_or_else(|error| panic!("{error}"));
        flash_figures(case, &logged);
        host_figures(&logged);
        latency_figures(&logged);
        translation_figures(settings, &logged);
        logged
    };
    let whole = run(&settings);
    settings[HOST].warmup = settings[SEED].seed % request_count(case);
    let counted = run(&settings);
    for logged in [&whole, &counted] {
        load_figures(&settings, logged, &whole);
    }

    // Warm-up hides rows, and changes none.
    let columns = [
        "request", "kind", "cause", "block", "page", "start_ns", "end_ns",
    ];
    let mut expected = whole.ops.rows(columns);
    expected.retain(|row| number(row[0]) >= settings[HOST].warmup);
    assert!(
        counted.ops.rows(columns) == expected,
        "warm-up changed the operations"
    );
    let columns = ["id", "offset", "arrival_ns", "start_ns", "finish_ns"];
    let expected = &whole.requests.rows(columns)[settings[HOST].warmup as usize..];
    assert!(
        counted.requests.rows(columns) == expected,
        "warm-up changed the requests"
    );
}

fn request_count(case: &Case) -> u64 {
    (case.requests.len() as u64 / 4).clamp(2, 300)
}

fn workload(case: &Case) -> Settings {
    let (mut settings, geometry) = (case.settings.clone(), case.geometry());
    let mut rng = Rng::new(settings[SEED].seed, 1);
    let size = 512 * (1 + rng.below(2 * geometry.mapped_size() / 512));
    settings[WORKLOAD].size = Some(size.min(geometry.capacity()));
    settings[WORKLOAD].requests = request_count(case).into();
    (settings[WORKLOAD].read_ratio, settings[WORKLOAD].trim_ratio) = (0.25, 0.05);
    settings[REPORT].slowest = request_count(case);
    settings[HOST].replay = [Replay::Timed, Replay::Closed][rng.below(2) as usize];
    settings
}

fn assert_near(reported: Option<f64>, expected: f64, what: &str) {
    let near = match reported {
        Some(figure) => (figure - expected).abs() <= 1e-9 * expected,
        None => !expected.is_finite(),
    };
    assert!(near, "{what} is {reported:?}, and the logs give {expected}");
}

fn flash_figures(case: &Case, Logged { report, ops, .. }: &Logged) {
    let (flash, rows) = (&report.flash, ops.rows(["kind", "cause"]));
    let kinds = [
        ("read", &flash.reads),
        ("program", &flash.programs),
        ("erase", &flash.erases),
    ];
    for (kind, counts) in kinds {
        let total = rows.iter().filter(|row| row[0] == kind).count() as u64;
        assert_eq!(counts.total(), total, "reported {kind}s");
        for &cause in Cause::ALL {
            let count = rows
                .iter()
                .filter(|&&row| row == [kind, cause.name()])
                .count() as u64;
            assert_eq!(counts.of(cause), count, "reported {kind}s for {cause:?}");
        }
    }
    let programmed = (flash.programs.total() * case.settings[GEOMETRY].page_size) as f64;
    let amplification = programmed / report.host.bytes_written as f64;
    assert_near(
        report.write_amplification,
        amplification,
        "write amplification",
    );

    let mut erased = ops.rows(["kind", "channel", "package", "die", "plane", "block"]);
    erased.retain(|row| row[0] == "erase");
    erased.sort_unstable();
    let mut wear: Vec<_> = erased
        .chunk_by(|a, b| a == b)
        .map(|same| same.len() as u64)
        .collect();
    wear.resize(case.geometry().blocks() as usize, 0);
    wear.sort_unstable();
    assert_eq!(
        (report.wear.min, report.wear.max),
        (wear[0], wear[wear.len() - 1]),
        "wear"
    );
    let mean = erased.len() as f64 / wear.len() as f64;
    let squares: f64 = wear
        .iter()
        .map(|&count| (count as f64 - mean).powi(2))
        .sum();
    assert_near(Some(report.wear.mean), mean, "mean wear");
    assert_near(
        Some(report.wear.std),
        (squares / wear.len() as f64).sqrt(),
        "spread of wear",
    );
}

fn host_figures(
    Logged {
        report, requests, ..
    }: &Logged,
) {
    let (host, rows) = (&report.host, requests.rows(["op", "size"]));
    let of = |op: &str| {
        let sizes = rows
            .iter()
            .filter(|row| row[0] == op)
            .map(|row| number(row[1]));
        sizes.fold((0, 0), |(count, bytes), size| (count + 1, bytes + size))
    };
    assert_eq!(host.requests, rows.len() as u64, "reported requests");
    assert_eq!((host.reads, host.bytes_read), of("read"), "reported reads");
    assert_eq!(
        (host.writes, host.bytes_written),
        of("write"),
        "reported writes"
    );
    assert_eq!(host.trims, of("trim").0, "reported trims");
}

/// Requests wait for their entries between the controller and their end, and for one at a time.
fn translation_figures(settings: &Settings, logged: &Logged) {
    let times = logged.requests.numbers(["start_ns", "finish_ns"]);
    let past_controller = times
        .iter()
        .map(|row| row[1] - row[0] - settings[CONTROLLER].command);
    let service_us = past_controller.sum::<u64>() as f64 / 1e3;
    let meters = &logged.report.translation_us;
    let waits =
        [meters.write_back, meters.loading, meters.waiting].map(|us| us.expect("the run is timed"));
    assert!(
        waits.iter().all(|&us| us >= 0.0) && waits.iter().sum::<f64>() <= service_us * (1.0 + 1e-9),
        "{meters:?} in {service_us} µs of service"
    );
}

fn latency_figures(
    Logged {
        report, requests, ..
    }: &Logged,
) {
    let times = requests.numbers(["arrival_ns", "start_ns", "finish_ns"]);
    let (latency, host) = (&report.latency_us, &report.host);
    // Every other request is among the slowest, since all were asked for.
    let slowest = report.slowest.iter().flatten();
    let covered: HashSet<_> = slowest.map(|slow| slow.id).collect();
    assert_eq!(covered.len() as u64, host.requests - host.reads_unwritten);
    let rows = requests.rows(["id", "op"]).into_iter().zip(times);
    let (times, left_out): (Vec<_>, Vec<_>) =
        rows.partition(|([id, _], _)| covered.contains(&number(id)));
    assert!(left_out.iter().all(|([_, op], _)| *op == "read"));
    for (figures, from, to) in [
        (&latency.all, 0, 2),
        (&latency.queue, 0, 1),
        (&latency.service, 1, 2),
    ] {
        let each = times
            .iter()
            .map(|(_, row)| (row[to] - row[from]) as f64 / 1e3);
        assert_near(
            figures.mean,
            each.clone().sum::<f64>() / times.len() as f64,
            "mean latency",
        );
        assert_near(
            figures.max,
            each.fold(f64::NAN, f64::max),
            "longest latency",
        );
    }
}

/// All that goes on within the span counts, so it takes the logs of a run with no warm-up.
fn load_figures(
    settings: &Settings,
    Logged {
        report, requests, ..
    }: &Logged,
    whole: &Logged,
) {
    let span_ns = report.throughput.span_s.expect("the run is timed") * 1e9;
    let from_ns = requests.numbers(["start_ns"])[0][0];
    let (to_ns, ops) = (from_ns + span_ns.round() as u64, &whole.ops);
    let ends = whole.requests.numbers(["finish_ns"]);
    let within = |span: Range<u64>| ends.iter().filter(|[ns]| span.contains(ns)).count();
    let most = within(from_ns..to_ns + 1);
    // After a warm-up, those that end at the very instant of either end may fall on either side.
    let least = match report.host.requests == whole.report.host.requests {
        true => most,
        false => within(from_ns + 1..to_ns),
    };
    let served = report
        .throughput
        .iops
        .map(|iops| (iops * span_ns / 1e9).round() as usize);
    assert!(
        served.map_or(span_ns == 0.0, |served| (least..=most).contains(&served)),
        "the throughput is of {served:?} requests, and the logs give {least} to {most}"
    );

    let transfers = ops.numbers(["bus_start_ns", "bus_end_ns"]);
    let within = |row: &[u64; 2]| row[1].min(to_ns).saturating_sub(row[0].max(from_ns));
    let sending_ns = transfers.iter().map(within).sum();
    let busy = |busy_ns: u64, parts: u64| busy_ns as f64 / parts as f64 / span_ns;
    let geometry = &settings[GEOMETRY];
    let dies = geometry.channels * geometry.packages * geometry.dies;
    assert_near(
        report.busy.dies,
        busy(ops.time_on_dies_ns([from_ns, to_ns]), dies),
        "the busy share of dies",
    );
    assert_near(
        report.busy.channels,
        busy(sending_ns, geometry.channels),
        "the busy share of channels",
    );
}
