//! From the flows to whole numbers: the rows of each stream, and the live pages of each band.

use std::ops::Range;

use ftlab_core::numbers::gcd;
use ftlab_core::settings::{SEED, Settings};
use ftlab_nand::{Band, Cohort, Fill, Geometry, RateClass, Rewritten, Steady, WriteRates};

use super::flows::{Flow, Group, flows};
use crate::gc::pool::Stream;
use crate::gc::{GC, Provision};

/// For each flow. Neighbouring bands then differ by too little to show in any figure.
const MOST_BANDS: u64 = 128;
/// Planes are at so many points in their rounds, so that they don't all collect at once.
const MOST_PHASES: u64 = 32;
/// A log that takes longer for one pass than so many writes of the drive counts as random.
const SLOWEST_LOG: f64 = 8.0;
const YOUNG_ROWS: f64 = 4.0;
/// For pages that are never written, but are copied with those that are.
const LEAST_SHARE: f64 = 1e-12;

/// Where a cohort's live pages are expected.
enum Spread {
    Resting,
    /// In each flow that takes its group, thinning out with age.
    Decaying {
        group: usize,
    },
    /// Evenly, up to some age in one flow.
    Even {
        flow: usize,
        until: f64,
    },
}

struct Plan<'a> {
    geometry: &'a Geometry,
    granule: u64,
    cohorts: Vec<(Cohort, Spread)>,
    /// Each with its flow, and its ages in that.
    bands: Vec<(Band, usize, Range<f64>)>,
}

/// Only for a set-up that the formula covers.
pub(in crate::gc) fn lay_out(
    settings: &Settings,
    provision: &Provision,
    fill: &Fill,
    rates: WriteRates,
) -> Steady {
    let (geometry, data, map) = (fill.geometry(), fill.data_pages(), fill.map_pages());
    let row_pages = geometry.planes() * geometry.pages_per_block();
    let ends = rates.classes.iter().map(|class| class.ranks.end);
    // A request's pages are dealt to the planes a flash page at a time.
    let together = match rates.run % (geometry.planes() * geometry.units_per_page()) {
        0 => gcd(rates.run / geometry.planes(), geometry.pages_per_block()),
        _ => gcd(rates.run, geometry.units_per_page()),
    };
    let mut plan = Plan {
        geometry,
        granule: ends.fold(together, gcd),
        cohorts: Vec::new(),
        bands: Vec::new(),
    };
    let moving = plan.rest(&rates.classes);
    let cached = provision.slc_limit(geometry, data / provision.pools);
    let held_back = provision.reserve + provision.open_data_segments + cached;
    let rows = geometry.rows() - held_back - plan.next_block() / geometry.planes();
    let group = |class: &RateClass| {
        let (pages, share) = (length(&class.ranks), class.share.max(LEAST_SHARE));
        let is_fast = pages / share < SLOWEST_LOG * (rows * row_pages) as f64;
        Group {
            pages,
            share,
            in_order: class.rewritten == Rewritten::InOrder && is_fast,
        }
    };
    let mut groups: Vec<_> = moving.iter().map(group).collect();
    let solve = |rows: f64| {
        flows(
            &groups,
            rows * row_pages as f64,
            row_pages as f64,
            provision.streams > 1,
        )
    };
    let first = solve((rows - provision.map_segments) as f64);
    let live_share = first.iter().map(Flow::live_share).fold(0.0, f64::max);

    // Translation segments are collected at the same live share, as far as their limit allows.
    let growth = -libm::log(live_share.max(1e-3)) / (1.0 - live_share);
    let map_rows = ((map as f64 * growth / row_pages as f64).round() as u64)
        .min(provision.most_map_segments)
        .max(map.div_ceil(row_pages));
    let rows = rows - map_rows.max(provision.map_segments);
    // On average, half of what the latest victim gave is still free. Paced collection gives none ahead.
    let room = (1.0 - live_share) * f64::from(!settings[GC].paced);
    let mut flows = solve(rows as f64 - room / 2.0);

    for (number, class) in moving.iter().enumerate() {
        match groups[number].in_order {
            true => plan.add_log(class, &flows),
            false => plan.add_random(class.ranks.clone(), rates.run, number),
        }
    }
    let (mut copy_rows, mut due) = (0, 0.0);
    for (number, flow) in flows.iter().enumerate().skip(1).rev() {
        due += flow.pages() / row_pages as f64;
        let own = (due.round() as u64).min(rows - 1) - copy_rows;
        plan.add_rows(Stream::data(1), (number, flow), own, 0.0);
        copy_rows += own;
    }
    if map > 0 {
        let group = Group {
            pages: map as f64,
            share: 1.0,
            in_order: false,
        };
        let mut flow =
            super::flows::flows(&[group], (map_rows * row_pages) as f64, 0.0, false).remove(0);
        flow.taken.splice(..0, groups.iter().map(|_| 0.0));
        plan.add_random(data..data + map, 1, groups.len());
        plan.add_rows(Stream::MAP, (flows.len(), &flow), map_rows, 0.0);
        groups.push(group);
        flows.push(flow);
    }
    let open_pages = (1.0 - room / 2.0) * row_pages as f64;
    plan.add_rows(
        Stream::FIRST,
        (0, &flows[0]),
        rows - 1 - copy_rows,
        open_pages,
    );
    let phases = provision.pools.min(MOST_PHASES);
    plan.add_open_row(phases, room, open_pages / flows[0].rate());
    plan.share_out(&groups, &flows, data);

    // The host's segments come out emptier than the others if they must be collected so young.
    let has_even_victims = provision.streams == 1 || flows[0].wait > YOUNG_ROWS * row_pages as f64;
    let cohorts = plan.cohorts.into_iter().map(|it| it.0).collect();
    let bands = plan.bands.into_iter().map(|it| it.0).collect();
    let mut steady = Steady::new(
        geometry,
        (data, rates.order),
        cohorts,
        bands,
        settings[SEED].seed,
    );
    steady.has_even_victims = has_even_victims;
    steady
}

