//! A generator's write rates follow from its settings.

use std::ops::Range;
use std::sync::Arc;

use ftlab_core::Permutation;
use ftlab_core::numbers::gcd;
use ftlab_core::settings::Settings;
use ftlab_nand::{Geometry, Order, RateClass, Rewritten, WriteRates};
use ftlab_synth::{Pattern, Stage};

use super::filled_pages;
use crate::run::trace::Placed;

/// Ranks are pages, but within the ranges whose popular slots Zipf's generator scatters.
#[derive(Default)]
struct Scattered(Vec<Slots>);

#[derive(Clone, Copy, PartialEq)]
struct Slots {
    start: u64,
    pages: u64,
    count: u64,
}

impl Slots {
    fn range(&self, slots: Range<u64>) -> Range<u64> {
        self.start + slots.start * self.pages..self.start + slots.end * self.pages
    }

    fn all(&self) -> Range<u64> {
        self.range(0..self.count)
    }
}

impl Scattered {
    fn moved(&self, page: u64, step: fn(&Permutation, u64) -> u64) -> u64 {
        let slots = self.0.iter().find(|slots| slots.all().contains(&page));
        slots.map_or(page, |it| {
            let (slot, within) = ((page - it.start) / it.pages, (page - it.start) % it.pages);
            it.start + step(&Permutation::fixed(it.count), slot) * it.pages + within
        })
    }
}

impl Order for Scattered {
    fn page(&self, rank: u64) -> u64 {
        self.moved(rank, Permutation::apply)
    }

    fn rank(&self, page: u64) -> u64 {
        self.moved(page, Permutation::undo)
    }
}

fn class(ranks: Range<u64>, share: f64, rewritten: Rewritten) -> RateClass {
    RateClass {
        ranks,
        share,
        rewritten,
    }
}

pub(super) fn uniform(filled: u64) -> WriteRates {
    WriteRates {
        classes: vec![class(0..filled, 1.0, Rewritten::AtRandom)],
        order: Arc::new(Scattered::default()),
        run: 1,
    }
}

/// Ranges of slots, and their shares. Within each, the most popular has under twice the rank.
fn zipf_parts(count: u64, exponent: f64) -> Vec<(Range<u64>, f64)> {
    let next = |&start: &u64| Some(start + (start / 2).max(1)).filter(|&next| next < count);
    let starts: Vec<_> = (std::iter::successors(Some(0), next).chain([count])).collect();
    let weight = |from: u64, to: u64| {
        let middle = (from + 1 + to) as f64 / 2.0;
        (to - from) as f64 * libm::pow(middle, -exponent)
    };
    let total: f64 = starts.windows(2).map(|it| weight(it[0], it[1])).sum();
    let part = |it: &[u64]| (it[0]..it[1], weight(it[0], it[1]) / total);
    starts.windows(2).map(part).collect()
}

fn parts(stage: &Stage, count: u64) -> Result<Vec<(Range<u64>, f64)>, &'static str> {
    let hot = (count as f64 * stage.hot_share).round() as u64;
    Ok(match stage.pattern {
        Pattern::Zipf => zipf_parts(count, stage.zipf_exponent),
        Pattern::HotCold if (1..count).contains(&hot) => {
            vec![
                (0..hot, stage.hot_traffic),
                (hot..count, 1.0 - stage.hot_traffic),
            ]
        }
        Pattern::HotCold | Pattern::Uniform | Pattern::Sequential => vec![(0..count, 1.0)],
        _ => return Err("this generator"),
    })
}

/// A job's writes as a generator's. Its random map, which spares each block until the next pass,
/// is left out.
fn stage_of(writer: ftlab_jobs::Writer) -> Stage {
    Stage {
        pattern: if writer.is_random {
            Pattern::Uniform
        } else {
            Pattern::Sequential
        },
        requests: writer.writes as u64 + 1,
        size: writer.size,
        start: writer.start,
        span: writer.span,
        read_ratio: 0.0,
        trim_ratio: 0.0,
        flush_ratio: 0.0,
        rate: 1.0,
        poisson: false,
        zipf_exponent: 0.0,
        hot_share: 0.0,
        hot_traffic: 0.0,
        hints: Default::default(),
    }
}

