//! What a `synth:` workload makes.

mod phases;

use ftlab_core::settings::kinds::{Count, Size};
use ftlab_core::settings::{Kind, Rule};
use ftlab_core::{Request, choices, settings};
use serde_json::Value;

use crate::{Hints, Pattern, StandIn};

pub use phases::{PhaseSettings, Phases};

choices!(Arrivals { Poisson = "poisson", Even = "even" });

#[derive(Clone, Copy, Debug)]
pub enum Extent {
    Bytes(u64),
    Percent(f64),
}

impl Extent {
    /// A percentage comes to the nearest whole unit.
    pub fn bytes(self, capacity: u64, unit: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Percent(percent) => {
                ((capacity / unit) as f64 * percent / 100.0).round() as u64 * unit
            }
        }
    }
}

struct SizeOrPercent;

impl SizeOrPercent {
    const SIZE: Size = Size(512, 1 << 60);
}

impl Kind for SizeOrPercent {
    type Value = Extent;

    fn parse(&self, text: &str) -> Option<Extent> {
        let Some(percent) = text.strip_suffix('%') else {
            return Self::SIZE.parse(text).map(Extent::Bytes);
        };
        let percent: f64 = percent.trim().parse().ok()?;
        (percent > 0.0 && percent <= 100.0).then_some(Extent::Percent(percent))
    }

    fn show(&self, value: &Extent) -> Value {
        match value {
            Extent::Bytes(bytes) => Self::SIZE.show(bytes),
            Extent::Percent(percent) => format!("{percent}%").into(),
        }
    }

    fn takes(&self) -> String {
        format!("{}, or a percentage up to 100%", Self::SIZE.takes())
    }
}

const HINT: Count = Count(0, Request::HIGHEST_HINT as u64);
const TIMED: Rule = Rule::Needs("timing.enabled=true");
const BY_ARRIVAL: Rule = Rule::Needs("host.replay=timed");

settings!(WORKLOAD: WorkloadSettings, "workload.", AfterAgeing => {
    /// Requests that a `synth:` workload makes; `auto` is 100000, or a stand-in's own number.
    requests: Option<u64> = "auto", auto(Count(1, MOST_REQUESTS));
    /// Bytes in a request; `auto` is one page, or one mapping unit.
    size: Option<u64> = "auto", auto(Sectors(512, 1 << 30));
    /// Bytes addressed, from the first, or a percentage of the space in use; `auto` is all of it, or a
    /// stand-in's own span.
    span: Option<Extent> = "auto", auto(SizeOrPercent);
    /// The share of requests that are reads.
    read_ratio: f64 = "0.5", SHARE;
    /// The share of requests that are trims.
    trim_ratio: f64 = "0", SHARE;
    /// The share of requests that are flushes.
    flush_ratio: f64 = "0", Number(0.0, 0.5);
    /// Arrivals a second; `auto` is 500, or a stand-in's own rate.
    rate: Option<f64> = "auto", auto(Number(0.001, 1e9)), TIMED, BY_ARRIVAL;
    /// Gaps between arrivals are random (`poisson`) or equal (`even`).
    arrivals: Arrivals = "poisson", one_of::<Arrivals>(), TIMED, BY_ARRIVAL;
    /// The skew of `synth:zipf` and the stand-ins: rank r is drawn in proportion to 1/r to this
    /// power. `auto` is 0.99, or a stand-in's own.
    zipf_exponent: Option<f64> = "auto", auto(Number(0.0, 10.0));
    /// The share of the span that is hot in `synth:hot-cold`, or that `workload.hot_hint` marks in
    /// `synth:zipf`.
    hot_share: f64 = "0.2", SHARE;
    /// The share of requests that go to the hot part in `synth:hot-cold`.
    hot_traffic: f64 = "0.8", SHARE;
    /// The placement hint of each write.
    hint: u64 = "0", HINT;
    /// The hint of hot writes instead, in `synth:hot-cold` and `synth:zipf`.
    hot_hint: Option<u64> = "none", Or("none", HINT);
    /// The share of writes that get the wrong one of those two hints.
    wrong_hints: f64 = "0", SHARE;
    /// The phases of `synth:phases`: each a pattern, then the `workload.` settings that it
    /// changes, or `bytes` to move or `start` address.
    phases: Phases = "none", phases::PhaseList;
});