fn length(range: &Range<u64>) -> f64 {
    (range.end - range.start) as f64
}

impl Plan<'_> {
    fn next_block(&self) -> u64 {
        self.bands.last().map_or(0, |(band, ..)| band.blocks.end)
    }

    fn band(&self, blocks: u64, stream: Stream) -> Band {
        Band {
            blocks: self.next_block()..self.next_block() + blocks,
            programmed: self.geometry.pages_per_block(),
            granule: if stream == Stream::MAP {
                1
            } else {
                self.granule
            },
            rests: false,
            stream: stream.0,
            live: Vec::new(),
        }
    }

    /// Gives whole rows to the pages that are never written, and gives back all the others.
    fn rest(&mut self, classes: &[RateClass]) -> Vec<RateClass> {
        let (per_block, planes) = (self.geometry.pages_per_block(), self.geometry.planes());
        let mut moving = classes.to_vec();
        for class in (moving.iter_mut()).filter(|class| class.rewritten == Rewritten::Never) {
            let blocks = (class.ranks.end - class.ranks.start) / (per_block * planes) * planes;
            let ranks = class.ranks.start..class.ranks.start + blocks * per_block;
            class.ranks.start = ranks.end;
            if blocks > 0 {
                let band = Band {
                    granule: self.geometry.units_per_page(),
                    rests: true,
                    ..self.band(blocks, Stream::FIRST)
                };
                self.bands.push((band, 0, 0.0..0.0));
                self.cohorts
                    .push((Cohort { ranks, run: None }, Spread::Resting));
            }
        }
        moving.retain(|class| !class.ranks.is_empty());
        moving
    }

    fn add_random(&mut self, ranks: Range<u64>, run: u64, group: usize) {
        let (run, spread) = (Some(run), Spread::Decaying { group });
        self.cohorts.push((Cohort { ranks, run }, spread));
    }

    /// The run writes a log's first page next, so the last are the youngest. Those that have been
    /// copied equally often make a cohort.
    fn add_log(&mut self, class: &RateClass, flows: &[Flow]) {
        let (mut end, mut flow) = (class.ranks.end, 0);
        while end > class.ranks.start {
            let pages = (flows[flow].wait * class.share).max(length(&class.ranks) / 256.0) as u64;
            let pages = (pages + 1).next_multiple_of(self.granule);
            let ranks = end.saturating_sub(pages).max(class.ranks.start)..end;
            let until = length(&ranks) / class.share;
            end = ranks.start;
            (self.cohorts).push((Cohort { ranks, run: None }, Spread::Even { flow, until }));
            flow = (flow + 1).min(flows.len().saturating_sub(2));
        }
    }

    /// Oldest first. `younger` pages of the stream come after them.
    fn add_rows(
        &mut self,
        stream: Stream,
        (number, flow): (usize, &Flow),
        rows: u64,
        younger: f64,
    ) {
        let (planes, count) = (self.geometry.planes(), rows.min(MOST_BANDS));
        let row_pages = planes * self.geometry.pages_per_block();
        // Whole rows are a little more or less than the flow needs. Its oldest must still be no
        // emptier than a victim, since a short run on a large drive sees that one alone.
        let pages = |rows: u64| (rows * row_pages) as f64 + younger;
        let age = |older_than: u64| flow.wait * pages(older_than) / pages(rows);
        for place in (0..count).rev() {
            let (from, to) = (rows * place / count, rows * (place + 1) / count);
            let band = self.band((to - from) * planes, stream);
            self.bands.push((band, number, age(from)..age(to)));
        }
    }

    /// The host's open segments, of which up to the share `room` is unwritten.
    fn add_open_row(&mut self, phases: u64, room: f64, age: f64) {
        let (planes, per_page) = (self.geometry.planes(), self.geometry.units_per_page());
        let step = per_page * self.granule / gcd(per_page, self.granule);
        let steps = (self.geometry.pages_per_block() / step) as f64;
        for phase in 0..phases {
            let written = 1.0 - room * (phase as f64 + 0.5) / phases as f64;
            let blocks = planes * (phase + 1) / phases - planes * phase / phases;
            let band = Band {
                programmed: (written * steps).round().max(1.0) as u64 * step,
                ..self.band(blocks, Stream::FIRST)
            };
            self.bands.push((band, 0, 0.0..age));
        }
    }

    /// Gives each band its expected part of each cohort, in whole granules and within its size.
    fn share_out(&mut self, groups: &[Group], flows: &[Flow], data: u64) {
        self.cohorts.sort_by_key(|(cohort, _)| cohort.ranks.start);
        let size = |band: &Band| (band.blocks.end - band.blocks.start) * band.programmed;
        let mut room: Vec<_> = self.bands.iter().map(|it| size(&it.0)).collect();
        for (cohort, spread) in &self.cohorts {
            let suits = |band: &Band| {
                band.rests == matches!(spread, Spread::Resting)
                    && (band.stream == Stream::MAP.0) == (cohort.ranks.start >= data)
            };
            let weight = |(band, flow, ages): &(Band, usize, Range<f64>)| {
                let span = ages.end - ages.start;
                let live_share = match *spread {
                    Spread::Decaying { group } if suits(band) => {
                        let (it, taken) = (&groups[group], flows[*flow].taken[group]);
                        let left = 1.0 - it.dying(0.0, ages.start);
                        taken * left * it.dying(ages.start, span) * it.life() / span
                    }
                    Spread::Even { flow: own, until } if own == *flow && suits(band) => {
                        ((until - ages.start) / span).clamp(0.0, 1.0)
                    }
                    _ => 0.0,
                };
                live_share / flows[*flow].rate() * size(band) as f64
            };
            let weights: Vec<_> = self.bands.iter().map(weight).collect();
            let pages = cohort.ranks.end - cohort.ranks.start;
            let scale = pages as f64 / weights.iter().sum::<f64>().max(1e-200);
            let (mut due, mut left) = (0.0, pages);
            self.bands.iter_mut().for_each(|it| it.0.live.push(0));
            // What a young band has no room for goes to older ones; any rest goes where it fits.
            let youngest_first = (0..room.len()).rev().map(|at| (at, weights[at] * scale));
            let anywhere = (0..room.len()).map(|at| (at, f64::INFINITY));
            for (at, expected) in youngest_first.chain(anywhere) {
                let band = &mut self.bands[at].0;
                due += expected;
                if let (true, true, Some(live)) =
                    (suits(band), expected > 0.0, band.live.last_mut())
                {
                    let wanted = (due - (pages - left) as f64) / band.granule as f64;
                    let given = (wanted.round() as u64).saturating_mul(band.granule);
                    let given = given.min(room[at]).min(left);
                    (*live, room[at], left) = (*live + given, room[at] - given, left - given);
                }
            }
            assert_eq!(left, 0, "the provision leaves room for all pages");
        }
    }
}
