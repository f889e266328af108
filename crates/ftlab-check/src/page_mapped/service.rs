//! What a request costs in data operations, and when it is acknowledged.

use ftlab_core::{Op, Request};
use ftlab_nand::{Cause, GEOMETRY, Lpn, OpKind, Operation, Owner};

use super::copies::{Copies, page};
use crate::record::span;
use crate::{Case, Record};

pub(super) fn serves_host(op: &Operation) -> bool {
    matches!(op.cause, Cause::Host | Cause::ReadModifyWrite)
}

pub(super) fn translates(op: &Operation) -> bool {
    matches!(op.cause, Cause::MapLoad | Cause::MapWriteBack)
}

fn bus_ns(op: &Operation) -> u64 {
    span(op).bus_ns.map_or(0, |(from, to)| to - from)
}

/// Every read of a page's data is of a live copy, and only the host's transfer part of a page.
pub fn live_and_whole(case: &Case, record: &Record) {
    let mut copies = Copies::at_start(case, record);
    let page_ns = case.transfer_ns(case.settings[GEOMETRY].page_size);
    for (done, ops) in record.by_request() {
        let moves_data = |op: &&Operation| op.kind != OpKind::Erase && op.cause != Cause::OobRead;
        for op in ops.iter().filter(moves_data) {
            let (page, owner) = page(op);
            if (op.kind, op.cause) != (OpKind::Read, Cause::Host) {
                assert_eq!(bus_ns(op), page_ns, "transferred part of a page: {op:#?}");
            }
            if op.kind == OpKind::Program {
                copies.program(op);
            } else {
                assert_eq!(
                    copies.place(owner),
                    Some((op.block, page)),
                    "stale read: {op:#?}"
                );
            }
        }
        copies.trim(case, &done.request);
    }
}

/// With no buffer, each request does the reads and programs that its pages call for.
pub fn data_operations(case: &Case, record: &Record) {
    let mut copies = Copies::at_start(case, record);
    for (done, ops) in record.by_request() {
        let mut expected = called_for(case, &copies, &done.request);
        let mut found = Vec::new();
        for op in ops {
            if serves_host(op) {
                found.push((op.kind, op.cause, page(op).1, bus_ns(op)));
                let in_time = span(op).end_ns <= done.finish_ns;
                assert!(in_time, "{done:#?} was acknowledged before {op:#?}");
            }
            if op.kind == OpKind::Program {
                copies.program(op);
            }
        }
        // There, pages that need no load go ahead of those that do.
        if case.has_queues() {
            expected.sort_by_key(|op| op.2.number());
            found.sort_by_key(|op| op.2.number());
        }
        assert_eq!(found, expected, "data operations of {done:#?}");
        copies.trim(case, &done.request);
    }
}

fn called_for(case: &Case, copies: &Copies, request: &Request) -> Vec<(OpKind, Cause, Owner, u64)> {
    let page_size = case.settings[GEOMETRY].page_size;
    let (page_ns, mut ops) = (case.transfer_ns(page_size), Vec::new());
    for (lpn, bytes) in case.pages_of(request) {
        let owner = Owner::Data(Lpn(lpn));
        let program = (OpKind::Program, Cause::Host, owner, page_ns);
        // A request as long as the device can end in the page where it began.
        let holds_data = copies.place(owner).is_some() || ops.contains(&program);
        match request.op {
            Op::Read if holds_data => {
                ops.push((OpKind::Read, Cause::Host, owner, case.transfer_ns(bytes)));
            }
            Op::Write if holds_data && bytes < page_size => {
                ops.extend([
                    (OpKind::Read, Cause::ReadModifyWrite, owner, page_ns),
                    program,
                ]);
            }
            Op::Write => ops.push(program),
            Op::Read | Op::Trim | Op::Flush => {}
        }
    }
    ops
}

/// A request ends with its own reads and programs, and waits for nothing else but translation.
pub fn acknowledgements(case: &Case, record: &Record) {
    let mut translated_ns = 0;
    for ((done, ops), accepted_ns) in record.by_request().zip(record.accepted_ns(case)) {
        let end_of = |which: fn(&Operation) -> bool, from_ns| {
            let ends = ops.iter().filter(|op| which(op)).map(|op| span(op).end_ns);
            ends.fold(from_ns, u64::max)
        };
        translated_ns = end_of(translates, translated_ns);
        let served_ns = end_of(translates, end_of(serves_host, accepted_ns));
        assert!(
            done.finish_ns >= served_ns,
            "acknowledged before {served_ns}: {done:#?}"
        );
        let latest_ns = served_ns.max(translated_ns);
        assert!(
            done.finish_ns <= latest_ns,
            "acknowledged after {latest_ns}: {done:#?}"
        );
    }
}
