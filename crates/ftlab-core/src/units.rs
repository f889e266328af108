//! Quantities with units: read exactly, and written so that they read back the same.

/// Unit names with their size in the base unit, smallest first. Names match in any letter case.
pub type Scale = &'static [(&'static str, u64)];

pub const BYTES: Scale = &[
    ("B", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
    ("PiB", 1 << 50),
];
/// Read, never written. A lone letter is binary, as in fio and dd.
pub const OTHER_BYTES: Scale = &[
    ("", 1),
    ("kB", 1_000),
    ("MB", 1_000_000),
    ("GB", 1_000_000_000),
    ("TB", 1_000_000_000_000),
    ("K", 1 << 10),
    ("M", 1 << 20),
    ("G", 1 << 30),
    ("T", 1 << 40),
];
pub const COUNTS: Scale = &[
    ("", 1),
    ("k", 1_000),
    ("M", 1_000_000),
    ("G", 1_000_000_000),
];
pub const NANOSECONDS: Scale = &[
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
];
/// Times in nanoseconds that are as long as a trace.
pub const LONG_TIMES: Scale = &[
    ("min", 60_000_000_000),
    ("h", 3_600_000_000_000),
    ("d", 86_400_000_000_000),
];
pub const PICOSECONDS: Scale = &[("ps", 1), ("ns", 1_000), ("us", 1_000_000)];
pub const PICOJOULES: Scale = &[
    ("pJ", 1),
    ("nJ", 1_000),
    ("uJ", 1_000_000),
    ("mJ", 1_000_000_000),
];
pub const MICROAMPERES: Scale = &[("uA", 1), ("mA", 1_000), ("A", 1_000_000)];
pub const MILLIVOLTS: Scale = &[("mV", 1), ("V", 1_000)];

/// A number and its unit as a whole number of base units; `None` if it is anything else.
pub fn parse(text: &str, units: &[Scale]) -> Option<u64> {
    let text = text.trim().replace(['µ', 'μ'], "u");
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit = &text[number.len()..];
    let (digits, exponent) = decimal(number.trim())?;
    if digits == 0 && unit.is_empty() {
        return Some(0);
    }
    let mut known = units.iter().copied().flatten();
    let &(_, factor) = known.find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    let scaled = digits.checked_mul(factor.into())?;
    let power = 10u128.checked_pow(exponent.unsigned_abs())?;
    let value = if exponent >= 0 {
        scaled.checked_mul(power)?
    } else {
        scaled.is_multiple_of(power).then(|| scaled / power)?
    };
    value.try_into().ok()
}

/// Digits and a power of ten. Underscores may group digits.
fn decimal(text: &str) -> Option<(u128, i32)> {
    let text = text.replace('_', "");
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (text.as_str(), 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}").parse().ok()?;
    Some((
        digits,
        i32::from(exponent) - i32::try_from(fraction.len()).ok()?,
    ))
}

/// In the largest unit that keeps it exact within three decimals.
pub fn show(value: u64, units: Scale) -> String {
    let thousandths = |factor: u64| u128::from(value) * 1000 / u128::from(factor);
    let exact = |factor: u64| (u128::from(value) * 1000).is_multiple_of(factor.into());
    let mut fitting = units.iter().filter(|unit| unit.1 <= value && exact(unit.1));
    let &(name, factor) = fitting.next_back().unwrap_or(&units[0]);
    let fraction = format!(".{:03}", thousandths(factor) % 1000);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{}{fraction}{name}", value / factor)
}

/// A size for people to read, rounded up to two decimals so that it can be given back as "enough".
pub fn about(bytes: u64) -> String {
    let &(name, factor) = BYTES
        .iter()
        .rfind(|unit| unit.1 <= bytes)
        .unwrap_or(&BYTES[0]);
    let hundredths = (u128::from(bytes) * 100).div_ceil(factor.into());
    format!("{}{name}", hundredths as f64 / 100.0)
}

/// As [`parse`] for a size, but a fraction of a byte is rounded up.
pub fn parse_size(text: &str) -> Option<u64> {
    parse(text, &[BYTES, OTHER_BYTES]).or_else(|| {
        let text = text.trim();
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let factor = parse(
            &format!("1{}", &text[number.len()..]),
            &[BYTES, OTHER_BYTES],
        )?;
        let bytes = (number.trim().parse::<f64>().ok()? * factor as f64).ceil();
        (factor > 1 && (1.0..1e18).contains(&bytes)).then_some(bytes as u64)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_exactly_however_they_are_typed() {
        for text in [
            "130.9us",
            "130.9 µs",
            "130.9μs",
            "0.1309MS",
            "1.309e5ns",
            "130_900ns",
        ] {
            assert_eq!(parse(text, &[NANOSECONDS]), Some(130_900), "{text}");
        }
        for text in [
            "75", "-1us", "0.5ns", "1,5ms", "1e99s", "us", "", "1.2.3us", "nan",
        ] {
            assert_eq!(parse(text, &[NANOSECONDS]), None, "{text}");
        }
    }

    #[test]
    fn sizes_tell_binary_from_decimal_units() {
        let sizes = ["4KiB", "4k", "4kB", "4096", "1.5 MiB", "0.1KiB"].map(parse_size);
        assert_eq!(sizes, [4096, 4096, 4000, 4096, 1_572_864, 103].map(Some));
        assert_eq!(["1.5", "-1KiB", "1e30GiB"].map(parse_size), [None; 3]);
    }

    #[test]
    fn what_is_shown_reads_back() {
        assert_eq!(show(130_900, NANOSECONDS), "130.9us");
        assert_eq!(show(1_000_001, NANOSECONDS), "1000.001us");
        assert_eq!(show(1536, BYTES), "1.5KiB");
        assert_eq!(show(1025, BYTES), "1025B");
        assert_eq!(show(0, BYTES), "0B");
        assert_eq!(about(1025), "1.01KiB");
    }
}
