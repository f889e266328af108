//! When each job sends a request: its depth, rates and pauses, and its start and end.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

use ftlab_core::{Op, Request};

use crate::Workload;
use crate::job::Mix;
use crate::stream::Stream;

/// A request that takes no time holds a timed job up this long, or its time would never be over.
const LEAST_TURN_NS: u64 = 1000;

/// What cuts a run short. Ramps count towards neither limit.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In all, and without flushes.
    pub requests: Option<u64>,
    pub duration_ns: Option<u64>,
    /// The one tenant that runs.
    pub only: Option<usize>,
    /// Without a clock, every option about time is left out.
    pub has_clock: bool,
}

struct Sender<'w> {
    stream: Stream<'w>,
    under_way: u64,
    /// It sends nothing until at most so many are under way, and until this time.
    drains_to: u64,
    paused_until_ns: u64,
    /// When its rates count from, and how long after that each direction is next due.
    start_ns: u64,
    due_ns: [f64; 3],
    since_pause: u64,
    /// When its ramp ends, and its time; and once it has ended, when that was.
    reported_ns: u64,
    end_ns: u64,
    /// Since its ramp.
    bytes: u64,
    requests: u64,
    /// The time of its latest timer.
    timer_ns: u64,
    is_ready: bool,
    owes_last_flush: bool,
    has_ended: bool,
}

enum Next {
    Send(Request),
    Sleep(u64),
    /// Until one of its requests finishes.
    Wait,
    End,
}

impl Sender<'_> {
    #[inline]
    fn next(&mut self, now_ns: u64, has_clock: bool, is_stopped: bool) -> Next {
        let (job, tenant) = (self.stream.job, self.stream.tenant);
        let is_spent = self.bytes >= tenant.most_bytes || self.requests >= tenant.most_requests;
        if is_stopped || now_ns >= self.end_ns || is_spent && !job.time_based {
            return match self.under_way {
                0 if std::mem::take(&mut self.owes_last_flush) => self.send(Op::Flush, now_ns),
                0 => Next::End,
                _ => Next::Wait,
            };
        }
        if self.under_way > self.drains_to {
            return Next::Wait;
        }
        if has_clock && job.think_ns > 0 && self.since_pause >= job.think_every {
            if self.under_way > 0 {
                return Next::Wait;
            }
            (self.since_pause, self.paused_until_ns) = (0, now_ns + job.think_ns);
        }
        if now_ns < self.paused_until_ns {
            return Next::Sleep(self.paused_until_ns);
        }
        let mut op = self.stream.direction();
        if has_clock && op != Op::Flush && job.rate != [0; 3] {
            let due_ns = |op: Op| (self.start_ns).saturating_add(self.due_ns[op as usize] as u64);
            // As in fio, the other direction goes instead if it is due sooner.
            if job.mix == Mix::ReadsAndWrites && due_ns(op) > now_ns {
                op = std::cmp::min_by_key(Op::Read, Op::Write, |&op| due_ns(op));
            }
            if due_ns(op) > now_ns {
                return Next::Sleep(due_ns(op));
            }
        }
        self.send(op, now_ns)
    }

    #[inline]
    fn send(&mut self, op: Op, arrival_ns: u64) -> Next {
        let (job, request) = (self.stream.job, self.stream.draw(op));
        self.under_way += 1;
        self.drains_to = match self.under_way == job.depth {
            true => job.low_depth.min(job.depth - 1),
            false => job.depth - 1,
        };
        if op != Op::Flush {
            self.since_pause += 1;
            self.owes_last_flush |= op == Op::Write && job.flushes_at_end != [false; 2];
            if arrival_ns >= self.reported_ns {
                let is_counted = op == Op::Write || job.mix != Mix::TrimsAndWrites;
                self.bytes = (self.bytes).saturating_add(request.size * u64::from(is_counted));
                self.requests += 1;
            }
            if let rate @ 1.. = job.rate[op as usize] {
                let bytes = match job.poisson {
                    true => {
                        -libm::log(1.0 - self.stream.rng.unit()) * job.sizes_of(op).least as f64
                    }
                    false => request.size as f64,
                };
                self.due_ns[op as usize] += bytes * 1e9 / rate as f64;
            }
        }
        Next::Send(Request {
            arrival_ns,
            ..request
        })
    }
}

/// The jobs as they run. Its caller keeps the clock, and says when each request finishes.
pub struct Running<'w> {
    senders: Vec<Sender<'w>>,
    limits: Limits,
    /// Those that run together now, and how many of them have yet to end.
    group: Range<usize>,
    active: usize,
    /// Those that may have something to send. They take turns.
    ready: VecDeque<u32>,
    timers: BinaryHeap<Reverse<(u64, u32)>>,
    /// What the limits leave.
    requests_left: u64,
    deadline_ns: u64,
    /// By a job with `exitall`, or by the limit on requests.
    is_group_stopped: bool,
}

