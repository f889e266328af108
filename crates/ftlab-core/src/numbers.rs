//! Arithmetic that several parts need.

use crate::Result;

/// `None` where there is nothing to divide by.
pub fn ratio(part: f64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part / whole as f64)
}

/// The first of `low..high` that `holds`, or `high`, given that it holds from there on.
pub fn first_where(
    mut low: u64,
    mut high: u64,
    mut holds: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    while low < high {
        let middle = low.midpoint(high);
        match holds(middle)? {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    Ok(high)
}

/// The greatest common divisor.
pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
