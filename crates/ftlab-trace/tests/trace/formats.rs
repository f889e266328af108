//! Each format's units and detection, against values worked out by hand.

use ftlab_core::Op::{Read, Trim, Write};
use ftlab_trace::TimeUnit;

use crate::*;

fn volumes(trace: &TraceFile) -> Vec<(&str, u64)> {
    let volumes = trace.summary().volumes.iter();
    volumes
        .map(|volume| (volume.label.as_str(), volume.end))
        .collect()
}

#[test]
fn spc_has_sectors_bytes_and_seconds() {
    let trace = open(SPC);
    let expected = [
        (0, 1, 155_426_304, 3584, Write),
        (26_214_000, 0, 51_200, 512, Read),
        (1_500_000_001, 1, 4096, 4096, Write),
    ];
    assert_eq!(rows(&trace), expected);
    assert_eq!(volumes(&trace), [("2", 51_712), ("10", 155_429_888)]);
    let summary = trace.summary();
    assert_eq!(
        (summary.name.as_str(), summary.format.name()),
        ("sample.trace", "spc")
    );
    assert_eq!((summary.requests, summary.reads, summary.writes), (3, 1, 2));
    assert_eq!((summary.bytes_read, summary.bytes_written), (512, 7680));
    assert_eq!(summary.span_ns, 1_500_000_001);
    assert!(summary.detected);
}

#[test]
fn spc_may_have_further_fields_odd_sizes_and_trims() {
    let trace = open("0,1,100,w,0.0,extra,7\n0,2,512,trim,1.0\n");
    assert_eq!(
        rows(&trace),
        [(0, 0, 512, 100, Write), (1_000_000_000, 0, 1024, 512, Trim)]
    );
    assert_eq!(
        (trace.summary().trims, trace.summary().bytes_written),
        (1, 100)
    );
}

#[test]
fn msr_has_ticks_bytes_and_hosts() {
    let trace = open(MSR);
    let expected = [
        (0, 1, 2_654_453_760, 4096, Write),
        (300, 0, 512, 1024, Read),
        (1_000_000_000, 1, 0, 20_480, Write),
    ];
    assert_eq!(rows(&trace), expected);
    assert_eq!(volumes(&trace), [("hm_0", 1536), ("mds_1", 2_654_457_856)]);
}

#[test]
fn volumes_are_in_natural_order() {
    let trace = open("0,src10,0,Read,0,1,0\n0,src2,10,Read,0,2,0\n0,src2,9,Read,0,3,0\n");
    assert_eq!(
        volumes(&trace),
        [("src2_9", 3), ("src2_10", 2), ("src10_0", 1)]
    );
}

#[test]
fn mqsim_has_nanoseconds_and_sectors() {
    let expected = [
        (0, 1, 135_536_145_408, 8192, Write),
        (315_001, 0, 51_200, 4096, Read),
        (431_000, 1, 0, 16_384, Write),
    ];
    assert_eq!(rows(&open(MQSIM)), expected);
}

#[test]
fn disksim_has_milliseconds_and_hexadecimal_flags() {
    let trace = open("0.5 0 1 2 1a\n0.500001 0 1 2 0x1B\n3 0 1 2 10\n");
    let expected = [
        (0, 0, 512, 1024, Write),
        (1, 0, 512, 1024, Read),
        (2_500_000, 0, 512, 1024, Write),
    ];
    assert_eq!(rows(&trace), expected);
}

#[test]
fn whole_times_are_nanoseconds_unless_told_otherwise() {
    let text = "0 0 0 8 0\n2 0 8 8 1\n";
    assert_eq!(open(text).summary().span_ns, 2);
    let told = open_as(text, Some("disksim")).unwrap();
    assert_eq!(
        (told.summary().span_ns, told.summary().detected),
        (2_000_000, false)
    );
}

#[test]
fn whole_times_with_a_point_are_milliseconds_only_if_close_together() {
    assert_eq!(
        open("0.0 0 0 8 0\n2.0 0 8 8 1\n").summary().span_ns,
        2_000_000
    );
    let floats = "938513000.0 4.0 0.0 16.0 0.0\n938828000.0 3.0 0.0 16.0 1.0\n";
    assert!(
        open_as(floats, None)
            .unwrap_err()
            .to_string()
            .contains("--format mqsim")
    );
    assert_eq!(
        open_as(floats, Some("mqsim")).unwrap().summary().span_ns,
        315_000
    );
}

