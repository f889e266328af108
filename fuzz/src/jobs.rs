//! Any text as a job file gives an error that names the file, or requests within each job's region.
#![no_main]

use std::collections::VecDeque;

use ftlab_core::{Op, Request};
use ftlab_jobs::{Blend, JobFile, Limits, Running, Surroundings, Target, Workload, is_job_file};

/// One variable, and one file to include, which is what follows the text's last form feed.
struct Around<'a>(&'a str);

impl Surroundings for Around<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "A").then(|| "8k".into())
    }

    fn include(&self, _: &str, _: &str) -> Result<(String, String), String> {
        Ok(("FILE 2".into(), self.0.into()))
    }
}

const TARGET: Target = Target {
    capacity: 3 << 20,
    page_size: 4096,
    block_size: 1 << 16,
    dies: 4,
    hints: 8,
};

fn check(workload: &Workload, request: &Request) {
    let tenant = &workload.tenants[request.volume as usize];
    let is_within = request.offset >= tenant.start
        && request.offset + request.size <= (tenant.start + tenant.size).min(workload.span);
    assert!(request.op == Op::Flush || request.size > 0 && is_within);
}

fn run(workload: &Workload) {
    let limits = Limits {
        requests: None,
        duration_ns: None,
        only: None,
        has_clock: true,
    };
    let (mut running, mut sent, mut now_ns) = (Running::new(workload, limits), VecDeque::new(), 0);
    for _ in 0..100 {
        if let Some(request) = running.next(now_ns) {
            check(workload, &request);
            sent.push_back(request);
        } else if let Some(request) = sent.pop_front() {
            now_ns += request.size % 100_000;
            running.finished(&request, now_ns);
        } else if let Some(next_ns) = running.next_ns().filter(|&ns| ns < 1 << 62) {
            assert!(next_ns > now_ns);
            now_ns = next_ns;
        }
    }
    let mut batch = Vec::new();
    Blend::new(workload, 1, 0.5).fill(&mut batch);
    batch.iter().for_each(|request| check(workload, request));
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (text, included) = text.rsplit_once('\x0c').unwrap_or((text, ""));
    is_job_file(text, text.len() % 2 == 0);
    let file = JobFile::parse("FILE", text, &Around(included));
    // Larger ones are legal, and too slow to try.
    if (file.iter().flat_map(|file| &file.jobs)).any(|job| job.clones > 20) {
        return;
    }
    match file.and_then(|file| Workload::new(&file, &TARGET, 1)) {
        Ok(workload) if workload.span < 1 << 26 => run(&workload),
        Ok(_) => {}
        Err(error) => assert!(error.to_string().contains("FILE"), "{error}"),
    }
});
