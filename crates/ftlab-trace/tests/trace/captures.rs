//! The formats whose lines are not all requests, and the quirks of the others.

use ftlab_core::Op::{Flush, Read, Trim, Write};
use ftlab_trace::Event;

use crate::*;

/// A blktrace record of device 8:16.
pub fn record(big_endian: bool, time: u64, sector: u64, bytes: u64, action: u64) -> Vec<u8> {
    let device = 8 << 20 | 16;
    let values = [
        0x6561_7407,
        1,
        time,
        sector,
        bytes,
        action,
        7,
        device,
        0,
        0,
        0,
    ];
    let field = |(value, width): (u64, usize)| match big_endian {
        true => value.to_be_bytes()[8 - width..].to_vec(),
        false => value.to_le_bytes()[..width].to_vec(),
    };
    let fields = values.into_iter().zip([4, 4, 8, 8, 4, 4, 4, 4, 4, 2, 2]);
    fields.flat_map(field).collect()
}

fn queued(content: impl AsRef<[u8]>) -> Result<TraceFile> {
    open_with(content, |options| options.event = Event::Queued)
}

#[test]
fn blkparse_counts_each_request_once_as_dispatched_or_as_queued() {
    let text = "8,0 0 1 0.000000001 7 Q W 0 + 8 [Web Content]\n\
                8,0 0 2 0.000000002 7 Q W 8 + 8 [a]\n\
                8,0 0 3 0.000000003 7 M W 8 + 8 [a]\n\
                8,0 0 4 0.000000004 7 D W 0 + 16 ( 3) [a]\n\
                8,0 0 5 0.000000005 7 R W 0 + 16 [0]\n\
                8,0 0 6 0.000000006 7 D W 0 + 16 [a]\n\
                8,0 0 7 0.000000007 7 Q FWS [a]\n\
                8,0 0 8 0.000000008 7 D FN [a]\n\
                8,0 0 9 0.000000009 7 D R 36 (12 00 ..) [a]\n\
                8,0 0 10 0.000000010 7 D W 0 + 16 [a]\n\
                259,1 0 11 0.000000011 7 D DS 64 + 8 [a]\n\
                Web Content (7)\n Reads Queued: 0, 0KiB\n";
    let expected = [
        (0, 0, 0, 8192, Write),
        (4, 0, 0, 0, Flush),
        (6, 0, 0, 8192, Write),
        (7, 1, 32_768, 4096, Trim),
    ];
    let trace = open(text);
    assert_eq!(rows(&trace), expected);
    assert_eq!(labels(&trace), ["8:0", "259:1"]);
    assert_eq!((trace.summary().requests, trace.summary().flushes), (3, 1));
    let expected = [
        (0, 0, 0, 4096, Write),
        (1, 0, 4096, 4096, Write),
        (6, 0, 0, 0, Flush),
    ];
    assert_eq!(rows(&queued(text).unwrap()), expected);
    let only_queued = open_as("8,0 0 1 0.1 7 Q W 0 + 8 [a]\n", None);
    refusal_has(only_queued, &["trace.event=queued"]);
}

#[test]
fn blktrace_in_either_byte_order() {
    for big_endian in [false, true] {
        let records = [
            // A note with the number of a dispatch, and a dispatch marked as from a cgroup.
            (5, 0, 512, 0x0400_0007),
            (10, 8, 4096, 0x0001_0107),
            (20, 16, 512, 0x2002_0007),
            (30, 0, 0, 0x0005_0007),
            (40, 24, 512, 0x0002_0001),
        ];
        let record =
            |(time, sector, bytes, action)| record(big_endian, time, sector, bytes, action);
        let bytes = records.map(record).concat();
        let expected = [
            (0, 0, 4096, 4096, Read),
            (10, 0, 8192, 512, Trim),
            (20, 0, 0, 0, Flush),
        ];
        assert_eq!(rows(&open(&bytes)), expected);
        assert_eq!(rows(&queued(&bytes).unwrap()), [(0, 0, 12_288, 512, Write)]);

        let cut = &bytes[..bytes.len() - 1];
        refusal_has(
            open_as(cut, None),
            &["record 5", "cut off", "on_error=skip"],
        );
        let skipping = open_with(cut, |options| options.skip_bad_lines = true);
        assert_eq!(rows(&skipping.unwrap()), expected);
        let shifted = [&bytes[..48], &bytes[49..]].concat();
        refusal_has(open_as(shifted, None), &["record 2", "magic"]);
        let huge = record((0, 0, (1 << 30) + 1, 0x0002_0007));
        refusal_has(open_as(huge, None), &["record 1", "1 GiB"]);
    }
}