impl<'w> Running<'w> {
    pub fn new(workload: &'w Workload, limits: Limits) -> Self {
        let sender = |index| Sender {
            stream: Stream::new(workload, index, workload.seed, true),
            under_way: 0,
            drains_to: 0,
            paused_until_ns: 0,
            start_ns: 0,
            due_ns: [0.0; 3],
            since_pause: 0,
            reported_ns: u64::MAX,
            end_ns: u64::MAX,
            bytes: 0,
            requests: 0,
            timer_ns: 0,
            is_ready: false,
            owes_last_flush: false,
            has_ended: false,
        };
        let mut running = Self {
            senders: (0..workload.tenants.len()).map(sender).collect(),
            limits,
            group: 0..0,
            active: 0,
            ready: VecDeque::new(),
            timers: BinaryHeap::new(),
            requests_left: limits.requests.unwrap_or(u64::MAX),
            deadline_ns: u64::MAX,
            is_group_stopped: false,
        };
        running.start_group(0);
        running
    }

    fn start_group(&mut self, now_ns: u64) {
        let (first, is_first) = (self.group.end, self.group.is_empty());
        let group = |sender: &Sender| sender.stream.tenant.group;
        let together = self.senders[first..]
            .chunk_by(|a, b| group(a) == group(b))
            .next();
        self.group = match self.limits.only {
            _ if self.requests_left == 0 || now_ns >= self.deadline_ns => return,
            Some(only) if is_first => only..only + 1,
            Some(_) => return,
            None => first..first + together.map_or(0, <[_]>::len),
        };
        (self.active, self.is_group_stopped) = (self.group.len(), false);
        let clock = u64::from(self.limits.has_clock);
        let senders = &mut self.senders[self.group.clone()];
        for sender in &mut *senders {
            sender.start_ns = now_ns + clock * sender.stream.job.delay_ns;
            sender.paused_until_ns = sender.start_ns;
            sender.reported_ns = sender.start_ns + clock * sender.stream.job.ramp_ns;
        }
        if let Some(duration_ns) = self.limits.duration_ns.filter(|_| is_first) {
            let first_ns = senders.iter().map(|sender| sender.reported_ns).min();
            self.deadline_ns = first_ns.unwrap_or(0).saturating_add(duration_ns);
        }
        for sender in senders {
            let runtime_ns = sender.stream.job.runtime_ns.filter(|_| clock > 0);
            let end_ns = runtime_ns.map_or(u64::MAX, |ns| sender.reported_ns + ns);
            sender.end_ns = end_ns.min(self.deadline_ns);
        }
        self.group.clone().for_each(|index| self.wake(index as u32));
    }

    #[inline]
    fn wake(&mut self, index: u32) {
        let sender = &mut self.senders[index as usize];
        if !sender.has_ended && !std::mem::replace(&mut sender.is_ready, true) {
            self.ready.push_back(index);
        }
    }

    #[cold]
    fn stop_group(&mut self) {
        if !std::mem::replace(&mut self.is_group_stopped, true) {
            self.timers.clear();
            self.group.clone().for_each(|index| self.wake(index as u32));
        }
    }

    /// The next request that some job sends at this time.
    #[inline]
    pub fn next(&mut self, now_ns: u64) -> Option<Request> {
        while let Some(&Reverse((_, index))) = self.timers.peek().filter(|it| it.0.0 <= now_ns) {
            self.timers.pop();
            self.wake(index);
        }
        loop {
            let index = self.ready.pop_front()?;
            let sender = &mut self.senders[index as usize];
            sender.is_ready = false;
            match sender.next(now_ns, self.limits.has_clock, self.is_group_stopped) {
                Next::Send(request) => {
                    let is_counted = request.op != Op::Flush && now_ns >= sender.reported_ns;
                    if sender.under_way <= sender.drains_to {
                        self.wake(index);
                    }
                    self.requests_left -= u64::from(is_counted);
                    if self.requests_left == 0 {
                        self.stop_group();
                    }
                    return Some(request);
                }
                Next::Sleep(until_ns) => {
                    let until_ns = until_ns.min(sender.end_ns);
                    if std::mem::replace(&mut sender.timer_ns, until_ns) != until_ns {
                        self.timers.push(Reverse((until_ns, index)));
                    }
                }
                Next::Wait => {}
                Next::End => self.end(index, now_ns),
            }
        }
    }

    #[cold]
    fn end(&mut self, index: u32, now_ns: u64) {
        let sender = &mut self.senders[index as usize];
        (sender.has_ended, sender.end_ns) = (true, now_ns);
        self.active -= 1;
        if self.active == 0 {
            self.timers.clear();
            self.start_group(now_ns);
        } else if sender.stream.job.ends_all {
            self.stop_group();
        }
    }

    /// When a job next has something to do, other than on a request's finish.
    #[inline]
    pub fn next_ns(&self) -> Option<u64> {
        self.timers.peek().map(|timer| timer.0.0)
    }

    #[inline]
    pub fn finished(&mut self, request: &Request, now_ns: u64) {
        let sender = &mut self.senders[request.volume as usize];
        sender.under_way -= 1;
        let is_timed = sender.stream.job.time_based || now_ns < sender.reported_ns;
        if now_ns == request.arrival_ns && is_timed && self.limits.has_clock {
            sender.paused_until_ns = sender.paused_until_ns.max(now_ns) + LEAST_TURN_NS;
        }
        self.wake(request.volume);
    }

    /// From the end of a tenant's ramp to its own. It is empty if that never came.
    #[inline]
    pub fn reported_ns(&self, tenant: u32) -> Range<u64> {
        let sender = &self.senders[tenant as usize];
        sender.reported_ns..sender.end_ns
    }
}
