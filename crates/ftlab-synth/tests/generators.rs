//! Generated workloads against their distributions.

use ftlab_core::{Op, Request, Result, Rng};
use ftlab_synth::{Pattern, Stage, Workload};
use ftlab_trace::{Options, Source, TraceFile};

const SPC: &str = "10,303567,3584,w,0.5\n2,100,512,r,0.526214\n10,8,4096,w,2.000000001\n";
const COUNT: u64 = 100_000;
const SLOTS: usize = 50;

fn drain(mut source: Box<dyn Source + '_>) -> Result<Vec<Request>> {
    let (mut all, mut batch) = (Vec::new(), Vec::new());
    loop {
        source.next_batch(&mut batch)?;
        if batch.is_empty() {
            return Ok(all);
        }
        all.extend_from_slice(&batch);
    }
}

fn workload(pattern: Pattern) -> Stage {
    Stage {
        pattern,
        hints: Default::default(),
        requests: COUNT,
        size: 3000,
        start: 0,
        span: 3000 * SLOTS as u64 + 2999,
        read_ratio: 0.3,
        trim_ratio: 0.1,
        flush_ratio: 0.0,
        rate: 1000.0,
        poisson: true,
        zipf_exponent: 1.0,
        hot_share: 0.2,
        hot_traffic: 0.9,
    }
}

fn alone(stage: &Stage, seed: u64) -> Workload {
    Workload::new(stage.pattern, vec![stage.clone()], seed)
}

fn changed(pattern: Pattern, change: impl Fn(&mut Stage)) -> Stage {
    let mut workload = workload(pattern);
    change(&mut workload);
    workload
}

fn column<T>(workload: &Stage, field: impl Fn(&Request) -> T) -> Vec<T> {
    drain(alone(workload, 1).requests())
        .unwrap()
        .iter()
        .map(field)
        .collect()
}

fn hits(workload: &Stage) -> [usize; SLOTS] {
    let mut hits = [0; SLOTS];
    for offset in column(workload, |r| r.offset) {
        assert_eq!(offset % 3000, 0);
        hits[offset as usize / 3000] += 1;
    }
    hits
}

/// Within 4.5 standard deviations of a binomial count.
#[track_caller]
fn assert_share(count: usize, share: f64) {
    let mean = COUNT as f64 * share;
    let allowed = 4.5 * (mean * (1.0 - share)).sqrt();
    assert!(
        (count as f64 - mean).abs() <= allowed,
        "{count} against {mean}"
    );
}

#[test]
fn uniform_hits_every_slot_alike() {
    for count in hits(&workload(Pattern::Uniform)) {
        assert_share(count, 0.02);
    }
}

#[test]
fn sequential_wraps_at_the_last_whole_slot() {
    let offsets = column(&workload(Pattern::Sequential), |r| r.offset);
    assert!(offsets.into_iter().eq((0..COUNT).map(|n| n % 50 * 3000)));
}

#[test]
fn shuffled_visits_each_slot_once_a_pass_in_a_new_order() {
    let offsets = column(&workload(Pattern::Shuffled), |r| r.offset / 3000);
    for pass in offsets.chunks(SLOTS) {
        let mut slots = pass.to_vec();
        slots.sort_unstable();
        assert!(slots.into_iter().eq(0..SLOTS as u64) && !pass.is_sorted());
    }
    assert_ne!(offsets[..SLOTS], offsets[SLOTS..2 * SLOTS]);
}

#[test]
fn flushes_have_no_address_and_leave_no_hole() {
    let requests = column(
        &changed(Pattern::Sequential, |w| w.flush_ratio = 0.25),
        |r| *r,
    );
    let (flushes, others): (Vec<Request>, _) = requests.iter().partition(|r| r.op == Op::Flush);
    assert_share(flushes.len(), 0.25);
    assert!(flushes.iter().all(|r| (r.offset, r.size) == (0, 0)));
    assert!(
        others
            .iter()
            .zip(0..)
            .all(|(r, n)| r.offset == n % 50 * 3000)
    );
}

