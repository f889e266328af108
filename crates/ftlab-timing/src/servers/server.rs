//! What one die, resource or channel is doing.

use crate::queue::Queue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    Free,
    Sensing,
    /// The reads that were sensed wait for their transfers, or make them.
    Sending,
    /// A program, an erase or the use of a resource runs.
    Working,
    /// It is being suspended.
    Stopping,
    /// The jobs of its group are being told, one by one, that it has ended.
    Ending,
}

/// Whether a die may program, where only some may at once.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Power {
    #[default]
    Unasked,
    Asked,
    Granted,
}

/// One job, or several on different planes that run as one.
#[derive(Default)]
pub(crate) struct Group {
    /// The slot of the job that ends next; 0 is none.
    pub first: u32,
    /// The others, the last to end first.
    pub rest: Vec<u32>,
    pub start_ns: u64,
}

impl Group {
    /// In the order of their transfers.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        let first = (self.first != 0).then_some(self.first);
        first.into_iter().chain(self.rest.iter().rev().copied())
    }
}

/// Of the program or erase under way.
#[derive(Default)]
pub(crate) struct Suspensions {
    /// Its group, while that is suspended, and the cell time that it has left.
    pub stopped: Option<Group>,
    pub left_ns: u64,
    pub count: u64,
    /// The time that stopping and resuming took.
    pub overhead_ns: u64,
}

/// A die or a resource. What every job touches comes first, so that it shares cache lines.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Server {
    pub state: State,
    /// Whether it is among those that are about to choose.
    pub is_woken: bool,
    pub power: Power,
    /// Only a die has one.
    pub channel: u32,
    /// When its state ends. An event for any other time was cancelled by a suspension.
    pub until_ns: Option<u64>,
    /// From when the running group holds it, and from when its cells are at work.
    pub since_ns: u64,
    pub cells_from_ns: u64,
    pub busy_ns: u64,
    pub running: Group,
    /// The ready jobs: the ordinary ones, and the urgent ones.
    pub queues: [Queue; 2],
    /// Urgent jobs that went first since other work last ended.
    pub passed: u64,
    pub suspensions: Suspensions,
}

impl Server {
    pub fn on(channel: u32) -> Self {
        Self {
            channel,
            ..Self::default()
        }
    }

    /// A program that waits for its channel has yet to start.
    pub fn busy_until(&self, now: u64) -> u64 {
        self.busy_ns + u64::from(self.state != State::Free) * now.saturating_sub(self.since_ns)
    }

    /// Besides its ordinary queue.
    #[inline(always)]
    pub fn has_more_to_do(&self) -> bool {
        !self.queues[1].is_empty() || self.suspensions.stopped.is_some()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Channel {
    free_at_ns: u64,
    booked_ns: u64,
}

impl Channel {
    /// A channel serves transfers in the order asked, so a transfer's turn is known when it asks.
    #[inline(always)]
    pub fn book(&mut self, now: u64, bus_ns: u32) -> (u64, u64) {
        let start_ns = self.free_at_ns.max(now);
        self.free_at_ns = start_ns.saturating_add(bus_ns.into());
        self.booked_ns += u64::from(bus_ns);
        (start_ns, self.free_at_ns)
    }

    pub fn busy_until(&self, now: u64) -> u64 {
        self.booked_ns - self.free_at_ns.saturating_sub(now)
    }

    pub fn abandon(&mut self, now: u64) {
        (self.booked_ns, self.free_at_ns) = (self.busy_until(now), 0);
    }
}
