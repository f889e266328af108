//! What only the drive and the metrics ask of flash.

use ftlab_core::Result;
use ftlab_timing::Clock;

use super::unarmed;
use crate::power::{Armed, Effect};
use crate::{
    Block, Delivery, Fill, Flash, Gather, Operation, Owner, PageCounts, Ppn, Seen, Ticket, Torn,
    UnitsUse,
};

#[easy_ext::ext(Control)]
pub impl Flash {
    #[inline(always)]
    fn begin_request(&mut self, id: u64, accepted: Ticket) {
        (self.ledger.request, self.accepted, self.in_background) = (id, accepted, false);
        (self.delivery.pages, self.delivery.has_found) = (0, false);
    }

    /// For work that no request asked for, which the log puts down to request `id`.
    fn begin_background(&mut self, id: u64) {
        self.begin_request(id, Ticket::DONE);
        self.in_background = true;
    }

    #[inline(always)]
    fn delivery(&self) -> &Delivery {
        &self.delivery
    }

    fn take_seen(&mut self) -> impl Iterator<Item = Seen> {
        (self.delivery.seen.iter_mut()).flat_map(|seen| seen.drain(..))
    }

    fn start_counting(&mut self, keep_journal: bool) {
        (self.tally, self.delivery.unwritten) = Default::default();
        self.ledger.start_counting(keep_journal);
        self.has_extras =
            self.needs_each_page() || self.times.types.is_some() || self.timeline.has_extras();
        self.timeline.start_counting(self.ledger.issued + 1);
        self.cells.start_counting();
        (self.packing.iter_mut()).for_each(|packing| packing.read_from_ram = 0);
        (self.times.types.iter_mut()).for_each(|types| types.totals_ns = [0; 2]);
        if let Some(slc) = self.times.slc_mut() {
            (slc.used.programs, slc.used.erases) = (0, 0);
        }
    }

    /// The oldest operation not yet taken, once it has ended.
    fn take_operation(&mut self) -> Option<Operation> {
        let journal = self.ledger.timed_journal(&mut self.timeline)?;
        journal.pop(self.timeline.is_enabled())
    }

    /// The cell time of all counted reads and programs, if pages have types.
    fn time_by_page_type_ns(&self) -> Option<f64> {
        Some(self.times.types.as_ref()?.totals_ns.iter().sum::<u128>() as f64)
    }

    fn touched_blocks(&self) -> impl Iterator<Item = &Block> {
        self.cells.touched_blocks().map(|(_, block)| block)
    }

    fn recount(&self) -> PageCounts {
        self.cells.recount()
    }

    /// `None` if the scheme maps whole flash pages.
    fn units_use(&self) -> Option<UnitsUse> {
        Some(self.packing.as_ref()?.summary(&self.geometry))
    }

    /// The live ones that wait for the rest of their flash pages.
    fn units_in_page_buffers(&self) -> Vec<Owner> {
        let pages = self.filling_pages().into_iter();
        let units = pages.flat_map(|first| first.0..first.0 + self.geometry.units_per_page());
        units.filter_map(|ppn| self.live_owner(Ppn(ppn))).collect()
    }

    /// Only before the FTL is built.
    fn arm(&mut self, saves_periodically: bool) {
        let empty = Fill::new(&self.geometry, 0, 0, false);
        self.armed = Some(Armed::new(&self.geometry, empty, saves_periodically));
    }

    /// Has [`Self::is_cut_due`] hold once this counted operation starts.
    fn cut_at(&mut self, operation: u64) {
        if let Some(armed) = self.armed.as_mut().filter(|armed| !armed.was_cut) {
            armed.fatal = Some(self.ledger.uncounted + 1 + operation);
        }
    }

    fn is_cut_due(&self) -> bool {
        let fatal = self.armed.as_ref().and_then(|armed| armed.fatal_ticket);
        fatal.is_some_and(|it| self.timeline.is_done(it) || self.timeline.has_started(it))
    }

    /// Saves the directory, as it is when `after` is done.
    fn save_directory(&mut self, after: Ticket) -> Result<Ticket> {
        self.log::<true>(Effect::SaveDirectory, after, None)
    }

    /// Done when all that has been issued to flash and any memory beside it is.
    fn barrier(&mut self) -> Ticket {
        let mut all = Gather::default();
        for pending in self.armed.iter().flat_map(|armed| &armed.pending) {
            self.timeline.gather(&mut all, pending.ticket);
        }
        all.take()
    }

    /// Drops all unfinished work, from the counts too. Every readable page is then live, until
    /// recovery says otherwise.
    fn cut(&mut self) -> Result<Torn> {
        let (filling, timed) = (self.filling_pages(), self.timeline.is_enabled());
        let armed = self.armed.as_mut().ok_or_else(unarmed)?;
        if let Some(journal) = self.ledger.timed_journal(&mut self.timeline) {
            journal.abandon((!timed).then(|| armed.fatal.unwrap_or(u64::MAX)));
        }
        let (torn, saved) = armed.cut(&self.timeline, filling, |id, counted, cell_ns| {
            let (kind, cause, bytes) = counted;
            if id > self.ledger.uncounted {
                self.ledger.counts.remove(kind, cause);
                self.ledger.counts.bytes_read -= bytes;
                self.times.take_back(kind, cell_ns);
            }
        })?;
        self.timeline.abandon();
        self.cells.go_back_to(&armed.durable.cells);
        self.with_packing(|flash, packing| packing.save(flash, &saved))?;
        Ok(torn)
    }
}