#[test]
fn endless_draws_without_reads_take_each_stage_by_its_other_requests() {
    // 60,000 writes and trims, none, and 20,000.
    let stages = [(0, 0.4, 0.1), (1 << 30, 1.0, 0.0), (2 << 30, 0.8, 0.1)].map(|mix| {
        changed(Pattern::Uniform, |w| {
            (w.start, w.read_ratio, w.trim_ratio) = mix
        })
    });
    let phases = Workload::new(Pattern::Phases, stages.to_vec(), 1);
    let (mut writes, mut batch, mut drawn) = (phases.endless(0.0), vec![], vec![]);
    for _ in 0..8 {
        writes.next_batch(&mut batch).unwrap();
        drawn.append(&mut batch);
    }
    assert!(drawn.iter().all(|r| r.op != Op::Read));
    for (stage, quarters) in [(0, 3), (1, 0), (2, 1)] {
        let count = drawn.iter().filter(|r| r.offset >> 30 == stage).count();
        assert_eq!(4 * count, quarters * drawn.len());
    }
}

#[test]
fn zipf_follows_its_law_and_is_scattered() {
    for exponent in [0.0, 0.5, 0.999_999_999, 1.0, 1.5, 1e9] {
        let mut hits = hits(&changed(Pattern::Zipf, |w| w.zipf_exponent = exponent));
        assert!(!hits.iter().rev().is_sorted());
        hits.sort_unstable_by(|a, b| b.cmp(a));
        let weight = |rank: usize| (rank as f64).powf(-exponent);
        let total: f64 = (1..=SLOTS).map(weight).sum();
        for (rank, count) in (1..).zip(hits) {
            assert_share(count, weight(rank) / total);
        }
    }
}

#[test]
fn hot_cold_sends_its_share_to_the_start() {
    for (slot, count) in hits(&workload(Pattern::HotCold)).into_iter().enumerate() {
        assert_share(count, if slot < 10 { 0.9 / 10.0 } else { 0.1 / 40.0 });
    }
}

#[test]
fn ratios_are_shares_of_all_requests() {
    let ops = column(&workload(Pattern::Uniform), |r| r.op);
    for (op, share) in [(Op::Read, 0.3), (Op::Trim, 0.1), (Op::Write, 0.6)] {
        assert_share(ops.iter().filter(|&&drawn| drawn == op).count(), share);
    }
}

#[test]
fn poisson_gaps_are_exponential() {
    let times = column(&workload(Pattern::Uniform), |r| r.arrival_ns);
    assert_eq!(times[0], 0);
    for means in [0.1, 1.0, 3.0] {
        let longer = times
            .windows(2)
            .filter(|pair| (pair[1] - pair[0]) as f64 > means * 1e6);
        assert_share(longer.count(), f64::exp(-means));
    }
}

#[test]
fn rounding_does_not_bias_the_rate() {
    let even = changed(Pattern::Uniform, |w| (w.rate, w.poisson) = (3.0, false));
    let times = column(&even, |r| r.arrival_ns);
    assert_eq!(times[..4], [0, 333_333_333, 666_666_667, 1_000_000_000]);
    assert_eq!(times[99_999], 33_333_000_000_000);
    // 100,000 gaps of 0.25 ns: 25,000 ns, with a standard deviation of 79.
    let times = column(&changed(Pattern::Uniform, |w| w.rate = 4e9), |r| {
        r.arrival_ns
    });
    assert!(times[99_999].abs_diff(25_000) < 350);
}

