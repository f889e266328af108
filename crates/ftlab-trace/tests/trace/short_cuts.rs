//! Long files in a format's usual spelling, against the same lines spelt so as to need its parser.

use ftlab_core::Rng;

use crate::*;

/// Seeded lines, some of them unusual: out of order, empty, on rare devices, or no request at all.
fn lines(format: &str) -> Vec<String> {
    let mut rng = Rng::new(7, 0);
    let line = |number: u64| {
        let time = 1_000_000 + number * 977 - rng.below(2) * rng.below(1500);
        let device = [0, 0, 3, 17, 1023, 1024, 70_000][rng.below(7) as usize];
        let (address, size) = (rng.below(1 << 40) >> rng.below(40), rng.below(300));
        let (op, whole, fraction) = (rng.below(2) as usize, time / 1000, time % 1000);
        let host = ["hm", "HM", "src1"][(number / 5 % 3) as usize];
        let (letter, word) = (["w", "R"][op], ["Write", "Read"][op]);
        match format {
            _ if number % 997 == 500 => "# a comment".into(),
            _ if number % 9001 == 9000 => "1 2 damaged".into(),
            "mqsim" => format!("{time} {device} {address} {size} {op}"),
            "disksim" => format!("{whole}.{fraction:03} {device} {address} {size} {op}"),
            "spc" => format!("{device},{address},{size},{letter},{whole}.{fraction:03}"),
            _ => format!("1281663720{time:08},{host},{device},{word},{address},{size},41"),
        }
    };
    (0..9200).map(line).collect()
}

#[test]
fn usual_lines_give_the_requests_summary_and_errors_that_the_parser_gives() {
    for format in ["mqsim", "disksim", "spc", "msr"] {
        let lines = lines(format);
        let units = open(example(&format!("{format}.txt"))).summary().units;
        let skipping = Options {
            skip_bad_lines: true,
            // The format's own, which keep the short cut and settle any doubt.
            time_unit: Some(units.time),
            offset_unit: Some(units.offset),
            size_unit: Some(units.size),
            ..Options::default()
        };
        let read = |ending: &str| {
            let text = lines.join(ending);
            let open = |options: &Options| TraceFile::from_bytes("t", text.as_bytes(), options);
            let error = open(&Options::default()).unwrap_err().to_string();
            let trace = open(&skipping).unwrap();
            (error, trace.summary().clone(), requests(&trace))
        };
        // No short cut takes a line that ends in a lone CR.
        let parsed = read("\r");
        assert!(parsed.0.contains("line 9001:"), "{}", parsed.0);
        assert!(parsed.1.out_of_order > 0 && parsed.1.empty_requests > 0);
        assert!(read("\n") == parsed && read("\r\n") == parsed, "{format}");
    }
}

#[test]
fn a_trace_too_long_for_memory_is_kept_as_its_file_would_be_read_again() {
    let mut rng = Rng::new(1, 0);
    let line = |number| format!("{number}000 {} {} 8 1\n", rng.below(3), rng.below(1 << 50));
    let trace = open((0..100_000).map(line).collect::<String>());
    let kept = requests(&trace);
    assert_eq!(kept.len(), 100_000);
    assert!(kept == requests(&trace.streamed()));
}
