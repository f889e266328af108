//! The account of flash operations: their ids, their counts by cause, and any journal of them.

use ftlab_timing::{Clock, Timeline};

use crate::cells::Cells;
use crate::journal::Journal;
use crate::{BlockId, Cause, Lpn, OpCounts, OpKind, Owner, Ppn};

#[derive(Default)]
pub struct Ledger {
    pub counts: OpCounts,
    /// Operations ever issued, counted or not; so also the id of the latest.
    pub issued: u64,
    /// Those that were issued before counting started.
    pub(crate) uncounted: u64,
    /// The request to which operations are put down.
    pub request: u64,
    /// Pages that a write buffer only moves to complete a block, in rising order.
    pub(crate) padding: Vec<Lpn>,
    pub(crate) journal: Option<Journal>,
}

impl Ledger {
    pub(crate) fn start_counting(&mut self, keep_journal: bool) {
        (self.counts, self.uncounted) = (OpCounts::default(), self.issued);
        self.journal = keep_journal.then(|| Journal::new(self.issued + 1));
    }

    /// What the host's read or write of a page counts as.
    #[inline(always)]
    pub(crate) fn cause_for(&self, cause: Cause, cells: &Cells, ppn: Ppn) -> Cause {
        match !self.padding.is_empty() && cause == Cause::Host && self.is_padding(cells, ppn) {
            true => Cause::Padding,
            false => cause,
        }
    }

    #[inline(never)]
    fn is_padding(&self, cells: &Cells, ppn: Ppn) -> bool {
        matches!(cells.owner(ppn), Owner::Data(lpn) if self.padding.binary_search(&lpn).is_ok())
    }

    /// `place` gives the block, and any page that the journal is to name.
    #[inline(always)]
    pub(crate) fn count(
        &mut self,
        kind: OpKind,
        cause: Cause,
        place: impl FnOnce() -> (BlockId, Option<(u64, Owner)>),
    ) {
        self.issued += 1;
        self.counts.add(kind, cause);
        if let Some(journal) = &mut self.journal {
            journal.issued((self.issued, self.request), kind, cause, place);
        }
    }

    /// The journal, with the times of all operations that have ended.
    pub(crate) fn timed_journal(&mut self, timeline: &mut Timeline) -> Option<&mut Journal> {
        for (id, span) in timeline.take_spans() {
            (self.journal.iter_mut()).for_each(|journal| journal.ended(id, span));
        }
        self.journal.as_mut()
    }
}
