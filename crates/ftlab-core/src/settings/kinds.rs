//! The kinds of value that a setting can take.

use std::marker::PhantomData;

use serde_json::Value;

use crate::units::{self, MICROAMPERES, NANOSECONDS, PICOJOULES, Scale};
use crate::words::{did_you_mean, nearest};

pub const SHARE: Number = Number(0.0, 1.0);
pub const TIME: Measure = Measure(NANOSECONDS, 10_000_000_000);
pub const ENERGY: Measure = Measure(PICOJOULES, 1_000_000_000_000);
pub const CURRENT: Measure = Measure(MICROAMPERES, 100_000_000);
pub const MOST_REQUESTS: u64 = 1_000_000_000_000;

pub trait Kind {
    type Value;
    fn parse(&self, text: &str) -> Option<Self::Value>;
    /// In a form that [`Self::parse`] reads back.
    fn show(&self, value: &Self::Value) -> Value;
    /// Completes "it takes …".
    fn takes(&self) -> String;
    /// The word that was probably meant.
    fn guess(&self, _text: &str) -> Option<&'static str> {
        None
    }

    /// A bad value's error completes "the key can't be the value".
    fn read(&self, text: &str) -> Result<Self::Value, String> {
        let remedy = || {
            format!(
                "{}: it takes {}",
                did_you_mean(self.guess(text)),
                self.takes()
            )
        };
        self.parse(text).ok_or_else(remedy)
    }
}

fn within(value: u64, least: u64, most: u64) -> Option<u64> {
    (least..=most).contains(&value).then_some(value)
}

/// A whole number between two bounds.
pub struct Count(pub u64, pub u64);

impl Kind for Count {
    type Value = u64;

    fn parse(&self, text: &str) -> Option<u64> {
        let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
        let text = if grouped {
            &text.replace(',', "")
        } else {
            text
        };
        within(units::parse(text, &[units::COUNTS])?, self.0, self.1)
    }

    fn show(&self, value: &u64) -> Value {
        (*value).into()
    }

    fn takes(&self) -> String {
        format!("a whole number from {} to {}", self.0, self.1)
    }
}

/// Bytes between two bounds.
pub struct Size(pub u64, pub u64);

impl Kind for Size {
    type Value = u64;

    fn parse(&self, text: &str) -> Option<u64> {
        within(units::parse_size(text)?, self.0, self.1)
    }

    fn show(&self, value: &u64) -> Value {
        units::show(*value, units::BYTES).into()
    }

    fn takes(&self) -> String {
        let [least, most] = [self.0, self.1].map(|n| units::show(n, units::BYTES));
        format!("a size from {least} to {most}")
    }
}

/// The same, in whole sectors.
pub struct Sectors(pub u64, pub u64);

impl Kind for Sectors {
    type Value = u64;

    fn parse(&self, text: &str) -> Option<u64> {
        (Size(self.0, self.1).parse(text)).filter(|bytes| bytes.is_multiple_of(512))
    }

    fn show(&self, value: &u64) -> Value {
        Size(self.0, self.1).show(value)
    }

    fn takes(&self) -> String {
        let size = Size(self.0, self.1).takes();
        format!("{size}, in whole 512-byte sectors (4KiB is, 4kB is not)")
    }
}

/// A time, energy, current or voltage from 0 to a bound. The unit is required.
pub struct Measure(pub Scale, pub u64);

impl Kind for Measure {
    type Value = u64;

    fn parse(&self, text: &str) -> Option<u64> {
        within(units::parse(text, &[self.0])?, 0, self.1)
    }

    fn show(&self, value: &u64) -> Value {
        units::show(*value, self.0).into()
    }

    fn takes(&self) -> String {
        let names: Vec<_> = self.0.iter().map(|unit| unit.0).collect();
        let most = units::show(self.1, self.0);
        let (list, least) = (names.join(", "), names[0]);
        format!("a number with a unit ({list}), in whole {least}, up to {most}")
    }
}

/// Picoseconds a byte, given as a time or as a rate.
pub struct ByteTime;

impl ByteTime {
    const TIME: Measure = Measure(units::PICOSECONDS, 1_000_000);
}

impl Kind for ByteTime {
    type Value = u64;

    fn parse(&self, text: &str) -> Option<u64> {
        let Some(size) = text.strip_suffix("/s").or(text.strip_suffix("/S")) else {
            return Self::TIME.parse(text);
        };
        // Mb/s are bits, and mb/s could be either.
        if size.trim_end().ends_with('b') {
            return None;
        }
        let rate = within(units::parse_size(size)?, 1_000_000, 1_000_000_000_000)?;
        Some((1_000_000_000_000 + rate / 2) / rate)
    }

    fn show(&self, value: &u64) -> Value {
        Self::TIME.show(value)
    }

