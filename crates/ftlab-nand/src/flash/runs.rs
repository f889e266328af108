//! Moving a victim's live pages in runs, which is much faster than one by one.

use std::ops::Range;

use ftlab_core::Result;

use super::Flash;
use crate::{Cause, Lpn, OpKind, Owner, Ppn, Ticket};

impl Flash {
    /// Whether nothing needs to hear of each page, as the verifier, the log and a power cut do.
    pub fn moves_in_runs(&self) -> bool {
        let is_watched = self.delivery.seen.is_some() || self.ledger.journal.is_some();
        !is_watched && self.armed.is_none() && self.packing.is_none()
    }

    /// Reads, programs and invalidates one block's live pages among `from`, until `to`, which are
    /// the next pages of another block, run out. It takes what it has done off both ranges.
    /// `hint` hears of each data page early. Only while [`Self::moves_in_runs`].
    #[inline(always)]
    pub fn move_live(
        &mut self,
        (from, to): (&mut Range<u64>, &mut Range<u64>),
        cause: Cause,
        hint: impl Fn(Lpn),
        mut moved: impl FnMut(Owner, Ppn, Ticket),
    ) -> Result<()> {
        let (source, first_page) = self.geometry.block_and_page(Ppn(from.start));
        let (target, next_page) = self.geometry.block_and_page(Ppn(to.start));
        let (first_from, first_to) = (from.start, to.start);
        let mut carried = std::mem::take(&mut self.cells.carried);
        self.cells.move_live((from, to), &mut carried, hint)?;

        let (count, bytes) = (carried.len() as u64, self.geometry.mapped_size());
        self.ledger.counts.add_many(OpKind::Read, cause, count);
        self.ledger.counts.add_many(OpKind::Program, cause, count);
        self.ledger.counts.bytes_read += count * bytes;
        let logical_pages = self.geometry.logical_pages();
        for (index, &(old, owner)) in (0..).zip(&carried) {
            self.ledger.issued += 1;
            let at = (source, first_page + old - first_from);
            let read = self.time_read(at, bytes, cause, Ticket::DONE);
            self.ledger.issued += 1;
            let programmed = self.time_program((target, next_page + index), cause, read);
            if programmed != Ticket::DONE {
                (self.timeline).gather(&mut self.cells.block_mut(source).in_use, programmed);
            }
            let owner = Owner::unpacked(owner, logical_pages);
            moved(owner, Ppn(first_to + index), programmed);
        }
        self.cells.carried = carried;
        Ok(())
    }
}
