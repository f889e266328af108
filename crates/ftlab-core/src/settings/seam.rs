//! Seams: the settings, such as `ftl` and `gc.victim`, that choose one of the registered parts.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

use super::{AnyHandle, Declaration, Rule, Table};
use crate::words::{did_you_mean, nearest};

/// What every part declares, whatever its seam.
#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub summary: &'static str,
    /// Its own settings.
    pub tables: &'static [&'static dyn AnyHandle],
    /// The keys that it heeds among those that the parts of its seam share, and not all heed.
    pub keys: &'static [&'static str],
    /// What it counts by name, for a result's `counters`.
    pub counters: &'static [&'static str],
}

impl About {
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            tables: &[],
            keys: &[],
            counters: &[],
        }
    }

    pub const fn owning(self, tables: &'static [&'static dyn AnyHandle]) -> Self {
        Self { tables, ..self }
    }

    pub const fn heeding(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    pub const fn counting(self, counters: &'static [&'static str]) -> Self {
        Self { counters, ..self }
    }

    /// For a variant of a part.
    pub const fn renamed(mut self, name: &'static str, summary: &'static str) -> Self {
        (self.name, self.summary) = (name, summary);
        self
    }

    pub fn lists(&self, key: &str) -> bool {
        self.keys.contains(&key) || self.tables.iter().any(|table| table.declares(key))
    }
}

/// A kind of part, and the setting that chooses one. The first to be registered is the default.
pub trait Part: Sync + 'static {
    const KEY: &'static str;
    const DEFAULT: &'static str;
    const HELP: &'static str;
    const RULES: &'static [Rule] = &[];
    /// A second setting for the same parts, whose choice holds while the first is at its default.
    const FALLBACK: Option<Declaration> = None;

    fn about(&self) -> &About;

    /// Whether it has a use for a key that some parts of its seam have none for.
    fn heeds(&self, key: &str) -> bool {
        self.about().lists(key)
    }
}

/// The parts of one kind. It stands for the one that is chosen.
pub struct Seam<P: 'static> {
    pub(super) registered: Vec<&'static P>,
    /// What [`Part::KEY`] says, and what [`Part::FALLBACK`] does.
    choices: [Choice<P>; 2],
}

/// For a part that the caller supplied, also its name in a result, and what it needs to be built.
type Choice<P> = (
    &'static P,
    Option<Arc<(String, Box<dyn Any + Send + Sync>)>>,
);

fn name_of<P: Part>((part, supplied): &Choice<P>) -> &str {
    (supplied.as_ref()).map_or(part.about().name, |supplied| &supplied.0)
}

impl<P: Part> Seam<P> {
    const OWN: Declaration = Declaration {
        key: P::KEY,
        default: P::DEFAULT,
        help: P::HELP,
        rules: [P::RULES, &[]],
    };
    const DECLARED: &[Declaration] = &match P::FALLBACK {
        Some(fallback) => [Self::OWN, fallback],
        None => [Self::OWN, Self::OWN],
    };

    pub(super) fn new(first: &'static P) -> Self {
        Self {
            registered: Vec::new(),
            choices: [(first, None), (first, None)],
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &'static P> + Clone {
        self.registered.iter().copied()
    }

    fn choice(&self) -> &Choice<P> {
        let falls_back = P::FALLBACK.is_some() && name_of(&self.choices[0]) == P::DEFAULT;
        &self.choices[usize::from(falls_back)]
    }

    fn place_of(&self, key: &str) -> Option<usize> {
        self.declarations().iter().position(|it| it.key == key)
    }

    pub fn chosen(&self) -> &'static P {
        self.choice().0
    }

    pub fn name(&self) -> &str {
        name_of(self.choice())
    }

    pub fn choose(&mut self, part: &'static P) {
        self.choices[0] = (part, None);
    }

    /// Chooses a part that has no name to be set by, such as one that calls a Python function.
    pub fn supply(&mut self, part: &'static P, name: String, state: impl Any + Send + Sync) {
        self.supply_for(P::KEY, part, name, state);
    }

    /// The same, as the value of either of the seam's settings.
    pub fn supply_for(
        &mut self,
        key: &str,
        part: &'static P,
        name: String,
        state: impl Any + Send + Sync,
    ) {
        let place = self.place_of(key).unwrap_or(0);
        self.choices[place] = (part, Some(Arc::new((name, Box::new(state)))));
    }

    pub fn is_supplied(&self) -> bool {
        self.choice().1.is_some()
    }

    pub fn state<T: Any>(&self) -> Option<&T> {
        self.choice().1.as_ref()?.1.downcast_ref()
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.all().map(|part| part.about().name)
    }
}

impl<P: Part> Deref for Seam<P> {
    type Target = P;

    fn deref(&self) -> &P {
        self.chosen()
    }
}

impl<P> Clone for Seam<P> {
    fn clone(&self) -> Self {
        Self {
            registered: self.registered.clone(),
            choices: self.choices.clone(),
        }
    }
}

impl<P: Part> Table for Seam<P> {
    fn declarations(&self) -> &'static [Declaration] {
        &Self::DECLARED[..1 + usize::from(P::FALLBACK.is_some())]
    }

    fn get(&self, key: &str) -> Option<Value> {
        Some(name_of(&self.choices[self.place_of(key)?]).into())
    }

    fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
        let (takes, name) = (self.takes(key)?, text.replace('_', "-"));
        let named = (self.all()).find(|part| part.about().name.eq_ignore_ascii_case(&name));
        let place = self.place_of(key)?;
        let chosen = named.map(|part| self.choices[place] = (part, None));
        let guess = || did_you_mean(nearest(text, self.names()));
        Some(chosen.ok_or_else(|| format!("{}: it takes {takes}", guess())))
    }

    fn takes(&self, key: &str) -> Option<String> {
        let names = || Vec::from_iter(self.names()).join(", ");
        self.place_of(key).map(|_| format!("one of {}", names()))
    }

    fn parts(&self) -> Option<&dyn Parts> {
        Some(self)
    }
}

/// A seam of any kind.
pub trait Parts {
    fn key(&self) -> &'static str;
    fn in_use(&self) -> (&str, &About);
    /// Whether the chosen part heeds a key, and the names of the registered ones that do.
    fn heeding(&self, key: &str) -> (bool, Vec<&'static str>);
}

impl<P: Part> Parts for Seam<P> {
    fn key(&self) -> &'static str {
        P::KEY
    }

    fn in_use(&self) -> (&str, &About) {
        (self.name(), self.about())
    }

    fn heeding(&self, key: &str) -> (bool, Vec<&'static str>) {
        let heeding = self.all().filter(|part| part.heeds(key));
        let names = heeding.map(|part| part.about().name);
        (self.heeds(key), names.collect())
    }
}
