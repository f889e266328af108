//! Footprint, skew, lifetimes and the miss-ratio curve, from each page's accesses.
//!
//! Past a limit, only the pages whose hash is low are followed, each standing for several (SHARDS:
//! Waldspurger, Park, Garthwaite and Ahmad, FAST 2015). A sample may miss the few hottest pages, so
//! it only estimates what the many cold ones add up to, against the exact total.

use ftlab_core::Op;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::stack::Stack;

/// Fits a hash table of 2^21 slots.
pub(super) const MOST_TRACKED: usize = 1_800_000;
/// A sample says little of a cache that would hold fewer of its pages than this.
const LEAST_SAMPLED_ENTRIES: u64 = 256;

struct Page {
    accesses: u64,
    ticket: u32,
    written: bool,
    /// The count of page writes at its last, or 0 if it holds no data.
    born: u64,
}

pub struct Locality {
    /// By hash.
    pages: FxHashMap<u64, Page>,
    most_tracked: usize,
    /// A page is followed if its hash has this many leading zeros.
    halvings: u32,
    stack: Stack,
    /// Cache sizes in entries, rising; and the accesses that hit first at each, then never.
    sizes: Vec<u64>,
    first_hits: Vec<u64>,
    /// Of all pages, followed or not.
    pub accesses: u64,
    writes: u64,
    /// Written pages that died after at most 1, 2, 4 and so on further page writes.
    deaths: [u64; 65],
}

impl Locality {
    pub(super) fn new(cache_entries: u64, most_tracked: usize) -> Locality {
        let powers = (6..63).map(|power| 1 << power);
        let mut sizes: Vec<_> = powers.chain([cache_entries.max(1)]).collect();
        sizes.sort_unstable();
        sizes.dedup();
        Locality {
            pages: FxHashMap::default(),
            most_tracked,
            halvings: 0,
            stack: Stack::default(),
            first_hits: vec![0; sizes.len() + 1],
            sizes,
            accesses: 0,
            writes: 0,
            deaths: [0; 65],
        }
    }

    pub(super) fn access(&mut self, volume: u32, page: u64, op: Op) {
        let is_write = op == Op::Write;
        self.accesses += 1;
        self.writes += u64::from(is_write);
        let hash = xxh3_64(&(u128::from(volume) << 64 | u128::from(page)).to_le_bytes());
        if hash.leading_zeros() < self.halvings {
            return;
        }
        if self.stack.is_out_of_tickets() {
            let tickets = self.pages.values_mut().map(|page| &mut page.ticket);
            self.stack.renumber(tickets);
        }
        let page = self.pages.entry(hash).or_insert(Page {
            accesses: 0,
            ticket: 0,
            written: false,
            born: 0,
        });
        let first_hit = if page.accesses == 0 {
            self.sizes.len()
        } else {
            let depth = u64::from(self.stack.remove(page.ticket)) << self.halvings;
            self.sizes.partition_point(|&entries| entries <= depth)
        };
        self.first_hits[first_hit] += 1 << self.halvings;
        page.ticket = self.stack.push();
        page.accesses += 1;
        page.written |= is_write;
        if op != Op::Read {
            let born = std::mem::replace(&mut page.born, self.writes * u64::from(is_write));
            let power = (self.writes - born).next_power_of_two().ilog2();
            self.deaths[power as usize] += u64::from(born > 0) << self.halvings;
        }
        if self.pages.len() > self.most_tracked {
            self.halve();
        }
    }

    #[cold]
    fn halve(&mut self) {
        self.halvings += 1;
        // Drained and refilled: removing in place leaves marks that would make the table grow.
        let mut kept = Vec::new();
        for (hash, page) in self.pages.drain() {
            if hash.leading_zeros() >= self.halvings {
                kept.push((hash, page));
            } else {
                self.stack.remove(page.ticket);
            }
        }
        self.pages.extend(kept);
    }

    /// One page in this many is followed; 1 if every figure is exact.
    pub fn sampling(&self) -> u64 {
        1 << self.halvings
    }

    pub fn pages_touched(&self) -> u64 {
        self.pages.len() as u64 * self.sampling()
    }

    pub fn pages_written(&self) -> u64 {
        self.pages.values().filter(|page| page.written).count() as u64 * self.sampling()
    }