/// For a generator or a job file. Its parts write side by side, as they do in ageing by replay.
/// An error names what is not covered.
pub(in crate::run::precondition) fn of_generator(
    placed: &Placed,
    settings: &Settings,
    geometry: &Geometry,
) -> Result<WriteRates, &'static str> {
    let stages = match placed.jobs() {
        Some(jobs) => jobs.writers()?.into_iter().map(stage_of).collect(),
        None => placed
            .workload()
            .map_or(Vec::new(), |it| it.stages().to_vec()),
    };
    let (filled, page_size) = (filled_pages(settings, geometry), geometry.mapped_size());
    let (mut given, mut ranges, mut run) = (Vec::new(), Vec::new(), 0);
    for stage in &stages {
        if stage.trim_ratio > 0.0 {
            return Err("trims");
        } else if stage.write_ratio() == 0.0 {
            continue;
        }
        let is_zipf = stage.pattern == Pattern::Zipf;
        let is_aligned = stage.size % page_size == 0 && stage.start % page_size == 0;
        let pages = if is_aligned {
            stage.size / page_size
        } else {
            1
        };
        let slots = Slots {
            start: stage.start / page_size,
            pages,
            count: (stage.span / page_size / pages).max(1),
        };
        let is_log = stage.pattern == Pattern::Sequential;
        if (is_zipf || is_log) && !is_aligned || slots.all().end > filled {
            return Err("writes that are folded, or that cover parts of pages");
        }
        let written = stage.requests as f64 * stage.write_ratio();
        let written = written * stage.size.div_ceil(page_size) as f64;
        let rewritten = match stage.pattern {
            Pattern::Sequential => Rewritten::InOrder,
            _ => Rewritten::AtRandom,
        };
        for (part, share) in parts(stage, slots.count)? {
            given.push(class(slots.range(part), written * share, rewritten));
            ranges.extend(
                given
                    .last()
                    .map(|it| (it.ranks.clone(), is_zipf.then_some(slots))),
            );
        }
        run = gcd(run, pages);
    }
    let mut scattered: Vec<_> = ranges.iter().filter_map(|it| it.1).collect();
    scattered.dedup();
    for slots in &scattered {
        let all = slots.all();
        let is_inside = |end| all.start < end && end < all.end;
        let cuts = |(range, of): &(Range<u64>, Option<Slots>)| match of {
            Some(other) => other != slots && range.start < all.end && all.start < range.end,
            None => is_inside(range.start) || is_inside(range.end),
        };
        if ranges.iter().any(cuts) {
            return Err("Zipf writes whose range another generator shares in part");
        }
    }
    let classes = overlaid(&given, filled);
    let is_kept = |log: &RateClass| {
        (classes.iter()).any(|it| (&it.ranks, it.rewritten) == (&log.ranks, log.rewritten))
    };
    if !(given.iter().filter(|it| it.rewritten == Rewritten::InOrder)).all(is_kept) {
        return Err("sequential writes whose range other writes share");
    }
    Ok(WriteRates {
        classes,
        order: Arc::new(Scattered(scattered)),
        run,
    })
}

/// Classes that cover all ranks once, and whose shares add up to 1.
fn overlaid(given: &[RateClass], filled: u64) -> Vec<RateClass> {
    let ends = given.iter().flat_map(|it| [it.ranks.start, it.ranks.end]);
    let ends = Vec::from_iter(std::collections::BTreeSet::from_iter(
        ends.chain([0, filled]),
    ));
    let total: f64 = given.iter().map(|it| it.share).sum();
    let between = |ends: &[u64]| {
        let over = || (given.iter()).filter(|it| it.ranks.contains(&ends[0]) && it.share > 0.0);
        let rate: f64 = (over().map(|it| it.share / (it.ranks.end - it.ranks.start) as f64)).sum();
        let is_log =
            |it: &RateClass| it.rewritten == Rewritten::InOrder && it.ranks == (ends[0]..ends[1]);
        let rewritten = match over().next() {
            None => Rewritten::Never,
            Some(_) if over().all(is_log) => Rewritten::InOrder,
            Some(_) => Rewritten::AtRandom,
        };
        class(
            ends[0]..ends[1],
            rate * (ends[1] - ends[0]) as f64 / total,
            rewritten,
        )
    };
    ends.windows(2).map(between).collect()
}
