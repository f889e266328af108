//! What holds only for schemes that map blocks, judged from the log of operations.

use std::collections::{HashMap, HashSet};

use ftlab_core::Op;
use ftlab_ftl::SCHEME;
use ftlab_nand::{Cause, GEOMETRY, OpKind, Operation, Owner, Ppn};
use ftlab_schemes::{GROUPS, LOGS};

use crate::page_mapped::copies::page;
use crate::page_mapped::{order, service};
use crate::record::span;
use crate::{Case, Record};

pub fn check(case: &Case, record: &Record) {
    service::live_and_whole(case, record);
    service::data_operations(case, record);
    order::copies(case, record);
    requests_wait_for_their_work(record);
    data_after_records(record);
    if case.settings[SCHEME].name() == "superblock" {
        groups_within_their_blocks(case, record);
    } else {
        merges_keep_offsets(case, record);
    }
    logs_within_their_share(case, record);
}

/// Only a trim leaves an erase behind.
fn requests_wait_for_their_work(record: &Record) {
    for (done, ops) in record.by_request() {
        for op in ops {
            let is_left = done.request.op == Op::Trim && op.kind == OpKind::Erase;
            let in_time = is_left || span(op).end_ns <= done.finish_ns;
            assert!(in_time, "{done:#?} was acknowledged before {op:#?}");
        }
    }
}

/// A request reads OOB records in turn, and touches no page before those read so far.
fn data_after_records(record: &Record) {
    for (_, ops) in record.by_request() {
        let mut known_ns = 0;
        for op in ops.iter().filter(|op| op.cause != Cause::Merge) {
            assert!(
                span(op).start_ns >= known_ns,
                "ran before its look-up: {op:#?}"
            );
            if op.cause == Cause::OobRead {
                known_ns = span(op).end_ns;
            }
        }
    }
}

fn merges_keep_offsets(case: &Case, record: &Record) {
    let is_pure = case.settings[SCHEME].name() == "block";
    for op in record
        .operations
        .iter()
        .filter(|op| op.kind == OpKind::Program)
    {
        let (place, owner) = page(op);
        let is_home = place == owner.number() % case.settings[GEOMETRY].pages;
        let is_logged = op.cause == Cause::Host && !is_pure;
        assert!(is_home || is_logged, "away from its offset: {op:#?}");
    }
}

/// Each block that is not erased, and the logical blocks that have had pages in it.
type Held = HashMap<u64, HashSet<u64>>;

fn after_each_request(case: &Case, record: &Record, mut judge: impl FnMut(&Held)) {
    let (geometry, mut held) = (case.geometry(), Held::new());
    let lbn = |owner: Owner| owner.number() / geometry.pages_per_block();
    for (ppn, owner) in (0..).zip(&record.owners) {
        if let Some(owner) = owner {
            let (block, _) = geometry.block_and_page(Ppn(ppn));
            held.entry(block.0).or_default().insert(lbn(*owner));
        }
    }
    for (_, ops) in record.by_request() {
        let changes = |op: &&Operation| op.kind != OpKind::Read;
        let mut has_grown = false;
        for op in ops.iter().filter(changes) {
            match op.page {
                Some((_, owner)) => {
                    has_grown |= held.entry(op.block.0).or_default().insert(lbn(owner))
                }
                None => _ = held.remove(&op.block.0),
            }
        }
        if has_grown {
            judge(&held);
        }
    }
}

fn groups_within_their_blocks(case: &Case, record: &Record) {
    let (size, updates) = (
        case.settings[GROUPS].group_blocks,
        case.settings[GROUPS].group_updates,
    );
    after_each_request(case, record, |held| {
        let mut blocks = HashMap::<u64, u64>::new();
        for lbns in held.values() {
            let groups: HashSet<_> = lbns.iter().map(|lbn| lbn / size).collect();
            assert_eq!(groups.len(), 1, "superblocks share a block: {lbns:?}");
            groups
                .into_iter()
                .for_each(|group| *blocks.entry(group).or_default() += 1);
        }
        assert!(
            blocks.values().all(|&count| count <= size + updates),
            "{blocks:?}"
        );
    });
}

/// No more blocks are in use than the logical ones and the log's, and one is always free.
fn logs_within_their_share(case: &Case, record: &Record) {
    let geometry = case.geometry();
    let logical = geometry
        .logical_pages()
        .div_ceil(geometry.pages_per_block());
    let share = case.settings[LOGS].log_share.unwrap_or(1.0);
    let share = (share * geometry.blocks() as f64).round() as u64;
    let (logs, is_shared) = match case.settings[SCHEME].name() {
        "block" => (0, false),
        "nftl" => (logical, false),
        "bast" => (share.max(1), false),
        "superblock" => (share.max(1), true),
        "fast" => (share.max(2), true),
        _ => (share.max(3), true),
    };
    let most = (logical + logs).min(geometry.blocks() - 1);
    after_each_request(case, record, |held| {
        assert!(
            held.len() as u64 <= most,
            "{} blocks in use, of {most}",
            held.len()
        );
        let is_mixed = held.values().any(|lbns| lbns.len() > 1);
        assert!(
            is_shared || !is_mixed,
            "logical blocks share a block: {held:?}"
        );
    });
}
