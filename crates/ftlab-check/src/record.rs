//! A verified run of a case, and all that it showed.

use ftlab_core::Result;
use ftlab_drive::{CONTROLLER, Completion, Drive, HOST};
use ftlab_ftl::buffer::BUFFER;
use ftlab_nand::{OpCounts, OpKind, Operation, Owner, Ppn};
use ftlab_schemes::{PCM_READS, PCM_WRITES};
use ftlab_timing::Span;

use crate::Case;

/// Instants at which something happens, for each operation or request, that count as a hang.
const MOST_STEPS: u64 = 16;

#[derive(Clone)]
pub struct Record {
    /// Whose live copy each physical page held when the drive started.
    pub owners: Vec<Option<Owner>>,
    /// In order of issue.
    pub operations: Vec<Operation>,
    /// In order of submission.
    pub completions: Vec<Completion>,
    pub counts: OpCounts,
    /// The most of `mapping.cache` that was seen in use.
    pub most_cached_bytes: u64,
}

impl Record {
    /// Panics on a stale read, a broken NAND rule, a stall or a want of free blocks.
    pub fn of(case: &Case) -> Self {
        Self::run(case).unwrap_or_else(|error| panic!("{error}"))
    }

    fn run(case: &Case) -> Result<Self> {
        let mut drive = case.aged_drive()?;
        drive.start(true)?;
        let owners = (0..case.geometry().raw_pages())
            .map(|ppn| drive.flash().live_owner(Ppn(ppn)))
            .collect();
        let (mut operations, mut most_cached_bytes) = (Vec::new(), 0);
        for &request in &case.requests {
            drive.submit(request)?;
            most_cached_bytes = most_cached_bytes.max(cached_bytes(&drive));
            operations.extend(std::iter::from_fn(|| drive.take_operation()));
        }
        drain(case, &mut drive)?;
        most_cached_bytes = most_cached_bytes.max(cached_bytes(&drive));
        if case.settings[HOST].flush_at_end {
            drive.empty_ram()?;
            drain(case, &mut drive)?;
            let buffer = drive.status().buffer;
            assert!(
                buffer.is_none_or(|left| left.dirty_pages == 0),
                "dirty after a flush"
            );
        }
        drive.audit(&mut || Ok(()))?;
        operations.extend(std::iter::from_fn(|| drive.take_operation()));
        let mut completions: Vec<_> = drive.take_finished().collect();
        completions.sort_by_key(|done| done.id);
        Ok(Self {
            owners,
            operations,
            completions,
            counts: drive.flash().counts().clone(),
            most_cached_bytes,
        })
    }

    pub fn collected(&self) -> bool {
        self.operations.iter().any(|op| op.kind == OpKind::Erase)
    }

    /// Each request's operations.
    pub(crate) fn by_request(&self) -> impl Iterator<Item = (&Completion, &[Operation])> {
        let mut rest = &self.operations[..];
        self.completions.iter().map(move |done| {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|op| op.request <= done.id));
            (done, own)
        })
    }

    /// When the controller, which takes one request at a time, was through with each.
    pub(crate) fn accepted_ns(&self, case: &Case) -> Vec<u64> {
        let mut free_ns = 0;
        let accept = |done: &Completion| {
            free_ns = done.start_ns.max(free_ns) + case.settings[CONTROLLER].command;
            free_ns
        };
        self.completions.iter().map(accept).collect()
    }
}

fn cached_bytes(drive: &Drive) -> u64 {
    let status = drive.status();
    status.cached_map_bytes + status.buffer.map_or(0, |buffer| buffer.bytes)
}

fn drain(case: &Case, drive: &mut Drive) -> Result<()> {
    let mut steps = 0;
    while drive.step()? {
        steps += 1;
        let (counts, tally) = (drive.flash().counts(), &drive.flash().tally);
        let issued = [OpKind::Read, OpKind::Program, OpKind::Erase].map(|kind| counts.total(kind));
        let copies = tally.ram_ns as u64 / case.settings[BUFFER].access.max(1);
        let others = copies
            + tally.counted(PCM_READS)
            + tally.counted(PCM_WRITES)
            + case.requests.len() as u64;
        let work = issued.iter().sum::<u64>() + others;
        assert!(steps <= MOST_STEPS * work, "the clock runs on and on");
    }
    Ok(())
}

pub(crate) fn span(op: &Operation) -> Span {
    op.span.expect("a timed operation has times")
}
