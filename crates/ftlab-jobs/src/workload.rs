//! A job file on a drive: each file's part of it, and each clone's part of its file.

use std::collections::HashMap;

use ftlab_core::units::about;
use ftlab_core::{Op, Result, Rng};
use xxhash_rust::xxh3::Xxh3;

use crate::job::Mix;
use crate::values::MOST;
use crate::{Job, JobFile};

/// A file of so many erase blocks starts on one, as a partition would.
const LEAST_ALIGNED_BLOCKS: u64 = 8;
/// The blocks in all maps of requests of several sizes, which take a bit each.
const MOST_MAPPED: u64 = 1 << 33;
/// What a page is taken to cost a die, by direction, to guess how much a timed job will do. They
/// are no settings, so that drives that differ only in their times are aged alike.
const NOMINAL_S: [f64; 3] = [100e-6, 1000e-6, 10e-6];

/// What the jobs need to know of the drive.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub capacity: u64,
    pub page_size: u64,
    pub block_size: u64,
    pub dies: u64,
    /// Its placement identifiers, from 1 to 256.
    pub hints: u64,
}

/// One clone of a job.
#[derive(Clone, Debug)]
pub struct Tenant {
    pub name: String,
    /// Its place among [`Workload::jobs`].
    pub job: usize,
    /// Its region of the drive, in bytes.
    pub start: u64,
    pub size: u64,
    /// How many stonewalls come before it.
    pub(crate) group: usize,
    /// The bytes and the requests at which it ends, unless it is time-based.
    pub(crate) most_bytes: u64,
    pub(crate) most_requests: u64,
    /// Sets its draws apart from the others', and decides its popular blocks.
    pub(crate) key: u64,
    /// A guess at the requests that it will send.
    pub(crate) expected: f64,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub path: String,
    pub jobs: Vec<Job>,
    pub tenants: Vec<Tenant>,
    /// One past the highest byte of any file.
    pub span: u64,
    /// Whether the jobs give the size of every file.
    pub is_sized: bool,
    pub(crate) seed: u64,
}

#[derive(Default)]
struct File {
    /// The least that holds what its jobs give in bytes.
    needs: u64,
    /// Whether a job takes its size from the drive.
    is_open: bool,
    start: u64,
    size: u64,
}

impl Job {
    fn file(&self, clone: u64) -> String {
        let made = || {
            let name = self.filename_format.replace("$jobnum", &clone.to_string());
            name.replace("$filenum", "0")
                .replacen("$jobname", &self.name, 1)
        };
        let name = self.filename.clone().unwrap_or_else(made);
        match name.starts_with('/') {
            true => name,
            false => format!("{}/{name}", self.directory.trim_end_matches('/')),
        }
    }

    fn smallest(&self) -> u64 {
        self.least_sizes().min().unwrap_or(1)
    }

    /// Where a clone starts in a file of this size.
    fn start(&self, clone: u64, file: u64) -> u64 {
        let further = self.offset_increment.of(file).saturating_mul(clone);
        let start = self.offset.of(file) + further.min(MOST);
        match self.offset.bytes().and(self.offset_increment.bytes()) {
            Some(_) => start,
            None => start.next_multiple_of(self.offset_align.unwrap_or(self.smallest())),
        }
    }

    /// The least size of a clone's file, and whether it would use more.
    fn needs(&self, clone: u64) -> (u64, bool) {
        let size = self.size.and_then(|size| size.bytes());
        let least = size.or(self.least_sizes().max()).unwrap_or(1);
        let is_fixed = size
            .and(self.offset.bytes())
            .and(self.offset_increment.bytes());
        match self.file_size {
            Some(size) => (size, false),
            None => (self.start(clone, 0) + least, is_fixed.is_none()),
        }
    }

    /// A clone's start and size within its file.
    fn region(&self, clone: u64, file: u64) -> Result<(u64, u64)> {
        let file = self.file_size.unwrap_or(file);
        let start = self.start(clone, file);
        let room = file.saturating_sub(start);
        let size = match self.size {
            Some(size) if size.bytes().is_none() => {
                size.of(file).min(room) / self.smallest() * self.smallest()
            }
            Some(size) if self.file_size.is_none() => size.of(file).min(room),
            _ => room,
        };
        let needed = self.least_sizes().max().unwrap_or(1);
        match needed.max(self.distribution.extent()) {
            needed if needed > size => Err(self.error(&format!(
                "has a region of {} at offset {start} of a file of {}, and its requests need {}; \
                 raise size, or lower bs or offset",
                about(size),
                about(file),
                about(needed),
            ))),
            _ => Ok((start, size)),
        }
    }

