//! Finds where a file's clock starts again, as in parts that were joined with `cat`.

use ftlab_core::Request;

use super::Outline;
use crate::Join;
use crate::error::span;

/// A part with fewer different times might be jitter.
const LEAST_STAMPS: u64 = 3;
/// A shuffled file falls every few requests, and is only out of order.
const LEAST_OVERLAID_A_FALL: u64 = 10;

/// A time *falls* if it is under half of the latest since the last fall.
#[derive(Default)]
pub(crate) struct Clock {
    zero_ns: u64,
    /// Of the present part: its first and latest time, and how many times were the latest.
    first_ns: u64,
    latest_ns: u64,
    stamps: u64,
    /// The latest time of the parts before it.
    former_ns: u64,
    shift_ns: u64,
    falls: u64,
    /// Requests after a fall that sorting would put among those before it.
    overlaid: u64,
    has_just_fallen: bool,
    /// Whether some part does not start at exactly 0, or hardly goes on from there.
    is_blurred: bool,
    first_fall: (u64, u64),
}

impl Clock {
    pub fn new(zero_ns: u64) -> Clock {
        Clock {
            zero_ns,
            ..Clock::default()
        }
    }

    pub fn watch(&mut self, batch: &[Request], outline: Outline) {
        let [earliest_ns, latest_ns] =
            [outline.earliest_ns, outline.latest_ns].map(|it| it.saturating_sub(self.zero_ns));
        let is_onward = earliest_ns >= self.latest_ns.max(self.former_ns);
        match outline.is_sorted && is_onward && self.stamps >= LEAST_STAMPS {
            true => self.latest_ns = latest_ns,
            false => batch.iter().for_each(|request| self.see(request)),
        }
    }

    /// Starts each part one mean gap after the one before ends.
    pub fn follow(&mut self, batch: &mut [Request]) {
        for request in batch {
            self.see(request);
            request.arrival_ns = request.arrival_ns.saturating_add(self.shift_ns);
        }
    }

    fn see(&mut self, request: &Request) {
        let time_ns = request.arrival_ns.saturating_sub(self.zero_ns);
        let falls = time_ns < self.latest_ns / 2;
        if falls {
            if self.falls == 0 {
                self.first_fall = (self.latest_ns, time_ns);
            }
            self.falls += 1;
            self.is_blurred |= self.stamps < LEAST_STAMPS;
            self.former_ns = self.former_ns.max(self.latest_ns);
            let gap_ns = (self.latest_ns - self.first_ns) / (self.stamps - 1).max(1);
            let step_ns = (self.latest_ns - time_ns).saturating_add(gap_ns);
            (self.shift_ns, self.stamps) = (self.shift_ns.saturating_add(step_ns), 0);
        }
        if self.stamps == 0 {
            (self.first_ns, self.latest_ns, self.stamps) = (time_ns, time_ns, 1);
            self.is_blurred |= time_ns > 0;
        } else if time_ns > self.latest_ns {
            (self.latest_ns, self.stamps) = (time_ns, self.stamps + 1);
        }
        // One line that is out of place leaves the next beyond all before it.
        self.is_blurred |= self.has_just_fallen && time_ns > self.former_ns;
        self.has_just_fallen = falls;
        self.overlaid += u64::from(time_ns < self.former_ns);
    }

    /// How often the clock starts again, and whether the parts follow each other; or a question.
    pub fn restarts(&self, join: Option<Join>) -> Result<(u64, bool), String> {
        let is_plain = !self.is_blurred && !self.has_just_fallen;
        if self.falls == 0 || !is_plain && self.overlaid < LEAST_OVERLAID_A_FALL * self.falls {
            return Ok((0, false));
        }
        if is_plain || matches!(join, Some(Join::Append | Join::Merge)) {
            return Ok((self.falls, join != Some(Join::Merge)));
        }
        let (from, to) = (span(self.first_fall.0), span(self.first_fall.1));
        Err(format!(
            "its times go back from {from} to {to}, and on from there. Set trace.join=append if \
             the clock starts again, so that the parts follow each other, or trace.join=merge if \
             they share a clock, so that they are sorted."
        ))
    }
}
