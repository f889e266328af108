//! How pages flow through the streams in steady state. Time is counted in the host's page writes.
//!
//! A segment waits until its live share has fallen to that of all victims, and its survivors then
//! join a stream again. The wait is such that the segments which are waiting fill the drive. For
//! uniform writes this is the model of Desnoyers (SYSTOR 2012), and so is its use for classes.

use ftlab_core::numbers::first_where;

/// A victim's copies stay side by side, so pages that have been copied equally often tend to share
/// segments, and cold pages come to lie apart from warm ones. But a new segment takes the copies of
/// two victims, which mixes them. Replay falls about a third of the way from the first extreme to
/// the second, for Zipf and hot-cold writes at spares from 10% to 25%.
const MIXED: f64 = 1.0 / 3.0;
const GENERATIONS: usize = 32;
/// The share of a log's pass over which the pages of one segment die.
const SMEAR: f64 = 0.02;

/// Pages that are written equally often.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub pages: f64,
    /// Its share of the host's writes.
    pub share: f64,
    pub in_order: bool,
}

impl Group {
    /// How long one of its pages lives, on average.
    pub fn life(&self) -> f64 {
        self.pages / self.share
    }

    fn mixed(&self) -> f64 {
        if self.in_order { 0.0 } else { MIXED }
    }

    /// The share of its pages that are rewritten within `time`, once they are `age` old.
    pub fn dying(&self, age: f64, time: f64) -> f64 {
        // A segment's log pages die one after another, and it can become a victim among them.
        let left = |age: f64| ((1.0 - age / self.life()) / SMEAR + 0.5).clamp(0.0, 1.0);
        match self.in_order {
            true => 1.0 - left(age + time) / left(age).max(f64::MIN_POSITIVE),
            false => -libm::expm1(-time / self.life()),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Flow {
    /// How long its segments wait.
    pub wait: f64,
    /// The pages that it takes for each of the host's, by group.
    pub taken: Vec<f64>,
    /// The same for the survivors in its victims, all groups together.
    survivors: f64,
}

impl Flow {
    pub fn rate(&self) -> f64 {
        self.taken.iter().sum()
    }

    pub fn pages(&self) -> f64 {
        self.wait * self.rate()
    }

    /// Of its victims.
    pub fn live_share(&self) -> f64 {
        self.survivors / self.rate().max(f64::MIN_POSITIVE)
    }

    /// Takes the `part` of each group's pages that have reached `age`. If it `circles`, it also
    /// takes its own survivors.
    fn new(groups: &[Group], part: Part, circles: bool, age: f64, wait: f64) -> Self {
        let mut flow = Self {
            wait,
            ..Self::default()
        };
        for group in groups {
            let entering = part(group) * group.share * (1.0 - group.dying(0.0, age));
            let (rounds, survivals) = match (circles, group.in_order) {
                (false, _) => (1.0, 1.0 - group.dying(age, wait)),
                (true, true) => and_one_less(((group.life() - age) / wait).ceil().max(1.0)),
                (true, false) => and_one_less(1.0 / group.dying(age, wait)),
            };
            flow.taken.push(entering * rounds);
            flow.survivors += entering * survivals;
        }
        flow
    }
}

type Part = fn(&Group) -> f64;

fn and_one_less(rounds: f64) -> (f64, f64) {
    (rounds, rounds - 1.0)
}

/// The number, within a range, from which `is_enough` holds.
fn least(range: [f64; 2], is_enough: impl Fn(f64) -> bool) -> f64 {
    // Positive numbers are ordered as their bits are. The lowest of those are beyond need.
    let wait = |step: u64| f64::from_bits(step << 24);
    let [low, high] = range.map(|it| it.to_bits() >> 24);
    wait(first_where(low, high, |step| Ok(is_enough(wait(step)))).unwrap_or(high))
}

/// The host's flow, on a drive that has so many pages for its data. With separate copies, there
/// follow a flow for each generation of copies, and last the one in which they are mixed.
/// The host's segments take a `row` of pages to fill, so a page waits half of that at least.
pub(super) fn flows(groups: &[Group], pages: f64, row: f64, separates_copies: bool) -> Vec<Flow> {
    // `ratio` is a victim's dead pages for each live one.
    let after = |ratio: f64| {
        let flow = |part: Part, circles, age| {
            let with = |wait| Flow::new(groups, part, circles, age, wait);
            let is_due = |wait| with(wait).live_share() * (1.0 + ratio) <= 1.0;
            let shortest = if age == 0.0 && !circles {
                row / 2.0
            } else {
                1e-3
            };
            with(least([shortest, 1e30], is_due))
        };
        let mut flows = vec![flow(|_| 1.0, !separates_copies, 0.0)];
        if separates_copies {
            let last = if groups.len() > 1 { GENERATIONS } else { 1 };
            for generation in 1..=last {
                let age = flows.iter().map(|flow| flow.wait).sum();
                flows.push(flow(|it| 1.0 - it.mixed(), generation == last, age));
            }
            flows.push(flow(Group::mixed, true, flows[0].wait));
        }
        flows
    };
    let taken = |flows: &[Flow]| flows.iter().map(Flow::pages).sum::<f64>();
    let ratio = least([1e-6, 1e6], |ratio| taken(&after(ratio)) >= pages);
    let mut flows = after(ratio * (1.0 - 1e-7));
    // A log's segments die all at once. What room that leaves, they lie in dead.
    let left = (pages - taken(&flows)).max(0.0);
    flows[0].wait += left / flows[0].rate();
    flows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uniform_writes_leave_victims_as_theory_says() {
        // Half of a victim is live if a segment waits ln 2 lives, in 2 ln 2 times the live pages.
        let group = Group {
            pages: 1e6,
            share: 1.0,
            in_order: false,
        };
        for separates_copies in [false, true] {
            for flow in flows(&[group], 2e6 * 2f64.ln(), 2.0, separates_copies) {
                assert!((flow.live_share() - 0.5).abs() < 1e-6);
            }
        }
    }
}
