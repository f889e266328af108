//! The order that data requires when several mapping units share a flash page. The log names only
//! one unit of each operation, so an untimed twin of the drive says where the others went.

use std::collections::HashMap;

use ftlab_drive::Drive;
use ftlab_nand::{Cause, Lpn, OpKind, Operation, TIMING};

use super::copies::page;
use super::service::{serves_host, translates};
use crate::record::span;
use crate::{Case, Record};

/// A look at the whole map is slow, so only so many requests that move units are followed.
const MOST_FOLLOWED: usize = 100;

/// A block, and a flash page in it.
type Place = (u64, u64);

fn place_of(op: &Operation) -> Place {
    (op.block.0, page(op).0)
}

fn places(drive: &Drive) -> Vec<Option<Place>> {
    let geometry = drive.flash().geometry();
    let place = |lpn| {
        let ppn = drive.locate(Lpn(lpn)).expect("the scheme shows its map")?;
        let (block, unit) = geometry.block_and_page(ppn);
        Some((block.0, unit / geometry.units_per_page()))
    };
    (0..geometry.logical_pages()).map(place).collect()
}

fn reads_old_data(op: &Operation) -> bool {
    use Cause::{DataCollection, ReadModifyWrite, WearLevelling};
    op.kind == OpKind::Read && matches!(op.cause, DataCollection | WearLevelling | ReadModifyWrite)
}

/// A flash page is programmed after the read of each unit that was copied into it, and of the old
/// data under a partial write. Gives the number of units followed.
pub fn copies(case: &Case, record: &Record) -> usize {
    let mut untimed = case.settings.clone();
    untimed[TIMING].enabled = false;
    let mut twin = Drive::new(&untimed, case.filled, false).unwrap();
    for request in &case.ageing {
        twin.precondition(request).unwrap();
    }
    twin.start(false).unwrap();
    // For the pages that are still filling.
    let mut ready_ns = HashMap::<Place, u64>::new();
    let (mut requests, mut units) = (0, 0);
    for (done, ops) in record.by_request() {
        let is_followed = requests < MOST_FOLLOWED && ops.iter().any(reads_old_data);
        let before = is_followed.then(|| places(&twin));
        twin.submit(done.request).unwrap();
        let (mut sensed, mut programmed) = (HashMap::new(), HashMap::new());
        for op in ops {
            if op.kind == OpKind::Erase {
                programmed.retain(|at: &Place, _| at.0 != op.block.0);
            } else if op.kind == OpKind::Program {
                let ready_ns = ready_ns.remove(&place_of(op)).unwrap_or(0);
                assert!(
                    span(op).start_ns >= ready_ns,
                    "ran before a read that ends at {ready_ns}: {op:#?}"
                );
                programmed.insert(place_of(op), op);
            } else if reads_old_data(op) {
                let is_partial = op.cause == Cause::ReadModifyWrite;
                sensed
                    .entry((place_of(op), is_partial))
                    .or_insert(span(op).end_ns);
            }
        }
        let Some(before) = before else { continue };
        requests += 1;
        let own = case.pages_of(&done.request);
        for (lpn, moved) in (0..).zip(before.into_iter().zip(places(&twin))) {
            let (Some(from), Some(to)) = moved else {
                continue;
            };
            let read_ns = match own.iter().any(|page| page.0 == lpn) {
                _ if from == to => continue,
                false => *sensed
                    .get(&(from, false))
                    .expect("a unit moved, and its page was not read"),
                true if own.len() == 1 && sensed.contains_key(&(from, true)) => {
                    sensed[&(from, true)]
                }
                true => continue,
            };
            units += 1;
            if let Some(op) = programmed.get(&to) {
                assert!(
                    span(op).start_ns >= read_ns,
                    "ran before unit {lpn} was read, at {read_ns}: {op:#?}"
                );
            } else {
                let ready_ns = ready_ns.entry(to).or_default();
                *ready_ns = read_ns.max(*ready_ns);
            }
        }
    }
    units
}

/// A request reads its translation pages in turn, and ends after all of its reads. If it is for
/// one unit, that unit's data is read after them.
pub fn reads(record: &Record) {
    for (done, ops) in record.by_request() {
        let mut translated_ns = 0;
        let is_awaited = |op: &&Operation| translates(op) || serves_host(op);
        for op in ops
            .iter()
            .filter(|op| op.kind == OpKind::Read)
            .filter(is_awaited)
        {
            let may_overlap = serves_host(op) && done.pages > 1;
            assert!(
                may_overlap || span(op).start_ns >= translated_ns,
                "ran before a translation that ends at {translated_ns}: {op:#?}"
            );
            assert!(
                span(op).end_ns <= done.finish_ns,
                "{done:#?} was acknowledged before {op:#?}"
            );
            if translates(op) {
                translated_ns = span(op).end_ns;
            }
        }
    }
}