impl WorkloadSettings {
    /// The requests, rate and exponent, with `auto` worked out.
    pub fn figures(&self, paper: Option<&StandIn>) -> (u64, f64, f64) {
        let own = paper.map(|paper| (paper.requests, paper.rate, paper.zipf_exponent));
        let (requests, rate, exponent) = own.unwrap_or((100_000, 500.0, 0.99));
        (
            self.requests.unwrap_or(requests),
            self.rate.unwrap_or(rate),
            self.zipf_exponent.unwrap_or(exponent),
        )
    }

    pub fn hints(&self, pattern: Pattern) -> Hints {
        let hot = (self.hot_hint).filter(|_| matches!(pattern, Pattern::HotCold | Pattern::Zipf));
        Hints {
            plain: self.hint as u8,
            hot: hot.map(|hint| hint as u8),
            wrong: hot.map_or(0.0, |_| self.wrong_hints),
        }
    }

    /// As a result shows them. A stand-in's stay `auto`, so that they suit another stand-in too.
    pub fn shown(&self, pattern: Option<Pattern>) -> Self {
        let mut shown = self.clone();
        if pattern.and_then(Pattern::stand_in).is_none() {
            let (requests, rate, exponent) = self.figures(None);
            (shown.requests, shown.rate) = (Some(requests), Some(rate));
            shown.zipf_exponent = Some(exponent);
        }
        shown
    }
}

/// Those that a phase may change.
static BY_PHASE: [&str; 14] = [
    "workload.requests",
    "workload.size",
    "workload.span",
    "workload.read_ratio",
    "workload.trim_ratio",
    "workload.flush_ratio",
    "workload.rate",
    "workload.arrivals",
    "workload.zipf_exponent",
    "workload.hot_share",
    "workload.hot_traffic",
    "workload.hint",
    "workload.hot_hint",
    "workload.wrong_hints",
];

/// Why a pattern has no use for the setting, if it has none.
fn ignored_by(given: &WorkloadSettings, pattern: Pattern, key: &str) -> Option<&'static str> {
    let is_stand_in = pattern.stand_in().is_some();
    let marks_heat = given.hints(pattern).hot.is_some();
    match key.strip_prefix("workload.")? {
        "hot_share" if marks_heat => None,
        "hot_hint" if !matches!(pattern, Pattern::HotCold | Pattern::Zipf) => {
            Some("it needs synth:hot-cold or synth:zipf")
        }
        "wrong_hints" if !marks_heat => {
            Some("it needs workload.hot_hint, and synth:hot-cold or synth:zipf")
        }
        "size" | "read_ratio" | "trim_ratio" | "flush_ratio" if is_stand_in => {
            Some("a stand-in keeps its trace's sizes and mix")
        }
        "zipf_exponent" if pattern != Pattern::Zipf && !is_stand_in => Some("it needs synth:zipf"),
        "hot_share" | "hot_traffic" if pattern != Pattern::HotCold => {
            Some("it needs synth:hot-cold")
        }
        "phases" => Some("it needs synth:phases"),
        _ => None,
    }
}

impl WorkloadSettings {
    /// Why one of these settings plays no part in a workload of this pattern, if it plays none.
    pub fn unused(&self, pattern: Pattern, key: &str) -> Option<&'static str> {
        if pattern != Pattern::Phases {
            return ignored_by(self, pattern, key);
        }
        let phases = self.by_phase().unwrap_or_default();
        (BY_PHASE.contains(&key) && !phases.iter().any(|phase| phase.inherits(key)))
            .then_some("each phase sets its own, or has no use for it")
    }
}