    /// The share of accesses that go to the hottest so many percent of the touched pages.
    pub fn skew<const N: usize>(&self, percents: [usize; N]) -> [f64; N] {
        let mut counts: Vec<_> = self.pages.values().map(|page| page.accesses).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        percents.map(|percent| {
            let cold = &counts[(counts.len() * percent).div_ceil(100)..];
            1.0 - self.share(cold.iter().sum::<u64>() * self.sampling())
        })
    }

    /// Entries and miss ratio of an LRU cache that starts empty, up to one that holds every page.
    pub fn miss_ratios(&self) -> Vec<(u64, f64)> {
        let least = LEAST_SAMPLED_ENTRIES * (self.sampling() - 1);
        let is_telling = |entries: u64| {
            entries >= least
                && (entries / 2 < self.pages_touched().max(33) || !entries.is_power_of_two())
        };
        let misses = |index: usize| self.first_hits[index + 1..].iter().sum();
        let sizes = self.sizes.iter().enumerate();
        sizes
            .filter(|(_, entries)| is_telling(**entries))
            .map(|(index, &entries)| (entries, self.share(misses(index))))
            .collect()
    }

    /// Page writes, rising by powers of two, and the share of written pages that are overwritten or
    /// trimmed within so many. The last is at least as long as the trace.
    pub fn lifetimes(&self) -> Vec<(u64, f64)> {
        let live = self.pages.values().filter(|page| page.born > 0).count() as u64;
        let dead_within = |power: usize| {
            let later = self.deaths[power + 1..].iter().sum::<u64>() + live * self.sampling();
            (
                1 << power,
                1.0 - (later as f64 / self.writes as f64).min(1.0),
            )
        };
        let powers = 0..=self.writes.next_power_of_two().ilog2() as usize;
        powers
            .filter(|_| self.writes > 0)
            .map(dead_within)
            .collect()
    }

    fn share(&self, accesses: u64) -> f64 {
        (accesses as f64 / self.accesses.max(1) as f64).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ftlab_core::Rng;

    /// Skewed: page n is drawn about in proportion to 1/n.
    fn pages(count: usize, bits: u64) -> Vec<u64> {
        let mut rng = Rng::new(1, 16);
        let mut draw = || {
            let range = 2 << rng.below(bits);
            rng.below(range)
        };
        (0..count).map(|_| draw()).collect()
    }

    fn measured(pages: &[u64], most_tracked: usize) -> Locality {
        let mut locality = Locality::new(100, most_tracked);
        for &page in pages {
            locality.access(0, page, [Op::Write, Op::Read][page as usize % 2]);
        }
        locality
    }

    #[test]
    fn the_curve_is_that_of_a_plain_list() {
        let (pages, mut list, mut depths) = (pages(20_000, 11), Vec::new(), Vec::new());
        for &page in &pages {
            let depth = list.iter().position(|&listed| listed == page);
            depth.map(|depth| list.remove(depth));
            list.insert(0, page);
            depths.push(depth.unwrap_or(usize::MAX));
        }
        let expected = [64, 100, 128, 256, 512, 1024, 2048].map(|entries| {
            let misses = depths.iter().filter(|&&depth| depth >= entries).count();
            (entries as u64, misses as f64 / 20_000.0)
        });
        assert_eq!(measured(&pages, MOST_TRACKED).miss_ratios(), expected);
    }

    #[test]
    fn a_sample_stays_within_its_limit_and_near_the_truth() {
        let pages = pages(600_000, 18);
        let (exact, sampled) = (measured(&pages, MOST_TRACKED), measured(&pages, 15_000));
        assert!(sampled.sampling() >= 4 && sampled.pages.len() <= 15_000);
        let is_near = |a: f64, b: f64| (a - b).abs() < 0.03;
        let figures = [Locality::pages_touched, Locality::pages_written];
        assert!(
            figures
                .iter()
                .all(|of| is_near(of(&sampled) as f64 / of(&exact) as f64, 1.0))
        );
        assert!(is_near(sampled.skew([1])[0], exact.skew([1])[0]));
        let (truth, curve) = (exact.miss_ratios(), sampled.miss_ratios());
        assert!(curve.len() >= 5);
        for (entries, ratio) in curve {
            let true_ratio = truth.iter().find(|point| point.0 == entries).unwrap().1;
            assert!(
                is_near(ratio, true_ratio),
                "{entries}: {ratio}, {true_ratio}"
            );
        }
    }
}
