//! A request's way through the device: the controller, the link, the FTL and the verifier.

use ftlab_core::{Error, Request, Result};
use ftlab_ftl::{Access, HostRequest};
use ftlab_nand::Control;
use ftlab_timing::{Clock, Ticket};

use super::Drive;
use crate::Completion;

impl Drive {
    /// Admits the request that has waited longest.
    #[inline(never)]
    pub(super) fn admit_next(&mut self) -> Result<()> {
        let next = self.queue.waiting.pop_front();
        next.map_or(Ok(()), |(id, request)| self.admit(id, request))
    }

    #[inline(always)]
    pub(super) fn admit(&mut self, id: u64, request: Request) -> Result<()> {
        if self.power.is_some() {
            self.prepare_for_cut(id)?;
        }
        self.flash.timeline.work_for(id);
        let accepted = self.port.receive(&mut self.flash.timeline, &request);
        let (done, pages) = self.serve(id, &request, accepted)?;
        if self.power.is_some() && !self.timed && self.flash.is_cut_due() {
            return self.fail_and_recover(&[(id, request)]).map(drop);
        }
        let completion = Completion {
            id,
            request,
            pages,
            start_ns: self.now(),
            finish_ns: self.now(),
            found_nothing: self.flash.delivery().found_nothing(),
        };
        let timeline = &mut self.flash.timeline;
        let done = timeline.join(done, accepted);
        let done = self.port.send(timeline, &request, done);
        timeline.follow(id, completion.counts_in_latency().then_some(&request), done);
        timeline.notify(self.queue.enter(completion), done);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn serve(
        &mut self,
        id: u64,
        request: &Request,
        accepted: Ticket,
    ) -> Result<(Ticket, u64)> {
        self.served += 1;
        self.flash.begin_request(id, accepted);
        let sequence = if self.shadow.is_some() {
            self.served
        } else {
            0
        };
        let Some(request) = HostRequest::new(request, sequence, self.flash.geometry()) else {
            return Ok((self.flush()?, 0));
        };
        let mut done = self.ftl.request(&mut self.flash, &request)?;
        self.flash.issue_reads()?;
        if request.fua
            && let Some(saved) = self.save_map()?
        {
            done = self.flash.timeline.join(done, saved);
        }
        let asked = if request.op == Access::Read {
            request.page_count()
        } else {
            0
        };
        if self.flash.delivery().pages != asked {
            return Err(misdelivered(id, asked, self.flash.delivery().pages));
        }
        if let Some(shadow) = &mut self.shadow {
            shadow.follow(&mut self.flash, Some(&request))?;
        }
        Ok((done, request.page_count()))
    }

    #[cold]
    fn flush(&mut self) -> Result<Ticket> {
        let done = match self.save_map()? {
            Some(done) => done,
            None => self.ftl.flush(&mut self.flash)?,
        };
        if let Some(shadow) = &mut self.shadow {
            shadow.follow(&mut self.flash, None)?;
        }
        Ok(done)
    }
}

#[cold]
fn misdelivered(id: u64, asked: u64, delivered: u64) -> Error {
    Error::fault(format!(
        "request {id} asked for {asked} pages and the FTL delivered {delivered}"
    ))
}
