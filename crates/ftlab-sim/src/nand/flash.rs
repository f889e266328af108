//! What an FTL calls: read, program and erase. State changes at once; the ticket tells when.

use super::cells::Cells;
use super::journal::Journal;
use super::power::{Armed, Effect};
use super::timed::{self, ChipTiming, Times};
use super::units::Units;
use super::{
    Block, BlockId, BufferCounts, Cause, Content, Fill, Geometry, Lpn, OpCounts, OpKind, Operation,
    Owner, PageCounts, Ppn, Tally, Tpn,
};
use crate::timing::{Meter, Ticket, Timeline};
use crate::{Error, Result};

/// What the verifier is told of.
#[derive(Clone, Copy)]
pub(crate) enum Seen {
    Delivered(Lpn, Content),
    MapRead(Tpn, Content),
    MapWritten(Tpn, Content),
}

pub struct Flash {
    pub timeline: Timeline,
    pub tally: Tally,
    pub(crate) buffer_counts: BufferCounts,
    pub(super) geometry: Geometry,
    pub(super) times: Times,
    pub(super) cells: Cells,
    pub(super) counts: OpCounts,
    pub(super) issued: u64,
    /// The request being served, and the ticket that all of its operations wait for.
    pub(super) request: (u64, Ticket),
    pub(super) in_background: bool,
    pub(super) delivered: u64,
    /// Whether any page delivered for the request held data.
    pub(super) has_found: bool,
    pub(super) unwritten_reads: u64,
    /// Where reads are delivered while a write buffer stands in for the host.
    pub(super) intercepted: Option<Vec<(Lpn, Option<Content>)>>,
    /// Pages that the buffer only moves to complete a block, in rising order.
    pub(super) padding: Vec<Lpn>,
    pub(super) seen: Option<Vec<Seen>>,
    pub(super) journal: Option<Journal>,
    /// The id of the first operation that is counted.
    pub(super) first_counted: u64,
    pub(super) armed: Option<Box<Armed>>,
    /// Only if several mapping units share a flash page.
    pub(super) units: Option<Box<Units>>,
    /// The pages that have just been moved in one run: where each was, and its packed owner.
    pub(super) carried: Vec<(u64, u64)>,
}

impl Flash {
    pub(crate) fn new(geometry: &Geometry, timing: &ChipTiming, verify: bool) -> Self {
        Self {
            timeline: timed::timeline(geometry, timing),
            tally: Tally::default(),
            buffer_counts: BufferCounts::default(),
            geometry: *geometry,
            times: Times::new(geometry, timing),
            cells: Cells::new(geometry, Fill::new(geometry, 0, 0, false), verify),
            counts: OpCounts::default(),
            issued: 0,
            request: (0, Ticket::DONE),
            in_background: false,
            delivered: 0,
            has_found: false,
            unwritten_reads: 0,
            intercepted: None,
            padding: Vec::new(),
            seen: verify.then(Vec::new),
            journal: None,
            first_counted: 1,
            armed: None,
            units: None,
            carried: Vec::new(),
        }
    }

    /// Starts from a filled drive. Only before the first operation; after a power cut it does nothing.
    pub fn preload(&mut self, fill: Fill) {
        match &mut self.armed {
            Some(armed) if armed.was_cut => return,
            Some(armed) => armed.preload(&self.geometry, fill),
            None => {}
        }
        self.cells = Cells::new(&self.geometry, fill, self.seen.is_some());
    }

    #[inline]
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub fn block(&self, id: BlockId) -> Block {
        self.cells.block(id)
    }

    /// Hints that a page is about to be read or dropped.
    #[inline(always)]
    pub fn prefetch_block(&self, ppn: Ppn) {
        self.cells.prefetch_block(ppn);
    }

    /// Whether most reads that wait for nothing need no record of their block.
    #[inline]
    pub fn is_as_filled(&self) -> bool {
        self.cells.has_intact_blocks()
    }

    /// Hints, further, that it is about to be dropped.
    #[inline(always)]
    pub fn prefetch_page(&self, ppn: Ppn) {
        self.cells.prefetch_page(ppn);
    }

    /// Whose page this is, if it is live.
    #[inline]
    pub fn live_owner(&self, ppn: Ppn) -> Option<Owner> {
        (!self.cells.is_dead(ppn) && self.cells.is_programmed(ppn)).then(|| self.cells.owner(ppn))
    }

    /// What a live page holds, at no cost: for audits, not for serving requests.
    pub fn peek(&self, ppn: Ppn, owner: Owner) -> Result<Content> {
        if !self.cells.is_programmed(ppn) || self.live_owner(ppn) != Some(owner) {
            return Err(Error::fault(format!(
                "verification failed: {owner:?} is mapped to {ppn:?}, which is not its live copy"
            )));
        }
        Ok(self.cells.content(ppn))
    }

    #[inline(always)]
    pub fn read(&mut self, ppn: Ppn, cause: Cause, after: Ticket) -> Result<(Content, Ticket)> {
        self.read_part(ppn, self.geometry.page_size(), cause, after)
    }