#[test]
fn one_late_fraction_makes_the_whole_file_disksim() {
    for (time, span_ns) in [
        ("5000000.5", 5_000_000_500_000),
        ("4999000.0", 4_999_000_000_000),
    ] {
        let trace = open(many_lines(5000) + time + " 0 0 8 1\n");
        let summary = trace.summary();
        assert_eq!(summary.format.name(), "disksim");
        assert_eq!((summary.requests, summary.span_ns), (5001, span_ns));
    }
}

#[test]
fn early_stamps_are_sorted_and_empty_requests_are_left_out() {
    let trace = open("50 0 0 8 0\n20 0 8 8 0\n99 7 0 0 0\n90 0 16 8 0\n60 0 24 8 0\n");
    let arrivals: Vec<_> = requests(&trace).iter().map(|r| r.arrival_ns).collect();
    assert_eq!(arrivals, [0, 30, 40, 70]);
    let summary = trace.summary();
    assert_eq!((summary.out_of_order, summary.empty_requests), (2, 1));
    assert_eq!(
        (summary.requests, summary.span_ns, summary.volumes.len()),
        (4, 70, 1)
    );
}

#[test]
fn the_digest_follows_the_requests_and_nothing_else() {
    let digest = |text: &str| open(text).summary().digest.clone();
    let base = digest("0 0 0 8 0\n5 1 8 8 1\n");
    assert_eq!(base.len(), 32);
    assert_eq!(base, digest("3,0,4096,w,1.0\n4,8,4096,r,1.000000005\n"));
    for other in [
        "0 0 0 8 0\n6 1 8 8 1\n",
        "0 0 0 8 0\n5 0 8 8 1\n",
        "0 1 0 8 0\n5 0 8 8 1\n",
        "0 0 0 8 0\n5 1 9 8 1\n",
        "0 0 0 8 0\n5 1 8 9 1\n",
        "0 0 0 8 0\n5 1 8 8 0\n",
    ] {
        assert_ne!(base, digest(other), "{other}");
    }
}

#[test]
fn formats_are_found_by_name() {
    for &format in Format::all() {
        assert_eq!(Format::named(format.name()), Some(format));
    }
    assert_eq!(Format::named("SSDsim").map(Format::name), Some("mqsim"));
    assert_eq!(Format::named("vscsi"), None);
}

#[test]
fn one_workload_reads_the_same_in_every_format() {
    let expected = [
        (0, 0, 1 << 20, 4096, Write),
        (1_000_000_000, 0, 8192, 8192, Read),
        (3_000_000_000, 0, (1 << 20) + 4096, 512, Write),
    ];
    let mut missing = Format::all().to_vec();
    for (name, content) in examples() {
        let trace = open(content);
        assert_eq!(
            trace.summary().format.name(),
            name.split('.').next().unwrap()
        );
        assert_eq!(rows(&trace), expected, "{name}");
        missing.retain(|&format| format != trace.summary().format);
    }
    assert_eq!(missing, []);
}

#[test]
fn every_format_takes_other_units() {
    // biosnoop's latencies stay in milliseconds, and would reorder the requests.
    for (name, content) in examples().into_iter().filter(|it| it.0 != "biosnoop.txt") {
        let own = open(&content).summary().units;
        let trace = open_with(content, |options| {
            options.time_unit = Some(TimeUnit::Pico);
            (options.offset_unit, options.size_unit) = (Some(own.offset * 8), Some(own.size * 2));
        })
        .unwrap();
        // A second is this many of the format's own units, now taken for picoseconds.
        let second_ns = [0, 1_000_000, 10_000, 1000, 1, 0][own.time as usize];
        let read = rows(&trace)[1];
        assert_eq!((read.2, read.3), (65_536, 16_384), "{name}");
        // Version 2's waits have become too short for fio.
        assert_eq!(
            read.0,
            if name == "fio.v2.txt" { 0 } else { second_ns },
            "{name}"
        );
    }
}

#[test]
fn a_given_unit_settles_a_header_and_a_doubt() {
    let micro = |options: &mut Options| options.time_unit = Some(TimeUnit::Micro);
    for text in [
        "time_us device sector size type\n0 0 0 8 0\n2000 0 8 8 1\n",
        "0.0 0 0 8 0\n2000.0 0 8 8 1\n",
        "0.5,hm,0,Read,0,512,1\n2000.5,hm,0,Read,0,512,1\n",
    ] {
        assert_eq!(open_with(text, micro).unwrap().summary().span_ns, 2_000_000);
    }
}
