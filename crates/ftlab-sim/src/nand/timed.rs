//! Each flash operation as a job for its die: how long it takes, and what it must wait for.

mod page_types;

use super::{BlockId, Cause, Flash, Geometry, OpKind};
use crate::timing::{DieRules, Job, Phases, Purpose, Ticket, Timeline};
use page_types::PageTypes;

/// How long a chip's operations take, and how its dies order them.
#[derive(Clone)]
pub(crate) struct ChipTiming {
    pub read_ns: u64,
    pub program_ns: u64,
    pub erase_ns: u64,
    pub byte_ps: u64,
    /// For reads and for programs, each page type's time in place of those above.
    pub by_type_ns: Option<[Vec<u64>; 2]>,
    pub read_from_buffers: bool,
    pub rules: DieRules,
}

pub(super) struct Times {
    pub chip: ChipTiming,
    page_bus_ns: u32,
    die_of_plane: Vec<u32>,
    types: Option<Box<PageTypes>>,
}

impl Times {
    pub fn new(geometry: &Geometry, timing: &ChipTiming) -> Self {
        Self {
            chip: timing.clone(),
            page_bus_ns: transfer_ns(geometry.flash_page_size(), timing.byte_ps),
            die_of_plane: geometry.die_of_planes(),
            types: timing.by_type_ns.clone().map(PageTypes::new),
        }
    }

    /// The cell time of a read or program that is being issued, timed or not.
    #[inline(always)]
    fn cell_ns(&mut self, kind: OpKind, page: u64) -> u64 {
        match (&mut self.types, kind) {
            (Some(types), _) => types.count(kind, page),
            (_, OpKind::Read) => self.chip.read_ns,
            _ => self.chip.program_ns,
        }
    }
}

/// What keeps the time by page type in step with the counts.
impl Times {
    pub fn start_counting(&mut self) {
        self.types.iter_mut().for_each(|types| types.restart());
    }

    /// What [`Self::take_back`] needs, for the operation last issued.
    pub fn last_cell_ns(&self) -> u64 {
        self.types.as_ref().map_or(0, |types| types.last_ns)
    }

    pub fn take_back(&mut self, kind: OpKind, cell_ns: u64) {
        if let Some(types) = &mut self.types {
            types.remove(kind, cell_ns);
        }
    }
}

pub(super) fn timeline(geometry: &Geometry, timing: &ChipTiming) -> Timeline {
    Timeline::new(
        timing.rules,
        &geometry.channel_of_dies(),
        &geometry.die_of_planes(),
    )
}

/// The limits on page size and byte time keep this within 32 bits.
fn transfer_ns(bytes: u64, byte_ps: u64) -> u32 {
    ((bytes * byte_ps + 500) / 1000) as u32
}

/// Walks back from a block's `last` through its unfinished programs, which end in order.
#[inline(always)]
fn unfinished_program(timeline: &Timeline, last: Ticket, page: u64) -> Ticket {
    let mut ticket = last;
    while let Some(job) = timeline.unfinished_job(ticket) {
        if u64::from(job.page) <= page {
            return ticket;
        }
        ticket = job.previous;
    }
    Ticket::DONE
}

impl Flash {
    /// The cell time of all counted reads and programs, if pages have types.
    pub(crate) fn time_by_page_type_ns(&self) -> Option<f64> {
        self.times.types.as_ref().map(|types| types.total_ns())
    }

    /// For a page that has been given to its die: whether its program has yet to end.
    pub(super) fn is_programming(&self, id: BlockId, page: u64) -> bool {
        let program = unfinished_program(&self.timeline, self.block(id).last_write, page);
        !self.timeline.is_done(program)
    }

    /// A read of a page that holds nothing, and so waits for nothing.
    pub(super) fn time_probe(&mut self, (id, page): (BlockId, u64), bytes: u64) -> Ticket {
        let cell_ns = self.times.cell_ns(OpKind::Read, page);
        if !self.timeline.is_enabled() {
            return Ticket::DONE;
        }
        let job = self.read_job((id, page), bytes, cell_ns, Cause::Recovery);
        self.timeline.schedule(job, [])
    }

    #[inline(always)]
    pub(super) fn time_read(
        &mut self,
        (id, page): (BlockId, u64),
        bytes: u64,
        cause: Cause,
        after: Ticket,
    ) -> Ticket {
        let cell_ns = self.times.cell_ns(OpKind::Read, page);
        if !self.timeline.is_enabled() {
            return Ticket::DONE;
        }
        let job = self.read_job((id, page), bytes, cell_ns, cause);
        let programmed = unfinished_program(&self.timeline, self.cells.last_write(id), page);
        let after = [after, self.request.1, programmed];
        let ticket = self.timeline.schedule(job, after);
        // Where a die takes its oldest job, no later erase can pass a read that is ready.
        if self.timeline.reorders() || after.iter().any(|&earlier| earlier != Ticket::DONE) {
            (self.timeline).gather(&mut self.cells.block_mut(id).in_use, ticket);
        }
        ticket
    }

    #[inline(always)]
    fn read_job(&self, (id, page): (BlockId, u64), bytes: u64, cell_ns: u64, cause: Cause) -> Job {
        Job {
            // A victim's reads are issued all at once, and the host's would only queue behind them.
            is_urgent: Purpose::from(cause) != Purpose::Collection,
            bus_ns: transfer_ns(bytes, self.times.chip.byte_ps),
            page: page as u16,
            ..self.job(id, Phases::CellThenBus, cell_ns, cause)
        }
    }

    #[inline(always)]
    pub(super) fn time_program(
        &mut self,
        (id, page): (BlockId, u64),
        cause: Cause,
        after: Ticket,
    ) -> Ticket {
        let cell_ns = self.times.cell_ns(OpKind::Program, page);
        if !self.timeline.is_enabled() {
            return Ticket::DONE;
        }
        let job = self.job(id, Phases::BusThenCell, cell_ns, cause);
        let block = self.cells.block_mut(id);
        let job = Job {
            bus_ns: self.times.page_bus_ns,
            page: page as u16,
            previous: block.last_write,
            ..job
        };
        block.last_write = (self.timeline).schedule(job, [after, self.request.1, job.previous]);
        block.last_write
    }

    #[inline(always)]
    pub(super) fn time_erase(&mut self, id: BlockId, cause: Cause, after: Ticket) -> Ticket {
        if !self.timeline.is_enabled() {
            return Ticket::DONE;
        }
        let job = self.job(id, Phases::CellOnly, self.times.chip.erase_ns, cause);
        let block = self.cells.block_mut(id);
        let after = [after, self.request.1, block.last_write, block.in_use.take()];
        block.last_write = self.timeline.schedule(job, after);
        block.last_write
    }

    #[inline(always)]
    fn job(&self, block: BlockId, phases: Phases, cell_ns: u64, cause: Cause) -> Job {
        let (_, plane) = self.geometry.row_and_plane(block);
        Job {
            id: self.issued,
            server: self.times.die_of_plane[plane as usize],
            phases,
            is_urgent: false,
            purpose: cause.into(),
            cell_ns,
            bus_ns: 0,
            plane: plane as u16,
            page: 0,
            previous: Ticket::DONE,
        }
    }
}
