//! Reads of units: those of one request, or of one victim, that share a flash page share a sense.

use rustc_hash::FxHashMap;

use super::Place;
use crate::Result;
use crate::nand::power::Effect;
use crate::nand::{BlockId, Cause, Content, Flash, Lpn, OpKind, Owner, Ppn};
use crate::timing::{Gather, Promise, Ticket};

/// A request's read of a flash page, held back until its bytes are known.
struct Held {
    /// The first unit asked for, and a bit for each.
    ppn: Ppn,
    slots: u64,
    bytes: u64,
    cause: Cause,
    after: Gather,
    /// `None` while timing is off.
    promise: Option<Promise>,
    /// Mapping misses when it was first asked for.
    misses: u64,
}

impl Held {
    fn ticket(&self) -> Ticket {
        self.promise.as_ref().map_or(Ticket::DONE, Promise::ticket)
    }

    /// Only the first call issues it, and no unit can join after that.
    fn issue(&mut self, flash: &mut Flash) -> Result<()> {
        let bytes = std::mem::take(&mut self.bytes);
        if bytes > 0 {
            self.slots = u64::MAX;
            let read = flash.sense(self.ppn, bytes, self.cause, self.after.take())?;
            if let Some(promise) = self.promise.take() {
                flash.timeline.bind(promise, read);
            }
        }
        Ok(())
    }
}

/// The live units of a victim's flash page that have been read, and not yet asked for.
#[derive(Clone, Copy, Default)]
struct Ahead {
    first: u64,
    slots: u64,
    read: Ticket,
}

pub(super) struct Senses {
    held: Vec<Held>,
    /// By a page's first unit, for all of `held` but the last, which is most often the one wanted.
    earlier: FxHashMap<u64, usize>,
    /// Each unit asked for, with its place in `held`; and whether they came in rising order.
    logical: Vec<(Lpn, usize)>,
    is_rising: bool,
    /// By plane, for a data victim and for a translation victim within it.
    ahead: Vec<[Ahead; 2]>,
}

impl Senses {
    pub fn new(planes: usize) -> Self {
        Self {
            held: Vec::new(),
            earlier: FxHashMap::default(),
            logical: Vec::new(),
            is_rising: true,
            ahead: vec![Default::default(); planes],
        }
    }

    /// The held read of this unit's page, unless it has the unit already.
    fn open_to(&self, at: Place, per_page: u64) -> Option<usize> {
        let last = self.held.len().checked_sub(1)?;
        let index = match self.held[last].ppn.0.wrapping_sub(at.first.0) < per_page {
            true => last,
            false => *self.earlier.get(&at.first.0)?,
        };
        (self.held[index].slots >> at.slot & 1 == 0).then_some(index)
    }
}

impl Flash {
    /// [`Self::read_part`] for a unit.
    #[inline(never)]
    pub(in crate::nand) fn read_unit(
        &mut self,
        ppn: Ppn,
        bytes: u64,
        cause: Cause,
        after: Ticket,
    ) -> Result<(Content, Ticket)> {
        use Cause::*;
        let content = self.cells.read(ppn)?;
        let read = self.with_units(|flash, units| {
            if let Some(stored) = flash.in_page_buffer(units, ppn, cause) {
                units.read_from_ram += 1;
                let asked = flash.after_acceptance(after);
                return Ok(flash.timeline.join(asked, stored));
            }
            match cause {
                Host | ReadModifyWrite => {
                    Ok(flash.hold(&mut units.senses, ppn, bytes, cause, after))
                }
                DataCollection | MapCollection | WearLevelling => {
                    flash.read_ahead(&mut units.senses, ppn, cause, after)
                }
                Recovery if matches!(flash.cells.owner(ppn), Owner::Data(_)) => {
                    flash.read_ahead(&mut units.senses, ppn, cause, after)
                }
                _ => flash.sense(ppn, bytes, cause, after),
            }
        })?;
        Ok((content, read))
    }

    /// One read of the flash page that holds `ppn`.
    pub(in crate::nand) fn sense(
        &mut self,
        ppn: Ppn,
        bytes: u64,
        cause: Cause,
        after: Ticket,
    ) -> Result<Ticket> {
        let at = Place::of(&self.geometry, ppn);
        self.count_unit(OpKind::Read, cause, ppn);
        self.counts.bytes_read += bytes;
        let read = self.time_read((at.block, at.page), bytes, cause, after);
        if self.is_armed() {
            self.log(Effect::Read, read, Some((OpKind::Read, cause, bytes)))?;
        }
        Ok(read)
    }

