//! Page buffers: a block's units wait in power-protected RAM until they fill a flash page.
//!
//! A unit is safe, and its ticket done, once it is in the buffer. A page gets its buffer when the
//! program so many before it on its plane has ended, and its block is erased. So nothing ever
//! waits for a later write, and yet writes are held to the pace of flash.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Place, Units};
use crate::Result;
use crate::nand::power::Effect;
use crate::nand::{BlockId, Cause, Content, Flash, OpKind, Owner, Ppn};
use crate::timing::{Gather, Ticket, Timeline};

/// A block that is being written.
struct WritePoint {
    block: BlockId,
    /// When the page that is filling, or else the one before, had its buffer.
    granted: Ticket,
    /// That page's units: why each was written, and when it is in the buffer.
    units: Vec<(Cause, Ticket)>,
}

#[derive(Default)]
struct Plane {
    open: Vec<WritePoint>,
    /// The latest programs, oldest first.
    programs: VecDeque<Ticket>,
    late: Late,
}

/// Units that were still on their way to the buffer when their page was given to its die.
#[derive(Default)]
struct Late {
    stored: FxHashMap<u64, Ticket>,
    by_age: VecDeque<u64>,
}

impl Late {
    fn note(&mut self, timeline: &Timeline, first: Ppn, units: &[(Cause, Ticket)]) {
        while let Some(ppn) = self.by_age.front()
            && (self.stored.get(ppn)).is_none_or(|&stored| timeline.is_done(stored))
        {
            self.stored.remove(ppn);
            self.by_age.pop_front();
        }
        for (ppn, &(_, stored)) in (first.0..).zip(units) {
            if !timeline.is_done(stored) {
                self.stored.insert(ppn, stored);
                self.by_age.push_back(ppn);
            }
        }
    }
}

pub(super) struct PageBuffers {
    planes: Vec<Plane>,
    per_plane: usize,
    /// By cause: its units in full pages, less a page's worth for each program counted under it.
    owed: [i64; Cause::ALL.len()],
}

impl PageBuffers {
    pub fn new(planes: usize, per_plane: usize) -> Self {
        Self {
            planes: (0..planes).map(|_| Plane::default()).collect(),
            per_plane,
            owed: Default::default(),
        }
    }

    pub fn per_plane(&self) -> usize {
        self.per_plane
    }

    pub fn waiting_units(&self) -> u64 {
        let points = self.planes.iter().flat_map(|plane| &plane.open);
        points.map(|point| point.units.len() as u64).sum()
    }

    /// When a unit of a page that is still filling is in its buffer.
    pub fn stored(&self, at: Place) -> Ticket {
        let mut open = self.planes[at.plane].open.iter();
        let point = open.find(|point| point.block == at.block);
        let unit = point.and_then(|point| point.units.get(at.slot as usize));
        unit.map_or(Ticket::DONE, |unit| unit.1)
    }

    /// The same for a full page; only with `timing.read_from_buffers`.
    pub fn stored_in_full_page(&self, at: Place) -> Ticket {
        let late = self.planes[at.plane]
            .late
            .stored
            .get(&(at.first.0 + at.slot));
        late.copied().unwrap_or(Ticket::DONE)
    }

    /// A page of mixed causes counts under the one that is owed most, which keeps each cause's
    /// programs in step with its units.
    fn charge(owed: &mut [i64], units: &[(Cause, Ticket)]) -> Cause {
        let causes = units.iter().map(|unit| unit.0);
        causes.clone().for_each(|cause| owed[cause as usize] += 1);
        let most = causes.max_by_key(|&cause| owed[cause as usize]);
        let cause = most.unwrap_or(Cause::Padding);
        owed[cause as usize] -= units.len() as i64;
        cause
    }
}

impl Flash {
    /// [`Self::program`] for a unit.
    #[inline(never)]
    pub(in crate::nand) fn store_unit(
        &mut self,
        ppn: Ppn,
        (owner, content): (Owner, Content),
        cause: Cause,
        after: Ticket,
    ) -> Result<Ticket> {
        self.cells.program(ppn, owner, content)?;
        let at = Place::of(&self.geometry, ppn);
        let cause = self.cause_of_unit(cause, ppn);
        self.with_units(|flash, units| {
            let index = flash.write_point(&mut units.buffers, at);
            let point = &mut units.buffers.planes[at.plane].open[index];
            let arrived = flash.after_acceptance(after);
            let stored = flash.timeline.join(arrived, point.granted);
            point.units.push((cause, stored));
            if flash.is_armed() {
                flash.log(Effect::Program(ppn, owner, content), stored, None)?;
            }
            if at.slot + 1 == flash.geometry.units_per_page() {
                let cause = PageBuffers::charge(&mut units.buffers.owed, &point.units);
                flash.program_buffer(&mut units.buffers, (at, index), cause)?;
            }
            Ok(stored)
        })
    }