#[test]
fn extreme_settings_stay_in_range() {
    for pattern in Pattern::BASIC {
        for (span, poisson, hot_share) in [(1, true, 0.5), (2, false, 1e-9), (u64::MAX, true, 1.0)]
        {
            let (requests, size, rate) = (100, 1, 1e-300);
            let extreme = Stage {
                requests,
                size,
                span,
                rate,
                poisson,
                hot_share,
                ..workload(pattern)
            };
            assert!(
                column(&extreme, |r| r.offset)
                    .iter()
                    .all(|&offset| offset < span)
            );
            let times = column(&extreme, |r| r.arrival_ns);
            assert_eq!((times[0], times[1], times[99]), (0, u64::MAX, u64::MAX));
        }
    }
}

#[test]
fn only_the_seed_moves_the_addresses() {
    let offsets = |change: fn(&mut Stage)| column(&changed(Pattern::Zipf, change), |r| r.offset);
    let base = offsets(|_| {});
    assert!(base == offsets(|w| (w.rate, w.poisson, w.read_ratio) = (5.0, false, 0.0)));
    let reseeded = drain(alone(&workload(Pattern::Zipf), 2).requests()).unwrap();
    assert!(reseeded.iter().map(|r| r.offset).ne(base));
}

#[test]
fn the_digest_ignores_settings_of_other_patterns() {
    for pattern in Pattern::BASIC {
        let digest = alone(&workload(pattern), 1).digest();
        let moves = |change: fn(&mut Stage)| alone(&changed(pattern, change), 1).digest() != digest;
        assert_ne!(alone(&workload(pattern), 2).digest(), digest);
        assert!(
            moves(|w| w.rate = 1.0) && moves(|w| w.flush_ratio = 0.1) && moves(|w| w.start = 1)
        );
        assert_eq!(moves(|w| w.zipf_exponent = 2.0), pattern == Pattern::Zipf);
        assert_eq!(moves(|w| w.hot_share = 0.5), pattern == Pattern::HotCold);
        assert_eq!(Pattern::named(pattern.name()), Some(pattern));
    }
}

#[test]
fn below_is_unbiased_where_a_remainder_would_not_be() {
    let mut rng = Rng::new(1, 16);
    let draws: Vec<_> = (0..COUNT).map(|_| rng.below(3 << 62)).collect();
    assert_share(
        draws.iter().filter(|&&draw| draw < 1 << 62).count(),
        1.0 / 3.0,
    );
    assert_share(
        draws.iter().filter(|&&draw| draw % 3 == 0).count(),
        1.0 / 3.0,
    );
    assert_eq!((rng.below(0), rng.below(1)), (0, 0));
    assert_ne!(Rng::new(1, 2).unit(), Rng::new(2, 1).unit());
}

/// Recorded rather than derived: a machine or a library release that gives others would change
/// every published result.
#[test]
fn draws_and_digests_are_pinned() {
    let zipf = workload(Pattern::Zipf);
    let mixed = column(&zipf, |r| r.arrival_ns ^ r.offset << 2 ^ r.op as u64);
    let sum = mixed.into_iter().fold(0, u64::wrapping_add);
    let pinned = format!(
        "{sum} {} {}",
        alone(&zipf, 1).digest(),
        TraceFile::from_bytes("sample", SPC.as_bytes(), &Options::default())
            .unwrap()
            .summary()
            .digest
    );
    assert_eq!(
        pinned,
        "5017257068741001 9ee53c5e877871047ab36fa3b73a0e3b 9e3accc11ecad7c03c56d034ea773fa5"
    );
}

#[test]
fn an_untimed_pass_differs_only_in_its_times() {
    let flushing = changed(Pattern::Zipf, |stage| stage.flush_ratio = 0.1);
    let stages = vec![workload(Pattern::Uniform), flushing];
    let phases = Workload::new(Pattern::Phases, stages, 1);
    let mut timed = drain(phases.requests()).unwrap();
    assert!(timed.last().unwrap().arrival_ns > 0);
    timed.iter_mut().for_each(|request| request.arrival_ns = 0);
    assert!(timed == drain(phases.untimed_requests()).unwrap());
}
