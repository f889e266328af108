//! What a result says of a set-up that may mislead: a sentence for people, and a code for programs.

use std::fmt::Display;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// These are public, and `docs/results.md` lists them. A sentence may be reworded; a code stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Unsettled,
    NoFormula,
    TooLargeToAge,
    FewVictims,
    NotAged,
    CollectedAhead,
    RepeatedWrites,
    LeftDirty,
    UnfilledCache,
    Overloaded,
    UnwrittenReads,
    MissedCut,
    OverBudget,
    OtherLogSize,
    CostlyStreams,
    Unplaced,
    UnusedSetting,
    NotModelled,
    StandIn,
    Folded,
    PackedMap,
    SharedVolumes,
    Untimed,
    Sorted,
    Appended,
    LeftOut,
    PerfettoWindow,
}

impl Code {
    pub fn says(self, text: impl Into<String>) -> Warning {
        Warning {
            code: self,
            text: text.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub code: Code,
    pub text: String,
}

impl Warning {
    pub fn unused(key: &str, why: impl Display) -> Self {
        Code::UnusedSetting.says(format!("{key} was set and has no effect: {why}."))
    }

    pub fn texts(warnings: &[Self]) -> Vec<&str> {
        warnings.iter().map(|it| it.text.as_str()).collect()
    }

    /// As a result's two fields, in the same order.
    pub fn fields<S: Serializer>(warnings: &[Self], to: S) -> Result<S::Ok, S::Error> {
        let codes: Vec<_> = warnings.iter().map(|it| it.code).collect();
        let mut map = to.serialize_map(Some(2))?;
        map.serialize_entry("warnings", &Self::texts(warnings))?;
        map.serialize_entry("warning_codes", &codes)?;
        map.end()
    }
}