#[test]
fn fio_has_files_syncs_and_runs_that_were_appended() {
    let run = "fio version 3 iolog\n1 a add\n2 a write 0 512\n3 a sync 0 0\n5 A trim 512 512\n";
    let expected = [
        (0, 1, 0, 512, Write),
        (1000, 1, 0, 0, Flush),
        (3000, 0, 512, 512, Trim),
    ];
    assert_eq!(rows(&open(run)), expected);
    // The second run's clock starts at the first's last stamp, 5 µs.
    let arrivals = requests(&open(run.repeat(2)))
        .into_iter()
        .map(|r| r.arrival_ns);
    assert!(arrivals.eq([0, 1000, 3000, 5000, 6000, 8000]));
    assert!(!open("fio version 2 iolog\na write 0 512\n").summary().timed);
    assert!(open(example("fio.v2.txt")).summary().timed);
    refusal_has(
        open_as("fio version 4 iolog\n", None),
        &["versions 2 and 3"],
    );
}

#[test]
fn etw_finds_columns_by_name_or_by_their_usual_places() {
    let old = example("etw.txt") + "DiskFlush, 3009008, a (1), 1, 0xfffffa80, 7, 1, 0x0\n";
    let expected = rows(&open(&old));
    assert_eq!(expected[3], (3_000_001_000, 0, 0, 0, Flush));
    let new = old
        .replace("IrpPtr", "CPU, IrpPtr")
        .replace("0xfffffa", "3, 0xfffffa");
    for text in [&old, &new] {
        assert_eq!(rows(&open(text)), expected);
        assert_eq!(
            rows(&open(text.split("EndHeader").last().unwrap())),
            expected
        );
    }
    assert_eq!(rows(&open(old.replace("log 1", "a;b;c;d;e;f"))), expected);
    // The read took so long that it began 0.5 ms before the clock did, and 9.5 ms before the write.
    let slow = rows(&open(old.replace("  500,", "1010000,")));
    assert_eq!((slow[0].4, slow[1].0), (Read, 9_500_000));
    refusal_has(
        open_as(old.replace("IOSize", "Bytes"), None),
        &["line 2", "IOSize"],
    );
}

#[test]
fn systor_leaves_out_requests_without_a_type() {
    let text = example("systor.txt") + "1456095149.0,,,2,0,512\n1456095150.0,0.1,,2,0,512\n";
    for text in [text.replace(',', "\t"), text] {
        let trace = open(text);
        assert_eq!(
            (trace.summary().requests, trace.summary().untyped_requests),
            (3, 2)
        );
    }
}

#[test]
fn fiu_processes_may_have_spaces_but_lines_may_not_run_together() {
    let text = example("fiu.txt");
    assert_eq!(
        rows(&open(text.replace("swapper", "Web Content"))),
        rows(&open(&text))
    );
    refusal_has(
        open_as(text.replacen('\n', "", 1), None),
        &["line 1", "field 3"],
    );
}

#[test]
fn cloudphysics_has_scsi_opcodes_of_every_length() {
    let line = |code| format!("1,7,{code},512,1\n");
    let trace = open(["08", "88", "0a", "8A", "35"].map(line).concat());
    let ops = requests(&trace).into_iter().map(|request| request.op);
    assert!(ops.eq([Read, Read, Write, Write, Flush]));
}

#[test]
fn a_requeue_undoes_a_dispatch_only_if_one_is_under_way() {
    for (actions, expected) in [
        ("RDC", &[0][..]),
        ("QRDCQRDCQRDC", &[0, 40, 80]),
        ("DRDCDC", &[0, 40]),
        ("DRRDRDCRDC", &[0, 80]),
        ("DDRDCC", &[0, 10]),
    ] {
        let events = || (0..).step_by(10).zip(actions.chars());
        let text = |(time, action)| format!("8,0 0 1 0.{time:09} 7 {action} W 1 + 1 [a]\n");
        let binary = |(time, action)| {
            let number = " Q....RDC".find(action).unwrap() as u64;
            record(false, time, 1, 512, 0x0002_0000 | number)
        };
        let tracepoint = |(time, action)| {
            let names = ["bio_queue", "rq_requeue", "rq_issue", "rq_complete"];
            let name = names["QRDC".find(action).unwrap()];
            format!("a-1 [0] 5.{time:09}: block_{name}: 8,0 W () 1 + 1 [a]\n")
        };
        for trace in [
            open(String::from_iter(events().map(text))),
            open(Vec::from_iter(events().flat_map(binary))),
            open(String::from_iter(events().map(tracepoint))),
        ] {
            let times = Vec::from_iter(timeline(&trace.streamed()).iter().map(|row| row.0));
            assert_eq!(times, expected, "{actions}");
        }
    }
}

