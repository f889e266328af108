//! Settings' values as numbers, to put on an axis or to search between.

use ftlab_core::units::{self, Scale};
use pyo3::prelude::*;
use serde_json::Value;

/// A number, whether it must be whole, and the units that it can be written in with their sizes.
type Quantity = (f64, bool, Vec<(String, f64)>);

/// The scales of each kind of quantity, and how many of their steps make a second, joule and so on.
const KINDS: [(&[Scale], f64); 6] = [
    (&[units::BYTES, units::OTHER_BYTES], 1.0),
    (&[units::NANOSECONDS, units::LONG_TIMES], 1e9),
    (&[units::PICOSECONDS], 1e12),
    (&[units::PICOJOULES], 1e12),
    (&[units::MICROAMPERES], 1e6),
    (&[units::MILLIVOLTS], 1e3),
];

/// `None` for a word, or a value that the setting refuses. `key` may also be no setting's.
#[pyfunction]
pub fn quantity(key: &str, text: &str) -> Option<Quantity> {
    let (mut settings, text) = (ftlab_run::defaults(), text.trim());
    let shown = match settings.set(key, text) {
        Some(outcome) => outcome.ok().and(settings.get(key))?,
        None => text.into(),
    };
    if let Some(size) = text.strip_suffix("/s") {
        let decimal = units::OTHER_BYTES[1..5].iter();
        let rates = decimal.map(|&(name, bytes)| (format!("{name}/s"), bytes as f64));
        return Some((units::parse_size(size)? as f64, false, rates.collect()));
    }
    match shown {
        Value::Number(number) => Some((number.as_f64()?, !number.is_f64(), Vec::new())),
        Value::String(shown) => plain(&shown).or_else(|| with_unit(&shown)),
        _ => None,
    }
}

fn plain(text: &str) -> Option<Quantity> {
    let number: f64 = text.replace('%', "e-2").replace('_', "").parse().ok()?;
    number.is_finite().then_some((number, false, Vec::new()))
}

fn with_unit(text: &str) -> Option<Quantity> {
    KINDS.iter().find_map(|&(scales, steps)| {
        let is_size = scales[0] == units::BYTES;
        let value = match is_size {
            true => units::parse_size(text)?,
            false => units::parse(text, scales)?,
        };
        let written = if is_size { &scales[..1] } else { scales };
        let named = written.iter().copied().flatten();
        let named = named.map(|&(name, factor)| (name.to_owned(), factor as f64 / steps));
        Some((value as f64 / steps, is_size, named.collect()))
    })
}
