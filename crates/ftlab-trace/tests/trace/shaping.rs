//! Windows, choices, pace and repeats, against requests picked out by hand.

use ftlab_core::Op;
use ftlab_trace::Shape;

use crate::*;

/// Writes of 4 KiB to sectors 1, 3 and 4, and reads of 2 and 5, 10 ns apart.
const TRACE: &str = "100 7 1 8 0\n110 9 2 8 1\n120 9 3 8 0\n130 7 4 8 0\n140 7 5 8 1\n";

type Set = fn(&mut Shape);

fn shaped(set: Set) -> Result<TraceFile> {
    open_with(TRACE, |options| set(&mut options.shape))
}

#[test]
fn each_way_of_shaping() {
    let cases: [(Set, &[(u64, u64)]); 8] = [
        (|it| it.start_ns = 25, &[(0, 4), (10, 5)]),
        (
            |it| (it.start_ns, it.duration_ns) = (10, Some(20)),
            &[(0, 2), (10, 3)],
        ),
        (|it| it.volumes = Some(vec!["9".into()]), &[(0, 2), (10, 3)]),
        (|it| it.ops = Some(vec![Op::Read]), &[(0, 2), (30, 5)]),
        (
            |it| (it.ops, it.limit) = (Some(vec![Op::Write]), Some(2)),
            &[(0, 1), (20, 3)],
        ),
        (
            |it| it.speed = 2.5,
            &[(0, 1), (4, 2), (8, 3), (12, 4), (16, 5)],
        ),
        (
            |it| (it.limit, it.repeat) = (Some(2), 2),
            &[(0, 1), (10, 2), (20, 1), (30, 2)],
        ),
        (
            |it| it.until_written = Some(3 * 4096 + 1),
            &[(0, 1), (10, 2), (20, 3), (30, 4), (40, 5), (50, 1)],
        ),
    ];
    for (set, expected) in cases {
        let trace = shaped(set).unwrap();
        assert_eq!(timeline(&trace), expected);
        assert_eq!(trace.summary().requests, expected.len() as u64);
        assert_eq!(trace.summary().span_ns, expected[expected.len() - 1].0);
        assert_eq!(timeline(&trace.streamed()), expected);
    }
}

#[test]
fn the_summary_is_that_of_a_file_with_just_those_requests() {
    let trace = shaped(|it| it.volumes = Some(vec!["9".into()])).unwrap();
    assert_eq!(trace.summary(), open("0 9 2 8 1\n10 9 3 8 0\n").summary());
}

#[test]
fn a_shape_that_cannot_be_names_its_setting() {
    let cases: [(Set, &str); 6] = [
        (|it| it.start_ns = 41, "trace.start"),
        (
            |it| it.volumes = Some(vec!["8".into()]),
            "trace.select to some of 7, 9",
        ),
        (|it| it.ops = Some(vec![Op::Trim]), "trace.keep"),
        (
            |it| (it.ops, it.until_written) = (Some(vec![Op::Read]), Some(1)),
            "no writes",
        ),
        (|it| it.repeat = 1_000_000_000_000, "10^12"),
        (|it| it.speed = 1e-18, "100 years"),
    ];
    for (set, expected) in cases {
        refusal_has(shaped(set), &[expected]);
    }
}