/// Discards, as `Q 0 8`, to the sectors and sizes that are trimmed.
fn discards(events: &str) -> Result<Vec<(u64, u64)>> {
    let line = |(time, event): (usize, &str)| {
        let [action, sector, size] = event.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{event}");
        };
        format!("8,0 0 1 0.{time:09} 7 {action} DS {sector} + {size} [a]\n")
    };
    let trace = open_as(
        String::from_iter(events.split(", ").enumerate().map(line)),
        None,
    )?;
    Ok(rows(&trace)
        .iter()
        .map(|row| (row.2 / 512, row.3 / 512))
        .collect())
}

#[test]
fn a_merged_discard_trims_the_ranges_that_were_queued() {
    for (events, expected) in [
        ("Q 0 8, Q 800 16, D 0 24", &[(0, 8), (800, 16)][..]),
        (
            "Q 800 8, Q 0 8, D 800 16, R 800 16, D 800 16",
            &[(800, 8), (0, 8)],
        ),
        ("Q 8 8, Q 0 8, D 0 16", &[(0, 16)]),
        ("Q 0 24, D 8 16, D 0 8", &[(8, 16), (0, 8)]),
        ("Q 80 8, D 0 8, D 80 8", &[(0, 8), (80, 8)]),
        // Two processes, whose ranges were queued in turn.
        (
            "Q 0 8, Q 500 8, Q 50 8, Q 550 8, D 0 16, D 500 16",
            &[(0, 8), (500, 8), (50, 8), (550, 8)],
        ),
    ] {
        assert_eq!(discards(events).unwrap(), expected, "{events}");
    }
    let error = discards("Q 0 8, D 0 24").unwrap_err();
    assert!(error.to_string().contains("trace.event=queued"));
}

#[test]
fn a_discard_of_gigabytes_is_replayed_in_pieces() {
    const GIB: u64 = 1 << 21;
    let pieces = [(8, GIB - 8), (GIB, GIB), (2 * GIB, 8)];
    assert_eq!(discards(&format!("D 8 {}", 2 * GIB)).unwrap(), pieces);
    let merged = format!("Q 0 {GIB}, Q {} {GIB}, D 0 {}", 5 * GIB, 2 * GIB);
    assert_eq!(discards(&merged).unwrap(), [(0, GIB), (5 * GIB, GIB)]);
    let device = open(format!("op,offset,size\ntrim,0,{}\n", 30u64 << 40));
    assert_eq!(device.summary().trims, 30 << 10);
    let beyond = format!("op,offset,size\ntrim,0,{}\n", (1u64 << 48) + 1);
    refusal_has(open_as(beyond, None), &["line 2", "256 TiB"]);
}

#[test]
fn blktrace_version_8_has_a_wider_action_after_the_pid() {
    for big_endian in [false, true] {
        let record = |time: u64, action: u64, payload: u64| {
            let values = [
                0x6561_7408,
                1,
                time,
                16,
                4096,
                7,
                action,
                8 << 20 | 16,
                0,
                0,
                payload,
            ];
            let field = |(value, width): (u64, usize)| match big_endian {
                true => value.to_be_bytes()[8 - width..].to_vec(),
                false => value.to_le_bytes()[..width].to_vec(),
            };
            let fields = values.into_iter().zip([4, 4, 8, 8, 4, 4, 8, 4, 4, 2, 2]);
            Vec::from_iter(fields.flat_map(field).chain(vec![0; 12 + payload as usize]))
        };
        let records = [
            (1, 0x0400_0007, 5),
            (2, 0x0002_0007, 0),
            (9, 0x0001_0007, 0),
        ];
        let bytes = records
            .map(|(time, action, payload)| record(time, action, payload))
            .concat();
        let trace = open(&bytes);
        assert_eq!(
            rows(&trace),
            [(0, 0, 8192, 4096, Write), (7, 0, 8192, 4096, Read)]
        );
        assert_eq!(labels(&trace), ["8:16"]);
        refusal_has(
            open_as(&bytes[..bytes.len() - 1], None),
            &["record 3", "cut off"],
        );
    }
}

