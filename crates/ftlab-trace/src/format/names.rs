//! The names by which settings choose among a reader's options.

use ftlab_core::settings::Named;

use super::options::{Event, Join};
use super::{Format, Thousands, TimeUnit};

impl Named for Format {
    fn all() -> &'static [Self] {
        Format::all()
    }

    fn name(self) -> &'static str {
        Format::name(self)
    }

    fn named(text: &str) -> Option<Self> {
        Format::named(text)
    }
}

impl Named for TimeUnit {
    fn all() -> &'static [Self] {
        use TimeUnit::*;
        &[Pico, Nano, Tick, Micro, Milli, Second]
    }

    fn name(self) -> &'static str {
        TimeUnit::name(self)
    }

    fn named(text: &str) -> Option<Self> {
        let text = text
            .to_lowercase()
            .replace(['µ', 'μ'], "u")
            .replace(' ', "");
        let words = [
            "picoseconds",
            "nanoseconds",
            "ticks",
            "microseconds",
            "milliseconds",
            "seconds",
        ];
        let mut units = Self::all().iter().zip(words);
        let found = units.find(|(unit, word)| unit.name() == text || *word == text);
        found.map(|(&unit, _)| unit)
    }
}

impl Named for Event {
    fn all() -> &'static [Self] {
        &[Event::Dispatched, Event::Queued]
    }

    fn name(self) -> &'static str {
        ["dispatched", "queued"][self as usize]
    }
}

impl Named for Join {
    fn all() -> &'static [Self] {
        &[Join::Merge, Join::Append, Join::Parallel]
    }

    fn name(self) -> &'static str {
        ["merge", "append", "parallel"][self as usize]
    }
}

impl Named for Thousands {
    fn all() -> &'static [Self] {
        &[Thousands::Dot, Thousands::Comma]
    }

    fn name(self) -> &'static str {
        ["dot", "comma"][self as usize]
    }
}