    /// The bytes of one loop over a region.
    fn amount(&self, region: u64) -> u64 {
        let size = self.size.and_then(|size| size.bytes()).unwrap_or(region);
        match self.io_size {
            Some(amount) => amount.of(region),
            // A pass ends with the last request that fits.
            None if self.has_map || !self.is_random => {
                size.min(region) / self.smallest() * self.smallest()
            }
            None => size.min(region),
        }
    }

    /// The mean of some figure over its requests.
    fn mean(&self, figure: impl Fn(Op, f64) -> f64) -> f64 {
        let part = |(op, share)| share * figure(op, self.sizes_of(op).mean());
        self.shares().into_iter().map(part).sum()
    }

    /// The most requests a second that its rates and pauses allow.
    pub(crate) fn paced_iops(&self) -> f64 {
        let of = |(op, _): (Op, f64)| match self.rate[op as usize] {
            0 => f64::INFINITY,
            rate => rate as f64 / self.sizes_of(op).mean(),
        };
        let by_rate: f64 = self.shares().into_iter().map(of).sum();
        by_rate.min(self.think_every as f64 * 1e9 / self.think_ns as f64)
    }
}

/// Files without a size share equally what the others leave. Gives the end of the last.
fn lay_out(files: &mut [File], target: &Target) -> u64 {
    let unit = |size: u64| match size >= LEAST_ALIGNED_BLOCKS * target.block_size {
        true => target.block_size,
        false => target.page_size,
    };
    let mut end = 0u64;
    let (open, sized): (Vec<_>, Vec<_>) = files.iter_mut().partition(|file| file.is_open);
    let (open_count, count) = (open.len() as u64, (open.len() + sized.len()) as u64);
    let mut place = |file: &mut File, size: u64| {
        (file.start, file.size) = (end.next_multiple_of(unit(size)), size);
        end = (file.start + size).min(16 * MOST);
        end
    };
    let mut taken = 0;
    for file in sized {
        taken = place(file, file.needs);
    }
    let left = (target.capacity).saturating_sub(taken.next_multiple_of(target.block_size));
    let share = match left / open_count.max(1) {
        // Nothing is left, so the drive has to grow.
        share if share < target.page_size => target.capacity / count,
        share => share,
    };
    let share = match count {
        1 => share,
        _ => share - share % unit(share),
    };
    for file in open {
        taken = place(file, share.max(file.needs));
    }
    taken
}

impl Workload {
    /// Its span passes the target's capacity if the sizes that the jobs give do.
    pub fn new(file: &JobFile, target: &Target, seed: u64) -> Result<Self> {
        let mut jobs = file.jobs.clone();
        for job in jobs.iter_mut().filter(|job| job.hints.is_empty()) {
            job.hints.extend((0..target.hints).map(|hint| hint as u8));
        }
        let (mut numbers, mut files, mut clones) = (HashMap::new(), Vec::new(), Vec::new());
        let mut group = 0;
        for (index, job) in jobs.iter().enumerate() {
            group += usize::from(job.stonewall && index > 0);
            for clone in 0..job.clones {
                let number = *numbers.entry(job.file(clone)).or_insert(files.len());
                files.resize_with(numbers.len(), File::default);
                let (file, (needs, is_open)) = (&mut files[number], job.needs(clone));
                (file.needs, file.is_open) = (file.needs.max(needs), file.is_open || is_open);
                clones.push((index, clone, group, number));
            }
        }
        let span = lay_out(&mut files, target);
        let (mut tenants, mut names, mut mapped) = (Vec::new(), HashMap::new(), 0);
        for (index, clone, group, number) in clones {
            let (job, file) = (&jobs[index], &files[number]);
            let (start, size) = job.region(clone, file.size)?;
            let has_sizes = |(op, _): &(Op, f64)| job.sizes_of(*op).most > job.sizes_of(*op).least;
            mapped += size / job.smallest()
                * u64::from(job.has_map && job.shares().iter().any(has_sizes));
            if mapped > MOST_MAPPED {
                return Err(job.error("needs over 1 GiB for its random map; add norandommap"));
            }
            let name = match job.clones {
                1 => job.name.clone(),
                _ => format!("{}.{clone}", job.name),
            };
            let namesakes = names
                .entry(name.clone())
                .and_modify(|n| *n += 1)
                .or_insert(1);
            let pair = 1 + u64::from(job.mix == Mix::TrimsAndWrites);
            let most_requests = job.most_requests.map_or(u64::MAX, |most| most * pair);
            let own_seed = seed
                ^ job
                    .seed
                    .map_or(0, |given| Rng::new(given, 0).below(u64::MAX));
            tenants.push(Tenant {
                name: match namesakes {
                    1 => name,
                    _ => format!("{name} #{namesakes}"),
                },
                job: index,
                start: file.start + start,
                size,
                group,
                most_bytes: job.amount(size).saturating_mul(job.loops),
                most_requests: most_requests.saturating_mul(job.loops),
                key: Rng::new(own_seed, tenants.len() as u64).below(u64::MAX),
                expected: 0.0,
            });
        }
        for group in tenants.chunk_by_mut(|a, b| a.group == b.group) {
            expect(group, &jobs, target);
        }
        Ok(Self {
            path: file.path.clone(),
            is_sized: files.iter().all(|file| !file.is_open),
            jobs,
            tenants,
            span,
            seed,
        })
    }

