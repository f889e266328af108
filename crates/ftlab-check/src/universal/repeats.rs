//! What must not change when a case is run again.

use ftlab_ftl::buffer::BUFFER;
use ftlab_nand::{Operation, TIMING};
use ftlab_timing::Span;

use crate::record::span;
use crate::{Case, Record};

fn assert_same_operations(first: &Record, second: &Record, when: &str) {
    let what = |op: &Operation| (op.id, op.request, op.kind, op.cause, op.block, op.page);
    assert_eq!(
        first.operations.len(),
        second.operations.len(),
        "operations {when}"
    );
    for (a, b) in first.operations.iter().zip(&second.operations) {
        assert_eq!(what(a), what(b), "another operation {when}");
    }
}

pub fn same_again(case: &Case, record: &Record) {
    let again = Record::of(case);
    assert_same_operations(record, &again, "in a repeat");
    let times = |at: Span| (at.start_ns, at.end_ns, at.bus_ns, at.waited_for, at.blocker);
    for (a, b) in record.operations.iter().zip(&again.operations) {
        assert_eq!(
            times(span(a)),
            times(span(b)),
            "times of {} in a repeat",
            a.id
        );
    }
    for (a, b) in record.completions.iter().zip(&again.completions) {
        assert_eq!(a.finish_ns, b.finish_ns, "request {} in a repeat", a.id);
    }
}

/// Only merged loads, idle work and reads from page buffers depend on the clock.
pub fn same_untimed(case: &Case, record: &Record, untimed: &Record) {
    let reads_buffers = case.settings[TIMING].read_from_buffers && case.geometry().packs_units();
    if !case.has_queues() && !case.settings[BUFFER].idle_flush && !reads_buffers {
        assert_same_operations(record, untimed, "with timing off");
    }
}
