//! What a write buffer calls when it stands in for the host.

use super::{BlockId, Cause, Content, Flash, Lpn, Owner};
use crate::Result;
use crate::timing::Ticket;

impl Flash {
    /// Runs a write buffer's request to the FTL, none of whose work starts before `after`.
    pub(crate) fn on_behalf(
        &mut self,
        after: Ticket,
        padding: impl Iterator<Item = Lpn>,
        request: impl FnOnce(&mut Self) -> Result<Ticket>,
    ) -> Result<Ticket> {
        let (accepted, in_background) = (self.request.1, self.in_background);
        self.request.1 = self.after_acceptance(after);
        // Several of these can overlap within one host request, so none is metered.
        self.in_background = true;
        self.padding.extend(padding);
        let done = request(self).and_then(|done| {
            self.issue_reads()?;
            Ok(self.after_acceptance(done))
        });
        self.padding.clear();
        (self.request.1, self.in_background) = (accepted, in_background);
        done
    }

    /// Runs a read whose pages go to `delivered`, and not to the host.
    pub(crate) fn intercept(
        &mut self,
        delivered: &mut Vec<(Lpn, Option<Content>)>,
        read: impl FnOnce(&mut Self) -> Result<Ticket>,
    ) -> Result<Ticket> {
        delivered.clear();
        self.intercepted = Some(std::mem::take(delivered));
        let done = read(self).and_then(|done| self.issue_reads().map(|()| done));
        *delivered = self.intercepted.take().unwrap_or_default();
        done
    }

    #[inline(never)]
    pub(super) fn cause_while_padding(
        &self,
        cause: Cause,
        block: BlockId,
        page: Option<u64>,
    ) -> Cause {
        match page.map(|page| self.cells.owner(self.geometry.ppn(block, page))) {
            Some(Owner::Data(lpn))
                if cause == Cause::Host && self.padding.binary_search(&lpn).is_ok() =>
            {
                Cause::Padding
            }
            _ => cause,
        }
    }
}