#[test]
fn what_is_no_request_is_passed_over() {
    for (name, lines) in [
        ("blkparse.txt", "discarded traces containing driver data\n"),
        ("fio.v3.txt", "3000600 disk.img sync_file_range 4096 0\n"),
        ("biosnoop.txt", "4.0 ? 0 R 18446744073709551615 0 0.1\n^C\n"),
        (
            "tracepoint.txt",
            "a-1 [0] 54.0: block_rq_issue: 8,0 N 36 (12 00 00) 0 + 0 [a]\n => submit_bio\n\
             \tffffffff81 submit_bio+0x1 ([kernel.kallsyms])\n",
        ),
    ] {
        assert_eq!(
            rows(&open(example(name) + lines)),
            rows(&open(example(name)))
        );
    }
}

#[test]
fn a_capture_that_lost_events_or_was_cut_off_is_refused() {
    for (name, line, expected) in [
        ("tracepoint.txt", "CPU:2 [LOST 120 EVENTS]", "lost"),
        (
            "tracepoint.txt",
            "a-1 [0] 54.0: block_rq_issue: 8,0 W 8192 () 8 + 1",
            "+ 16",
        ),
        (
            "tracepoint.txt",
            "a-1 [0] 54.0: block_rq_issue: 8,0 W 1 () x + 1 [a]",
            "(address)",
        ),
        (
            "tracepoint.txt",
            "a-1 [0] 5400: block_rq_issue: 8,0 W 1 () 8 + 1 [a]",
            "trace_clock",
        ),
        ("biosnoop.txt", "Possibly lost 12 samples", "lost"),
        (
            "biosnoop.txt",
            "4.0 Web Content 311 sda W 2048 40",
            "(SECTOR)",
        ),
    ] {
        refusal_has(open_as(example(name) + line, None), &[expected]);
    }
}

#[test]
fn biosnoop_counts_back_from_completions() {
    let text = "TIME(s) COMM PID DISK T SECTOR BYTES P QUE(ms) LAT(ms)\n\
                0.000000 Worker #2 7 sda W 1 512 R 0.00 1.00\n\
                0.002000 b 8 sdb R 2 512 S 4.00 0.50\n";
    assert_eq!(timeline(&open(text)), [(0, 1), (2_500_000, 2)]);
    assert_eq!(timeline(&queued(text).unwrap()), [(0, 2), (1_500_000, 1)]);
    let plain = example("biosnoop.txt");
    assert_eq!(
        rows(&open(plain.split_once('\n').unwrap().1)),
        rows(&open(&plain))
    );
    refusal_has(queued(example("biosnoop.txt")), &["biosnoop -Q"]);
}

#[test]
fn a_flush_flag_flushes_first_and_fua_stays_on_the_write() {
    // Out of order, so that the flag has to survive sorting.
    let text = "8,16 0 1 0.000000020 7 D WFS 2 + 1 [a]\n\
                8,16 0 2 0.000000010 7 D FWFS 1 + 1 [a]\n\
                8,16 0 3 0.000000030 7 D FWS 3 + 1 [a]\n";
    let table = "arrival_ns,op,offset,size\n20,WFS,1024,512\n10,FWFS,512,512\n30,FWS,1536,512\n";
    let binary = [(20, 2, 0x8002), (10, 1, 0x8006), (30, 3, 0x0006)]
        .map(|(time, sector, flags)| record(false, time, sector, 512, flags << 16 | 7));
    let expected = [
        (0, Flush, false),
        (0, Write, true),
        (10, Write, true),
        (20, Flush, false),
        (20, Write, false),
    ];
    for trace in [open(text), open(table), open(binary.concat())] {
        let flags = |trace: &TraceFile| {
            Vec::from_iter(requests(trace).iter().map(|r| (r.arrival_ns, r.op, r.fua)))
        };
        assert_eq!(flags(&trace), expected);
        assert_eq!(flags(&trace.streamed()), expected);
    }
    let digest = |text: &str| open(text).summary().digest.clone();
    assert_ne!(digest(text), digest(&text.replace(" WFS", " WS")));
}