    /// Senses the whole page, and transfers `bytes` of it.
    #[inline(always)]
    pub fn read_part(
        &mut self,
        ppn: Ppn,
        bytes: u64,
        cause: Cause,
        after: Ticket,
    ) -> Result<(Content, Ticket)> {
        if self.units.is_some() {
            return self.read_unit(ppn, bytes, cause, after);
        }
        let (id, page) = self.cells.check_read(ppn)?;
        let cause = self.count(OpKind::Read, cause, id, Some(page));
        self.counts.bytes_read += bytes;
        let ticket = self.time_read((id, page), bytes, cause, after);
        if self.is_armed() {
            self.log(Effect::Read, ticket, Some((OpKind::Read, cause, bytes)))?;
        }
        Ok((self.cells.content(ppn), ticket))
    }

    #[inline(always)]
    pub fn program(
        &mut self,
        ppn: Ppn,
        owner: Owner,
        content: Content,
        cause: Cause,
        after: Ticket,
    ) -> Result<Ticket> {
        if self.units.is_some() {
            return self.store_unit(ppn, (owner, content), cause, after);
        }
        let (id, page) = self.cells.program(ppn, owner, content)?;
        let cause = self.count(OpKind::Program, cause, id, Some(page));
        let ticket = self.time_program((id, page), cause, after);
        if self.is_armed() {
            let effect = Effect::Program(ppn, owner, content);
            self.log(effect, ticket, Some((OpKind::Program, cause, 0)))?;
        }
        Ok(ticket)
    }

    /// Marks a page dead. Its block can't be erased before `superseded_by` is done.
    #[inline(always)]
    pub fn invalidate(&mut self, ppn: Ppn, superseded_by: Ticket) -> Result<()> {
        let block = self.cells.invalidate(ppn)?;
        if superseded_by != Ticket::DONE {
            self.timeline.gather(&mut block.in_use, superseded_by);
        }
        Ok(())
    }

    pub fn erase(&mut self, id: BlockId, cause: Cause, after: Ticket) -> Result<Ticket> {
        if self.units.is_some() {
            self.end_reads_of(id)?;
        }
        self.cells.erase(id)?;
        self.count(OpKind::Erase, cause, id, None);
        let ticket = self.time_erase(id, cause, after);
        if self.is_armed() {
            self.log(Effect::Erase(id), ticket, Some((OpKind::Erase, cause, 0)))?;
        }
        Ok(ticket)
    }

    /// Keeps a page's block from being erased before `until` is done.
    pub(crate) fn keep(&mut self, ppn: Ppn, until: Ticket) {
        let (id, _) = self.geometry.block_and_page(ppn);
        self.timeline
            .gather(&mut self.cells.block_mut(id).in_use, until);
    }

    /// `after`, but not before the controller has accepted the request. Flash operations wait for
    /// that by themselves; the use of another resource needs this.
    #[inline(always)]
    pub fn after_acceptance(&mut self, after: Ticket) -> Ticket {
        self.timeline.join(after, self.request.1)
    }

    /// Meters a wait of the current request, from `from` to `to`, which must follow it. Time in
    /// the controller is left out, and so is background work, which no request waits for.
    #[inline(always)]
    pub fn measure(&mut self, meter: Meter, from: Ticket, to: Ticket) {
        if from != to && !self.in_background {
            let (from, to) = (self.after_acceptance(from), self.after_acceptance(to));
            self.timeline.measure(meter, from, to);
        }
    }

    /// Hands a page of a read to the host; `None` if it was never written.
    #[inline(always)]
    pub fn deliver(&mut self, lpn: Lpn, content: Option<Content>) {
        if let Some(intercepted) = &mut self.intercepted {
            return intercepted.push((lpn, content));
        }
        self.delivered += 1;
        self.has_found |= content.is_some();
        self.unwritten_reads += u64::from(content.is_none());
        self.witness(Seen::Delivered(lpn, content.unwrap_or_default()));
    }

    #[inline(always)]
    pub(crate) fn witness(&mut self, event: Seen) {
        if let Some(seen) = &mut self.seen {
            seen.push(event);
        }
    }

    /// Gives the cause that it was counted under.
    #[inline]
    pub(super) fn count(
        &mut self,
        kind: OpKind,
        cause: Cause,
        block: BlockId,
        page: Option<u64>,
    ) -> Cause {
        let cause = match self.padding.is_empty() {
            true => cause,
            false => self.cause_while_padding(cause, block, page),
        };
        self.count_as(kind, cause, block, page);
        cause
    }

    #[inline]
    pub(super) fn count_as(
        &mut self,
        kind: OpKind,
        cause: Cause,
        block: BlockId,
        page: Option<u64>,
    ) {
        self.issued += 1;
        self.counts.add(kind, cause);
        if self.journal.is_some() {
            self.write_journal(kind, cause, block, page);
        }
    }

    #[inline(never)]
    fn write_journal(&mut self, kind: OpKind, cause: Cause, block: BlockId, page: Option<u64>) {
        let operation = Operation {
            id: self.issued,
            request: self.request.0,
            kind,
            cause,
            block,
            page: page.map(|page| {
                let owner = self.cells.owner(self.geometry.ppn(block, page));
                (self.geometry.flash_page_and_slot(page).0, owner)
            }),
            span: None,
        };
        if let Some(journal) = &mut self.journal {
            journal.issued(operation);
        }
    }

    pub fn counts(&self) -> &OpCounts {
        &self.counts
    }

    pub fn page_counts(&self) -> PageCounts {
        self.cells.page_counts()
    }
}
