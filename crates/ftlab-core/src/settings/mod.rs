//! Settings. Each part declares a table of its own, and a [`Settings`] holds one of each.

mod declare;
pub mod kinds;
mod seam;
mod unused;

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub use declare::{AnyHandle, Declaration, Handle, Rule, Table};
pub use kinds::{Kind, Named};
pub use seam::{About, Part, Parts, Seam};
pub use serde_json::Value;
use serde_json::{Map, json};

use crate::{Error, Result};

crate::settings!(SEED: SeedSettings, "" => {
    /// Seeds the generators, preconditioning and random victims.
    seed: u64 = "1", Count(0, i64::MAX as u64);
});

/// It is also the registry: it knows the tables and parts that were declared to it, and no others.
#[derive(Clone, Default)]
pub struct Settings {
    tables: Vec<Box<dyn Table>>,
}

impl Settings {
    /// Adds those of the tables that it lacks, at their defaults.
    pub fn declare(&mut self, tables: &[&dyn AnyHandle]) {
        for table in tables.iter().map(|handle| handle.defaults()) {
            if self.get(table.declarations()[0].key).is_none() {
                self.tables.push(table);
            }
        }
    }

    /// Lets each part be chosen by its name, and adds its own settings.
    pub fn register<P: Part>(&mut self, parts: &[&'static P]) -> Result<()> {
        for &part in parts {
            if self.get(P::KEY).is_none() {
                self.tables.push(Box::new(Seam::new(part)));
            }
            let (seam, name) = (&mut self[Handle::<Seam<P>>(PhantomData)], part.about().name);
            let is_plain = |letter: u8| matches!(letter, b'a'..=b'z' | b'0'..=b'9' | b'-');
            if !name.bytes().all(is_plain) || seam.all().any(|known| known.about().name == name) {
                return Err(Error::input(format!(
                    "a part for {} can't be named {name}; give it a new name of a-z, 0-9 and -",
                    P::KEY
                )));
            }
            seam.registered.push(part);
            self.declare(part.about().tables);
        }
        Ok(())
    }

    /// Those whose keys start alike come together.
    pub fn declarations(&self) -> Vec<&'static Declaration> {
        let group = |it: &Declaration| it.key.split_once('.').map_or("", |split| split.0);
        let all = Vec::from_iter(self.tables.iter().flat_map(|table| table.declarations()));
        let mut grouped = all.clone();
        grouped.sort_by_cached_key(|it| all.iter().position(|first| group(first) == group(it)));
        grouped
    }

    pub fn declaration(&self, key: &str) -> Option<&'static Declaration> {
        let mut all = self.tables.iter().flat_map(|table| table.declarations());
        all.find(|declared| declared.key == key)
    }

    /// In a form that [`Self::set`] reads back.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.tables.iter().find_map(|table| table.get(key))
    }

    /// See [`Table::set`].
    pub fn set(&mut self, key: &str, text: &str) -> Option<std::result::Result<(), String>> {
        (self.tables.iter_mut()).find_map(|table| table.set(key, text))
    }

    /// Puts the settings that are `chosen` back to their defaults.
    pub fn reset(&mut self, chosen: impl Fn(&Declaration) -> bool) {
        for declared in self.declarations().into_iter().filter(|it| chosen(it)) {
            self.set(declared.key, declared.default);
        }
    }

    /// Nested by the keys' dots, as a device file and a result's `config` are.
    pub fn to_json(&self) -> Map<String, Value> {
        let mut all = Map::new();
        for &Declaration { key, .. } in self.declarations() {
            let value = self.get(key).unwrap_or_default();
            match key.split_once('.') {
                Some((group, name)) => all.entry(group).or_insert(json!({}))[name] = value,
                None => _ = all.insert(key.into(), value),
            }
        }
        all
    }

    /// As `ftlab list settings` shows them.
    pub fn listing(&self) -> Value {
        let row = |it: &Declaration| {
            let takes = self.tables.iter().find_map(|table| table.takes(it.key));
            json!({"key": it.key, "default": it.default, "takes": takes, "help": it.help.trim()})
        };
        self.declarations().into_iter().map(row).collect()
    }

    fn seams(&self) -> impl Iterator<Item = &dyn Parts> {
        self.tables.iter().filter_map(|table| table.parts())
    }

    /// The names under which the parts in use count.
    pub fn counters(&self) -> impl Iterator<Item = &'static str> {
        let used = self.seams().filter(|it| self.unused(it.key()).is_none());
        used.flat_map(|seam| seam.in_use().1.counters).copied()
    }
}

impl<T: Table> Index<Handle<T>> for Settings {
    type Output = T;

    fn index(&self, _: Handle<T>) -> &T {
        let mut tables = self.tables.iter().map(|table| &**table as &dyn Any);
        (tables.find_map(<dyn Any>::downcast_ref)).expect("a table is declared before it is read")
    }
}

impl<T: Table> IndexMut<Handle<T>> for Settings {
    fn index_mut(&mut self, _: Handle<T>) -> &mut T {
        let mut tables = (self.tables.iter_mut()).map(|table| &mut **table as &mut dyn Any);
        (tables.find_map(<dyn Any>::downcast_mut)).expect("a table is declared before it is set")
    }
}
