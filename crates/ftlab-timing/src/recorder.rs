//! When each flash operation ran, and what it last waited for.

use crate::Job;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wait {
    #[default]
    Nothing,
    /// Earlier work that the data depends on.
    Order,
    Die,
    Channel,
}

impl Wait {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "",
            Self::Order => "order",
            Self::Die => "die",
            Self::Channel => "channel",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub issue_ns: u64,
    /// When all that it had to follow had ended.
    pub ready_ns: u64,
    pub start_ns: u64,
    pub end_ns: u64,
    pub bus_ns: Option<(u64, u64)>,
    pub waited_for: Wait,
    /// The flash operation whose end let this one go on.
    pub blocker: Option<u64>,
    /// The first operation of those that it ran with as one; `None` is itself.
    pub group: Option<u64>,
}

/// Follows unfinished operations by their slot in the graph.
pub(crate) struct Recorder {
    spans: Vec<Span>,
    last_on_die: Vec<Option<u64>>,
    last_on_channel: Vec<Option<u64>>,
    just_ended: Option<u64>,
    /// What had the die before the group that is taking it.
    before_group: Option<u64>,
    pub finished: Vec<(u64, Span)>,
}

impl Recorder {
    pub fn new(dies: usize) -> Self {
        Self {
            spans: Vec::new(),
            last_on_die: vec![None; dies],
            // No channel is without a die.
            last_on_channel: vec![None; dies],
            just_ended: None,
            before_group: None,
            finished: Vec::new(),
        }
    }

    pub fn issued(&mut self, slot: u32, now: u64) {
        let slot = slot as usize;
        if self.spans.len() <= slot {
            self.spans.resize(slot + 1, Span::default());
        }
        self.spans[slot] = Span {
            issue_ns: now,
            ready_ns: now,
            start_ns: now,
            ..Span::default()
        };
    }

    pub fn ready(&mut self, slot: u32, now: u64) {
        self.spans[slot as usize].ready_ns = now;
        self.delayed_until(slot, now, Wait::Order, self.just_ended);
    }

    pub fn took_die(
        &mut self,
        slot: u32,
        job: &Job,
        (group, is_first): (Option<u64>, bool),
        now: u64,
    ) {
        let before = self.last_on_die[job.server as usize].replace(job.id);
        if is_first {
            self.before_group = before;
        }
        self.spans[slot as usize].group = group;
        self.delayed_until(slot, now, Wait::Die, self.before_group);
    }

    pub fn resumed(&mut self, job: &Job) {
        self.last_on_die[job.server as usize] = Some(job.id);
    }

    fn delayed_until(&mut self, slot: u32, now: u64, wait: Wait, blocker: Option<u64>) {
        let span = &mut self.spans[slot as usize];
        if now > span.start_ns {
            (span.start_ns, span.waited_for, span.blocker) = (now, wait, blocker);
        }
    }

    pub fn took_channel(&mut self, slot: u32, id: u64, channel: u32, now: u64, bus: (u64, u64)) {
        let before = self.last_on_channel[channel as usize].replace(id);
        let span = &mut self.spans[slot as usize];
        span.bus_ns = Some(bus);
        if bus.0 > now {
            (span.waited_for, span.blocker) = (Wait::Channel, before);
        }
    }

    pub fn ended(&mut self, slot: u32, id: u64, start_ns: u64, end_ns: u64) {
        let span = Span {
            start_ns,
            end_ns,
            ..self.spans[slot as usize]
        };
        self.finished.push((id, span));
        self.just_ended = Some(id);
    }

    /// What ended was no flash operation.
    pub fn resource_ended(&mut self) {
        self.just_ended = None;
    }
}
