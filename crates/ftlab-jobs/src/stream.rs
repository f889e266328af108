//! One tenant's requests in order, without end and without times.

use ftlab_core::{Op, Request, Rng};

use crate::addresses::Scattered;
use crate::job::Mix;
use crate::{Job, Tenant, Workload};

pub(crate) struct Stream<'w> {
    pub job: &'w Job,
    pub tenant: &'w Tenant,
    volume: u32,
    pub rng: Rng,
    /// For random requests. Writes have their own only if their sizes are not the reads'.
    places: Option<Scattered>,
    write_places: Option<Box<Scattered>>,
    /// For each direction, where its latest request started and where a sequential one would.
    latest: [(u64, u64); 3],
    left_in_run: u64,
    writes: u64,
    /// The write that follows a trim, or the flush that follows some writes.
    pub owed: Option<Op>,
}

impl<'w> Stream<'w> {
    /// Unless `may_repeat`, each pass has a new order whatever the job says.
    pub fn new(workload: &'w Workload, index: usize, seed: u64, may_repeat: bool) -> Self {
        let tenant = &workload.tenants[index];
        let job = &workload.jobs[tenant.job];
        let mut rng = Rng::new(seed, tenant.key);
        let mut scattered = |op| {
            let rng = Rng::new(rng.below(u64::MAX), 0);
            Scattered::new(job, tenant, op, rng, may_repeat && job.repeats)
        };
        let are_unlike = job.sizes[0] != job.sizes[1] || job.align[0] != job.align[1];
        let splits = job.is_random && job.mix == Mix::ReadsAndWrites && are_unlike;
        Self {
            job,
            tenant,
            volume: index as u32,
            places: job.is_random.then(|| scattered(job.shares()[0].0)),
            write_places: splits.then(|| scattered(Op::Write).into()),
            rng,
            latest: [(0, 0); 3],
            left_in_run: 0,
            writes: 0,
            owed: None,
        }
    }

    /// The kind of request that the job would send next, if no rate held it back.
    #[inline]
    pub fn direction(&mut self) -> Op {
        self.owed.unwrap_or_else(|| match self.job.mix {
            Mix::Only(op) => op,
            Mix::TrimsAndWrites => Op::Trim,
            Mix::ReadsAndWrites if self.rng.below(100) < self.job.read_percent => Op::Read,
            Mix::ReadsAndWrites => Op::Write,
        })
    }

    /// Whether it is partway through writing its region once.
    pub fn is_within_pass(&self) -> bool {
        let next = self.latest[Op::Write as usize].1;
        match self.write_places.as_deref().or(self.places.as_ref()) {
            Some(places) => places.is_within_pass(),
            None => next + self.job.sizes_of(Op::Write).least <= self.tenant.size,
        }
    }

    #[inline]
    pub fn draw(&mut self, op: Op) -> Request {
        let (job, was_owed) = (self.job, self.owed.take().is_some());
        let mut request = Request {
            op,
            volume: self.volume,
            ..Request::BLANK
        };
        let (offset, size) = match op {
            Op::Flush => return request,
            _ if was_owed => {
                let (start, next) = self.latest[Op::Trim as usize];
                (start, next - job.skip - start)
            }
            _ => self.place(op),
        };
        self.latest[op as usize] = (offset, offset + size + job.skip);
        (request.offset, request.size) = (self.tenant.start + offset, size);
        if op == Op::Write {
            (request.hint, request.fua) = (self.hint(), job.fua != [false; 2]);
            self.writes += 1;
            let is_due = |&every: &u64| every > 0 && self.writes.is_multiple_of(every);
            self.owed = job.flush_every.iter().any(is_due).then_some(Op::Flush);
        } else if job.mix == Mix::TrimsAndWrites {
            self.owed = Some(Op::Write);
        }
        request
    }

    #[inline]
    fn place(&mut self, op: Op) -> (u64, u64) {
        let (job, region) = (self.job, self.tenant.size);
        let (sizes, (start, next)) = (job.sizes_of(op), self.latest[op as usize]);
        let own = self.write_places.as_deref_mut().filter(|_| op == Op::Write);
        let (next, places) = (
            if job.stays && job.is_random {
                start
            } else {
                next
            },
            own.or(self.places.as_mut()),
        );
        let fits = next + sizes.least <= region;
        let (offset, size) = match places {
            Some(places) if self.left_in_run == 0 || !fits => places.next(sizes),
            _ => (if fits { next } else { 0 }, sizes.draw(&mut self.rng)),
        };
        self.left_in_run = self.left_in_run.checked_sub(1).unwrap_or(job.run - 1);
        match region - offset {
            room if room < size => (offset, room - room % sizes.least),
            _ => (offset, size),
        }
    }

    fn hint(&mut self) -> u8 {
        let (hints, count) = (&self.job.hints, self.job.hints.len() as u64);
        match (self.job.has_hints, self.job.draws_hints) {
            (false, _) => 0,
            (true, true) => hints[self.rng.below(count) as usize],
            (true, false) => hints[(self.writes % count) as usize],
        }
    }
}
