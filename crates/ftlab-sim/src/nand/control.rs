//! What only the drive and the metrics ask of flash.

use super::flash::Seen;
use super::journal::Journal;
use super::{Block, Flash, OpCounts, Operation, PageCounts, Tally};
use crate::nand::BufferCounts;
use crate::timing::Ticket;

impl Flash {
    #[inline(always)]
    pub(crate) fn begin_request(&mut self, id: u64, accepted: Ticket) {
        self.request = (id, accepted);
        self.in_background = false;
        (self.delivered, self.has_found) = (0, false);
    }

    /// For work that no request asked for, which the log puts down to request `id`.
    pub(crate) fn begin_background(&mut self, id: u64) {
        self.begin_request(id, Ticket::DONE);
        self.in_background = true;
    }

    pub(crate) fn current_request(&self) -> u64 {
        self.request.0
    }

    /// Pages delivered for the current request.
    #[inline]
    pub(crate) fn delivered(&self) -> u64 {
        self.delivered
    }

    /// Whether the current request is a read of pages that all hold nothing.
    #[inline]
    pub(crate) fn found_nothing(&self) -> bool {
        self.delivered > 0 && !self.has_found
    }

    pub(crate) fn unwritten_reads(&self) -> u64 {
        self.unwritten_reads
    }

    /// Operations ever issued, counted or not.
    #[inline]
    pub(crate) fn issued(&self) -> u64 {
        self.issued
    }

    pub(crate) fn take_seen(&mut self) -> impl Iterator<Item = Seen> {
        self.seen.iter_mut().flat_map(|seen| seen.drain(..))
    }

    pub(crate) fn start_counting(&mut self, keep_journal: bool) {
        self.counts = OpCounts::default();
        self.tally = Tally::default();
        self.buffer_counts = BufferCounts::default();
        self.unwritten_reads = 0;
        self.cells.start_counting();
        self.units
            .iter_mut()
            .for_each(|units| units.start_counting());
        self.times.start_counting();
        self.first_counted = self.issued + 1;
        self.timeline.start_counting(self.issued + 1);
        self.journal = keep_journal.then(|| Journal::new(self.issued + 1));
    }

    /// The oldest operation not yet taken, once it has ended.
    pub(crate) fn take_operation(&mut self) -> Option<Operation> {
        self.note_spans();
        self.journal.as_mut()?.pop(self.timeline.is_enabled())
    }

    /// Drops the rows of operations that never end: untimed, those from `first` on.
    pub(super) fn abandon_journal(&mut self, first: Option<u64>) {
        self.note_spans();
        let first = (!self.timeline.is_enabled()).then(|| first.unwrap_or(u64::MAX));
        self.journal
            .iter_mut()
            .for_each(|journal| journal.abandon(first));
    }

    fn note_spans(&mut self) {
        for (id, span) in self.timeline.take_spans() {
            if let Some(journal) = &mut self.journal {
                journal.ended(id, span);
            }
        }
    }

    pub(crate) fn touched_blocks(&self) -> impl Iterator<Item = &Block> {
        self.cells.touched_blocks().map(|(_, block)| block)
    }

    pub(crate) fn recount(&self) -> PageCounts {
        self.cells.recount()
    }
}
