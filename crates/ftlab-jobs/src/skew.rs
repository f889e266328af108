//! `random_distribution`. These have fio's shapes, which are not quite the textbook's.

use ftlab_core::Rng;
use libm::{log, pow};

use crate::values::{Amount, size};

const MOST_ZONES: usize = 256;
/// fio adds up the weights of only so many ranks.
const MOST_WEIGHED: u64 = 10_000_000;
/// 2^64 less its share by the golden ratio. Ranks times this lie far apart.
const SPREAD: u64 = 0x61c8_8646_80b5_83eb;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Distribution {
    Uniform,
    /// With its parameter, and where its peak lies as a share of the region.
    Ranked(Curve, f64, Option<f64>),
    /// Where each zone starts and ends, and its percentage of the requests.
    Zoned(Vec<((Amount, Amount), u64)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Curve {
    Zipf,
    Pareto,
    Normal,
}

impl Distribution {
    pub const TAKES: &str = "random, zipf:1.2 (but not 1), pareto:0.2 (between 0 and 1), normal:10, \
        or zones such as zoned:80/20:20/80, whose requests add up to 100";

    pub fn parse(text: &str, kilo: u64) -> Option<Self> {
        let mut parts = text.split(':').map(str::trim);
        let (curve, default) = match parts.next()? {
            "random" => return Some(Self::Uniform),
            "zoned" => {
                // Blank lengths share what the others leave.
                let lengths = || parts.clone().filter_map(|it| Some(it.split_once('/')?.1));
                let given = lengths().filter_map(|it| it.parse::<u8>().ok());
                let left = 100u64.checked_sub(given.map(u64::from).sum())?;
                let blank = left.checked_div(lengths().filter(|it| it.is_empty()).count() as u64);
                let length = |it: &str| it.parse().ok().or(blank.filter(|_| it.is_empty()));
                return zones(parts, length, Amount::Percent, 100);
            }
            "zoned_abs" => return zones(parts, |it| size(it, kilo), Amount::Bytes, u64::MAX),
            "zipf" => (Curve::Zipf, 1.1),
            "pareto" => (Curve::Pareto, 0.2),
            "normal" => (Curve::Normal, 0.0),
            _ => return None,
        };
        let mut number = || parts.next().map(str::parse::<f64>).transpose().ok();
        let (value, centre) = (number()?.unwrap_or(default), number()?);
        let is_legal = match curve {
            Curve::Zipf => (0.0..=64.0).contains(&value) && value != 1.0,
            Curve::Pareto => value > 0.0 && value < 1.0,
            Curve::Normal => (0.0..100.0).contains(&value),
        };
        let is_within = centre.is_none_or(|centre| (0.0..=1.0).contains(&centre));
        (is_legal && is_within && parts.next().is_none())
            .then_some(Self::Ranked(curve, value, centre))
    }

    /// The bytes that its zones need.
    pub fn extent(&self) -> u64 {
        match self {
            Self::Zoned(zones) => zones.last().and_then(|it| it.0.1.bytes()).unwrap_or(0),
            _ => 0,
        }
    }
}

fn zones<'a>(
    parts: impl Iterator<Item = &'a str>,
    length: impl Fn(&str) -> Option<u64>,
    amount: fn(u64) -> Amount,
    most: u64,
) -> Option<Distribution> {
    let (mut zones, mut end) = (Vec::new(), 0u64);
    for part in parts {
        let (share, text) = part.split_once('/')?;
        let start = end;
        end = end.checked_add(length(text).filter(|&length| length > 0)?)?;
        let share = u64::from(share.parse::<u8>().ok()?);
        zones.push(((amount(start), amount(end)), share));
    }
    let is_whole = zones.iter().map(|zone| zone.1).sum::<u64>() == 100;
    (is_whole && end <= most && zones.len() <= MOST_ZONES).then_some(Distribution::Zoned(zones))
}

/// A distribution over so many blocks.
pub(crate) struct Skew {
    blocks: u64,
    /// How far the popular blocks are moved along.
    shift: u64,
    shape: Shape,
}

enum Shape {
    /// The approximation of Gray and others (1994): two exact ranks, and a power law for the rest.
    Zipf {
        theta: f64,
        total: f64,
        eta: f64,
    },
    Pareto {
        power: f64,
    },
    /// The mean of twelve uniform draws, and a uniform one of this width.
    Normal {
        width: f64,
    },
    Zoned(Vec<((u64, u64), u64)>),
}

/// The sum of k^-theta for k from 1 to `ranks`; an integral stands for all but the first terms.
fn zeta(ranks: u64, theta: f64) -> f64 {
    let exact = ranks.min(200);
    let area = |rank: u64| pow(rank as f64 + 0.5, 1.0 - theta) / (1.0 - theta);
    let head: f64 = (1..=exact).map(|rank| pow(rank as f64, -theta)).sum();
    head + (area(ranks) - area(exact))
}

impl Skew {
    /// `key` decides which blocks are the popular ones.
    pub fn new(distribution: &Distribution, blocks: u64, align: u64, key: u64) -> Option<Self> {
        let count = blocks as f64;
        let (shape, shift) = match *distribution {
            Distribution::Uniform => return None,
            Distribution::Zoned(ref zones) => {
                let block = |at: Amount| at.bytes().map_or(at.of(blocks), |bytes| bytes / align);
                let zone = |&((start, end), share): &_| {
                    let start = block(start).min(blocks - 1);
                    ((start, block(end).clamp(start + 1, blocks) - start), share)
                };
                (Shape::Zoned(zones.iter().map(zone).collect()), 0)
            }
            Distribution::Ranked(curve, value, centre) => {
                let shape = match curve {
                    Curve::Zipf => {
                        let total = zeta(blocks.min(MOST_WEIGHED), value);
                        let eta =
                            (1.0 - pow(2.0 / count, 1.0 - value)) / (1.0 - zeta(2, value) / total);
                        let theta = value;
                        Shape::Zipf { theta, total, eta }
                    }
                    Curve::Pareto => Shape::Pareto {
                        power: log(value) / log(1.0 - value),
                    },
                    Curve::Normal => Shape::Normal {
                        width: count * value.min(50.0) / 100.0,
                    },
                };
                (shape, centre.map_or(key, |at| (count * at) as u64) % blocks)
            }
        };
        Some(Self {
            blocks,
            shift,
            shape,
        })
    }

    pub fn block(&self, rng: &mut Rng) -> u64 {
        let count = self.blocks as f64;
        let rank = match self.shape {
            Shape::Zoned(ref zones) => {
                let (start, length) = by_percent(zones, rng);
                return start + rng.below(length);
            }
            Shape::Zipf { theta, total, eta } => match rng.unit() {
                draw if draw * total < 1.0 => 0.0,
                draw if draw * total < 1.0 + pow(0.5, theta) => 1.0,
                draw => count * pow(1.0 - eta * (1.0 - draw), 1.0 / (1.0 - theta)),
            },
            Shape::Pareto { power } => (count - 1.0) * pow(rng.unit(), power),
            Shape::Normal { width } => {
                let mean = (0..12).map(|_| rng.unit()).sum::<f64>() / 12.0;
                mean * count + (rng.unit() - 0.5) * width
            }
        };
        ((rank as u64).wrapping_mul(SPREAD) % self.blocks + self.shift) % self.blocks
    }
}

/// One of `choices`, whose percentages add up to 100.
pub(crate) fn by_percent<T: Copy>(choices: &[(T, u64)], rng: &mut Rng) -> T {
    let (mut roll, mut index) = (rng.below(100), 0);
    while roll >= choices[index].1 {
        (roll, index) = (roll - choices[index].1, index + 1);
    }
    choices[index].0
}