    /// A guess at the requests in all.
    pub fn requests(&self) -> u64 {
        let all: f64 = self.tenants.iter().map(|tenant| tenant.expected).sum();
        (all as u64).clamp(1, MOST)
    }

    /// A guess at the requests of one kind, and at their bytes.
    pub fn moved(&self, kind: Op) -> (f64, f64) {
        self.tenants.iter().fold((0.0, 0.0), |sums, tenant| {
            let of = |figure: fn(f64) -> f64| {
                let own = |op, size| if op == kind { figure(size) } else { 0.0 };
                tenant.expected * self.jobs[tenant.job].mean(own)
            };
            (sums.0 + of(|_| 1.0), sums.1 + of(|size| size))
        })
    }

    /// The most requests that can be under way at once.
    pub fn depth(&self) -> u64 {
        let groups = self.tenants.chunk_by(|a, b| a.group == b.group);
        let depth = |group: &[Tenant]| group.iter().map(|it| self.jobs[it.job].depth).sum();
        groups.map(depth).max().unwrap_or(1)
    }

    /// The first job that writes its region several times in one random order.
    pub fn repeater(&self) -> Option<&Job> {
        let repeats = |tenant: &&Tenant| {
            let job = &self.jobs[tenant.job];
            let has_passes = job.time_based || tenant.most_bytes / 2 >= tenant.size;
            job.writes() && job.has_map && job.repeats && has_passes
        };
        Some(&self.jobs[self.tenants.iter().find(repeats)?.job])
    }

    /// XXH3-128, in hexadecimal, of all but the seed that decides its requests.
    pub fn digest(&self) -> String {
        let mut hash = Xxh3::new();
        for job in &self.jobs {
            let place = String::new();
            hash.update(
                format!(
                    "{:?}",
                    Job {
                        place,
                        ..job.clone()
                    }
                )
                .as_bytes(),
            );
        }
        for tenant in &self.tenants {
            hash.update(
                [tenant.start, tenant.size]
                    .map(u64::to_le_bytes)
                    .as_flattened(),
            );
        }
        format!("{:032x}", hash.digest128())
    }
}

/// Guesses the requests of tenants that run together. Each waits about as long as the dies take
/// for all that is under way.
fn expect(group: &mut [Tenant], jobs: &[Job], target: &Target) {
    let pages = |size: f64| (size / target.page_size as f64).ceil();
    let cost_s = |job: &Job| job.mean(|op, size| NOMINAL_S[op as usize] * pages(size));
    let unpaced =
        (group.iter().map(|it| &jobs[it.job])).filter(|job| job.paced_iops().is_infinite());
    let queued_s: f64 = unpaced.map(|job| job.depth as f64 * cost_s(job)).sum();
    for tenant in group {
        let job = &jobs[tenant.job];
        let own_s = job.mean(|op, _| NOMINAL_S[op as usize]);
        let iops = job.depth as f64 / own_s.max(queued_s / target.dies as f64);
        let in_time = (job.runtime_ns).map_or(f64::INFINITY, |ns| {
            ns as f64 / 1e9 * iops.min(job.paced_iops())
        });
        let counted = |op, size| match (job.mix, op) {
            (Mix::TrimsAndWrites, Op::Trim) => 0.0,
            _ => size,
        };
        let in_size =
            (tenant.most_bytes as f64 / job.mean(counted)).min(tenant.most_requests as f64);
        tenant.expected = in_time
            .min(if job.time_based { in_time } else { in_size })
            .max(1.0);
    }
}