    fn takes(&self) -> String {
        format!(
            "a rate in bytes, with a capital B, such as 333MB/s, or {}",
            Self::TIME.takes()
        )
    }
}

/// A number between two bounds, which may be given as a percentage.
pub struct Number(pub f64, pub f64);

impl Kind for Number {
    type Value = f64;

    fn parse(&self, text: &str) -> Option<f64> {
        // Through the exponent, so that 7% is the very same number as 0.07.
        let text = match text.strip_suffix('%') {
            Some(percent) => format!("{}e-2", percent.trim()),
            None => text.to_owned(),
        };
        let value: f64 = text.replace('_', "").parse().ok()?;
        (self.0..=self.1).contains(&value).then_some(value.abs())
    }

    fn show(&self, value: &f64) -> Value {
        (*value).into()
    }

    fn takes(&self) -> String {
        let percent = if self.1 <= 1.0 {
            ", or a percentage such as 7%"
        } else {
            ""
        };
        format!("a number from {} to {}{percent}", self.0, self.1)
    }
}

pub struct Switch;

impl Kind for Switch {
    type Value = bool;

    fn parse(&self, text: &str) -> Option<bool> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Some(true),
            "false" | "off" | "no" | "0" => Some(false),
            _ => None,
        }
    }

    fn show(&self, value: &bool) -> Value {
        (*value).into()
    }

    fn takes(&self) -> String {
        "true or false".into()
    }
}

/// One of a few things that have names.
pub trait Named: Copy + 'static {
    fn all() -> &'static [Self];
    fn name(self) -> &'static str;

    fn named(text: &str) -> Option<Self> {
        let text = text.replace('_', "-");
        let mut all = Self::all().iter().copied();
        all.find(|choice| choice.name().eq_ignore_ascii_case(&text))
    }
}

pub struct OneOf<T>(PhantomData<T>);

pub fn one_of<T>() -> OneOf<T> {
    OneOf(PhantomData)
}

impl<T: Named> Kind for OneOf<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Option<T> {
        T::named(text)
    }

    fn show(&self, value: &T) -> Value {
        value.name().into()
    }

    fn takes(&self) -> String {
        let names: Vec<_> = T::all().iter().map(|choice| choice.name()).collect();
        format!("one of {}", names.join(", "))
    }

    fn guess(&self, text: &str) -> Option<&'static str> {
        nearest(text, T::all().iter().map(|choice| choice.name()))
    }
}

/// Each of `N` named things once, in some order.
pub struct OrderOf<T, const N: usize>(PhantomData<T>);

pub fn order_of<T, const N: usize>() -> OrderOf<T, N> {
    OrderOf(PhantomData)
}

impl<T: Named + PartialEq, const N: usize> Kind for OrderOf<T, N> {
    type Value = [T; N];

    fn parse(&self, text: &str) -> Option<[T; N]> {
        let names = text.split(',').map(|name| T::named(name.trim()));
        let order: [T; N] = names.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        T::all()
            .iter()
            .all(|item| order.contains(item))
            .then_some(order)
    }

    fn show(&self, value: &[T; N]) -> Value {
        value.map(T::name).join(",").into()
    }

    fn takes(&self) -> String {
        let names: Vec<_> = T::all().iter().map(|item| item.name()).collect();
        format!("{} in any order, with commas", names.join(","))
    }
}

/// Values with commas between them: one for each tenant, or one for all.
pub struct Each<K>(pub K);

impl<K: Kind> Kind for Each<K> {
    type Value = Vec<K::Value>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        let items = text.trim_matches(['[', ']', '(', ')']).split(',');
        (items.map(|item| self.0.parse(item.trim().trim_matches(['"', '\''])))).collect()
    }

    fn show(&self, values: &Self::Value) -> Value {
        let text = |value| match self.0.show(value) {
            Value::String(text) => text,
            other => other.to_string(),
        };
        Vec::from_iter(values.iter().map(text)).join(",").into()
    }

    fn takes(&self) -> String {
        format!("for each tenant, with commas: {}", self.0.takes())
    }
}

/// A value, or `auto` to have it worked out.
pub fn auto<K>(kind: K) -> Or<K> {
    Or("auto", kind)
}

/// A value, or a word that stands for having none.
pub struct Or<K>(pub &'static str, pub K);

impl<K: Kind> Kind for Or<K> {
    type Value = Option<K::Value>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        match text.eq_ignore_ascii_case(self.0) {
            true => Some(None),
            false => self.1.parse(text).map(Some),
        }
    }

    fn show(&self, value: &Self::Value) -> Value {
        value
            .as_ref()
            .map_or(self.0.into(), |value| self.1.show(value))
    }

    fn takes(&self) -> String {
        format!("{}; or {}", self.1.takes(), self.0)
    }

    fn guess(&self, text: &str) -> Option<&'static str> {
        self.1.guess(text)
    }
}
