//! The jobs' writes in short, for working out the steady state that they lead to.

use ftlab_core::Op;

use crate::Workload;
use crate::skew::Distribution;

pub struct Writer {
    pub start: u64,
    pub span: u64,
    /// The least, of which all are multiples.
    pub size: u64,
    /// How many of that size are expected.
    pub writes: f64,
    pub is_random: bool,
}

impl Workload {
    /// An error names what so short an account would leave out.
    pub fn writers(&self) -> Result<Vec<Writer>, &'static str> {
        let mut writers = Vec::new();
        for tenant in &self.tenants {
            let job = &self.jobs[tenant.job];
            for (op, share) in job.shares().into_iter().filter(|it| it.1 > 0.0) {
                let sizes = job.sizes_of(Op::Write);
                match op {
                    Op::Trim => return Err("trims"),
                    Op::Write if job.distribution != Distribution::Uniform => {
                        return Err("a job's random_distribution");
                    }
                    Op::Write if job.skip > 0 || job.stays => {
                        return Err("a job that skips or repeats");
                    }
                    Op::Write => writers.push(Writer {
                        start: tenant.start,
                        span: tenant.size,
                        size: sizes.least,
                        writes: tenant.expected * share * sizes.mean() / sizes.least as f64,
                        is_random: job.is_random,
                    }),
                    _ => {}
                }
            }
        }
        Ok(writers)
    }
}
