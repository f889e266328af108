//! Random jobs share a case's drive, with its verifier on. The logs must show each its due.

use ftlab_core::Rng;
use ftlab_core::settings::SEED;
use ftlab_drive::{Arbitration, HOST, TENANTS};
use ftlab_ftl::buffer::BUFFER;
use ftlab_ftl::gc::{Confinement, GoesBy, PLACEMENT};
use ftlab_jobs::JobFile;
use ftlab_nand::GEOMETRY;
use ftlab_run::Trace;

use crate::Case;
use crate::case::pick;
use crate::logged::Logged;

const PATTERNS: [&str; 7] = [
    "randwrite",
    "randwrite",
    "randrw",
    "rw",
    "randread",
    "write",
    "randtrimwrite",
];
const EXTRAS: [&str; 7] = [
    "",
    "norandommap",
    "fsync=3",
    "rate_iops=2000\nrate_process=poisson",
    "thinktime=300\nthinktime_blocks=4",
    "random_distribution=zipf:1.2\nfdp=1",
    "stonewall",
];

/// A row of the request log.
struct Sent {
    tenant: usize,
    arrival_ns: u64,
    start_ns: u64,
    finish_ns: u64,
}

pub fn share_the_drive(case: &Case) {
    // No policy can foresee the order of jobs' writes, and a run says so.
    if case.settings[PLACEMENT].goes_by == GoesBy::Future {
        return;
    }
    let (mut settings, geometry) = (case.settings.clone(), case.geometry());
    let rng = &mut Rng::new(settings[SEED].seed, 2);
    let (channels, page) = (settings[GEOMETRY].channels, geometry.mapped_size());
    // Each has a channel of its own, or else they are as many as fit.
    let are_apart = rng.below(2) == 0 && geometry.logical_pages() >= channels;
    let count = match are_apart {
        true => channels,
        false => (1 + rng.below(4)).min(geometry.logical_pages()),
    };
    let depths = Vec::from_iter((0..count).map(|_| pick(rng, &[1, 2, 7, 40])));
    let weights = Vec::from_iter((0..count).map(|_| 1 + rng.below(4)));
    let mut text = format!("[global]\nioengine=libaio\nbs={page}\nloops=100\n");
    for (number, depth) in depths.iter().enumerate() {
        let (pattern, extra) = (pick(rng, &PATTERNS), pick(rng, &EXTRAS));
        text += &format!("[{number}]\nrw={pattern}\niodepth={depth}\n{extra}\n");
    }
    let list = |values: &[u64]| Vec::from_iter(values.iter().map(u64::to_string)).join(",");
    let own_channels = list(&Vec::from_iter(0..count));
    for (key, value) in [
        (
            "host.arbitration",
            pick(rng, &["fifo", "round-robin", "weighted"]),
        ),
        ("host.weights", &list(&weights)),
        (
            "allocation.channels",
            if are_apart { &own_channels } else { "all" },
        ),
        (
            "trace.limit",
            &(case.requests.len() / 4).clamp(2, 300).to_string(),
        ),
    ] {
        assert_eq!(settings.set(key, value), Some(Ok(())));
    }
    let run =
        JobFile::parse("jobs", &text, &()).and_then(|it| Logged::of(&Trace::Jobs(it), &settings));
    let logged = run.unwrap_or_else(|error| panic!("{error}\n{text}"));

    let rows = (logged.requests).numbers(["volume", "arrival_ns", "start_ns", "finish_ns"]);
    let sent = Vec::from_iter(
        rows.iter()
            .map(|&[tenant, arrival_ns, start_ns, finish_ns]| Sent {
                tenant: tenant as usize,
                arrival_ns,
                start_ns,
                finish_ns,
            }),
    );
    counts_add_up(&logged, &sent);
    depths_are_kept(&sent, &depths, settings[HOST].queue_depth);
    match settings[TENANTS].arbitration {
        Arbitration::Fifo => assert!(sent.is_sorted_by_key(|it| it.arrival_ns), "not first come"),
        Arbitration::RoundRobin => turns_are_kept(&sent, &vec![1; depths.len()]),
        Arbitration::Weighted => turns_are_kept(&sent, &weights),
    }
    let is_confined = Confinement::of(&settings, &geometry).is_ok_and(|it| it.is_some());
    // With a buffer, a program may be of another tenant's page than the request's.
    if is_confined && !case.has_own_buffer() && settings[BUFFER].size == 0 {
        let ops = logged.ops.rows(["cause"]).into_iter();
        for ([cause], [request, channel]) in ops.zip(logged.ops.numbers(["request", "channel"])) {
            let tenant = sent[request as usize].tenant as u64;
            assert!(
                cause != "host" || channel == tenant,
                "tenant {tenant} used channel {channel}"
            );
        }
    }
}

fn counts_add_up(Logged { report, .. }: &Logged, sent: &[Sent]) {
    let hosts = || report.tenants.iter().map(|tenant| &tenant.host);
    for (number, host) in hosts().enumerate() {
        let own = sent.iter().filter(|it| it.tenant == number).count() as u64;
        assert_eq!(
            host.requests + host.flushes,
            own,
            "requests of tenant {number}"
        );
    }
    let figures: [fn(&ftlab_run::metrics::Host) -> u64; 4] = [
        |host| host.requests,
        |host| host.bytes_read,
        |host| host.pages_written,
        |host| host.pages_read_unwritten,
    ];
    for figure in figures {
        assert_eq!(hosts().map(figure).sum::<u64>(), figure(&report.host));
    }
}

/// No queue is deeper than it may be, and a request waits only while the device is full.
fn depths_are_kept(sent: &[Sent], depths: &[u64], device_depth: u64) {
    for (id, request) in sent.iter().enumerate() {
        let unfinished = |at_ns| sent[..id].iter().filter(move |it| it.finish_ns > at_ns);
        let own = unfinished(request.arrival_ns).filter(|it| it.tenant == request.tenant);
        assert!(
            (own.count() as u64) < depths[request.tenant],
            "request {id} is one too many"
        );
        assert!((unfinished(request.start_ns).count() as u64) < device_depth);
        if request.start_ns > request.arrival_ns {
            let ahead = unfinished(request.start_ns - 1).count() as u64;
            assert!(ahead >= device_depth, "request {id} waited for nothing");
        }
    }
}

/// While a request is first in its queue, no other tenant gets more than one turn.
fn turns_are_kept(sent: &[Sent], weights: &[u64]) {
    for (id, request) in sent.iter().enumerate() {
        let mut passed = vec![0; weights.len()];
        let is_ahead = |it: &&Sent| it.tenant != request.tenant && it.start_ns > request.arrival_ns;
        for other in sent[..id].iter().rev().take_while(is_ahead) {
            passed[other.tenant] += 1;
            assert!(
                passed[other.tenant] <= weights[other.tenant],
                "request {id} lost its turn"
            );
        }
    }
}
