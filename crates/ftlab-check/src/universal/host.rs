//! The host's queue and the controller.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ftlab_drive::HOST;

use crate::record::span;
use crate::{Case, Record};

/// Every request finishes once, and enters the device in turn, as soon as there is room.
pub fn queue_depth(case: &Case, record: &Record) {
    assert_eq!(
        record.completions.len(),
        case.requests.len(),
        "requests finished"
    );
    let mut finishes = BinaryHeap::new();
    for (id, (done, request)) in (0..).zip(record.completions.iter().zip(&case.requests)) {
        assert_eq!((done.id, &done.request), (id, request));
        assert_eq!(
            done.pages,
            case.pages_of(request).len() as u64,
            "pages of {done:#?}"
        );
        let full = finishes.len() as u64 == case.settings[HOST].queue_depth;
        let Reverse(room_ns) = full.then(|| finishes.pop()).flatten().unwrap_or(Reverse(0));
        let due_ns = request.arrival_ns.max(room_ns);
        assert_eq!(done.start_ns, due_ns, "queue depth not kept: {done:#?}");
        finishes.push(Reverse(done.finish_ns));
    }
}

pub fn controller_first(case: &Case, record: &Record) {
    let accepted_ns = record.accepted_ns(case);
    for (done, &accepted_ns) in record.completions.iter().zip(&accepted_ns) {
        assert!(
            done.finish_ns >= accepted_ns,
            "skipped the controller: {done:#?}"
        );
    }
    for op in &record.operations {
        let earliest_ns = accepted_ns[op.request as usize].max(span(op).issue_ns);
        assert!(
            span(op).start_ns >= earliest_ns,
            "ran before its request: {op:#?}"
        );
    }
}