    /// A victim's first live unit in a page brings the later ones with it.
    fn read_ahead(
        &mut self,
        senses: &mut Senses,
        ppn: Ppn,
        cause: Cause,
        after: Ticket,
    ) -> Result<Ticket> {
        let at = Place::of(&self.geometry, ppn);
        let is_map = matches!(self.cells.owner(ppn), Owner::Map(_));
        let ahead = &mut senses.ahead[at.plane][usize::from(is_map)];
        if ahead.first != at.first.0 || ahead.slots >> at.slot & 1 == 0 {
            let later = at.slot + 1..self.geometry.units_per_page();
            let live = later.filter(|slot| !self.cells.is_dead(Ppn(at.first.0 + slot)));
            ahead.slots = live.fold(1 << at.slot, |slots, slot| slots | 1 << slot);
            let bytes = u64::from(ahead.slots.count_ones()) * self.geometry.page_size();
            (ahead.first, ahead.read) = (at.first.0, self.sense(ppn, bytes, cause, after)?);
        }
        ahead.slots &= !(1 << at.slot);
        let asked = self.after_acceptance(after);
        Ok(self.timeline.join(ahead.read, asked))
    }

    fn hold(
        &mut self,
        senses: &mut Senses,
        ppn: Ppn,
        bytes: u64,
        cause: Cause,
        after: Ticket,
    ) -> Ticket {
        let at = Place::of(&self.geometry, ppn);
        let (cause, misses) = (self.cause_of_unit(cause, ppn), self.tally.mapping_misses);
        // A write's next translation can wait for its earlier units, so their read can't wait for it.
        let waits_for_all = cause != Cause::ReadModifyWrite;
        let open = senses.open_to(at, self.geometry.units_per_page());
        let open = open.filter(|&index| waits_for_all || senses.held[index].misses == misses);
        let index = open.unwrap_or_else(|| {
            if let Some(last) = senses.held.last() {
                let first = Place::of(&self.geometry, last.ppn).first;
                senses.earlier.insert(first.0, senses.held.len() - 1);
            }
            senses.held.push(Held {
                ppn,
                slots: 0,
                bytes: 0,
                cause,
                after: Gather::default(),
                promise: (self.timeline.is_enabled()).then(|| self.timeline.promise()),
                misses,
            });
            senses.held.len() - 1
        });
        let lpn = Lpn(self.cells.owner(ppn).number());
        senses.is_rising &= senses.logical.last().is_none_or(|last| last.0 < lpn);
        senses.logical.push((lpn, index));
        let held = &mut senses.held[index];
        held.slots |= 1 << at.slot;
        held.bytes += bytes;
        if waits_for_all || open.is_none() {
            self.timeline.gather(&mut held.after, after);
            return held.ticket();
        }
        self.timeline.join(held.ticket(), after)
    }

    /// Issues the reads that were held back. No later unit joins them.
    #[inline]
    pub(crate) fn issue_reads(&mut self) -> Result<()> {
        match self.units.is_some() {
            true => self.issue_held(),
            false => Ok(()),
        }
    }

    #[inline(never)]
    fn issue_held(&mut self) -> Result<()> {
        self.with_units(|flash, units| {
            let senses = &mut units.senses;
            senses.logical.clear();
            senses.is_rising = true;
            for mut held in senses.held.drain(..) {
                // One by one, since clearing takes as long as the largest request ever was.
                if !senses.earlier.is_empty() {
                    let first = Place::of(&flash.geometry, held.ppn).first;
                    senses.earlier.remove(&first.0);
                }
                held.issue(flash)?;
            }
            Ok(())
        })
    }

    /// For a scheme about to make the request's later units wait for this one's read, which would
    /// otherwise wait for them.
    #[inline]
    pub fn issue_read_of(&mut self, lpn: Lpn) -> Result<()> {
        match &self.units {
            None => Ok(()),
            Some(units) if units.senses.is_rising => self.issue_one(lpn),
            Some(_) => self.issue_held(),
        }
    }

    #[inline(never)]
    fn issue_one(&mut self, lpn: Lpn) -> Result<()> {
        self.with_units(|flash, units| {
            let Senses { held, logical, .. } = &mut units.senses;
            match logical.binary_search_by_key(&lpn, |unit| unit.0) {
                Ok(place) => held[logical[place].1].issue(flash),
                Err(_) => Ok(()),
            }
        })
    }

    /// Whether the host's read of this unit would join one that the request has asked for already.
    #[inline]
    pub fn joins_sense(&self, ppn: Option<Ppn>) -> bool {
        let (Some(units), Some(ppn)) = (&self.units, ppn) else {
            return false;
        };
        let at = Place::of(&self.geometry, ppn);
        (units.senses.open_to(at, self.geometry.units_per_page())).is_some()
    }

    /// An erase must follow the reads of its block, and makes what was read ahead there stale.
    #[inline(never)]
    pub(in crate::nand) fn end_reads_of(&mut self, block: BlockId) -> Result<()> {
        let (_, plane) = self.geometry.row_and_plane(block);
        if let Some(units) = &mut self.units {
            for ahead in &mut units.senses.ahead[plane as usize] {
                if self.geometry.block_and_page(Ppn(ahead.first)).0 == block {
                    ahead.slots = 0;
                }
            }
        }
        self.issue_held()
    }
}
