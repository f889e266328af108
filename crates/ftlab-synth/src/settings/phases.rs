//! `workload.phases`: `shuffled read_ratio=0 bytes=1GiB; sequential read_ratio=1 bytes=1GiB`.

use ftlab_core::settings::kinds::{Sectors, Size};
use ftlab_core::settings::{Kind, Table};
use ftlab_core::words::{did_you_mean, nearest, quoted};
use ftlab_core::{Error, Result};
use serde_json::Value;

use super::{BY_PHASE, ignored_by};
use crate::{Pattern, WorkloadSettings};

const MOST_PHASES: usize = 1000;
const EXAMPLE: &str = "\"shuffled read_ratio=0 bytes=1GiB; sequential read_ratio=1 bytes=1GiB\"";

/// The words of each phase. They are checked on use, so that an error can name the phase and word.
#[derive(Clone, Debug)]
pub struct Phases(Vec<Vec<String>>);

pub(super) struct PhaseList;

impl Kind for PhaseList {
    type Value = Phases;

    /// Lists and tables in TOML, JSON and Python reach a setting as text, so their marks are read too.
    fn parse(&self, text: &str) -> Option<Phases> {
        let text = (text.to_lowercase().replace("synth:", ""))
            .replace(['"', '\'', '[', ']'], "")
            .replace(':', "=");
        let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let mut phases: Vec<Vec<String>> = Vec::new();
        for part in text.split([';', '{', '}']).filter(|_| text != "none") {
            let words = part.split(|letter: char| letter == ',' || letter.is_whitespace());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            for phase in words.chunk_by(|_, next| next.contains('=')) {
                let mut phase = phase.to_vec();
                // A table's keys come in any order.
                phase.sort_by_key(|word| word.contains('=') && !word.starts_with("pattern="));
                phase[0] = phase[0].trim_start_matches("pattern=");
                phases.push(phase.into_iter().map(tidied).collect());
            }
        }
        (phases.len() <= MOST_PHASES).then_some(Phases(phases))
    }

    fn show(&self, phases: &Phases) -> Value {
        let phases: Vec<_> = phases.0.iter().map(|words| words.join(" ")).collect();
        match phases.is_empty() {
            true => "none".into(),
            false => phases.join("; ").into(),
        }
    }

    fn takes(&self) -> String {
        format!("up to {MOST_PHASES} phases, as in {EXAMPLE}; or none")
    }
}

/// With its key spelt as `--set` would take it, less the table.
fn tidied(word: &str) -> String {
    match word.trim_start_matches("workload.").split_once('=') {
        Some((name, value)) => format!("{}={value}", name.replace('-', "_")),
        None => word.to_owned(),
    }
}

pub struct PhaseSettings {
    pub pattern: Pattern,
    /// The workload's, with the phase's own changes.
    pub settings: WorkloadSettings,
    pub start: u64,
    /// In place of a number of requests.
    pub bytes: Option<u64>,
    own_keys: Vec<String>,
}

impl WorkloadSettings {
    /// Never empty.
    pub fn by_phase(&self) -> Result<Vec<PhaseSettings>> {
        if self.phases.0.is_empty() {
            return Err(Error::input(format!(
                "synth:phases needs its phases; set workload.phases={EXAMPLE}"
            )));
        }
        let common = Self {
            phases: Phases(Vec::new()),
            ..self.clone()
        };
        let read = |(index, words): (usize, &Vec<String>)| {
            PhaseSettings::read(words, &common)
                .map_err(|why| Error::input(format!("workload.phases, phase {}: {why}", index + 1)))
        };
        self.phases.0.iter().enumerate().map(read).collect()
    }
}

impl PhaseSettings {
    /// A workload of one pattern.
    pub fn alone(pattern: Pattern, settings: &WorkloadSettings) -> Self {
        Self {
            pattern,
            settings: settings.clone(),
            start: 0,
            bytes: None,
            own_keys: Vec::new(),
        }
    }

    fn read(words: &[String], common: &WorkloadSettings) -> std::result::Result<Self, String> {
        let pattern = Pattern::named(&words[0]).filter(|found| Pattern::BASIC.contains(found));
        let names = Pattern::BASIC.map(Pattern::name);
        let pattern = pattern.ok_or_else(|| {
            format!(
                "{} is no pattern{}. Begin each phase with one of {}, and write its values \
                 without spaces or commas, as in {EXAMPLE}",
                quoted(&words[0]),
                did_you_mean(nearest(&words[0], names)),
                names.join(", ")
            )
        })?;
        let mut phase = Self::alone(pattern, common);
        for word in &words[1..] {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            phase.set(name, value)?;
        }
        for key in &phase.own_keys {
            if let Some(why) = ignored_by(&phase.settings, pattern, key) {
                let name = key.trim_start_matches("workload.");
                return Err(format!("{name} has no effect, since {why}; leave it out"));
            }
        }
        if phase.sets("workload.bytes") && phase.sets("workload.requests") {
            return Err("it has both bytes and requests; leave one out".into());
        }
        Ok(phase)
    }

    fn set(&mut self, name: &str, value: &str) -> std::result::Result<(), String> {
        let key = format!("workload.{name}");
        let outcome = match name {
            "start" => Sectors(0, 1 << 48)
                .read(value)
                .map(|start| self.start = start),
            "bytes" => Size(1, 1 << 48)
                .read(value)
                .map(|bytes| self.bytes = Some(bytes)),
            _ if BY_PHASE.contains(&key.as_str()) => {
                self.settings.set(&key, value).unwrap_or(Ok(()))
            }
            _ => return Err(unknown(name)),
        };
        self.own_keys.push(key);
        outcome.map_err(|remedy| format!("{name} can't be {}{remedy}", quoted(value)))
    }

    pub fn sets(&self, key: &str) -> bool {
        self.own_keys.iter().any(|own| own == key)
    }

    /// Whether the workload's own value of the setting plays a part in this phase.
    pub(super) fn inherits(&self, key: &str) -> bool {
        let is_replaced = self.sets(key) || key == "workload.requests" && self.bytes.is_some();
        !is_replaced && ignored_by(&self.settings, self.pattern, key).is_none()
    }
}

fn unknown(name: &str) -> String {
    let names = BY_PHASE.map(|key| key.trim_start_matches("workload."));
    let names = [&names[..], &["bytes", "start"]].concat();
    format!(
        "a phase has no setting {}{}; it takes {}",
        quoted(name),
        did_you_mean(nearest(name, names.iter().copied())),
        names.join(", ")
    )
}