    /// Fills the rest of a flash page, from `ppn` on, with dead units, and programs it.
    pub fn pad(&mut self, ppn: Ppn) -> Result<()> {
        let at = Place::of(&self.geometry, ppn);
        self.cells.pad_page(at.first)?;
        self.with_units(|flash, units| {
            let index = flash.write_point(&mut units.buffers, at);
            flash.program_buffer(&mut units.buffers, (at, index), Cause::Padding)
        })
    }

    /// The rest of a block, from a page's start, will not be written before its erase.
    pub fn close(&mut self, block: BlockId) {
        let at = Place::of(&self.geometry, self.geometry.ppn(block, 0));
        if let Some(units) = &mut self.units {
            (units.buffers.planes[at.plane].open).retain(|point| point.block != block);
        }
    }

    /// The write point's place among its plane's, with a buffer for the page at `at`.
    #[inline]
    fn write_point(&mut self, buffers: &mut PageBuffers, at: Place) -> usize {
        let Plane { open, programs, .. } = &mut buffers.planes[at.plane];
        let known = open.iter().position(|point| point.block == at.block);
        let index = known.unwrap_or_else(|| {
            open.push(WritePoint {
                block: at.block,
                granted: self.cells.block(at.block).last_write,
                // A fill may have left the page part-filled.
                units: vec![(Cause::Host, Ticket::DONE); at.slot as usize],
            });
            open.len() - 1
        });
        if at.slot == 0 && programs.len() == buffers.per_plane {
            open[index].granted = self.timeline.join(open[index].granted, programs[0]);
        }
        index
    }

    fn program_buffer(
        &mut self,
        buffers: &mut PageBuffers,
        (at, index): (Place, usize),
        cause: Cause,
    ) -> Result<()> {
        let Plane {
            open,
            programs,
            late,
        } = &mut buffers.planes[at.plane];
        if self.times.chip.read_from_buffers {
            late.note(&self.timeline, at.first, &open[index].units);
        }
        let mut filled = Gather::default();
        for (_, stored) in open[index].units.drain(..) {
            self.timeline.gather(&mut filled, stored);
        }
        let programmed = self.program_flash_page(at.first, cause, filled.take())?;
        if programs.len() == buffers.per_plane {
            programs.pop_front();
        }
        programs.push_back(programmed);
        if (at.page + 1) * self.geometry.units_per_page() == self.geometry.pages_per_block() {
            open.swap_remove(index);
        }
        Ok(())
    }

    fn program_flash_page(&mut self, ppn: Ppn, cause: Cause, after: Ticket) -> Result<Ticket> {
        let at = Place::of(&self.geometry, ppn);
        self.count_unit(OpKind::Program, cause, ppn);
        let programmed = self.time_program((at.block, at.page), cause, after);
        if self.is_armed() {
            let counted = Some((OpKind::Program, cause, 0));
            self.log(Effect::Page(at.first), programmed, counted)?;
        }
        Ok(programmed)
    }

    /// The first unit of each flash page that is still filling.
    pub(in crate::nand) fn filling_pages(&self) -> Vec<Ppn> {
        let planes = self.units.iter().flat_map(|units| &units.buffers.planes);
        let points = planes.flat_map(|plane| &plane.open);
        let first = |point: &WritePoint| {
            let written = u64::from(self.block(point.block).next_page);
            (self.geometry).ppn(point.block, written - point.units.len() as u64)
        };
        points
            .filter(|point| !point.units.is_empty())
            .map(first)
            .collect()
    }

    /// After a power cut: stored charge programs `pages`, and RAM is then forgotten.
    pub(in crate::nand) fn save_page_buffers(&mut self, pages: &[(Ppn, Cause)]) -> Result<()> {
        let Some(units) = &mut self.units else {
            return Ok(());
        };
        **units = Units {
            read_from_ram: units.read_from_ram,
            saved_pages: pages.len() as u64,
            ..*Units::new(&self.geometry, units.buffers.per_plane as u64)
        };
        for &(ppn, cause) in pages {
            self.program_flash_page(ppn, cause, Ticket::DONE)?;
        }
        while self.timeline.step(u64::MAX) {}
        Ok(())
    }
}
