//! The tenants, as the replay sees them.

use std::ops::Range;

use ftlab_core::{Request, Result};
use ftlab_drive::{Arbiter, Completion};
use ftlab_jobs::Running;

use crate::run::trace::Placed;

pub trait Senders {
    /// Queues all that they send at this time. Gives when they next may, other than on a finish.
    fn send(&mut self, now_ns: u64, arbiter: &mut Arbiter) -> Result<Option<u64>>;

    fn finished(&mut self, done: &Completion);

    /// The time over which a tenant's requests are reported.
    fn reported_ns(&self, _tenant: u32) -> Range<u64> {
        0..u64::MAX
    }

    fn is_reported(&self, request: &Request) -> bool {
        request.arrival_ns >= self.reported_ns(request.volume).start
    }
}

impl Senders for (Running<'_>, &Placed<'_>) {
    fn send(&mut self, now_ns: u64, arbiter: &mut Arbiter) -> Result<Option<u64>> {
        while let Some(mut request) = self.0.next(now_ns) {
            request.offset = self.1.folded(request.offset);
            arbiter.push(request);
        }
        Ok(self.0.next_ns())
    }

    fn finished(&mut self, done: &Completion) {
        self.0.finished(&done.request, done.finish_ns);
    }

    fn reported_ns(&self, tenant: u32) -> Range<u64> {
        self.0.reported_ns(tenant)
    }
}
