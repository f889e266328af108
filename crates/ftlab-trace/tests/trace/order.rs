//! Sorting, and timestamps too wild to sort.

use ftlab_core::Rng;
use ftlab_trace::{Join, TimeUnit};

use crate::*;

const DAY: u64 = 86_400_000_000_000;

/// Line n is at sector n.
fn stamped(times: &[u64]) -> String {
    let line = |(index, time)| format!("{time} 0 {index} 8 0\n");
    times.iter().enumerate().map(line).collect()
}

#[track_caller]
fn is_sorted_stably(times: &[u64]) {
    let earliest = times.iter().min().unwrap();
    let mut expected: Vec<_> = times.iter().map(|time| time - earliest).zip(0..).collect();
    expected.sort();
    let sorted =
        |it: &mut Options| (it.time_unit, it.join) = (Some(TimeUnit::Nano), Some(Join::Merge));
    let trace = open_with(stamped(times), sorted).unwrap();
    assert!(timeline(&trace) == expected);
    assert!(timeline(&trace.streamed()) == expected);
}

#[test]
fn disorder_of_any_reach_is_sorted_and_ties_keep_their_order() {
    let mut rng = Rng::new(1, 0);
    for reach in [2, 100, 5000, 1_000_000] {
        let times: Vec<_> = (0..20_000)
            .map(|index| index / 4 + rng.below(reach))
            .collect();
        is_sorted_stably(&times);
    }
}

#[test]
fn more_disorder_than_memory_may_hold_is_sorted_on_disk() {
    is_sorted_stably(&Vec::from_iter(
        (0..1_100_000).map(|index| index * 7919 % 1000),
    ));
}

#[test]
fn a_shuffled_file_has_the_digest_of_the_sorted_one() {
    let trace = open("9 1 0 8 0\n2 0 8 8 1\n");
    assert_eq!(
        trace.summary().digest,
        open("2 0 8 8 1\n9 1 0 8 0\n").summary().digest
    );
    assert_eq!(
        (trace.summary().out_of_order, trace.summary().disorder_ns),
        (1, 7)
    );
}

#[test]
fn a_wild_time_is_a_bad_line_wherever_it_stands() {
    let base = 15_000 * DAY;
    for (wild, distance) in [
        (0, "41.1 years before"),
        (base + 99_000 + 3 * DAY, "3.0 days after"),
    ] {
        for at in [0, 50, 100] {
            let mut times: Vec<_> = (0..100).map(|n| base + n * 1000).collect();
            times.insert(at, wild);
            let (text, line) = (stamped(&times), format!("line {}:", at + 1));
            let expected = [&line, "field 1 (time)", distance, "trace.on_error=skip"];
            refusal_has(open_as(&text, None), &expected);
            let trace = open_with(&text, |options| options.skip_bad_lines = true).unwrap();
            assert_eq!(
                (trace.summary().span_ns, trace.summary().skipped_lines),
                (99_000, 1)
            );
            assert_eq!(requests(&trace.streamed()).len(), 100);
            let trace = open_with(&text, |options| options.max_pause_ns = Some(base));
            assert_eq!(trace.unwrap().summary().requests, 101);
        }
    }
}

#[test]
fn real_pauses_are_believed() {
    let two_bursts: Vec<_> = (0..100).chain(30 * DAY..30 * DAY + 10).collect();
    let sparse: Vec<_> = (0..1000).map(|index| index * 5 * DAY).collect();
    for times in [two_bursts, sparse, vec![0, 1, 7 * DAY]] {
        assert_eq!(
            open(stamped(&times)).summary().span_ns,
            times[times.len() - 1]
        );
    }
    refusal_has(open_as(stamped(&[0, 40_000 * DAY]), None), &["100 years"]);
}

fn in_ms(times: impl IntoIterator<Item = u64>, join: Option<Join>) -> Result<Vec<u64>> {
    let times = Vec::from_iter(times.into_iter().map(|time| time * 1_000_000));
    let trace = open_with(stamped(&times), |it| it.join = join)?;
    assert_eq!(
        requests(&trace),
        requests(&open_with(stamped(&times), |it| it.join = join)?.streamed())
    );
    Ok(timeline(&trace)
        .iter()
        .map(|row| row.0 / 1_000_000)
        .collect())
}

#[test]
fn parts_of_a_file_that_each_start_at_zero_follow_each_other() {
    let parts = [0, 10, 20, 0, 2, 4, 0, 1];
    assert_eq!(in_ms(parts, None).unwrap(), [0, 10, 20, 30, 32, 34, 36, 37]);
    assert_eq!(
        in_ms(parts, Some(Join::Merge)).unwrap(),
        [0, 0, 0, 1, 2, 4, 10, 20]
    );
    let long = (0..5000).chain(0..5000);
    assert!(in_ms(long, None).unwrap().into_iter().eq(0..10_000));
    // One line out of place is no new part.
    assert_eq!(in_ms([0, 1, 2, 0, 3], None).unwrap(), [0, 0, 1, 2, 3]);
    assert_eq!(
        in_ms([0, 1, 2, 0], Some(Join::Append)).unwrap(),
        [0, 0, 1, 2]
    );
}

#[test]
fn parts_that_start_near_zero_are_asked_about() {
    let parts = || (1..30).chain(2..30);
    let error = in_ms(parts(), None).unwrap_err().to_string();
    assert!(error.contains("from 0.029 s to 0.002 s") && error.contains("trace.join=append"));
    assert!(
        in_ms(parts(), Some(Join::Append))
            .unwrap()
            .into_iter()
            .eq(0..57)
    );
    // Volumes that were joined, on a clock that began long before.
    assert_eq!(in_ms((1000..1030).chain(1000..1030), None).unwrap()[59], 29);
}
