//! The workloads that have names.

use std::sync::LazyLock;

use crate::StandIn;
use crate::papers::STAND_INS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Uniform,
    Sequential,
    Shuffled,
    Zipf,
    HotCold,
    /// Several of the above in turn; never the pattern of a stage.
    Phases,
    StandIn(&'static StandIn),
}

impl Pattern {
    /// Those of which phases are made.
    pub const BASIC: [Pattern; 5] = [
        Pattern::Uniform,
        Pattern::Sequential,
        Pattern::Shuffled,
        Pattern::Zipf,
        Pattern::HotCold,
    ];

    pub fn all() -> &'static [Pattern] {
        static ALL: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            let own = Pattern::BASIC.into_iter().chain([Pattern::Phases]);
            own.chain(STAND_INS.iter().map(Pattern::StandIn)).collect()
        });
        &ALL
    }

    /// Finds a pattern by name, in any letter case and with `_` for `-`.
    pub fn named(name: &str) -> Option<Pattern> {
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        Pattern::all()
            .iter()
            .copied()
            .find(|pattern| pattern.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Pattern::Uniform => "uniform",
            Pattern::Sequential => "sequential",
            Pattern::Shuffled => "shuffled",
            Pattern::Zipf => "zipf",
            Pattern::HotCold => "hot-cold",
            Pattern::Phases => "phases",
            Pattern::StandIn(paper) => paper.name,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Pattern::Uniform => "every address equally likely",
            Pattern::Sequential => "in order from 0, wrapping at the end of the span",
            Pattern::Shuffled => "every address once, in random order, then again in another",
            Pattern::Zipf => "popularity by Zipf's law, scattered over the span",
            Pattern::HotCold => "a set share of requests to a hot part at the start of the span",
            Pattern::Phases => "the phases of workload.phases, one after another",
            Pattern::StandIn(paper) => paper.description,
        }
    }

    pub fn stand_in(self) -> Option<&'static StandIn> {
        match self {
            Pattern::StandIn(paper) => Some(paper),
            _ => None,
        }
    }
}
