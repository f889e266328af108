//! Power cuts. NAND state runs ahead of the clock, so while a cut is armed a second copy of it
//! takes each operation only when that ends. At the cut, the copy is all that is left.

mod durable;
mod versions;

use std::collections::VecDeque;

use ftlab_core::Result;
use ftlab_timing::{Clock, Timeline};
use rustc_hash::FxHashSet;

use crate::{Cause, Fill, Geometry, OpKind, Owner, Ppn, Ticket};

pub(crate) use durable::Effect;
pub use durable::{Durable, Oob};

/// How a flash operation was counted.
pub(crate) type Counted = (OpKind, Cause, u64);

pub(crate) struct Pending {
    /// Among all flash operations ever issued; for other work, that of the one before.
    pub id: u64,
    pub ticket: Ticket,
    pub effect: Effect,
    /// With the bytes read.
    pub counted: Option<Counted>,
    pub cell_ns: u64,
}

pub(crate) struct Armed {
    pub durable: Durable,
    /// In order of issue, from the oldest that has not ended.
    pub pending: VecDeque<Pending>,
    /// The operation at whose start the power fails, and its ticket once it is issued.
    pub fatal: Option<u64>,
    pub fatal_ticket: Option<Ticket>,
    /// Once set, a new FTL must take flash as it is.
    pub was_cut: bool,
}

impl Armed {
    pub fn new(geometry: &Geometry, fill: Fill, saves_periodically: bool) -> Box<Self> {
        Box::new(Self {
            durable: Durable::new(geometry, fill, saves_periodically),
            pending: VecDeque::new(),
            fatal: None,
            fatal_ticket: None,
            was_cut: false,
        })
    }

    pub fn preload(&mut self, geometry: &Geometry, fill: Fill) {
        self.durable = Durable::new(geometry, fill, self.durable.saves_periodically());
    }

    /// With no clock, operations end in the order of issue.
    fn is_too_late(&self, id: u64, timed: bool) -> bool {
        !timed && self.fatal.is_some_and(|fatal| id >= fatal)
    }

    #[inline(never)]
    pub fn log(&mut self, issued: Pending, timeline: &Timeline) -> Result<()> {
        if let Effect::Program(_, Owner::Map(_), content) = issued.effect {
            self.durable.versions.add_copy(content);
        }
        if issued.counted.is_some() && self.fatal == Some(issued.id) {
            self.fatal_ticket = Some(issued.ticket);
        }
        self.pending.push_back(issued);
        while let Some(oldest) = self.pending.front()
            && timeline.is_done(oldest.ticket)
            && !self.is_too_late(oldest.id, timeline.is_enabled())
        {
            self.durable.end(oldest.effect)?;
            self.pending.pop_front();
        }
        Ok(())
    }

    /// Keeps what has ended, and gives each other flash operation to `uncount`. Of the pages that
    /// were `filling` or unprogrammed, it also gives those that stored charge must program.
    pub fn cut(
        &mut self,
        timeline: &Timeline,
        mut filling: Vec<Ppn>,
        mut uncount: impl FnMut(u64, Counted, u64),
    ) -> Result<(Torn, Vec<(Ppn, Cause)>)> {
        let (timed, mut torn) = (timeline.is_enabled(), Torn::default());
        torn.cut_ns = timeline.now();
        // Flash pages still in their buffers. A block that is yet to be erased has none.
        let (mut unprogrammed, mut unerased) = (Vec::new(), FxHashSet::default());
        let geometry = *self.durable.fill().geometry();
        let block_of = |ppn| geometry.block_and_page(ppn).0.0;
        for Pending {
            id,
            ticket,
            effect,
            counted,
            cell_ns,
        } in std::mem::take(&mut self.pending)
        {
            if timeline.is_done(ticket) && !self.is_too_late(id, timed) {
                self.durable.end(effect)?;
                continue;
            }
            match (effect, counted) {
                (Effect::Erase(block), _) => _ = unerased.insert(block.0),
                (Effect::Page(first), Some((_, cause, _)))
                    if !unerased.contains(&block_of(first)) =>
                {
                    unprogrammed.push((first, cause));
                }
                _ => {}
            }
            let is_torn = counted.is_some()
                && match timed {
                    true => timeline.has_started(ticket),
                    false => self.fatal == Some(id),
                };
            torn.programs += u64::from(is_torn && matches!(effect, Effect::Program(..)));
            torn.erases += u64::from(is_torn && matches!(effect, Effect::Erase(_)));
            self.durable.abandon(effect, is_torn)?;
            if let Some(counted) = counted {
                uncount(id, counted, cell_ns);
            }
        }
        filling.retain(|&first| !unerased.contains(&block_of(first)));
        unprogrammed.extend(filling.into_iter().map(|first| (first, Cause::Padding)));
        let saved = self.durable.complete_pages(unprogrammed)?;
        (self.fatal, self.fatal_ticket, self.was_cut) = (None, None, true);
        Ok((torn, saved))
    }
}

/// What was under way when the power failed.
#[derive(Default)]
pub struct Torn {
    pub programs: u64,
    pub erases: u64,
    /// When it failed.
    pub cut_ns: u64,
}
