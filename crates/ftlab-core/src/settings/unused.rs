//! Which settings play no part in a run, by what they and the chosen parts declare.

use super::{Rule, Settings};
use crate::words::alternatives;

impl Settings {
    /// Why the key plays no part, if it plays none.
    pub fn unused(&self, key: &str) -> Option<String> {
        (self.unused_by_parts(key)).or_else(|| self.unused_by_rules(key))
    }

    fn unused_by_parts(&self, key: &str) -> Option<String> {
        self.seams().find_map(|seam| match seam.heeding(key) {
            (_, users) if users.is_empty() => None,
            (true, _) => self.unused(seam.key()),
            (false, users) => self.unused(seam.key()).or_else(|| {
                let (name, choice, users) = (seam.in_use().0, seam.key(), alternatives(&users));
                Some(format!("{name} does not use it; it needs {choice}={users}"))
            }),
        })
    }

    /// As [`Self::unused`], whichever parts are chosen.
    pub fn unused_by_rules(&self, key: &str) -> Option<String> {
        let own = self.declaration(key)?.rules().find_map(|rule| match *rule {
            Rule::Needs(what) => (!self.holds(what)).then(|| format!("it needs {what}")),
            Rule::Only(holds, why) => (!holds(self)).then(|| why.to_owned()),
            _ => None,
        });
        let overruled = |by: &str, rule: &Rule| match *rule {
            Rule::Overrules(keys, holds, why) if keys.contains(&key) && holds(self) => {
                self.unused_by_parts(by).is_none().then(|| why.to_owned())
            }
            _ => None,
        };
        let mut all = self.tables.iter().flat_map(|table| table.declarations());
        own.or_else(|| all.find_map(|it| it.rules().find_map(|rule| overruled(it.key, rule))))
    }

    /// See [`Rule::Needs`].
    pub fn holds(&self, condition: &str) -> bool {
        let mut key = "";
        let mut holds = |term| {
            let (value, is_wanted);
            (key, value, is_wanted) = match (self.declaration(term), str::split_once(term, '=')) {
                (Some(alone), _) => (term, alone.default, false),
                (None, Some((key, value))) => (key, value, true),
                (None, None) => (key, term, true),
            };
            let mut other = self.clone();
            assert_eq!(other.set(key, value), Some(Ok(())), "in {condition}");
            (other.get(key) == self.get(key)) == is_wanted
        };
        // Every term is tried, so that a misspelt one never passes unseen.
        let terms = condition.split(" or ").flat_map(|terms| terms.split(", "));
        terms.fold(false, |any, term| holds(term) | any)
    }
}
